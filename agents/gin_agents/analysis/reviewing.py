"""A player's opinion of the decisions in recorded hands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gin_agents.analysis.advice import judge, playout_player, reasons_for
from gin_agents.analysis.estimates import Estimate
from gin_agents.analysis.luck import luck_of
from gin_agents.analysis.playouts import play_out
from gin_agents.analysis.race import REVIEW
from gin_agents.analysis.racing import Finish, check_worlds, known_of_values, legal_from, run_races
from gin_agents.players.loading import borrowed_player
from gin_env import MOVES, HandRecord, Position
from gin_env.envs.arrays import in_batches, replay
from gin_env.game.hands import net_points
from gin_env.game.player import Player
from gin_env.game.position import to_positions, to_views
from gin_env.game.views import legal_masks
from gin_env.io.arguments import check_seed, whole_number

HANDS_AT_ONCE = 128
Seat = int | str | None  # a seat; or a player's name, whichever seat it has in each hand; or both seats


@dataclass(frozen=True)
class Disagreement:
    """A decision in a record where the bot, or with `worlds` the playouts, favour another move."""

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
        """What a review ranks it by."""
        return self.cost.mean if self.cost else self.gap

    @property
    def reasons(self) -> list[str]:
        """For the suggested move."""
        return reasons_for(to_views([self.position]), MOVES.index(self.suggested))


@dataclass(frozen=True)
class HandReview:
    """One hand. The points, luck and chances are `player`'s; the mistakes are those of every seat reviewed."""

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
        """Whose points count. Where both seats are reviewed it goes by name, as duplicate play swaps the seats."""
        return min(self.seats(hand), key=lambda seat: hand.players[seat])


class _Decisions(NamedTuple):
    """Those with a choice. Each field is an array over them."""

    rows: np.ndarray  # of the hands
    numbers: np.ndarray  # of the moves
    seats: np.ndarray
    played: np.ndarray
    views: np.ndarray


def _decisions_in(hands: Sequence[HandRecord], plan: ReviewPlan) -> _Decisions:
    reviewed, gathered = np.array([np.isin([0, 1], plan.seats(hand)) for hand in hands]), list[Any]()
    for at, simulator, rows, actions in replay(hands):
        seats = simulator.to_move[rows]
        chosen = reviewed[rows, seats] & (simulator.action_masks(rows).sum(axis=1) > 1)
        views = simulator.views(rows[chosen])[0]
        gathered.append((rows[chosen], np.full(len(views), at + 1), seats[chosen], actions[chosen], views))
    return _Decisions(*(np.concatenate(each, dtype=each[0].dtype) for each in zip(*gathered, strict=True)))


def _race(player: Player, decisions: _Decisions, usual: np.ndarray, worlds: int, seed: int) -> list[Finish]:
    bot, at_once, races = playout_player(player), max(16_384 // worlds, 1), []
    play = partial(play_out, bot)
    entrants = list(map(legal_from, decisions.played.tolist(), legal_masks(decisions.views)))
    for some in (slice(start, start + at_once) for start in range(0, len(entrants), at_once)):
        views = decisions.views[some]
        known = known_of_values(bot, views)
        races += run_races(play, views, entrants[some], REVIEW, worlds, seed, values=known, kept=usual[some])
    return races


def review_hands(player: Player, hands: Sequence[HandRecord], first_number: int, plan: ReviewPlan) -> list[HandReview]:
    """A review of each hand that has a move in it, and a seat to review."""
    if not any(hand.moves for hand in hands):
        return []
    rows, numbers, seats, played, views = decisions = _decisions_in(hands, plan)
    suggested, logs, _ = judge(player, views) if len(views) else (played, np.empty(0), None)
    races = _race(player, decisions, suggested, check_worlds(plan.worlds), plan.seed) if plan.worlds else []
    values = [race.value_of(race.actions[0]) for race in races]
    if races:
        suggested = np.array([race.recommended for race in races])
    found: list[list[Disagreement]] = [[] for _ in hands]
    for at in np.flatnonzero(suggested != played).tolist():
        row, seat, (position,) = int(rows[at]), int(seats[at]), to_positions(views[at : at + 1])
        theirs, own = logs[at, [suggested[at], played[at]]].tolist()
        moves, gap = (MOVES[played[at]], MOVES[suggested[at]]), 0.0 if theirs == own else theirs - own
        where = (first_number + row, int(numbers[at]), seat, hands[row].players[seat], position)
        found[row].append(Disagreement(*where, *moves, gap, races[at].checked_cost if races else None))
    luck, reviews = luck_of(hands) if plan.luck else None, []
    for row in [row for row, hand in enumerate(hands) if hand.moves and plan.seats(hand)]:
        hand, own = hands[row], np.flatnonzero(rows == row).tolist()
        side, raced = plan.side(hand), own if races else []
        sign = 1 - 2 * side
        chances = {
            int(numbers[at]): values[at].match_win.mean if seats[at] == side else 1 - values[at].match_win.mean
            for at in raced
        }
        points = sign * net_points(hand) if hand.result else None
        errors = [races[at].checked_cost.mean for at in raced]
        # In an unfinished hand, the luck would tell how well the opponent has drawn.
        lucky = None if luck is None else sign * float(luck[row]) if hand.result else 0.0
        reviews.append(HandReview(first_number + row, hand, side, points, len(own), found[row], lucky, chances, errors))
    return reviews


def review(
    player: Any, hands: Iterable[HandRecord], seat: Seat = None, worlds: int | None = None, seed: int = 0
) -> tuple[int, list[Disagreement]]:
    """(the number of decisions, those where the player would have moved otherwise, the strongest first).

    With `worlds`, they are instead those that playouts show to be clearly worse than the best, the costliest first.
    """
    if not isinstance(seat, str | None):
        seat = whole_number("seat", seat, 0, 1)
    plan, reviews = ReviewPlan(seat, None if worlds is None else check_worlds(worlds), seed=check_seed(seed) or 0), []
    with borrowed_player(player) as adviser:
        for index, batch in enumerate(in_batches(hands, HANDS_AT_ONCE)):
            reviews += review_hands(adviser, batch, 1 + index * HANDS_AT_ONCE, plan)
    found = [each for hand in reviews for each in hand.found]
    return sum(hand.decisions for hand in reviews), sorted(found, key=lambda each: -each.weight)
