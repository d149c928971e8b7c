"""Grade any player by the points that it loses a decision. Its answers are kept, and never asked for twice."""

import contextlib
import functools
import warnings
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gin_agents.analysis.priced_set import (
    Author,
    Moves,
    add_answers,
    priced_positions,
    read_answers,
)
from gin_agents.estimates import ALPHA, Estimate, ratio_of
from gin_agents.loading.identity import identity_of
from gin_agents.loading.loader import MOVE_SECONDS, borrowed_player
from gin_agents.loading.packing import PackedPlayer, received, send
from gin_agents.parallel.executors import open_executor
from gin_agents.players.names import parse_name
from gin_agents.reporting.blocks import Block
from gin_agents.reporting.display import Displayed
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.progress import progress_reporter
from gin_env import MOVES, Position, Rules, Simulator
from gin_env.game.player import NoAnswerError, Player, PlayerError
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike

KINDS = ("offer", "draw", "discard", "knock")
STAGES = ("early", "middle", "late")
_COSTLIEST = 5
_AT_ONCE = 250
_SLOW_AT_ONCE = 8
_MOST_UNANSWERED = 0.05  # of the positions: those that a service fails on may not be a fair sample
# By the player object's id, for a grading that stopped with no file to keep its answers in.
_unfinished: dict[int, dict[Author, Moves]] = {}


def kind_of(position: Position) -> str:
    """A discard is of the kind `knock` wherever a knock is legal."""
    return "knock" if position.legal_moves()[-1].startswith("knock") else position.phase


def stage_of(position: Position) -> str:
    """The stage goes by the seat's own turn: up to the third, up to the seventh, or later."""
    turns_ended = sum(move.startswith("discard") for move in position.moves)
    turn = turns_ended // 2 + 1
    return STAGES[(turn > 3) + (turn > 7)]


class Answer(NamedTuple):
    move: str | None
    failure: str | None = None  # why there is no move


@dataclass(frozen=True)
class Slip:
    """A slip is one of a graded player's costliest decisions."""

    number: int  # of the position in the set, from 1
    position: Position
    played: str
    better: str
    cost: float


