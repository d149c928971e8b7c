"""Results hold what a tournament found, and have a JSON and a CSV form."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from gin_agents.arena import statistics
from gin_agents.arena.entrants import Entrant
from gin_agents.arena.schedule import Terms, agree_terms
from gin_agents.arena.statistics import FORFEIT, LIMITS, LUCK_STEPS, Tally
from gin_agents.estimates import Estimate, as_columns, show
from gin_agents.reporting.blocks import Block
from gin_agents.reporting.display import Displayed
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.spreadsheets import to_csv
from gin_env import ENDINGS, HandRecord
from gin_env.game.player import Fault
from gin_env.game.record import from_line, to_line
from gin_env.io.arguments import whole_if_exact, whole_number
from gin_env.io.errors import InputError, worded
from gin_env.io.files import PathLike, write_atomically
from gin_env.io.text import parse_json, read_text
from gin_env.io.versions import check_version
from gin_env.positions.rules import Rules, as_rules

RESULTS_VERSION = 1
MAX_RESULTS_BYTES = 1 << 26


@dataclass(repr=False)
class Pairing:
    """A pairing is two players' result, seen from the first."""

    players: tuple[str, str]
    indices: tuple[int, int]  # in the tournament's list of players
    sequential: bool = False
    tally: Tally = dataclasses.field(default_factory=Tally)
    sample_hands: list[HandRecord] = dataclasses.field(default_factory=list)
    comparisons: int = 1  # the tournament's pairings, which share the 5% chance of a wrong verdict
    duplicate: bool = True  # False where a player could not be copied, so that each game had a deal of its own

    @property
    def hands(self) -> int:
        """Return how many were played."""
        return self.tally.hands

    @property
    def matches(self) -> int:
        """Return how many were played; 0 in a tournament of single hands."""
        return 2 * int(self.tally.half_wins.sum())

    @property
    def points_per_hand(self) -> Estimate:
        """Return the first player's points a hand."""
        return statistics.points_per_hand(self.tally, anytime=self.sequential)

    @property
    def match_win_rate(self) -> Estimate | None:
        """Return the first player's share of the matches, or None in a tournament of single hands."""
        return statistics.match_win_rate(self.tally, anytime=self.sequential)

    @property
    def luck_adjusted(self) -> Estimate | None:
        """Return points a hand with the luck of the stock taken out, if that was asked for."""
        sums = self.tally.extras.get("luck_adjusted")
        return None if sums is None else statistics.ratio_of(sums, self.sequential).scaled(1 / LUCK_STEPS)

    @property
    def settled_per_match(self) -> Estimate | None:
        """Return the margin of a match after box, game and shutout bonuses, if that was asked for."""
        sums = self.tally.extras.get("settled")
        return None if sums is None else statistics.ratio_of(sums, self.sequential)

    @property
    def extras(self) -> dict[str, Estimate]:
        """Return those of `luck_adjusted` and `settled_per_match` that were asked for."""
        return {name: estimate for name in ("luck_adjusted", "settled_per_match") if (estimate := getattr(self, name))}

    @property
    def decided_for(self) -> str | None:
        """Return the better player, if a sequential test was asked for and has found one."""
        verdict = statistics.verdict(self.tally, self.comparisons, anytime=True) if self.sequential else 0
        return self.players[verdict < 0] if verdict else None

    @property
    def faults(self) -> tuple[int, int]:
        """Return the hands that each player forfeited."""
        won = self.tally.style["won"][0, :, FORFEIT]
        return int(won[1]), int(won[0])

    @property
    def first_faults(self) -> list[Fault | None]:
        """Return each player's first fault, with its reason and position."""
        return self.tally.first_faults

    def __repr__(self) -> str:
        wins = f", and {show(self.match_win_rate, '.1%')} of {self.matches:,} matches" if self.matches else ""
        points = f": {show(self.points_per_hand, '+.2f')} points a hand" if self.hands else ""
        return f"<{self.players[0]!r} against {self.players[1]!r}{points}{wins}>"

    def to_dict(self) -> dict[str, Any]:
        """Return its entry in `--json`."""
        wins = self.match_win_rate
        entry: dict[str, Any] = {"players": list(self.players), "hands": self.hands}
        entry |= {"points_per_hand": vars(self.points_per_hand), "match_win_rate": vars(wins) if wins else None}
        entry |= {name: vars(estimate) for name, estimate in self.extras.items()}
        if self.sequential:
            entry["decided_for"] = self.decided_for
        if not self.duplicate:
            entry["duplicate"] = False
        if any(self.faults):
            entry["faults"] = list(self.faults)
            entry["first_faults"] = [fault and dataclasses.asdict(fault) for fault in self.first_faults]
        return entry


