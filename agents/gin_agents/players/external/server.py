"""Answer in the `exec:` protocol."""

import itertools
import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gin_env import MOVES, Position
from gin_env.game.player import NoAnswerError, Player, PlayerError, draw_noise
from gin_env.io.errors import InputError
from gin_env.io.text import MAX_LINE, from_pipe, parse_json
from gin_env.positions.position import to_views

_LONGEST_ERROR = 1000


def reply(output: IO[bytes], *answers: dict[str, Any]) -> None:
    output.write("".join(json.dumps(answer) + "\n" for answer in answers).encode())
    output.flush()


def _lines(source: IO[bytes]) -> Iterator[str | None]:
    """Yield each line that is not blank, or None for one that is too long, which is never held in memory."""
    while line := source.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            while line and not line.endswith(b"\n"):
                line = source.readline(MAX_LINE)
            yield None
        elif text := from_pipe(line).strip():
            yield text


def _answer(player: Player, line: str | None) -> dict[str, Any] | None:
    try:
        if line is None:
            raise InputError(f"the line is longer than {MAX_LINE:,} bytes")
        if '"event"' in line and isinstance(event := parse_json(line), dict) and "event" in event:
            if player.remembers:
                player.observe(event)  # type: ignore[attr-defined]
            return None
        return {"move": player.move(Position.from_json(line))}
    except (InputError, PlayerError) as error:
        return _as_answer(error)


def _as_answer(error: Exception) -> dict[str, Any]:
    return {"error": str(error)[:_LONGEST_ERROR]} | ({"unanswered": True} if isinstance(error, NoAnswerError) else {})


def _answer_batch(player: Player, lines: list[Any]) -> list[dict[str, Any]]:
    views = to_views([Position.from_json(line) for line in lines])
    actions, faults = player.decide_views(views, draw_noise(np.random.default_rng(), len(views)))
    return [_as_answer(faults[row]) if row in faults else {"move": MOVES[actions[row]]} for row in range(len(views))]


def serve(player: Player, source: IO[bytes], output: IO[bytes], batches: bool = False) -> None:
    """Answer each position with `{"move": ...}` and each bad line with `{"error": ...}`, until the input ends.

    An event gets no answer, and is passed on if the player remembers. With `batches`, the positions that follow a line
    of `{"batch": N}` are answered together.
    """
    lines = _lines(source)
    for line in lines:
        if batches and line and line.startswith('{"batch"'):
            reply(output, *_answer_batch(player, list(itertools.islice(lines, parse_json(line)["batch"]))))
        elif answer := _answer(player, line):
            reply(output, answer)