@dataclass(frozen=True, repr=False)
class Grade(Displayed):
    """This is what `grade` gives.

    Each rate is in points lost a decision of ordinary play; None if too few were asked.
    """

    name: str
    answers: dict[int, Answer] = field(repr=False)  # by the position's index
    replies: dict[str, int] | None = None  # a text player's, by what became of them
    unanswered: int = 0  # the positions that are left out because its service never answered

    @property
    def positions(self) -> int:
        """Return how many were answered, or failed."""
        return len(self.answers)

    @property
    def error_rate(self) -> Estimate:
        """Return the points lost a decision. A failed answer costs what the worst legal move does."""
        return _weighted_mean(self._costs)

    @property
    def by_kind(self) -> dict[str, Estimate | None]:
        """Return the error rate at offers, draws, discards, and discards where a knock is legal."""
        return self._split_by(kind_of, KINDS)

    @property
    def by_stage(self) -> dict[str, Estimate | None]:
        """Return the error rate in the seat's first three turns, its next four, and the rest."""
        return self._split_by(stage_of, STAGES)

    @property
    def failures(self) -> list[str]:
        """Return the reason for each answer that failed."""
        return [answer.failure or "" for answer in self.answers.values() if answer.move is None]

    @property
    def costliest(self) -> list[Slip]:
        """Return its five worst moves."""
        rows = [
            row
            for row in sorted(self._costs, key=lambda row: -self._costs[row])
            if self.answers[row].move and self._costs[row] > 0
        ]
        listed = ((row, priced_positions()[row], self.answers[row].move or "") for row in rows[:_COSTLIEST])
        return [Slip(row + 1, each.position, move, each.best, each.costs[move]) for row, each, move in listed]

    def minus(self, other: "Grade") -> Estimate:
        """Return its error rate less another's, paired on the positions that both were asked about."""
        return gap_between(self, other)

    def rows(self) -> list[dict[str, Any]]:
        """Return a plain dictionary for each position. The error rate is the mean `cost`, weighted by `weight`."""
        rows = []
        for row, cost in self._costs.items():
            priced = priced_positions()[row]
            entry = {"player": self.name, "position": row + 1}
            entry |= {"kind": kind_of(priced.position), "stage": stage_of(priced.position)}
            entry |= {"played": self.answers[row].move, "best": priced.best, "cost": cost, "weight": priced.weight}
            rows.append(entry)
        return rows

    def text_blocks(self) -> list[Block]:
        from gin_agents.analysis.grade_report import describe_grades  # late, as it reads grades

        return describe_grades([self])

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints for it."""
        entry: dict[str, Any] = {"name": self.name, "positions": self.positions, "error_rate": vars(self.error_rate)}
        for key, rates in (("by_kind", self.by_kind), ("by_stage", self.by_stage)):
            entry[key] = {name: rate and vars(rate) for name, rate in rates.items()}
        entry |= {"failed": len(self.failures), "first_failure": next(iter(self.failures), None)}
        entry["unanswered"] = self.unanswered
        entry["costliest"] = [vars(slip) | {"position": slip.position.to_dict()} for slip in self.costliest]
        return entry if self.replies is None else entry | {"replies": self.replies}

    @functools.cached_property
    def _costs(self) -> dict[int, float]:
        costs = {row: priced_positions()[row].costs for row in sorted(self.answers)}
        return {row: each.get(self.answers[row].move or "", max(each.values())) for row, each in costs.items()}

    def _split_by(self, label: Callable[[Position], str], names: Sequence[str]) -> dict[str, Estimate | None]:
        parts: dict[str, dict[int, float]] = {name: {} for name in names}
        for row, cost in self._costs.items():
            parts[label(priced_positions()[row].position)][row] = cost
        return {name: _weighted_mean(costs) if len(costs) > 1 else None for name, costs in parts.items()}


def gap_between(one: Grade, other: Grade, alpha: float = ALPHA) -> Estimate:
    gaps = {row: cost - other._costs[row] for row, cost in one._costs.items() if row in other._costs}
    if len(gaps) < 2:
        raise InputError(f"{one.name} and {other.name} have too few positions in common to be compared")
    return _weighted_mean(gaps, alpha)


def _weighted_mean(costs: dict[int, float], alpha: float = ALPHA) -> Estimate:
    weights = np.array([priced_positions()[row].weight for row in costs])
    columns = np.stack([np.ones(len(costs)), weights * list(costs.values()), weights])
    return ratio_of(columns @ columns.T, alpha=alpha)


class GradingInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a grade. `grade` is that of the answers so far, or None if there are fewer than two."""

    def __init__(self, partial: Grade | None) -> None:
        super().__init__()
        self.grade = partial


def _ask(sent: Player | PackedPlayer, rows: list[int]) -> dict[int, str | PlayerError]:
    """Each position is set up on a table, so that a player that remembers is told the hand's events."""
    player = received(sent)
    tables = Simulator.from_positions([priced_positions()[row].position for row in rows], np.array(rows))
    if player.remembers:
        try:
            return {rows[0]: MOVES[player.act(tables)[0]]}
        except PlayerError as error:
            return {rows[0]: error}
    actions, faults = player.decide_views(*tables.views())
    return {row: faults[at] if at in faults else MOVES[actions[at]] for at, row in enumerate(rows)}


def _batch_size(player: Player) -> int:
    """Ctrl-C loses the batch in progress, so a slow player's is no larger than what it works on at once."""
    if player.remembers:
        return 1
    if not player.slow:
        return _AT_ONCE
    usual = _SLOW_AT_ONCE if getattr(player, "batched", True) else 1
    return getattr(player, "in_flight", usual)


def _plays(player: Player, rules: Rules) -> bool:
    try:
        player.check_rules(rules)
    except InputError:
        return False
    return True


