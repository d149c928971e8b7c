"""Reviewing a record as it is read, on one process or several."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterator

from gin_agents.analysis.racing import check_worlds
from gin_agents.analysis.review_summary import ReviewSummary
from gin_agents.analysis.reviewing import HANDS_AT_ONCE, HandReview, ReviewPlan, review_hands
from gin_agents.parallel.executors import open_executor
from gin_agents.players.loading import load_player
from gin_agents.players.packing import PackedPlayer, received, send
from gin_env.game.player import Player
from gin_env.game.record import hands_in, read_records
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike
from gin_env.io.text import read_lines

Lines = list[tuple[int, str]]


def _review_lines(
    sent: Player | PackedPlayer, path: PathLike, lines: Lines, first: int, plan: ReviewPlan
) -> tuple[int, list[HandReview]]:
    """(the characters read, the reviews). Reading a hand means playing it through, so that too is the worker's job."""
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
        sent, done, summary.interrupted = send(executor, adviser), 0, True
        calls = ((sent, path, lines, at * size + 1, plan) for at, lines in enumerate(_batches(path, size)))
        with contextlib.suppress(KeyboardInterrupt):
            for length, reviews in executor.map(_review_lines, calls):
                summary.add(reviews)
                on_progress((done := done + length) / max(os.path.getsize(path), done))
            summary.interrupted = False
    if not done and not summary.interrupted:
        raise InputError(f"{path} holds no hands")
    if isinstance(plan.seat, str) and not (summary.hands or summary.interrupted):
        raise InputError(f"a seat is 0, 1 or a player's name, and nobody in {path} is named {brief(plan.seat)}")
    return summary
