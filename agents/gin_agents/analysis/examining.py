"""Asking a player about the priced positions, so that no answer is lost."""

import contextlib
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from gin_agents.analysis.answers import Author, Moves, add_answers, read_answers
from gin_agents.analysis.grading import Answer, Grade, priced_positions
from gin_agents.parallel.executors import open_executor
from gin_agents.players.identity import identity_of
from gin_agents.players.loading import MOVE_SECONDS, borrowed_player
from gin_agents.players.names import parse_name
from gin_agents.players.packing import PackedPlayer, received, send
from gin_agents.reporting.outputs import check_output
from gin_env import MOVES, Rules, Simulator
from gin_env.game.player import NoAnswerError, Player, PlayerError
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike

_AT_ONCE = 250
_MOST_UNANSWERED = 0.05  # of the positions: those that a service fails on may not be a fair sample
# By the player object's id, for a grading that stopped with no file to keep its answers in.
_unfinished: dict[int, dict[Author, Moves]] = {}


class GradingInterrupted(KeyboardInterrupt):
    """Ctrl-C. `grade` is that of the answers so far, or None if there are fewer than two."""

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
    return getattr(player, "in_flight", 8 if getattr(player, "batched", True) else 1) if player.slow else _AT_ONCE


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
        return grade_keeping(kept, player, positions, answers, workers, move_seconds, on_progress)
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
    on_progress: Callable[[float], None] | None,
) -> Grade:
    """`grade`, with the moves in `kept` used and added to, however it ends."""
    priced = priced_positions()
    count = len(priced) if positions is None else whole_number("positions", positions, 2, len(priced))
    with borrowed_player(source, move_seconds) as player, open_executor(workers) as executor:
        author, moves = _earlier_moves(player, kept, path)
        kept[author] = moves
        playable = [row for row, each in enumerate(priced) if _plays(player, each.position.rules)]
        if len(playable) < len(priced):
            warnings.warn(f"{player.name} is asked only about the rules that it can play", stacklevel=3)
        wanted, size, sent = playable[:count], _batch_size(player), send(executor, player)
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
                        given[row], moves[row] = Answer(answer), answer
                _refuse_if_many(player, unanswered, len(wanted))
                if path is not None and player.slow:
                    add_answers(path, author, moves)
                if on_progress:
                    on_progress((len(given) + len(unanswered)) / len(wanted))
        except KeyboardInterrupt:
            raise GradingInterrupted(_as_grade(player, given, unanswered) if len(given) > 1 else None) from None
        finally:
            if path is not None and moves:
                add_answers(path, author, moves)
    return _as_grade(player, given, unanswered)


def _earlier_moves(player: Player, kept: dict[Author, Moves], path: PathLike | None) -> tuple[Author, Moves]:
    """Who the player is, and the moves that are known to be its own."""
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
