"""Advice is a player's opinion of each legal move in a position."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gin_agents.analysis.reasons import REASONS, SENTENCES, give_reasons
from gin_agents.estimates import Estimate, as_columns, show
from gin_agents.loading.loader import borrowed_player
from gin_agents.loading.packing import PackedPlayer, received
from gin_agents.parallel.executors import Executor
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.reporting.blocks import Block, Prose, TextTable
from gin_agents.reporting.display import Displayed
from gin_agents.reporting.progress import progress_reporter
from gin_agents.search.player import SearchPlayer
from gin_agents.search.playouts import Playouts, play_out
from gin_agents.search.race import ADVICE
from gin_agents.search.race_host import MoveValue, Play, check_worlds, known_of_values, legal_from, run_races
from gin_env import CARDS, MOVES, Position, Spread, arrange
from gin_env.game.player import Player
from gin_env.io.arguments import check_seed
from gin_env.io.errors import InputError
from gin_env.kernels import LARGE, NONE, aligned_record, load_world_weights
from gin_env.positions.cards import parse_move
from gin_env.positions.position import PositionLike, to_positions, to_views
from gin_env.positions.views import legal_masks
from gin_env.render.words import position_line, spread_text

_WORLDS_A_JOB = 512


@dataclass(frozen=True)
class Option:
    """An option is one legal move in an `Advice`."""

    move: str
    preference: float  # these add up to 1; a player with no scores gives it all to its move
    hand: Spread  # after the move; after `take`, with the discard that leaves the least deadwood
    # The rest come from playouts, if they were asked for.
    points: Estimate | None = None
    cost: Estimate | None = None
    match_win: Estimate | None = None
    worlds: int | None = None


@dataclass(frozen=True, repr=False)
class Advice(Displayed):
    """This is what `advise` gives."""

    move: str  # the player's own
    value: float | None  # the player's estimate of the hand's worth, in points
    options: list[Option]  # best first: by cost after playouts, and otherwise by preference
    recommended: str = ""  # the player's own move, unless the playouts clearly beat it
    reasons: list[str] = dataclasses.field(default_factory=list)  # for the recommended move
    as_good: list[str] = dataclasses.field(default_factory=list)  # after playouts: as the recommended move, perhaps
    better_for_the_match: str | None = None  # after playouts: it clearly gives up points, and may win more matches
    position: Position | None = None
    adviser: str = "the bot"

    @property
    def too_close_to_call(self) -> list[str]:
        """Return the moves that the playouts cannot tell from the best one."""
        return [option.move for option in self.options[1:] if option.cost and option.cost.low <= 0]

    def rows(self) -> list[dict[str, Any]]:
        """Return a plain dictionary for each legal move, as for `pandas.DataFrame`."""
        return [
            {"move": each.move, "preference": each.preference, "deadwood": each.hand.deadwood}
            | (as_columns(points=each.points, cost=each.cost, match_win=each.match_win) if each.points else {})
            for each in self.options
        ]

    def text_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        if self.position:
            blocks += [spread_text(arrange(self.position.hand)), position_line(self.position), ""]
        blocks.append(preference_table(self.options))
        if worlds := self.options[0].worlds:
            blocks.append(worth_table(self.options, f"Played out on up to {worlds:,} worlds, with 95% intervals"))
            if safer := self.better_for_the_match:
                blocks.append(Prose(f"{safer} gives up points, but may have the best chance of the match."))
            blocks.append(Prose(f"The figures assume that {self.adviser} plays on for both sides."))
        worth = "" if self.value is None else f", and puts the hand at {self.value:+.1f} points"
        return [*blocks, f"{self.adviser} plays {self.move}{worth}.", "", *recommendation(self)]

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        options = [
            {key: each for key, each in dataclasses.asdict(option).items() if each is not None}
            for option in self.options
        ]
        verdict = {"recommended": self.recommended, "reasons": self.reasons}
        return {"schema": 1, "move": self.move, "value": self.value, "options": options} | verdict


def preference_table(options: list[Option]) -> TextTable:
    rows = [[each.move, spread_text(each.hand), str(each.hand.deadwood), f"{each.preference:.1%}"] for each in options]
    return TextTable("", ["move", "hand after it", "deadwood", "preference"], rows, left_columns=2)


def worth_table(options: list[Option], title: str) -> TextTable:
    rows = [
        [each.move, show(each.points, "+.1f"), show(each.cost, ".1f"), show(each.match_win, ".0%")] for each in options
    ]
    return TextTable(title, ["move", "points", "cost", "match won"], rows)


def recommendation(advice: Advice) -> list[Block]:
    blocks: list[Block] = [f"Recommended: {advice.recommended}", *map(Prose, advice.reasons)]
    if advice.recommended != advice.move:
        blocks.append(Prose(f"Played out, it clearly beats the bot's first thought, {advice.move}."))
    if close := advice.as_good:
        blocks.append(Prose(f"It is close: {', '.join(close[:3])} may be as good."))
    return blocks


def preferences_of(player: Player, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (actions, the logarithm of each action's preference, values or NaN)."""
    if player.remembers:
        raise InputError("a player that remembers follows whole games, so it cannot judge positions one by one")
    if not isinstance(player, ScoringPlayer):
        actions = np.array([parse_move(move) for move in player.moves(to_positions(views))])
        return actions, np.where(np.arange(len(MOVES)) == actions[:, None], 0, -np.inf), np.full(len(views), np.nan)
    scores, values = player.assess(views)
    return best_actions(scores), player.log_preferences(scores), values


