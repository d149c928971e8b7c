"""A record is hands as JSON Lines, checked by playing them through the engine."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any

from gin_env.engine.state import ENDINGS, MAX_MOVES
from gin_env.game.match import Game
from gin_env.io.arguments import choose, known_keys
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike, atomic_file
from gin_env.io.text import parse_json, read_lines
from gin_env.io.versions import check_version
from gin_env.positions.cards import refuse_numbers
from gin_env.positions.hands import HandRecord, HandResult

RECORD_VERSION = 1
_MAX_NAME = 2000  # even escaped, two such names leave a line under the reader's limit
_KEYS = ("version", "rules", "players", "scores", "dealer", "hands", "upcard", "stock", "moves", "result")
_REQUIRED = ("version", "dealer", "hands", "upcard", "stock", "moves")


def _outcome(result: HandResult | None) -> dict[str, Any] | None:
    return {"kind": result.kind, "winner": result.winner, "points": result.points} if result else None


def to_line(record: HandRecord) -> str:
    return json.dumps(
        {
            "version": RECORD_VERSION,
            "rules": record.rules.to_json(),
            "players": [name[:_MAX_NAME] for name in record.players],
            "scores": record.scores,
            "dealer": record.dealer,
            "hands": [" ".join(hand) for hand in record.hands],
            "upcard": record.upcard,
            "stock": " ".join(record.stock),
            "moves": record.moves,
            "result": _outcome(record.result),
        }
    )


def write_records(path: PathLike, records: Iterable[HandRecord]) -> None:
    """Write hands as JSON Lines, atomically."""
    with atomic_file(path) as file:
        for record in records:
            file.write(to_line(record).encode() + b"\n")


def read_records(path: PathLike) -> Iterator[HandRecord]:
    """Yield each hand of a record file, replayed as it is read.

    An illegal one raises ValueError naming line and move.
    """
    return hands_in(path, read_lines(path, "a record"))


def hands_in(path: PathLike, lines: Iterable[tuple[int, str]]) -> Iterator[HandRecord]:
    for number, line in lines:
        try:
            yield from_line(line)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None


def from_line(line: str) -> HandRecord:
    data = parse_json(line)
    if not isinstance(data, dict):
        raise InputError(f"a hand is a JSON object, not {brief(data)}")
    # The version comes first: a newer format's keys are no mistake of the user's.
    version = next((value for key, value in data.items() if key.strip().lower() == "version"), None)
    check_version("the record", version, RECORD_VERSION)
    data = known_keys("record key", data, _KEYS)
    if missing := [key for key in _REQUIRED if key not in data]:
        raise InputError(f"the hand has no {missing[0]!r}")
    refuse_numbers(data, "hands", "upcard", "stock", "moves")
    players = data.get("players", ["seat 0", "seat 1"])
    if not isinstance(players, list) or len(players) != 2 or not all(isinstance(name, str) for name in players):
        raise InputError(f"players must be two names, not {brief(players)}")
    deal = (data["hands"], data["upcard"], data["stock"], data["dealer"], data.get("rules", "oklahoma"))
    game = Game.from_deal(*deal, scores=data.get("scores", (0, 0)))
    _play_moves(game, data["moves"])
    _check_result(game, data.get("result"))
    return dataclasses.replace(game.records()[0], players=(players[0], players[1]))


def _play_moves(game: Game, moves: Any) -> None:
    if not isinstance(moves, list) or len(moves) > MAX_MOVES:
        raise InputError(f"moves must be a list of at most {MAX_MOVES} moves, not {brief(moves)}")
    for number, move in enumerate(moves, 1):
        if game.results:
            raise InputError(f"move {number}, {brief(move)}, comes after the end of the hand")
        try:
            game.play(move)
        except InputError as error:
            raise InputError(f"move {number}: {error}") from None


def _check_result(game: Game, claimed: Any) -> None:
    if claimed is None:
        return
    if not isinstance(claimed, dict):
        raise InputError(f"result must be an object or null, not {brief(claimed)}")
    claimed = {"winner": None} | known_keys("result key", claimed, ("kind", "winner", "points"))
    claimed["kind"] = choose("result kind", claimed.get("kind"), ENDINGS)
    if claimed["kind"] == "forfeit" and not game.results:
        game.forfeit()
    actual = _outcome(game.results[0] if game.results else None)
    if claimed != actual:
        raise InputError(f"the result is given as {brief(claimed)}, but the moves lead to {actual or 'no end'}")
