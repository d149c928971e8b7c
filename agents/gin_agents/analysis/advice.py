"""A player's opinion of each legal move in a position."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gin_agents.analysis.estimates import Estimate
from gin_agents.analysis.playouts import play_out
from gin_agents.analysis.race import ADVICE
from gin_agents.analysis.racing import check_worlds, legal_from, run_races
from gin_agents.analysis.reasons import REASONS, SENTENCES, give_reasons
from gin_agents.analysis.search import SearchPlayer
from gin_agents.players.external.guarded import guard
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_env import CARDS, MOVES, Position, Spread, arrange
from gin_env.game.cards import parse_move
from gin_env.game.player import Player
from gin_env.game.position import PositionLike, to_positions, to_views
from gin_env.game.views import legal_masks
from gin_env.io.arguments import check_seed
from gin_env.io.errors import InputError
from gin_env.kernels import LARGE, aligned_record, load_world_weights


@dataclass(frozen=True)
class Option:
    """One legal move in an `Advice`."""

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
    """What `advise` gives."""

    move: str  # the player's own
    value: float | None  # the player's estimate of the hand's worth, in points
    options: list[Option]  # best first: by cost after playouts, and otherwise by preference
    recommended: str = ""  # the player's own move, unless the playouts clearly beat it
    reasons: list[str] = dataclasses.field(default_factory=list)  # for the recommended move

    @property
    def too_close_to_call(self) -> list[str]:
        """After playouts, the moves that cannot be told from the best one."""
        return [option.move for option in self.options[1:] if option.cost and option.cost.low <= 0]

    @property
    def as_good(self) -> list[str]:
        """After playouts, the other moves that may be as good as the recommended one."""
        own = next(each.match_win for each in self.options if each.move == self.recommended)
        return [
            each.move
            for each in self.options
            if each.move != self.recommended and own and each.cost and each.match_win
            if each.cost.low <= 0 and each.match_win.high >= own.mean
        ]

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
        verdict = {"recommended": self.recommended, "reasons": self.reasons}
        return {"schema": 1, "move": self.move, "value": self.value, "options": options} | verdict


def judge(player: Player, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(actions, the logarithm of each action's preference, values or NaN)."""
    if getattr(player, "remembers", hasattr(player, "observe")):
        raise InputError("a player that remembers follows whole games, so it cannot judge positions one by one")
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


def reasons_for(views: np.ndarray, action: int) -> list[str]:
    """Of a legal action in the one view."""
    (reasons,) = aligned_record(REASONS)
    give_reasons(views[0], action, LARGE.weights[0], load_world_weights(), reasons)
    given = reasons["given"][: reasons["count"]].tolist()
    return [SENTENCES[sentence].format(card=CARDS[card], a=a, b=b) for sentence, card, a, b in given]


def advise(
    player: Player, position: PositionLike, worlds: int | None = None, seed: int = 0, *, play: Any = None
) -> Advice:
    """The legal moves of a position, ranked by a player; with `worlds`, by playing each out with it in both seats.

    `play` is for the command, which shares the playouts among workers.
    """
    views = to_views([position])
    (checked,) = to_positions(views)
    if not checked.my_turn:
        raise InputError("the hand is over, or it is the opponent's turn, so there is nothing to advise")
    (action,), (logs,), (value,) = judge(player, views)
    options = [
        Option(each, float(np.exp(logs[parse_move(each)])), _hand_after(checked, each))
        for each in checked.legal_moves()
    ]
    options.sort(key=lambda option: (option.move != MOVES[action], -option.preference, option.hand.deadwood))
    recommended = int(action)
    if worlds is not None:
        bot, entrants = playout_player(player), legal_from(int(action), legal_masks(views)[0])
        host = (lambda playouts: play(bot, *playouts[:5])) if play else partial(play_out, bot)
        (race,) = run_races(host, views, [entrants], ADVICE, check_worlds(worlds), check_seed(seed) or 0)
        values, recommended = {MOVES[each]: race.value_of(each) for each in entrants}, race.recommended
        options = [dataclasses.replace(option, **vars(values[option.move])) for option in options]
        options.sort(key=lambda option: (values[option.move].cost.mean, values[option.move].cost.high))
    worth = None if np.isnan(value) else float(value)
    return Advice(MOVES[action], worth, options, MOVES[recommended], reasons_for(views, recommended))
