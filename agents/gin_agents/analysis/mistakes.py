"""Judge each decision of some recorded hands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gin_agents.analysis.advice import playout_player, preferences_of, reasons_for
from gin_agents.analysis.luck import luck_of
from gin_agents.estimates import Estimate
from gin_agents.search.playouts import play_out
from gin_agents.search.race import REVIEW
from gin_agents.search.race_host import Finish, check_worlds, known_of_values, legal_from, run_races
from gin_env import MOVES, HandRecord, Position
from gin_env.envs.arrays import replay
from gin_env.game.player import Player
from gin_env.positions.hands import net_points
from gin_env.positions.position import to_positions, to_views
from gin_env.positions.views import legal_masks

Seat = int | str | None  # a seat; or a player's name, whichever seat it has in each hand; or both seats
_WORLDS_AT_ONCE = 16_384  # over all the decisions that race together, which bounds the memory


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
        """Return the reasons for the suggested move, against the one played."""
        return reasons_for(to_views([self.position]), MOVES.index(self.suggested), MOVES.index(self.played))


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
    movers: list[int] = field(default_factory=list)  # and the seat that made each

    @property
    def player(self) -> str:
        return self.record.players[self.seat]

    def label(self, seat: int) -> str:
        """Name a seat's player, apart from the other even where they have one name."""
        names = self.record.players
        return names[seat] if names[0] != names[1] else f"{names[seat]} in seat {seat}"

    def lost(self, label: str | None = None) -> float:
        return sum(each.cost.mean for each in self.found if each.cost and label in (None, self.label(each.seat)))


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
                movers=decisions.seats[raced].tolist(),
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
