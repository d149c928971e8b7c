"""Run tournaments: choose the pairings and their batches, stop them, and keep what they found."""

import contextlib
import copy
import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, Self

from gin_agents.arena.command import command_for
from gin_agents.arena.entrants import Entry, Lineup, player_files, read_entries
from gin_agents.arena.play import Batch, play_batch, twin_of
from gin_agents.arena.results import Pairing, Results
from gin_agents.arena.schedule import MAX_PLAYERS, Meeting, Terms, agree_terms, first_deal, meetings_of
from gin_agents.loading.packing import send
from gin_agents.parallel.executors import Executor, open_executor
from gin_agents.players import run_files
from gin_agents.players.names import BUILT_IN
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.progress import OnProgress, progress_reporter
from gin_env import HandRecord
from gin_env.game.player import NoAnswerError
from gin_env.game.record import to_line
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError, brief, option
from gin_env.io.files import PathLike, atomic_file, user_path
from gin_env.positions.rules import RulesLike, as_rules

_SAMPLE_HANDS = 4
_HISTORY_MATCHES = 400  # a dozen past selves make 66 pairings


class RecordFile:
    """After the first error it writes nothing more, and keeps that error for the caller to report."""

    def __init__(self, path: PathLike) -> None:
        self.error: OSError | None = None
        self._stack = contextlib.ExitStack()
        self._file: IO[bytes] = self._stack.enter_context(atomic_file(path))

    def add(self, hands: Iterable[HandRecord]) -> None:
        try:
            if not self.error:
                self._file.write("".join(to_line(hand) + "\n" for hand in hands).encode())
        except OSError as error:
            self.__exit__(type(error), error, error.__traceback__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        try:
            self._stack.__exit__(*exception)
        except OSError as error:
            self.error = error


class TournamentInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a tournament, and this holds what was known by then."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


class ServiceDownError(NoAnswerError):
    """A player's service stopped answering. `results` holds what was known by then."""

    def __init__(self, error: NoAnswerError, results: Results) -> None:
        super().__init__(f"the tournament stopped, as a player's service did not answer: {error}")
        self.results = results


class RecordError(OSError):
    """The record could not be written. The tournament went on without it, and `results` is whole."""

    def __init__(self, error: OSError, results: Results) -> None:
        super().__init__(error.errno, error.strerror)
        self.results = results


def evaluate(
    players: Any = (),
    *,
    against: Any = None,
    extend: Results | PathLike | None = None,
    history: PathLike | None = None,
    hands: int | None = None,
    matches: int | None = None,
    rules: RulesLike | None = None,
    seed: int | None = None,
    sequential: bool | None = None,
    workers: int = 1,
    ray: str | None = None,
    move_seconds: float | None = None,
    record: PathLike | None = None,
    on_progress: OnProgress | None = None,
    luck_adjusted: bool | None = None,
    settle: bool | Mapping[str, Any] | None = None,
) -> Results:
    """Play a round robin on duplicate deals, or each player `against` a field. A single player meets the baselines.

    `players` is a list, or a dictionary of names to players. A player is a name, a path, or any object with `move` or
    `moves`. `extend` adds them to earlier results, and `history` enters a run's past selves. See docs/arena.md.

    `hands` or `matches` is the number for each pairing, rounded up to whole pairs. The defaults are 2,000 matches of
    `oklahoma` on seed 0. Ctrl-C raises a KeyboardInterrupt whose `results` holds what was known.
    """
    entries = read_entries(players)
    opponents = None if against is None else read_entries(against)
    earlier = _extendable(extend)
    if history is not None:
        if entries or earlier:
            raise InputError(f"{option('history')} enters the run's past selves: name others with {option('against')}")
        entries = _past_selves(history)
        opponents = read_entries("expert") if opponents is None else opponents
        matches = _HISTORY_MATCHES if matches is None and hands is None else matches
    given: dict[str, Any] = {"hands": hands, "matches": matches, "seed": seed, "rules": rules, "sequential": sequential}
    given |= {"luck_adjusted": luck_adjusted, "settle": settle, "move_seconds": move_seconds}
    terms = agree_terms(given, earlier.terms if earlier else None)
    if opponents == [] and history is None:
        raise InputError(f"{option('against')} needs one or more players")
    whole_number("the number of players", len(entries), 0 if earlier else 1, MAX_PLAYERS)
    if record is not None:
        check_output(record, player_files([*entries, *(opponents or ())]))
        if earlier and os.path.isfile(record):
            raise InputError(f"{os.fspath(record)} would be replaced by the new hands alone: choose another record")

    results = _copy_of(earlier) if earlier else Results([], as_rules(terms.rules), terms.seed, [], terms=terms)
    results.in_order |= history is not None
    with contextlib.ExitStack() as stack:
        lineup = Lineup(results.players, results.entrants, results.rules, terms.move_seconds, stack)
        meetings = _enter(results, lineup, entries, opponents)
        tournament = _Tournament(results, terms, lineup, meetings, stack)
        executor = stack.enter_context(open_executor(workers, ray))
        record_file = None if record is None else stack.enter_context(RecordFile(record))
        report = stack.enter_context(progress_reporter("playing", 0 if ray else workers, on_progress))
        stopped_by: BaseException | None = None
        try:
            tournament.play(executor, record_file, report)
        except (KeyboardInterrupt, NoAnswerError) as error:
            stopped_by = error
        results.interrupted = stopped_by is not None
        results.pairings = [pairing for pairing in results.pairings if pairing.hands]
        results.entrants = lineup.entrants()
        results.command = command_for(results, terms, lineup.players, history)
    if isinstance(stopped_by, NoAnswerError):
        raise ServiceDownError(stopped_by, results) from stopped_by
    if stopped_by:
        raise TournamentInterrupted(results)
    if record_file and record_file.error:
        raise RecordError(record_file.error, results)
    return results


def _extendable(extend: Results | PathLike | None) -> Results | None:
    if extend is None:
        return None
    if not isinstance(extend, Results | str | os.PathLike):
        raise InputError(f"extend takes the results of evaluate, or their file, not {brief(extend)}")
    results = extend if isinstance(extend, Results) else Results.load(extend)
    if not results.terms:
        raise InputError("these results do not record how their players were made, so they cannot be extended")
    return results


def _copy_of(results: Results) -> Results:
    return dataclasses.replace(results, pairings=copy.deepcopy(results.pairings), field=list(results.field))


def _past_selves(run: PathLike) -> list[Entry]:
    kept = run_files.history(user_path(run))
    if len(kept) < 2:
        raise InputError(f"{os.fspath(run)} is not a run with two or more past selves in its history folder")
    return [Entry(f"step {steps:,}", path) for steps, path in kept]


def _enter(results: Results, lineup: Lineup, entries: list[Entry], opponents: list[Entry] | None) -> list[Meeting]:
    """Add the players to the results, and return the pairings that are still to be played."""
    earlier = range(len(results.players))
    if earlier and results.in_order:  # a late entry is no past self
        entries, opponents = [], [*entries, *(opponents or ())]
    entered = lineup.enter(entries)
    if not earlier and len(entries) == 1 and opponents is None:
        own = [player.name for player in lineup.players.values()]
        opponents = read_entries([name for name in BUILT_IN if name not in own])
    known = len(lineup.names)
    others = lineup.enter(opponents or ())
    whole_number("the number of players", len(lineup.names), 0, MAX_PLAYERS)
    results.players = lineup.names
    if not earlier or results.field or results.in_order:
        results.field += [index for index in others if index >= known]

    everyone = range(len(lineup.names))
    usual_opponents = everyone if results.in_order or not results.field else results.field
    chosen_opponents = others if others and not results.in_order else usual_opponents
    wanted = meetings_of(entered if entries else everyone, chosen_opponents, results.field)
    if results.interrupted:
        wanted |= meetings_of(earlier, [index for index in usual_opponents if index in earlier], results.field)
    assert results.terms
    finished = {pairing.indices for pairing in results.pairings if pairing.tally.pairs >= results.terms.pairs}
    meetings = sorted(wanted - finished)
    lineup.recall(index for meeting in meetings for index in meeting)
    lineup.finish()
    return meetings


class _Tournament:
    """It adds a pairing to the results for each meeting, and plays them."""

    def __init__(
        self, results: Results, terms: Terms, lineup: Lineup, meetings: list[Meeting], stack: contextlib.ExitStack
    ) -> None:
        self._results = results
        self._terms = terms
        self._players = lineup.players
        self._twins = {index: stack.enter_context(twin_of(player)) for index, player in lineup.players.items()}
        self._pairings = [
            Pairing(
                (lineup.names[first], lineup.names[second]),
                (first, second),
                terms.sequential,
                duplicate=bool(self._twins[first] and self._twins[second]),
            )
            for first, second in meetings
        ]
        kept = [pairing for pairing in results.pairings if pairing.indices not in meetings]
        results.pairings = sorted([*kept, *self._pairings], key=lambda pairing: pairing.indices)
        for pairing in results.pairings:
            pairing.comparisons = len(results.pairings)

    def play(self, executor: Executor, record_file: RecordFile | None, on_progress: OnProgress) -> None:
        sent = {index: send(executor, player) for index, player in self._players.items()}
        sent_twins = {
            index: sent[index] if twin is self._players[index] else twin and send(executor, twin)
            for index, twin in self._twins.items()
        }

        def arguments_for(batch: Batch) -> tuple[Any, ...]:
            first, second = self._pairings[batch.pairing].indices
            return batch, sent[first], sent[second], sent_twins[first], sent_twins[second]

        calls = map(arguments_for, self._batches(is_recorded=bool(record_file)))
        for number, tally, hands in executor.map(play_batch, calls):
            pairing = self._pairings[number]
            if pairing.decided_for is None:
                if record_file:
                    record_file.add(hands)
                pairing.tally.add(tally)
                pairing.sample_hands = pairing.sample_hands or hands[:_SAMPLE_HANDS]
                on_progress((number + pairing.tally.pairs / self._terms.pairs) / len(self._pairings))
        on_progress(1.0)

    def _batches(self, is_recorded: bool) -> Iterator[Batch]:
        terms = self._terms
        for number, pairing in enumerate(self._pairings):
            size = self._batch_size(pairing)
            first = first_deal(pairing.indices, self._results.field)
            for start in range(0, terms.pairs, size):
                if pairing.decided_for is not None:
                    break
                pairs = range(first, first + terms.pairs)[start : start + size]
                yield Batch(
                    pairing=number,
                    names=pairing.players,
                    rules=self._results.rules,
                    seed=terms.seed,
                    pairs=pairs,
                    matches=bool(terms.matches),
                    recorded_tables=2 * len(pairs) if is_recorded else _SAMPLE_HANDS * (start == 0),
                    luck=terms.luck_adjusted,
                    bonuses=terms.bonuses,
                )

    def _batch_size(self, pairing: Pairing) -> int:
        """It depends on the players alone, never on the workers, so neither can the result."""
        terms = self._terms
        if any(self._players[index].slow for index in pairing.indices):
            return 2 if terms.matches else 8
        if terms.sequential:
            return 128
        if terms.luck_adjusted:
            return 16 if terms.matches else 128
        return 512
