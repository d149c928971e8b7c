"""Review recorded hands: judge each decision, keep the running totals, and go through a record's file."""

import contextlib
import heapq
import itertools
import math
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gin_agents.analysis.advice import playout_player, preferences_of, reasons_for
from gin_agents.analysis.luck import luck_of
from gin_agents.estimates import Estimate, RunningMean, show
from gin_agents.loading.loader import borrowed_player, load_player
from gin_agents.loading.packing import PackedPlayer, received, send
from gin_agents.parallel.executors import open_executor
from gin_agents.reporting.pages import TextTable
from gin_agents.search.playouts import play_out
from gin_agents.search.race import REVIEW
from gin_agents.search.race_host import Finish, check_worlds, known_of_values, legal_from, run_races
from gin_env import MOVES, HandRecord, Position
from gin_env.envs.arrays import in_batches, replay
from gin_env.game.player import Player
from gin_env.game.record import hands_in, read_records
from gin_env.io.arguments import check_seed, whole_number
from gin_env.io.errors import InputError, brief, counted
from gin_env.io.files import PathLike
from gin_env.io.text import read_lines
from gin_env.positions.hands import net_points
from gin_env.positions.position import to_positions, to_views
from gin_env.positions.views import legal_masks

HANDS_AT_ONCE = 128
Seat = int | str | None  # a seat; or a player's name, whichever seat it has in each hand; or both seats
MOST_HANDS_LISTED = 100
_WORLDS_AT_ONCE = 16_384  # over all the decisions that race together, which bounds the memory
Lines = list[tuple[int, str]]


@dataclass(frozen=True)
class Disagreement:
    """At this decision the bot, or with `worlds` the playouts, favour another move than the record's."""

    hand: int  # counted from 1, like the move's number
    move_number: int
    seat: int
    player: str
    position: Position
    played: str
    suggested: str
    gap: float  # the log of how many times more the suggestion is preferred; infinite if the player has no scores
    cost: Estimate | None = None  # in points, on worlds other than those that picked the suggestion

    @property
    def weight(self) -> float:
        """Return what a review ranks it by."""
        return self.cost.mean if self.cost else self.gap

    @property
    def reasons(self) -> list[str]:
        """Return the reasons for the suggested move."""
        return reasons_for(to_views([self.position]), MOVES.index(self.suggested))


@dataclass(frozen=True)
class HandReview:
    """This is the review of one hand.

    The points, luck and chances are `player`'s; the mistakes are those of every seat reviewed.
    """

    number: int
    record: HandRecord
    seat: int
    points: int | None  # None if it was left unfinished
    decisions: int
    found: list[Disagreement]
    luck: float | None = None  # of the stock, in points
    match_chances: dict[int, float] = field(default_factory=dict)  # after each move that was played out, by number
    errors: list[float] = field(default_factory=list)  # the points that each of those lost, on fresh worlds

    @property
    def player(self) -> str:
        return self.record.players[self.seat]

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
        seats = [seat for seat in (0, 1) if name in (None, seat, hand.players[seat])]
        if hand.result is None and self.prefer in hand.players:  # the match may go on, so the other hand is hidden
            return [seat for seat in seats if hand.players[seat] == self.prefer]
        return seats

    def side(self, hand: HandRecord) -> int:
        """Return the seat whose points count.

        Where both seats are reviewed it goes by name, as duplicate play swaps the seats.
        """
        return min(self.seats(hand), key=lambda seat: hand.players[seat])


class _Decisions(NamedTuple):
    """These are the decisions that had a choice. Each field is an array over them."""

    rows: np.ndarray  # of the hands
    numbers: np.ndarray  # of the moves
    seats: np.ndarray
    played: np.ndarray
    views: np.ndarray


def _decisions_in(hands: Sequence[HandRecord], plan: ReviewPlan) -> _Decisions:
    reviewed = np.array([np.isin([0, 1], plan.seats(hand)) for hand in hands])
    gathered = list[Any]()
    for at, simulator, rows, actions in replay(hands):
        seats = simulator.to_move[rows]
        chosen = reviewed[rows, seats] & (simulator.action_masks(rows).sum(axis=1) > 1)
        views = simulator.views(rows[chosen])[0]
        gathered.append((rows[chosen], np.full(len(views), at + 1), seats[chosen], actions[chosen], views))
    return _Decisions(*(np.concatenate(each, dtype=each[0].dtype) for each in zip(*gathered, strict=True)))