def playout_player(player: Player) -> Player:
    """Searching at every move of every playout would never finish."""
    return player.bot if isinstance(player, SearchPlayer) else player


def _hand_after(position: Position, move: str) -> Spread:
    hand = position.hand
    if move == "take" and position.top_discard:
        spreads = (arrange([position.top_discard, *(card for card in hand if card != gone)]) for gone in hand)
        return min(spreads, key=lambda spread: spread.deadwood)
    return arrange([card for card in hand if card != move.partition(" ")[2]])


def reasons_for(views: np.ndarray, action: int, rival: int = NONE) -> list[str]:
    """Give the reasons for a legal action in the one view, against another or else against the obvious one."""
    (reasons,) = aligned_record(REASONS)
    give_reasons(views[0], action, rival, LARGE.weights[0], load_world_weights()[0], reasons)
    given = reasons["given"][: reasons["count"]].tolist()
    return [SENTENCES[sentence].format(card=CARDS[card], a=a, b=b) for sentence, card, a, b in given]


def advise(player: Any, position: PositionLike, worlds: int | None = None, seed: int = 0) -> Advice:
    """Rank the legal moves of a position by any player; with `worlds`, by playing each out with it in both seats."""
    with borrowed_player(player) as adviser, progress_reporter("playing out") as on_progress:

        def play(playouts: Playouts) -> np.ndarray:
            returns = play_out(playout_player(adviser), playouts)
            on_progress(playouts.worlds.stop / (worlds or 1))
            return returns

        return advice_from(adviser, position, worlds, seed, play)


def advice_from(player: Player, position: PositionLike, worlds: int | None, seed: int, play: Play) -> Advice:
    """`play` runs the playouts, here or on workers."""
    views = to_views([position])
    (checked,) = to_positions(views)
    if not checked.my_turn:
        raise InputError("the hand is over, or it is the opponent's turn, so there is nothing to advise")
    (action,), (logs,), (value,) = preferences_of(player, views)
    own = MOVES[action]
    worth = None if np.isnan(value) else float(value)
    options = [
        Option(each, float(np.exp(logs[parse_move(each)])), _hand_after(checked, each))
        for each in checked.legal_moves()
    ]
    options.sort(key=lambda option: (option.move != own, -option.preference, option.hand.deadwood))
    if worlds is None:
        return Advice(own, worth, options, own, reasons_for(views, int(action)), position=checked, adviser=player.name)

    entrants = legal_from(int(action), legal_masks(views)[0])
    known = known_of_values(playout_player(player), views)
    (race,) = run_races(play, views, [entrants], ADVICE, check_worlds(worlds), check_seed(seed) or 0, values=known)
    values = {MOVES[each]: race.value_of(each) for each in entrants}
    options.sort(key=lambda option: (values[option.move].cost.mean, values[option.move].cost.high))
    ranked = [option.move for option in options]
    safer = [move for move in ranked if values[move].safer]
    return Advice(
        move=own,
        value=worth,
        options=[_with_figures(option, values[option.move]) for option in options],
        recommended=MOVES[race.recommended],
        reasons=reasons_for(views, race.recommended),
        as_good=[move for move in ranked if values[move].as_good],
        better_for_the_match=max(safer, key=lambda move: values[move].match_win.mean, default=None),
        position=checked,
        adviser=player.name,
    )


def _with_figures(option: Option, value: MoveValue) -> Option:
    return dataclasses.replace(
        option, points=value.points, cost=value.cost, match_win=value.match_win, worlds=value.worlds
    )


def _play_part(sent: Player | PackedPlayer, playouts: Playouts) -> np.ndarray:
    return play_out(playout_player(received(sent)), playouts)


@dataclass
class SharedPlayouts:
    """This stands in for `play_out`. Ctrl-C ends the race, which keeps the rounds that were finished."""

    executor: Executor
    sent_player: Any
    on_worlds_done: Callable[[int], None]
    interrupted: bool = False

    def __call__(self, playouts: Playouts) -> np.ndarray | None:
        worlds = playouts.worlds
        played = []
        parts = [worlds[start : start + _WORLDS_A_JOB] for start in range(0, len(worlds), _WORLDS_A_JOB)]
        calls = ((self.sent_player, playouts._replace(worlds=part)) for part in parts)
        try:
            for part, returns in zip(parts, self.executor.map(_play_part, calls), strict=True):
                played.append(returns)
                self.on_worlds_done(part.stop)
        except KeyboardInterrupt:
            if worlds.start == 0:
                raise
            self.interrupted = True
            return None
        return np.concatenate(played, axis=2)
