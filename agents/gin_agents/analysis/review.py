"""Review recorded hands, from Python or from a record's file."""

import contextlib
import itertools
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gin_agents.analysis.mistakes import Disagreement, HandReview, ReviewPlan, Seat, review_hands
from gin_agents.analysis.review_report import page_blocks, text_blocks
from gin_agents.analysis.review_summary import ReviewSummary
from gin_agents.estimates import as_columns
from gin_agents.loading.loader import borrowed_player, load_player
from gin_agents.loading.packing import PackedPlayer, received, send
from gin_agents.parallel.executors import open_executor
from gin_agents.reporting.blocks import Block
from gin_agents.reporting.display import Displayed
from gin_agents.reporting.progress import progress_reporter
from gin_agents.search.race_host import check_worlds
from gin_env import HandRecord
from gin_env.envs.arrays import in_batches
from gin_env.game.player import Player
from gin_env.game.record import hands_in, read_records
from gin_env.io.arguments import check_seed, whole_number
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike
from gin_env.io.text import read_lines

HANDS_AT_ONCE = 128
_MOST_SHOWN = 10
Lines = list[tuple[int, str]]


class Review(Displayed, tuple[int, list[Disagreement]]):
    """This is what `review` gives. It unpacks as (the number of decisions, the disagreements)."""

    _summary: ReviewSummary

    def rows(self) -> list[dict[str, Any]]:
        """Return a plain dictionary for each disagreement, as for `pandas.DataFrame`."""
        names = ("hand", "move_number", "seat", "player", "played", "suggested", "gap")
        return [
            {name: getattr(each, name) for name in names} | (as_columns(cost=each.cost) if each.cost else {})
            for each in self[1]
        ]

    def text_blocks(self) -> list[Block]:
        return text_blocks(self._summary, _MOST_SHOWN)

    def page_blocks(self) -> list[Block]:
        return page_blocks(self._summary, _MOST_SHOWN)


def review(
    player: Any, hands: Iterable[HandRecord], seat: Seat = None, worlds: int | None = None, seed: int = 0
) -> Review:
    """Return the number of decisions, and those where the player would have moved otherwise, the strongest first.

    With `worlds`, they are instead those that playouts show to be clearly worse than the best, the costliest first.
    """
    if not isinstance(seat, str | None):
        seat = whole_number("seat", seat, 0, 1)
    plan = ReviewPlan(seat, None if worlds is None else check_worlds(worlds), seed=check_seed(seed) or 0)
    records = [hand for batch in in_batches(hands, HANDS_AT_ONCE) for hand in batch]
    size = max(HANDS_AT_ONCE // (plan.worlds or 1), 1)
    reviews = []
    with borrowed_player(player) as adviser, progress_reporter("reviewing") as on_progress:
        for start in range(0, len(records), size):
            reviews += review_hands(adviser, records[start : start + size], start + 1, plan)
            on_progress(min((start + size) / len(records), 1))
    summary = ReviewSummary(adviser.name, top=sys.maxsize, worlds=plan.worlds)
    summary.add(reviews)
    result = Review((summary.decisions, summary.strongest))
    result._summary = summary
    return result


def _review_lines(
    sent: Player | PackedPlayer, path: PathLike, lines: Lines, first: int, plan: ReviewPlan
) -> tuple[int, list[HandReview]]:
    """Return (the characters read, the reviews).

    Reading a hand means playing it through, so that too is the worker's job.
    """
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
        sent = send(executor, adviser)
        done = 0
        summary.interrupted = True
        calls = ((sent, path, lines, at * size + 1, plan) for at, lines in enumerate(_batches(path, size)))
        with contextlib.suppress(KeyboardInterrupt):
            for length, reviews in executor.map(_review_lines, calls):
                summary.add(reviews)
                done += length
                on_progress(done / max(os.path.getsize(path), done))
            summary.interrupted = False
    if not done and not summary.interrupted:
        raise InputError(f"{path} holds no hands")
    if isinstance(plan.seat, str) and not (summary.hands or summary.interrupted):
        raise InputError(f"a seat is 0, 1 or a player's name, and nobody in {path} is named {brief(plan.seat)}")
    return summary
