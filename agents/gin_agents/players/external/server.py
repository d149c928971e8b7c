"""The answering side of the `exec:` protocol."""

import json
from collections.abc import Iterator
from typing import IO, Any

from gin_agents.players.base import Player, PlayerError
from gin_env import Position
from gin_env.io.text import MAX_LINE, from_pipe, parse_json


def reply(output: IO[bytes], answer: dict[str, Any]) -> None:
    output.write(json.dumps(answer).encode() + b"\n")
    output.flush()


def _lines(source: IO[bytes]) -> Iterator[str | None]:
    """Each line that is not blank, or None for one that is too long, which is never held in memory."""
    while line := source.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            while line and not line.endswith(b"\n"):
                line = source.readline(MAX_LINE)
            yield None
        elif text := from_pipe(line).strip():
            yield text


def serve(player: Player, source: IO[bytes], output: IO[bytes]) -> None:
    """Answer each position with `{"move": ...}` and each bad line with `{"error": ...}`, until the input ends.

    An event gets no answer, and is passed on if the player remembers.
    """
    for line in _lines(source):
        try:
            if line is None:
                raise ValueError(f"the line is longer than {MAX_LINE:,} bytes")
            if '"event"' in line and isinstance(event := parse_json(line), dict) and "event" in event:
                if player.remembers:
                    player.observe(event)  # type: ignore[attr-defined]
                continue
            answer = {"move": player.move(Position.from_json(line))}
        except (ValueError, PlayerError) as error:
            answer = {"error": str(error)}
        reply(output, answer)