@dataclass(frozen=True)
class Style:
    """A style is how a player's hands go. A rate is the share of its hands that it wins that way, or that are drawn."""

    hands: int
    gin_rate: float
    knock_rate: float
    undercut_rate: float
    draw_rate: float
    mean_knock_turn: float | None  # counted in its own turns, gins included
    by_knock_limit: dict[int, tuple[int, float]]  # hands, and points a hand


@dataclass(repr=False)
class Results(Displayed):
    """This is what `evaluate` gives."""

    players: list[str]
    rules: Rules
    seed: int
    pairings: list[Pairing]
    interrupted: bool = False
    command: str | None = None  # that plays the same tournament
    field: list[int] = dataclasses.field(default_factory=list)  # those that the others were played against
    in_order: bool = False  # whether the others are a run's past selves
    terms: Terms | None = None  # this and the entrants are what it takes to extend the results
    entrants: list[Entrant] = dataclasses.field(default_factory=list)

    @property
    def by_matches(self) -> bool:
        """Tell whether whole matches were played."""
        return any(pairing.matches for pairing in self.pairings)

    def ratings(self) -> list[Estimate | None]:
        """Return each player's Elo from matches, or its points a hand from hands.

        It is None for one that has not played, and for all if no chain of pairings joins them.
        """
        differences = [
            (
                *pairing.indices,
                statistics.elo_difference(wins, pairing.tally.pairs) if wins else pairing.points_per_hand,
            )
            for pairing in self.pairings
            for wins in [pairing.match_win_rate]
        ]
        played = {index for pairing in self.pairings for index in pairing.indices}
        fitted = statistics.ratings(len(self.players), differences) if played else []
        return [fitted[index] if fitted and index in played else None for index in range(len(self.players))]

    def versus(self, first: int, second: int) -> Estimate | None:
        """Return a cell of the cross table: the match win rate, or with hands the points a hand."""
        for pairing in self.pairings:
            wins = pairing.match_win_rate
            if pairing.indices == (first, second):
                return wins or pairing.points_per_hand
            if pairing.indices == (second, first):
                return wins.mirrored(1) if wins else pairing.points_per_hand.mirrored()
        return None

    def style(self, player: int) -> Style | None:
        """Return the style of the player with this index, or None if it has not played."""
        won = np.zeros(len(ENDINGS))
        knocks = 0
        turns = 0
        hands = np.zeros(LIMITS, np.int64)
        points = np.zeros(LIMITS)
        for pairing in self.pairings:
            if player in pairing.indices:
                side = pairing.indices.index(player)
                totals = pairing.tally.style[0]
                won += totals["won"][side]
                knocks = knocks + totals["knocks"][side]
                turns = turns + totals["knock_turns"][side]
                hands += totals["hands_by_limit"]
                points += totals["points_by_limit"] * (1 - 2 * side)
        if not hands.any():
            return None
        rates = {f"{kind}_rate": float(won[ENDINGS.index(kind)] / hands.sum()) for kind in ENDINGS[:FORFEIT]}
        by_limit = {
            int(limit): (int(hands[limit]), float(points[limit] / hands[limit])) for limit in hands.nonzero()[0]
        }
        turn = float(turns / knocks) if knocks else None
        return Style(int(hands.sum()), mean_knock_turn=turn, by_knock_limit=by_limit, **rates)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        brief = {"schema": RESULTS_VERSION, "pairings": [pairing.to_dict() for pairing in self.pairings]}
        return brief | ({"interrupted": True} if self.interrupted else {})

    def save(self, path: PathLike) -> None:
        """Write `to_dict()` with the settings, ratings, styles and totals added, so that `load` gets it all back."""
        check_output(path)
        full: dict[str, Any] = self.to_dict() | {
            "players": self.players,
            "rules": self.rules.to_json(),
            "seed": self.seed,
            "command": self.command,
        }
        if self.terms:
            full |= {"field": self.field, "in_order": self.in_order, "terms": vars(self.terms)}
            full["entrants"] = [entrant.to_dict() for entrant in self.entrants]
        full["ratings"] = [rating and vars(rating) for rating in self.ratings()]
        full["styles"] = [style and vars(style) for style in map(self.style, range(len(self.players)))]
        for entry, pairing in zip(full["pairings"], self.pairings, strict=True):
            entry |= {"indices": pairing.indices, "matches": pairing.matches, "totals": pairing.tally.to_dict()}
            entry |= {"comparisons": pairing.comparisons} if pairing.comparisons > 1 else {}
            entry["sample_hands"] = [json.loads(to_line(hand)) for hand in pairing.sample_hands]
        write_atomically(path, json.dumps(full) + "\n")

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """Read back a file from `save`."""
        text = read_text(path, "results", MAX_RESULTS_BYTES)
        try:
            full = parse_json(text)
        except InputError as error:
            raise InputError(f"{path} is {error}") from None
        try:
            check_version(str(path), full.get("schema"), RESULTS_VERSION)
            pairings = [_load_pairing(entry, len(full["players"])) for entry in full["pairings"]]
            rules = as_rules(full["rules"])
            interrupted = "interrupted" in full
            results = cls(
                full["players"], rules, whole_if_exact(full["seed"]), pairings, interrupted, full.get("command")
            )
            if "terms" in full:
                results.field = _indices(full["field"], len(results.players))
                results.in_order = full["in_order"]
                results.terms = agree_terms(full["terms"], None)
                results.entrants = [Entrant(**full["entrants"][index]) for index in range(len(results.players))]
            return results
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} is not a file from {worded('--save', 'Results.save')}: it lacks {error}"
            ) from None

    def rows(self) -> list[dict[str, Any]]:
        """Return a plain dictionary for each pairing, as for `pandas.DataFrame`."""
        return [
            {"player": each.players[0], "opponent": each.players[1], "hands": each.hands, "matches": each.matches}
            | as_columns(points_per_hand=each.points_per_hand, match_win_rate=each.match_win_rate, **each.extras)
            | {"faults": each.faults[0], "opponent_faults": each.faults[1]}
            for each in self.pairings
        ]

    def to_csv(self) -> str:
        """Return a row for each pairing."""
        return to_csv([{"schema": RESULTS_VERSION} | row for row in self.rows()])

    def text_blocks(self) -> list[Block]:
        from gin_agents.arena import report  # late, as it reads results

        return report.text_blocks(self)

    def page_blocks(self) -> list[Block]:
        from gin_agents.arena import report

        return report.page_blocks(self)


def _indices(given: list[Any], players: int) -> list[int]:
    return [whole_number("a player's index", index, 0, players - 1) for index in given]


def _load_pairing(entry: dict[str, Any], players: int) -> Pairing:
    first, second = _indices(entry["indices"], players)
    tally = Tally.from_dict(entry["totals"])
    tally.first_faults = [fault and Fault(**fault) for fault in entry.get("first_faults", [None, None])]
    hands = [from_line(json.dumps(hand)) for hand in entry["sample_hands"]]
    return Pairing(
        tuple(entry["players"]),
        (first, second),
        sequential="decided_for" in entry,
        tally=tally,
        sample_hands=hands,
        comparisons=entry.get("comparisons", 1),
        duplicate=entry.get("duplicate", True),
    )
