"""Reviewing a record as it is read, on one process or several."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future

import numpy as np

from gin_agents.distributed.executors import InlineExecutor, open_executor
from gin_agents.distributed.packing import PackedPlayer, pack, players_in
from gin_agents.players.base import Player
from gin_agents.players.loading import load_player
from gin_agents.search.review_summary import ReviewSummary
from gin_agents.search.reviewing import HANDS_AT_ONCE, HandReview, ReviewPlan, review_hands
from gin_agents.search.valuation import check_worlds
from gin_env.errors import brief
from gin_env.game.record import hands_in, read_records
from gin_env.io.files import PathLike
from gin_env.io.text import read_lines

Lines = list[tuple[int, str]]


def _review_lines(
    player: Player | PackedPlayer, path: PathLike, lines: Lines, first_number: int, plan: ReviewPlan
) -> list[HandReview]:
    """Reading a hand means playing it through, so that too is the worker's job."""
    adviser = players_in([player])[0] if isinstance(player, PackedPlayer) else player
    adviser._random = np.random.default_rng([plan.seed, first_number])  # whichever worker has these hands
    return review_hands(adviser, list(hands_in(path, lines)), first_number, plan)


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
        source = adviser if isinstance(executor, InlineExecutor) else pack(player, with_files=False)
        batches, running, read, done = _batches(path, size), deque[tuple[int, Future[list[HandReview]]]](), 0, 0
        summary.interrupted = True
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                for lines in itertools.islice(batches, 2 * executor.slots - 1 - len(running)):
                    job = executor.submit(_review_lines, source, path, lines, read + 1, plan)
                    running.append((sum(len(text) + 1 for _, text in lines), job))
                    read += len(lines)
                if not running:
                    break
                length, job = running.popleft()
                summary.add(job.result())
                on_progress((done := done + length) / max(os.path.getsize(path), done))
            summary.interrupted = False
    if not read and not summary.interrupted:
        raise ValueError(f"{path} holds no hands")
    if isinstance(plan.seat, str) and not (summary.hands or summary.interrupted):
        raise ValueError(f"a seat is 0, 1 or a player's name, and nobody in {path} is named {brief(plan.seat)}")
    return summary
