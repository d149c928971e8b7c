"""Asking a player about the priced positions, so that no answer is lost."""

import contextlib
import json
import os
import time
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from gin_agents.analysis.grading import SET_VERSION, Answer, Grade, priced_positions
from gin_agents.parallel.executors import open_executor
from gin_agents.players.loading import MOVE_SECONDS, open_player
from gin_agents.players.packing import PackedPlayer, received, send
from gin_env import MOVES, Rules, Simulator
from gin_env.game.player import Player, PlayerError
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, check_writable, write_atomically
from gin_env.io.versions import read_document

ANSWERS_VERSION = 1
_AT_ONCE = 250
# For a player object whose grading was interrupted, with no file to keep its answers in.
_unfinished: weakref.WeakKeyDictionary[Any, dict[int, str]] = weakref.WeakKeyDictionary()


class GradingInterrupted(KeyboardInterrupt):
    """Ctrl-C. `grade` is that of the answers so far, or None if there are fewer than two."""

    def __init__(self, partial: Grade | None) -> None:
        super().__init__()
        self.grade = partial


def read_answers(path: PathLike) -> dict[str, dict[int, str]]:
    """Each player's moves, by the position's index."""
    if not os.path.exists(path):
        return {}
    document, priced = (
        read_document(path, "the answers", ANSWERS_VERSION, {"set": int, "players": dict}),
        priced_positions(),
    )
    if document["set"] != SET_VERSION:
        raise InputError(
            f"{path} answers version {document['set']} of the positions, and these are version {SET_VERSION}"
        )
    for name, moves in document["players"].items():
        fits = isinstance(moves, list) and len(moves) <= len(priced)
        if not fits or any(move not in (None, *each.costs) for move, each in zip(moves, priced, strict=False)):
            raise InputError(f"{path} is damaged: the answers of {name!r} are not legal moves of the positions")
    return {name: {row: move for row, move in enumerate(moves) if move} for name, moves in document["players"].items()}


def _write_answers(path: PathLike, players: dict[str, dict[int, str]]) -> None:
    listed = {name: [moves.get(row) for row in range(max(moves, default=-1) + 1)] for name, moves in players.items()}
    write_atomically(path, json.dumps({"version": ANSWERS_VERSION, "set": SET_VERSION, "players": listed}) + "\n")


def keep_answers(grades: list[Grade]) -> str:
    """Write these grades' answers to a new file, and give its name."""
    path = f"answers-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.json"
    moves = {each.name: {row: given.move for row, given in each.answers.items() if given.move} for each in grades}
    _write_answers(path, moves)
    return path


def _ask(sent: Player | PackedPlayer, rows: list[int]) -> dict[int, Answer]:
    """Each position is set up on a table, so that a player that remembers is told the hand's events."""
    player = received(sent)
    tables = Simulator.from_positions([priced_positions()[row].position for row in rows], np.array(rows))
    if player.remembers:
        try:
            return {rows[0]: Answer(MOVES[player.act(tables)[0]])}
        except PlayerError as error:
            return {rows[0]: Answer(None, str(error))}
    actions, faults = player.decide_views(*tables.views())
    return {
        row: Answer(None, str(faults[at])) if at in faults else Answer(MOVES[actions[at]])
        for at, row in enumerate(rows)
    }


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

    Its moves are kept in the file `answers` as they come, and those already there are not asked for again. Without a
    file, a player object goes on where Ctrl-C stopped it. A failed answer is asked for again either way.
    """
    priced = priced_positions()
    count = len(priced) if positions is None else whole_number("positions", positions, 2, len(priced))
    if answers is not None:
        check_writable(answers)
    stored, is_named = {} if answers is None else read_answers(answers), isinstance(player, str | os.PathLike)
    with contextlib.ExitStack() as stack:
        opened = stack.enter_context(open_player(player, move_seconds)) if is_named else open_player(player)
        executor, moves = stack.enter_context(open_executor(workers)), stored.setdefault(opened.name, {})
        if moves:
            reused = (
                f"{len(moves):,} answers in {answers} are taken to be this player's, as it is named {opened.name!r}"
            )
            warnings.warn(f"{reused}. Another player needs another name or another file", stacklevel=2)
        with contextlib.suppress(TypeError):  # a name, or an object that cannot be referred to weakly
            moves |= _unfinished.pop(player, {})
        playable = [row for row, each in enumerate(priced) if _plays(opened, each.position.rules)]
        if len(playable) < len(priced):
            warnings.warn(f"{opened.name} is asked only about the rules that it can play", stacklevel=2)
        wanted, size, sent = playable[:count], _batch_size(opened), send(executor, opened, move_seconds)
        given = {row: Answer(moves[row]) for row in wanted if row in moves}
        waiting = [row for row in wanted if row not in given]
        try:
            for some in executor.map(_ask, ((sent, waiting[at : at + size]) for at in range(0, len(waiting), size))):
                given |= some
                moves |= {row: answer.move for row, answer in some.items() if answer.move}
                if answers is not None and (opened.slow or len(given) == len(wanted)):
                    _write_answers(answers, stored)
                if on_progress:
                    on_progress(len(given) / len(wanted))
        except KeyboardInterrupt:
            with contextlib.suppress(TypeError):
                _unfinished[player] = moves
            if answers is not None:
                _write_answers(answers, stored)
            raise GradingInterrupted(_as_grade(opened, given) if len(given) > 1 else None) from None
    return _as_grade(opened, given)


def _as_grade(player: Player, given: dict[int, Answer]) -> Grade:
    replies = getattr(player, "replies", None)
    return Grade(player.name, given, dict(replies) if replies else None)