def grade(
    player: Any,
    positions: int | None = None,
    *,
    answers: PathLike | None = None,
    workers: int = 1,
    move_seconds: float = MOVE_SECONDS,
    on_progress: Callable[[float], None] | None = None,
) -> Grade:
    """Ask any player about the first `positions` of the priced set, or all of it, and give its error rate.

    Its moves are kept in the file `answers` as they come, and the same player is not asked for them again. Without a
    file, a player object with a name goes on where it stopped. A failed answer is asked for again either way.
    """
    kept = _unfinished.pop(id(player), {})
    try:
        with progress_reporter("grading", workers, on_progress) as report:
            return grade_keeping(kept, player, positions, answers, workers, move_seconds, report)
    except BaseException:
        with contextlib.suppress(TypeError):  # a name, or an object that cannot be referred to weakly
            weakref.finalize(player, _unfinished.pop, id(player), None)
            _unfinished[id(player)] = kept
        raise


def grade_keeping(
    kept: dict[Author, Moves],
    source: Any,
    positions: int | None,
    path: PathLike | None,
    workers: int,
    move_seconds: float,
    on_progress: Callable[[float], None],
) -> Grade:
    """Do as `grade` does, using the moves in `kept` and adding to them, however it ends."""
    priced = priced_positions()
    count = len(priced) if positions is None else whole_number("positions", positions, 2, len(priced))
    with borrowed_player(source, move_seconds) as player, open_executor(workers) as executor:
        author, moves = _earlier_moves(player, kept, path)
        kept[author] = moves
        playable = [row for row, each in enumerate(priced) if _plays(player, each.position.rules)]
        if len(playable) < len(priced):
            warnings.warn(f"{player.name} is asked only about the rules that it can play", stacklevel=3)
        wanted = playable[:count]
        size = _batch_size(player)
        sent = send(executor, player)
        given = {row: Answer(moves[row]) for row in wanted if row in moves}
        waiting = [row for row in wanted if row not in given]
        unanswered: list[NoAnswerError] = []
        try:
            for some in executor.map(_ask, ((sent, waiting[at : at + size]) for at in range(0, len(waiting), size))):
                for row, answer in some.items():
                    if isinstance(answer, NoAnswerError):
                        unanswered.append(answer)
                    elif isinstance(answer, PlayerError):
                        given[row] = Answer(None, str(answer))
                    else:
                        given[row] = Answer(answer)
                        moves[row] = answer
                _refuse_if_many(player, unanswered, len(wanted))
                if path is not None and player.slow:
                    add_answers(path, author, moves)
                on_progress((len(given) + len(unanswered)) / len(wanted))
        except KeyboardInterrupt:
            raise GradingInterrupted(_as_grade(player, given, unanswered) if len(given) > 1 else None) from None
        finally:
            if path is not None and moves:
                add_answers(path, author, moves)
    return _as_grade(player, given, unanswered)


def _earlier_moves(player: Player, kept: dict[Author, Moves], path: PathLike | None) -> tuple[Author, Moves]:
    """Return who the player is, and the moves that are known to be its own."""
    identity = identity_of(player)
    author = Author(player.name, identity.fingerprint)
    stored = {}
    if path is not None:
        check_output(path, parse_name(player.loaded.name).files() if player.loaded else (), "a grade's answers")
        stored = read_answers(path)
    if not identity.allows_reuse:
        if author in stored:
            raise InputError(
                f"{path} has answers of a player that was also called {player.name!r} by default, and nothing shows "
                f"whether this is the same. If it is, give it the name {player.name!r}. If not, give it another"
            )
        return author, {}
    if author not in stored and any(each.name == player.name for each in stored) and player.slow:
        unproven = f"the answers of {player.name} in {path} may be from before a change to it"
        warnings.warn(f"{unproven}. They are kept, but it is asked again", stacklevel=4)
    return author, stored.get(author, {}) | kept.get(author, {})


def _refuse_if_many(player: Player, unanswered: list[NoAnswerError], asked: int) -> None:
    allowed = min(max(int(_MOST_UNANSWERED * asked), 1), asked - 2)  # an interval needs two answers
    if len(unanswered) > allowed:
        lacking = f"{player.name} left over {allowed:,} of {asked:,} positions unanswered, so it cannot be graded"
        raise NoAnswerError(f"{lacking}. The last: {unanswered[-1]}") from unanswered[-1]


def _as_grade(player: Player, given: dict[int, Answer], unanswered: list[NoAnswerError]) -> Grade:
    replies = getattr(player, "replies", None)
    return Grade(player.name, given, dict(replies) if replies else None, len(unanswered))
