"""This module holds the fixed set of priced positions, and the file that keeps players' answers to them."""

import functools
import gzip
import json
import os
import time
from pathlib import Path
from typing import NamedTuple

from gin_env import Position
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, write_atomically
from gin_env.io.versions import read_document

SET_VERSION = 1
_SET_FILE = Path(__file__).with_name(f"priced-positions-{SET_VERSION}.json.gz")
ANSWERS_VERSION = 2
MAX_ANSWERS_BYTES = 1 << 26


class Priced(NamedTuple):
    position: Position
    weight: float  # how many ordinary decisions it stands for, against the others
    best: str
    costs: dict[str, float]  # of each legal move, in points behind `best`; luck can put one a little under 0


@functools.cache
def priced_positions() -> list[Priced]:
    entries = json.loads(gzip.decompress(_SET_FILE.read_bytes()))["positions"]
    return [
        Priced(Position.from_dict(each["position"]), each["weight"], each["best"], each["costs"]) for each in entries
    ]


class Author(NamedTuple):
    name: str
    fingerprint: str | None


Moves = dict[int, str]  # by the position's index


def read_answers(path: PathLike) -> dict[Author, Moves]:
    if not os.path.exists(path):
        return {}
    needs = {"set": int, "players": dict | list}
    document = read_document(path, "the answers", ANSWERS_VERSION, needs, MAX_ANSWERS_BYTES)
    if document["set"] != SET_VERSION:
        raise InputError(
            f"{path} answers version {document['set']} of the positions, and these are version {SET_VERSION}"
        )
    entries = document["players"]
    if isinstance(entries, dict):  # version 1 went by names alone
        entries = [{"name": name, "fingerprint": None, "moves": moves} for name, moves in entries.items()]
    answers = {}
    for entry in entries:
        match entry:
            case {"name": str(name), "fingerprint": str() | None as fingerprint, "moves": list(moves)}:
                if not _are_legal(moves):
                    raise InputError(f"{path} is damaged: the answers of {name!r} are not legal moves of the positions")
                answers[Author(name, fingerprint)] = {row: move for row, move in enumerate(moves) if move}
            case _:
                raise InputError(f"{path} is damaged: a player lacks its name, its fingerprint or its moves")
    return answers


def _are_legal(moves: list[object]) -> bool:
    priced = priced_positions()
    pairs = zip(moves, priced, strict=False)
    return len(moves) <= len(priced) and all(move in (None, *position.costs) for move, position in pairs)


def add_answers(path: PathLike, author: Author, moves: Moves) -> None:
    """Another grade may be adding to the same file, so it is read again under a lock."""
    import filelock  # late, as a slim install may lack it

    target = Path(os.path.realpath(path))
    with filelock.FileLock(target.with_name(f".{target.name[:200]}.lock")):
        answers = read_answers(path)
        answers[author] = answers.get(author, {}) | moves
        write_answers(path, answers)


def write_answers(path: PathLike, answers: dict[Author, Moves]) -> None:
    entries = [
        author._asdict() | {"moves": [moves.get(row) for row in range(max(moves) + 1)]}
        for author, moves in answers.items()
        if moves
    ]
    text = json.dumps({"version": ANSWERS_VERSION, "set": SET_VERSION, "players": entries}) + "\n"
    if len(text) > MAX_ANSWERS_BYTES:
        raise InputError(f"{path} is full: the limit for the answers is {MAX_ANSWERS_BYTES:,} bytes")
    write_atomically(path, text)


def unused_path() -> str:
    return f"answers-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.json"
