"""Run tournaments: choose the pairings and their batches, stop them, and keep what they found."""

import contextlib
import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

from gin_agents.arena.play import Batch, play_batch, twin_of
from gin_agents.arena.results import Pairing, Results
from gin_agents.loading.loader import MOVE_SECONDS, borrowed_player
from gin_agents.loading.packing import send
from gin_agents.parallel.executors import Executor, open_executor
from gin_agents.players.names import BUILT_IN, parse_name
from gin_agents.reporting.outputs import check_output
from gin_env import HandRecord
from gin_env.game.player import NoAnswerError, Player
from gin_env.game.record import to_line
from gin_env.io.arguments import flag, known_keys, whole_number
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, atomic_file
from gin_env.io.shell import for_pasting
from gin_env.positions.rules import RulesLike, as_rules
from gin_env.positions.settlement import Bonuses

DEFAULT_MATCHES = 2000
MAX_GAMES = 10**9
MAX_PLAYERS = 64
_SAMPLE_HANDS = 4
_PAIRING_STRIDE = 1 << 40  # each pairing has deals of its own, so that ratings combine independent results
_DEFAULTS = {"sequential": False, "luck_adjusted": False, "settle": False, "move_seconds": MOVE_SECONDS}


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


@dataclass(frozen=True)
class _Plan:
    pairs: int
    matches: bool
    record_file: RecordFile | None
    on_progress: Callable[[float], None]
    luck: bool
    bonuses: Bonuses | None


