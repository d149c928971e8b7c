"""A player's opinion of each legal move in a position."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from gin_agents.estimates import Estimate
from gin_agents.players.base import Player
from gin_agents.players.external.guarded import guard
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.player import SearchPlayer
from gin_agents.search.playouts import play_out
from gin_agents.search.valuation import PlayOut, check_worlds, value_moves
from gin_env import MOVES, Position, Spread, arrange
from gin_env.arguments import check_seed
from gin_env.game.cards import parse_move
from gin_env.game.position import PositionLike, to_positions, to_views


@dataclass(frozen=True)
class Option:
    move: str
    preference: float  # these add up to 1; a player with no scores gives it all to its move
    hand: Spread  # after the move; after `take`, with the discard that leaves the least deadwood
    # The rest come from playouts, if they were asked for.
    points: Estimate | None = None
    cost: Estimate | None = None
    match_win: Estimate | None = None
    worlds: int | None = None


@dataclass(frozen=True)
class Advice:
    move: str  # the player's own
    value: float | None  # the player's estimate of the hand's worth, in points
    options: list[Option]  # best first: by cost after playouts, and otherwise by preference

    @property
    def too_close_to_call(self) -> list[str]:
        """After playouts, the moves that cannot be told from the best one."""
        return [option.move for option in self.options[1:] if option.cost and option.cost.low <= 0]

    @property
    def better_for_the_match(self) -> str | None:
        """After playouts, the move with the best chance of the match, if it clearly gives up points for that."""
        safest = max(self.options, key=lambda option: option.match_win.mean if option.match_win else 0)
        return safest.move if safest.cost and safest.cost.low > 0 else None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        options = [
            {key: each for key, each in dataclasses.asdict(option).items() if each is not None}
            for option in self.options
        ]
        return {"schema": 1, "move": self.move, "value": self.value, "options": options}


def judge(player: Player, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(actions, the logarithm of each action's preference, values or NaN)."""
    if hasattr(player, "observe"):
        raise ValueError("a player that remembers follows whole games, so it cannot judge positions one by one")
    if not isinstance(player, ScoringPlayer):
        actions = np.array([parse_move(move) for move in player.moves(to_positions(views))])
        return actions, np.where(np.arange(len(MOVES)) == actions[:, None], 0, -np.inf), np.full(len(views), np.nan)
    scores, values = player.assess(views)
    return best_actions(scores), player.log_preferences(scores), values


def playout_player(player: Player) -> Player:
    """Searching at every move of every playout would never finish."""
    return player.bot if isinstance(player, SearchPlayer) else guard(player)


def _hand_after(position: Position, move: str) -> Spread:
    hand = position.hand
    if move == "take" and position.top_discard:
        spreads = (arrange([position.top_discard, *(card for card in hand if card != gone)]) for gone in hand)
        return min(spreads, key=lambda spread: spread.deadwood)
    return arrange([card for card in hand if card != move.partition(" ")[2]])


def advise(
    player: Player, position: PositionLike, worlds: int | None = None, seed: int = 0, *, play: PlayOut = play_out
) -> Advice:
    """The legal moves of a position, ranked by a player; with `worlds`, by playing each out with it in both seats."""
    views = to_views([position])
    (checked,) = to_positions(views)
    if checked.phase == "over":
        raise ValueError("the hand is over, so there is nothing to advise")
    (action,), (logs,), (value,) = judge(player, views)
    options = [
        Option(each, float(np.exp(logs[parse_move(each)])), _hand_after(checked, each))
        for each in checked.legal_moves()
    ]
    options.sort(key=lambda option: (option.move != MOVES[action], -option.preference, option.hand.deadwood))
    if worlds is not None:
        (worths,) = value_moves(
            playout_player(player), views, check_worlds(worlds), check_seed(seed) or 0, [[action]], play
        )
        options = [dataclasses.replace(option, **vars(worths[option.move])) for option in options]
        options.sort(key=lambda option: (worths[option.move].cost.mean, worths[option.move].cost.high))
    return Advice(MOVES[action], None if np.isnan(value) else float(value), options)