def _race(player: Player, decisions: _Decisions, usual: np.ndarray, worlds: int, seed: int) -> list[Finish]:
    bot = playout_player(player)
    at_once = max(_WORLDS_AT_ONCE // worlds, 1)
    races = []
    play = partial(play_out, bot)
    entrants = list(map(legal_from, decisions.played.tolist(), legal_masks(decisions.views)))
    for some in (slice(start, start + at_once) for start in range(0, len(entrants), at_once)):
        views = decisions.views[some]
        known = known_of_values(bot, views)
        races += run_races(play, views, entrants[some], REVIEW, worlds, seed, values=known, kept=usual[some])
    return races


def review_hands(adviser: Player, hands: Sequence[HandRecord], first_number: int, plan: ReviewPlan) -> list[HandReview]:
    """Return a review of each hand that has a move in it, and a seat to review."""
    if not any(hand.moves for hand in hands):
        return []
    decisions = _decisions_in(hands, plan)
    suggested = decisions.played
    logs = np.empty(0)
    if len(decisions.views):
        suggested, logs, _ = preferences_of(adviser, decisions.views)
    races = _race(adviser, decisions, suggested, check_worlds(plan.worlds), plan.seed) if plan.worlds else []
    if races:
        suggested = np.array([race.recommended for race in races])

    found: list[list[Disagreement]] = [[] for _ in hands]
    for at in np.flatnonzero(suggested != decisions.played).tolist():
        row = int(decisions.rows[at])
        seat = int(decisions.seats[at])
        played = decisions.played[at]
        suggested_log, played_log = logs[at, [suggested[at], played]].tolist()
        disagreement = Disagreement(
            hand=first_number + row,
            move_number=int(decisions.numbers[at]),
            seat=seat,
            player=hands[row].players[seat],
            position=to_positions(decisions.views[at : at + 1])[0],
            played=MOVES[played],
            suggested=MOVES[suggested[at]],
            gap=0.0 if suggested_log == played_log else suggested_log - played_log,  # both may be -inf
            cost=races[at].checked_cost if races else None,
        )
        found[row].append(disagreement)

    luck = luck_of(hands).tolist() if plan.luck else [None] * len(hands)
    reviews = []
    for row, hand in enumerate(hands):
        if not hand.moves or not plan.seats(hand):
            continue
        side = plan.side(hand)
        in_hand = np.flatnonzero(decisions.rows == row).tolist()
        raced = in_hand if races else []
        reviews.append(
            HandReview(
                number=first_number + row,
                record=hand,
                seat=side,
                points=_for_seat(side, net_points(hand)) if hand.result else None,
                decisions=len(in_hand),
                found=found[row],
                luck=_shown_luck(hand, side, luck[row]),
                match_chances={
                    int(decisions.numbers[at]): _match_chance(races[at], decisions.seats[at] == side) for at in raced
                },
                errors=[races[at].checked_cost.mean for at in raced],
            )
        )
    return reviews


def _for_seat(seat: int, net_for_seat_0: Any) -> Any:
    return -net_for_seat_0 if seat else net_for_seat_0


def _shown_luck(hand: HandRecord, seat: int, luck: float | None) -> float | None:
    """An unfinished hand is given none, as its luck would tell how well the opponent has drawn."""
    if luck is None:
        return None
    return _for_seat(seat, luck) if hand.result else 0.0


def _match_chance(race: Finish, is_own_move: bool) -> float:
    """Return the reviewed side's chance of the match, after the move that was played."""
    chance = race.value_of(race.actions[0]).match_win.mean
    return chance if is_own_move else 1 - chance


def review(
    player: Any, hands: Iterable[HandRecord], seat: Seat = None, worlds: int | None = None, seed: int = 0
) -> tuple[int, list[Disagreement]]:
    """Return the number of decisions, and those where the player would have moved otherwise, the strongest first.

    With `worlds`, they are instead those that playouts show to be clearly worse than the best, the costliest first.
    """
    if not isinstance(seat, str | None):
        seat = whole_number("seat", seat, 0, 1)
    plan = ReviewPlan(seat, None if worlds is None else check_worlds(worlds), seed=check_seed(seed) or 0)
    reviews = []
    with borrowed_player(player) as adviser:
        for index, batch in enumerate(in_batches(hands, HANDS_AT_ONCE)):
            reviews += review_hands(adviser, batch, 1 + index * HANDS_AT_ONCE, plan)
    found = [each for hand in reviews for each in hand.found]
    return sum(hand.decisions for hand in reviews), sorted(found, key=lambda each: -each.weight)


def _as_json(each: Disagreement) -> dict[str, Any]:
    listed = vars(each) | {"position": each.position.to_dict(), "gap": each.gap if math.isfinite(each.gap) else None}
    listed["reasons"] = each.reasons
    return {key: vars(value) if key == "cost" else value for key, value in listed.items() if key != "cost" or value}


@dataclass
class ReviewSummary:
    adviser: str
    top: int
    worlds: int | None = None
    hands: int = 0
    decisions: int = 0
    disagreements: int = 0
    lost_by: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # by player
    interrupted: bool = False
    strongest: list[Disagreement] = field(default_factory=list)
    kept: list[HandReview] = field(default_factory=list)  # the first hands, and those of the strongest
    _points: RunningMean = field(default_factory=RunningMean)  # of each hand
    _adjusted_points: RunningMean = field(default_factory=RunningMean)  # with the luck taken out
    _errors: RunningMean = field(default_factory=RunningMean)  # of each decision

    def add(self, reviews: list[HandReview]) -> None:
        for hand in reviews:
            self.hands += 1
            self.decisions += hand.decisions
            self.disagreements += len(hand.found)
            for each in hand.found:
                if each.cost:
                    self.lost_by[each.player] += each.cost.mean
            for error in hand.errors:
                self._errors.add(error)
            if hand.luck is not None and hand.points is not None:
                self._points.add(hand.points)
                self._adjusted_points.add(hand.points - hand.luck)
        found = (each for hand in reviews for each in hand.found)
        self.strongest = heapq.nlargest(self.top, [*self.strongest, *found], key=lambda each: each.weight)
        wanted = {each.hand for each in self.strongest}
        hands = enumerate([*self.kept, *reviews])
        self.kept = [hand for at, hand in hands if at < MOST_HANDS_LISTED or hand.number in wanted]

    @property
    def listed(self) -> list[HandReview]:
        """Return the first hands, if they were played out or adjusted."""
        return [hand for hand in self.kept[:MOST_HANDS_LISTED] if hand.luck is not None]

    @property
    def lost(self) -> float:
        return sum(self.lost_by.values(), 0.0)

    @property
    def lost_per_decision(self) -> float:
        return self.lost / max(self.decisions, 1)

    @property
    def error_rate(self) -> Estimate | None:
        """Return the points lost a decision, small slips included, as `grade` counts them."""
        return self._errors.estimate() if self._errors.count > 1 else None

    @property
    def points_and_luck(self) -> tuple[float, float]:
        """Return the totals over finished hands."""
        plain = self._points.total
        adjusted = self._adjusted_points.total
        return plain, plain - adjusted

    @property
    def points_per_hand(self) -> tuple[Estimate, Estimate] | None:
        """Return them as scored, and with the luck taken out; or None with fewer than two finished hands."""
        return (self._points.estimate(), self._adjusted_points.estimate()) if self._points.count > 1 else None

    def findings(self) -> list[str]:
        decisions = f"{self.disagreements:,} of {self.decisions:,} decisions in {counted(self.hands, 'hand')}"
        lines = ["Interrupted: this review is partial."] if self.interrupted else []
        if self.worlds:
            lines.append(f"{decisions} were clearly worse than the best.")
            lines.append(f"They cost {self.lost:.1f} points, or {self.lost_per_decision:.2f} a decision.")
            if self.error_rate:
                lines.append(
                    f"With the smaller slips, the error rate is {show(self.error_rate, '.2f')} points a decision."
                )
            if self.lost_by:
                most = heapq.nlargest(4, self.lost_by, key=self.lost_by.__getitem__)
                lines.append("By player: " + ", ".join(f"{name} {self.lost_by[name]:.1f}" for name in most) + ".")
            lines.append(f"On up to {self.worlds:,} worlds, {self.adviser} played each move out for both sides.")
        else:
            lines.append(f"{self.adviser} disagrees with {decisions}.")
        if self.listed:
            points, luck = self.points_and_luck
            whom = " and ".join(dict.fromkeys(hand.player for hand in self.listed))
            lines.append(f"For {whom} the result was {points:+,.0f} points, and the luck of the stock {luck:+,.0f}.")
        if rates := self.points_per_hand:
            lines.append(f"That is {show(rates[0], '+.1f')} a hand, and {show(rates[1], '+.1f')} without the luck.")
        return lines

    def hand_table(self) -> TextTable:
        columns = ["hand", "for", "points", "luck", *(["cost of all mistakes found"] if self.worlds else [])]
        rows = [
            [
                str(hand.number),
                hand.player,
                "–" if hand.points is None else f"{hand.points:+}",
                "–" if hand.points is None else f"{hand.luck:+.1f}",
                f"{hand.lost:.1f}",
            ]
            for hand in self.listed
        ]
        return TextTable("By hand", columns, [row[: len(columns)] for row in rows])

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        document: dict[str, Any] = {"schema": 1, "decisions": self.decisions, "disagreements": self.disagreements}
        document["strongest"] = list(map(_as_json, self.strongest))
        if self.worlds:
            document |= {
                "worlds": self.worlds,
                "points_lost": self.lost,
                "points_lost_by": self.lost_by,
                "points_lost_per_decision": self.lost_per_decision,
                "error_rate": self.error_rate and vars(self.error_rate),
            }
        if self.listed:
            document |= dict(zip(("points", "luck"), self.points_and_luck, strict=True))
            for key, estimate in zip(
                ("points_per_hand", "luck_adjusted"), self.points_per_hand or (None, None), strict=True
            ):
                document[key] = estimate and vars(estimate)
            document["hands"] = [
                {"hand": hand.number, "points": hand.points, "luck": hand.luck}
                | ({"points_lost": hand.lost} if self.worlds else {})
                for hand in self.listed
            ]
        return document | ({"interrupted": True} if self.interrupted else {})


def _review_lines(
    sent: Player | PackedPlayer, path: PathLike, lines: Lines, first: int, plan: ReviewPlan
) -> tuple[int, list[HandReview]]:
    """Return (the characters read, the reviews).

    Reading a hand means playing it through, so that too is the worker's job.
    """
    adviser = received(sent)
    adviser.reseed([plan.seed, first])  # whichever worker has these hands
    return sum(len(text) + 1 for _, text in lines), review_hands(adviser, list(hands_in(path, lines)), first, plan)


def _batches(path: PathLike, size: int) -> Iterator[Lines]:
    lines = read_lines(path, "a record")
    while batch := list(itertools.islice(lines, size)):
        yield batch


def review_record(
    path: PathLike, player: str, plan: ReviewPlan, top: int, workers: int, on_progress: Callable[[float], None]
) -> ReviewSummary:
    """Ctrl-C gives the summary of the hands that were done by then."""
    if plan.worlds is not None:
        check_worlds(plan.worlds)
        if os.path.isfile(path):  # a bad line should show before the long work, not after it
            deque(read_records(path), maxlen=0)
    size = 1 if plan.worlds else HANDS_AT_ONCE
    with load_player(player) as adviser, open_executor(workers) as executor:
        summary = ReviewSummary(adviser.name, top, plan.worlds)
        sent = send(executor, adviser)
        done = 0
        summary.interrupted = True
        calls = ((sent, path, lines, at * size + 1, plan) for at, lines in enumerate(_batches(path, size)))
        with contextlib.suppress(KeyboardInterrupt):
            for length, reviews in executor.map(_review_lines, calls):
                summary.add(reviews)
                done += length
                on_progress(done / max(os.path.getsize(path), done))
            summary.interrupted = False
    if not done and not summary.interrupted:
        raise InputError(f"{path} holds no hands")
    if isinstance(plan.seat, str) and not (summary.hands or summary.interrupted):
        raise InputError(f"a seat is 0, 1 or a player's name, and nobody in {path} is named {brief(plan.seat)}")
    return summary
