"""What each legal move is worth, from playouts on the same worlds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gin_agents.estimates import Estimate, mean_of, t_quantile
from gin_agents.players.base import Player
from gin_agents.search.playouts import Returns, play_out
from gin_agents.search.worlds import MAX_WORLDS
from gin_env import MOVES
from gin_env.arguments import whole_number
from gin_env.game.position import legal_masks

FIRST_WORLDS = 32  # every move gets these; each later round doubles the total for the moves that are still close
_FINALISTS = 3
_RARE_POINTS, _RARE_CHANCE = 15.0, 0.1  # the swing of an ending, such as an undercut, that a few worlds may all miss
_LEAST_PRICE = 0.001  # of a point, in chances of the match; at a level score it is about 0.005
PlayOut = Callable[[Player, np.ndarray, np.ndarray, np.ndarray, range, int], Returns | None]  # None ends the race early


@dataclass(frozen=True)
class Worth:
    points: Estimate  # the hand's result for the mover
    cost: Estimate  # behind the best move, on the same worlds
    match_win: Estimate
    worlds: int

    def is_mistake(self, best: "Worth") -> bool:
        """Giving up points that the match does not need is no mistake."""
        return self.cost.low > 0 and best.match_win.mean - self.match_win.mean > _LEAST_PRICE * self.cost.mean


def check_worlds(worlds: object) -> int:
    return whole_number("worlds", worlds, 2, MAX_WORLDS)


def value_moves(
    player: Player, views: np.ndarray, worlds: int, seed: int, kept: Sequence[Sequence[int]], play: PlayOut = play_out
) -> list[dict[str, Worth]]:
    """Each view's legal moves. The actions in `kept` stay in the race until they are clearly worse."""
    positions, actions = legal_masks(views).nonzero()
    results = np.zeros((2, len(actions), worlds), np.float32)
    played, racing, done = np.zeros(len(actions), int), np.ones(len(actions), bool), 0
    while done < worlds:
        batch = range(done, min(max(2 * done, FIRST_WORLDS), worlds))
        if (returns := play(player, views, positions[racing], actions[racing], batch, seed)) is None:
            break
        results[:, racing, done : batch.stop] = returns
        played[racing] = done = batch.stop
        for position, keep in enumerate(kept):
            moves = np.flatnonzero(racing & (positions == position))
            racing[moves] = _still_close(results[0, moves, :done], np.isin(actions[moves], keep))
    return [
        dict(zip([MOVES[action] for action in actions[at]], _worths(results[:, at], played[at]), strict=True))
        for at in (positions == position for position in range(len(views)))
    ]


def _still_close(points: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The better half, less those three standard errors behind: the leader may have been lucky."""
    behind = points[points.mean(axis=1).argmax()] - points
    close = behind.mean(axis=1) <= 3 * behind.std(axis=1, ddof=1) / math.sqrt(points.shape[1])
    places = behind.mean(axis=1).argsort(kind="stable").argsort()
    return close & (kept | (places < max(-(-len(points) // 2), _FINALISTS)))


def _worths(results: np.ndarray, played: np.ndarray) -> list[Worth]:
    best = np.where(played == played.max(), results[0].sum(axis=1), -np.inf).argmax()
    worths = []
    for move, count in enumerate(played.tolist()):
        points, chance = (_anchored(each[move, :count], each[best, : played[best]]) for each in results.astype(float))
        cost = mean_of(results[0, best, :count].astype(float) - results[0, move, :count])
        points, chance = _widened(points, _RARE_POINTS / count), _widened(chance, _RARE_CHANCE / count)
        cost = cost if move == best else _widened(cost, _RARE_POINTS / count)
        worths.append(Worth(points, _within(cost, 0, math.inf, mean_only=True), _within(chance, 0, 1), count))
    return worths


def _anchored(own: np.ndarray, best: np.ndarray) -> Estimate:
    """A move's mean, corrected by how lucky its worlds were for the best move, which played more of them."""
    shared, rest = own / len(own) + best[: len(own)] * (1 / len(best) - 1 / len(own)), best[len(own) :] / len(best)
    variance = sum(len(part) * part.var(ddof=1) for part in (shared, rest) if len(part) > 1)
    return Estimate.around(float(shared.sum() + rest.sum()), t_quantile(len(own) - 1) * math.sqrt(variance))


def _widened(estimate: Estimate, error: float) -> Estimate:
    return Estimate.around(estimate.mean, math.hypot(estimate.margin, 2 * error))


def _within(estimate: Estimate, low: float, high: float, mean_only: bool = False) -> Estimate:
    mean, lower, upper = (min(max(each, low), high) for each in (estimate.mean, estimate.low, estimate.high))
    return Estimate(mean, estimate.low if mean_only else lower, upper)