def evaluate(
    players: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "oklahoma",
    seed: int = 0,
    sequential: bool = False,
    workers: int = 1,
    ray: str | None = None,
    move_seconds: float = MOVE_SECONDS,
    record: PathLike | None = None,
    on_progress: Callable[[float], None] | None = None,
    luck_adjusted: bool = False,
    settle: bool | Mapping[str, Any] = False,
) -> Results:
    """Play a round robin on duplicate deals; a single player meets the baselines. See docs/arena.md.

    A player is a name, a path, or any object with `move` or `moves`. `hands` or `matches` is the number for each
    pairing, rounded up to whole pairs. Ctrl-C raises a KeyboardInterrupt whose `results` holds what was known.
    """
    sources = list(players) if isinstance(players, list | tuple) else [players]
    whole_number("the number of players", len(sources), 1, MAX_PLAYERS)
    if hands is not None and matches is not None:
        raise InputError("give hands or matches, not both")
    unit, games = (
        ("hands", hands) if hands is not None else ("matches", DEFAULT_MATCHES if matches is None else matches)
    )
    pairs = max((whole_number(unit, games, 1, MAX_GAMES) + 1) // 2, 2)  # an interval needs two pairs
    rules = as_rules(rules)
    seed = whole_number("seed", seed, 0, (1 << 63) - 1)
    bonuses = _as_bonuses(settle)
    if bonuses and unit == "hands":
        raise InputError("only whole matches can be settled, so give matches and not hands")
    if record is not None:
        check_output(record, player_files(sources))
    with contextlib.ExitStack() as stack:
        loaded = _open_each(sources, move_seconds, stack)
        entrants = len(loaded)
        meetings = list(itertools.combinations(range(len(sources)), 2))
        if len(sources) == 1:
            sources += [name for name in BUILT_IN if name != loaded[0].name]
            loaded += _open_each(sources[1:], move_seconds, stack)
            meetings = [(0, other) for other in range(1, len(sources))]
        for player in loaded:
            player.check_rules(rules)
        twins = [stack.enter_context(twin_of(player)) for player in loaded]
        names = [player.name for player in loaded]
        sequential = flag("sequential", sequential)
        pairings = [
            Pairing(
                (names[a], names[b]),
                (a, b),
                sequential,
                comparisons=len(meetings),
                duplicate=bool(twins[a] and twins[b]),
            )
            for a, b in meetings
        ]
        command = command_for(
            loaded[:entrants],
            **{unit: games},
            seed=seed,
            rules=rules.to_json(),
            sequential=sequential,
            luck_adjusted=flag("luck_adjusted", luck_adjusted),
            settle=settle if isinstance(settle, Mapping) else bool(settle),
            move_seconds=move_seconds,
        )
        results = Results(names, rules, seed, pairings, command=command)
        executor = stack.enter_context(open_executor(workers, ray))
        record_file = None if record is None else stack.enter_context(RecordFile(record))
        plan = _Plan(
            pairs,
            unit == "matches",
            record_file,
            on_progress or (lambda share: None),
            flag("luck_adjusted", luck_adjusted),
            bonuses,
        )
        stopped_by: BaseException | None = None
        try:
            _play(results, plan, loaded, twins, executor)
        except (KeyboardInterrupt, NoAnswerError) as error:
            stopped_by = error
            results.interrupted = True
            results.pairings = [pairing for pairing in results.pairings if pairing.hands]
    if isinstance(stopped_by, NoAnswerError):
        raise ServiceDownError(stopped_by, results) from stopped_by
    if stopped_by:
        raise TournamentInterrupted(results)
    if record_file and record_file.error:
        raise RecordError(record_file.error, results)
    return results


def _as_bonuses(settle: bool | Mapping[str, Any]) -> Bonuses | None:
    if isinstance(settle, Mapping):
        return Bonuses(**known_keys("bonus", settle, ("box_bonus", "game_bonus", "shutout")))
    return Bonuses() if flag("settle", settle) else None


def player_files(sources: Sequence[Any]) -> list[Path]:
    named = (each.loaded.name if isinstance(each, Player) and each.loaded else each for each in sources)
    return [file for name in named if isinstance(name, str | os.PathLike) for file in parse_name(name).files()]


def _open_each(sources: list[Any], move_seconds: float, stack: contextlib.ExitStack) -> list[Player]:
    """An object that is entered twice plays as a copy the second time, or it would see both hands of its own table."""
    players = []
    for at, source in enumerate(sources):
        player: Player | None = stack.enter_context(borrowed_player(source, move_seconds))
        assert player
        if not isinstance(source, str | os.PathLike) and any(source is other for other in sources[:at]):
            name = player.name
            player = stack.enter_context(twin_of(player))
            if player is None:
                raise InputError(f"{name} is entered twice and cannot be copied: give two instances of it")
        players.append(player)
    return players


def _batches(results: Results, plan: _Plan, players: list[Player]) -> Iterator[Batch]:
    """Batch sizes depend on the players alone, never on the workers, so neither can the result."""
    for number, pairing in enumerate(results.pairings):
        size = 128 if pairing.sequential else 512
        if plan.luck and not pairing.sequential:
            size = 16 if plan.matches else 128
        if any(players[index].slow for index in pairing.indices):
            size = 2 if plan.matches else 8
        numbers = range(number * _PAIRING_STRIDE, number * _PAIRING_STRIDE + plan.pairs)
        for start in range(0, plan.pairs, size):
            if pairing.decided_for is not None:
                break
            pairs = numbers[start : start + size]
            recorded = 2 * len(pairs) if plan.record_file else _SAMPLE_HANDS * (start == 0)
            luck = plan.luck
            bonuses = plan.bonuses
            yield Batch(
                number, pairing.players, results.rules, results.seed, pairs, plan.matches, recorded, luck, bonuses
            )


def _play(results: Results, plan: _Plan, players: list[Player], twins: list[Player | None], executor: Executor) -> None:
    sent = [send(executor, player) for player in players]
    sent_twins = [
        same if twin is player else twin and send(executor, twin)
        for player, twin, same in zip(players, twins, sent, strict=True)
    ]

    def arguments_for(batch: Batch) -> tuple[Any, ...]:
        first, second = results.pairings[batch.pairing].indices
        return batch, sent[first], sent[second], sent_twins[first], sent_twins[second]

    calls = map(arguments_for, _batches(results, plan, players))
    for number, tally, hands in executor.map(play_batch, calls):
        pairing = results.pairings[number]
        if pairing.decided_for is None:
            if plan.record_file:
                plan.record_file.add(hands)
            pairing.tally.add(tally)
            pairing.sample_hands = pairing.sample_hands or hands[:_SAMPLE_HANDS]
            plan.on_progress((number + pairing.tally.pairs / plan.pairs) / len(results.pairings))
    plan.on_progress(1.0)


def command_for(players: Sequence[Player], **settings: Any) -> str:
    """Return the command, or a call in Python where a shell's command could not give these players or bonuses."""
    settings = {key: value for key, value in settings.items() if key not in _DEFAULTS or value != _DEFAULTS[key]}
    usual_options = (None, settings.get("move_seconds", MOVE_SECONDS))
    names = [
        os.fspath(each.loaded.name)
        for each in players
        if each.loaded and (each.loaded.seed, each.loaded.move_seconds) == usual_options
    ]
    if len(names) < len(players) or isinstance(settings.get("settle"), Mapping):
        arguments = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        return f"gin_agents.evaluate({list(players)}, {arguments})"
    words = ["okgin", "evaluate", *names]
    for key, value in settings.items():
        words.append("--" + key.replace("_", "-"))
        if value is not True:
            words.append(value if isinstance(value, str) else json.dumps(value))
    return for_pasting(*words)
