"""A player's opinion of the decisions in recorded hands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gin_agents.estimates import Estimate
from gin_agents.players.base import Player
from gin_agents.search.advice import judge, playout_player
from gin_agents.search.luck import luck_of
from gin_agents.search.valuation import check_worlds, value_moves
from gin_env import MOVES, HandRecord, Position
from gin_env.arrays import in_batches, net_points, replay
from gin_env.game.position import to_positions

HANDS_AT_ONCE = 128
Seat = int | str | None  # a seat; or a player's name, whichever seat it has in each hand; or both seats


@dataclass(frozen=True)
class Disagreement:
    hand: int  # counted from 1, like the move's number
    move_number: int
    seat: int
    player: str
    position: Position
    played: str
    suggested: str
    gap: float  # the log of how many times more the suggestion is preferred; infinite if the player has no scores
    cost: Estimate | None = None  # in points, after playouts

    @property
    def weight(self) -> float:
        return self.cost.mean if self.cost else self.gap


@dataclass(frozen=True)
class HandReview:
    """One hand. The points, luck and chances are `player`'s; the mistakes are those of every seat reviewed."""

    number: int
    player: str
    points: int | None  # None if it was left unfinished
    decisions: int
    found: list[Disagreement]
    luck: float | None = None  # of the stock, in points
    match_chances: list[float] = field(default_factory=list)  # after each decision that was played out

    @property
    def lost(self) -> float:
        return sum(each.cost.mean for each in self.found if each.cost)


@dataclass(frozen=True)
class ReviewPlan:
    seat: Seat = None
    worlds: int | None = None
    luck: bool = False
    seed: int = 0
    prefer: str | None = None  # with no seat given, this player is reviewed alone in the hands that it played

    def seats(self, hand: HandRecord) -> list[int]:
        name = self.prefer if self.seat is None and self.prefer in hand.players else self.seat
        if isinstance(name, str):
            return [seat for seat in (0, 1) if hand.players[seat] == name]
        return [0, 1] if name is None else [name]

    def side(self, hand: HandRecord) -> int:
        """Whose points count. Where both seats are reviewed it goes by name, as duplicate play swaps the seats."""
        return min(self.seats(hand), key=lambda seat: hand.players[seat])


def review_hands(player: Player, hands: Sequence[HandRecord], first_number: int, plan: ReviewPlan) -> list[HandReview]:
    """A review of each hand that has a move in it, and a seat to review."""
    reviewed = np.array([np.isin([0, 1], plan.seats(hand)) for hand in hands])
    gathered: list[tuple[Any, ...]] = []
    for at, simulator, rows, actions in replay(hands):
        seats = simulator.to_move[rows]
        chosen = reviewed[rows, seats] & (simulator.action_masks(rows).sum(axis=1) > 1)
        gathered.append(
            (
                rows[chosen],
                np.full(chosen.sum(), at + 1),
                seats[chosen],
                actions[chosen],
                simulator.views(rows[chosen])[0],
            )
        )
    if not gathered:
        return []
    rows, numbers, seats, played, views = (
        np.concatenate(each, dtype=each[0].dtype) for each in zip(*gathered, strict=True)
    )
    suggested, logs, _ = judge(player, views) if len(views) else (played, np.empty(0), None)
    costs, chances = [None] * len(views), np.full(len(views), np.nan)
    if plan.worlds:
        suggested, costs, chances = _play_out(player, views, played, suggested, plan)
    found: list[list[Disagreement]] = [[] for _ in hands]
    for at in np.flatnonzero(suggested != played).tolist():
        row, seat, moves = int(rows[at]), int(seats[at]), (MOVES[played[at]], MOVES[suggested[at]])
        preferences = logs[at, [suggested[at], played[at]]].tolist()
        gap = 0.0 if preferences[0] == preferences[1] else preferences[0] - preferences[1]
        where = (
            first_number + row,
            int(numbers[at]),
            seat,
            hands[row].players[seat],
            to_positions(views[at : at + 1])[0],
        )
        found[row].append(Disagreement(*where, *moves, gap, costs[at]))
    luck, reviews = luck_of(hands) if plan.luck else None, []
    for row in [row for row, hand in enumerate(hands) if hand.moves and plan.seats(hand)]:
        hand, own = hands[row], rows == row
        sign = 1 - 2 * (side := plan.side(hand))
        curve = np.where(seats[own] == side, chances[own], 1 - chances[own]).tolist() if plan.worlds else []
        points, lucky = (
            sign * net_points(hand) if hand.result else None,
            None if luck is None else sign * float(luck[row]),
        )
        reviews.append(
            HandReview(first_number + row, hand.players[side], points, int(own.sum()), found[row], lucky, curve)
        )
    return reviews


def _play_out(
    player: Player, views: np.ndarray, played: np.ndarray, usual: np.ndarray, plan: ReviewPlan
) -> tuple[np.ndarray, list[Any], np.ndarray]:
    """(the best move where the one played is clearly worse, and else that one; its cost; its chance of the match)."""
    suggested, costs, chances = played.copy(), [], np.empty(len(views))
    at_once = max(4096 // check_worlds(plan.worlds), 1)
    for start in range(0, len(views), at_once):
        some = slice(start, start + at_once)
        kept = np.column_stack([played[some], usual[some]]).tolist()
        valued = value_moves(playout_player(player), views[some], check_worlds(plan.worlds), plan.seed, kept)
        for at, worths in enumerate(valued, start):
            own = worths[MOVES[played[at]]]
            best = min(worths, key=lambda move: (worths[move].cost.mean, worths[move].cost.high))
            if own.is_mistake(worths[best]):
                suggested[at] = MOVES.index(best)
            costs.append(own.cost)
            chances[at] = own.match_win.mean
    return suggested, costs, chances


def review(
    player: Player, hands: Iterable[HandRecord], seat: Seat = None, worlds: int | None = None, seed: int = 0
) -> tuple[int, list[Disagreement]]:
    """(the number of decisions, those where the player would have moved otherwise, the strongest first).

    With `worlds`, they are instead those that playouts show to be clearly worse than the best, the costliest first.
    """
    plan, reviews = ReviewPlan(seat, None if worlds is None else check_worlds(worlds), seed=seed), []
    for index, batch in enumerate(in_batches(hands, HANDS_AT_ONCE)):
        reviews += review_hands(player, batch, 1 + index * HANDS_AT_ONCE, plan)
    found = [each for hand in reviews for each in hand.found]
    return sum(hand.decisions for hand in reviews), sorted(found, key=lambda each: -each.weight)
