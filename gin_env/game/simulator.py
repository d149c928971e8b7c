"""Simulate many tables, with both seats open. Every game in this project is stepped here: see docs/simulator.md."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from gin_env.compiler.threads import MAX_THREADS, in_threads
from gin_env.engine import dealing
from gin_env.engine.dealing import set_keys
from gin_env.engine.knowledge import copy_views
from gin_env.engine.legality import write_mover_masks
from gin_env.engine.state import ACTIONS, MAX_MOVES, MAX_SCORELESS_HANDS, NONE, TABLE, VIEW
from gin_env.io.arguments import as_actions, as_rows, check_seed, choose, flag, whole_number
from gin_env.io.errors import InputError
from gin_env.observations import Encoding, get_encoding
from gin_env.observations.critic import CRITIC
from gin_env.observations.draw_luck import draw_luck_at
from gin_env.positions.cards import to_flags
from gin_env.positions.hands import HandRecord, checked_deal, record_hand
from gin_env.positions.position import Position, PositionLike, to_positions, to_views
from gin_env.positions.rules import RulesLike, as_rules, pack_rules
from gin_env.positions.views import bot_masks, have_a_move, opponent_bits, why_illegal
from gin_env.snapshots.single import as_single_snapshots
from gin_env.stepping.baselines import BASELINES
from gin_env.stepping.loop import HAND_OUT, NEW_MATCH, NEXT_HAND, PLAY, RESUME, first_illegal, run_tables

MAX_TABLES = 1 << 20
# Independent families of deals, so that no seed can make training see a hand that judges it.
DEALS = ("play", "training", "validation", "arena")
Rows: TypeAlias = Sequence[int] | np.ndarray | slice | int | None
_SAVED_FIELDS = ("key", "hand_number", "scores", "dealer", "scoreless_hands")
_LEAST_TO_STEP = 2048  # rows for each thread
_LEAST_TO_OBSERVE = 64


class Outcomes(NamedTuple):
    """Outcomes say how the hands at some finished tables ended. Each field is an array over those tables."""

    ending: np.ndarray  # an index into ENDINGS
    winner: np.ndarray  # a seat, or -1
    points: np.ndarray  # the winner's
    knock_limit: np.ndarray
    turns: np.ndarray  # both seats' together
    match_over: np.ndarray
    match_winner: np.ndarray  # a seat, or -1


class Simulator:
    """A simulator plays `tables` games at once.

    An episode is one `hand` or a whole `match`. A finished table waits for `reset`, which starts a new match, or for
    `next_hand`, which keeps the score.

    `rules` may be a list, which the tables take in turn. A table's deals follow from the seed, the family `deals` and
    its number alone, so tables given equal `numbers` get equal deals. Methods that take `rows` work on just those
    tables, given as numbers or as a mask.
    """

    def __init__(
        self,
        tables: int = 1,
        rules: RulesLike | Sequence[RulesLike] = "oklahoma",
        episode: str = "hand",
        seed: int | None = None,
        threads: int = 1,
        *,
        dealer: int | None = None,
        deals: str = "play",
        numbers: Sequence[int] | np.ndarray | None = None,
    ) -> None:
        count = whole_number("the number of tables", tables, 1, MAX_TABLES)
        self._adopt(_blank_tables(count, episode), threads, DEALS.index(choose("deals", deals, DEALS)))
        rule_sets: list[Any] = list(rules) if isinstance(rules, list | tuple) and rules else [rules]
        for index, each in enumerate(rule_sets):
            self._tables["rules"][index :: len(rule_sets)] = pack_rules(as_rules(each))
        if dealer is not None:
            self._tables["first_dealer"] = whole_number("dealer", dealer, 0, 1)
        if numbers is not None:
            if np.shape(numbers) != (count,) or np.asarray(numbers).dtype.kind not in "iu":
                raise InputError(f"numbers must be {count} whole numbers, one for each table")
            self._tables["number"] = numbers
        self._set_keys(self._all, seed, self._tables["number"])
        self._run(self._all, NEW_MATCH)

    def _adopt(self, tables: np.ndarray, threads: int, family: int = 0) -> Self:
        self._tables = tables
        self._all = np.arange(len(tables))
        self._family = family
        self._seedings = np.zeros(len(tables), np.int64)  # so that the same deals again count as a new match
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        return self

    @classmethod
    def from_positions(
        cls,
        positions: Iterable[PositionLike] | np.ndarray,
        seed: int | Sequence[int] | np.ndarray | None = None,
        opponent_hands: Any = None,
        *,
        episode: str = "hand",
        threads: int = 1,
    ) -> Self:
        """Set up a table for each position, with its mover in seat 0. What that seat cannot see is dealt uniformly.

        `opponent_hands` fixes seat 1's ten cards instead: a hand for each position, or an (n, 52) boolean array.
        `seed` may be a list, with one for each position.
        """
        views = to_views(positions)
        tables = _blank_tables(whole_number("the number of positions", len(views), 1, MAX_TABLES), episode)
        waiting = np.flatnonzero(~have_a_move(views))
        if len(waiting):
            raise InputError(f"position {waiting[0]} has no move to make, so it cannot start a table")
        held = np.zeros(len(views), np.int64) if opponent_hands is None else opponent_bits(views, opponent_hands)
        dealing.tables_from_views(tables, views)
        dealing.redeal_tables(tables, _keys(seed, len(tables)), held)
        return cls.__new__(cls)._adopt(tables, threads)

    @classmethod
    def from_records(cls, records: Iterable[HandRecord]) -> Self:
        """Set up a table at the first move of each recorded hand."""
        hands = list(records) if isinstance(records, Iterable) else [records]
        deals = [checked_deal(hand) for hand in hands]
        simulator = cls(len(hands), [hand.rules for hand in hands], seed=0)
        simulator._hand_out(*zip(*deals, strict=True))
        return simulator

    def set_deal(self, hand: HandRecord) -> None:
        """Put this hand's deal and score on every table, and leave the later deals as they are."""
        self._hand_out(*checked_deal(hand))

    def _hand_out(self, decks: Any, dealers: Any, scores: Any) -> None:
        self._tables["deck"] = decks
        self._tables["dealer"] = dealers
        self._tables["scores"] = scores
        self._run(self._all, HAND_OUT)

    def __len__(self) -> int:
        return len(self._tables)

    @property
    def to_move(self) -> np.ndarray:
        """Return the seat to move at each table."""
        return self._tables["to_move"].astype(np.int64)

    @property
    def done(self) -> np.ndarray:
        """Tell whether each table's episode is over."""
        return self._tables["hand_over"] != 0

    @property
    def scores(self) -> np.ndarray:
        """Return the match's score, by seat, as (n, 2)."""
        return self._tables["scores"].astype(np.int64)

    @property
    def hands(self) -> np.ndarray:
        """Return (n, 2, 52) booleans. These are hidden, so they are for critics and analysis, never for a player."""
        return to_flags(self._tables["views"]["hand"])

    def action_masks(self, rows: Rows = None, *, sure_wins: bool = False) -> np.ndarray:
        """Return (n, 107) booleans, for the seat to move. A finished table allows `pass` alone.

        With `sure_wins`, a seat that has a knock which is sure to win the match, or an unbeatable gin, may only knock.
        """
        chosen = self._rows(rows)
        sure_wins = flag("sure_wins", sure_wins)
        masks = np.empty((len(chosen), ACTIONS), np.int8)

        def write(part: slice) -> None:
            if sure_wins:
                masks[part] = bot_masks(self._copy_views(chosen[part], NONE)[0], sure_wins)
            else:
                write_mover_masks(self._tables, chosen[part], masks[part])

        in_threads(write, len(chosen), self.threads, _LEAST_TO_STEP)
        return masks.view(bool)

    def observe(
        self,
        observation: str | Encoding = "planes",
        seat: int | None = None,
        rows: Rows = None,
        *,
        out: np.ndarray | None = None,
        snapshots: bool | np.ndarray = False,
        opponent_cards: bool | np.ndarray = False,
    ) -> np.ndarray:
        """Return (n, size) observations of the seat to move, or of `seat`. They go into `out` if it is given.

        With `snapshots`, a seat that has a move to make sees what it would from a single snapshot of the table, which
        may tell the `opponent_cards`. Each is one flag, or an array with one for each of the rows.
        """
        encoding = observation if isinstance(observation, Encoding) else get_encoding(observation)
        chosen = self._rows(rows)
        looker = as_seat(seat)
        shape = (len(chosen), encoding.size)
        observations = np.empty(shape, np.float32) if out is None else out
        fits = isinstance(observations, np.ndarray) and (observations.shape, observations.dtype) == (shape, np.float32)
        if not (fits and observations.flags.carray):
            raise InputError(f"out must be a contiguous float32 array of shape {shape}")
        forgets = _flags("snapshots", snapshots, len(chosen))
        told = _flags("opponent_cards", opponent_cards, len(chosen))

        def write(part: slice) -> None:
            views = self._copy_views(chosen[part], looker)[0]
            if forgets is not None:
                at = np.flatnonzero(forgets[part] & have_a_move(views))
                as_single_snapshots(views, at, np.zeros(len(at), bool) if told is None else told[part][at])
            encoding.write(views, observations[part])

        in_threads(write, len(chosen), self.threads, _LEAST_TO_OBSERVE)
        return observations

    def critic_features(self) -> np.ndarray:
        """Return (n, 24) features of what the seat to move cannot see: for a critic or as targets, never for a
        policy.
        """
        features = np.empty((len(self), CRITIC.size), np.float32)
        in_threads(
            lambda part: CRITIC.write(self._tables[part], features[part]), len(self), self.threads, _LEAST_TO_OBSERVE
        )
        return features

    def draw_surprises(self, rows: Rows = None) -> np.ndarray:
        """Return (n, 10) measures of the luck that the next card would bring the mover. Each averages 0 over the stock.

        They tell of a hidden card, so they are for taking luck out of returns, never for a policy.
        """
        return draw_luck_at(self._tables, self._rows(rows))

    def positions(self, seat: int | None = None, rows: Rows = None) -> list[Position]:
        """Return the positions of the seat to move, or of `seat`. At a finished table, the phase is `over`."""
        return to_positions(self._copy_views(self._rows(rows), as_seat(seat))[0])

    def views(self, rows: Rows = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the movers' positions, packed as the engine keeps them, and a random word for each that the deal
        fixes.

        They are copies, so nothing leads from them to a table. Encodings read them as they read a list of positions.
        """
        return self._copy_views(self._rows(rows), NONE)

    def outcomes(self, rows: Rows = None) -> Outcomes:
        """Return how the hand ended, at tables that are `done`."""
        tables = self._tables
        chosen = self._rows(rows)
        view = self._tables["views"][:, 0]
        return Outcomes(
            ending=tables["ending"][chosen].astype(np.int64),
            winner=tables["hand_winner"][chosen].astype(np.int64),
            points=tables["points"][chosen].astype(np.int64),
            knock_limit=view["limit"][chosen].astype(np.int64),
            turns=view["turns"][chosen].astype(np.int64),
            match_over=tables["match_over"][chosen] != 0,
            match_winner=tables["match_winner"][chosen].astype(np.int64),
        )

    def records(self, rows: Rows = None) -> list[HandRecord]:
        """Return the hand on each table, finished or not. Records show all the cards."""
        return [record_hand(self._tables[row]) for row in self._rows(rows)]

    def step(self, actions: Any, rows: Rows = None, *, forfeit: bool = False) -> np.ndarray:
        """Play an action at each table. Returns (n, 2) points by seat, which are 0 unless a hand ends.

        An illegal action raises ValueError and changes no table; with `forfeit`, it forfeits the hand instead.
        """
        chosen = self._all if rows is None else self._rows(rows, distinct=True)
        actions = as_actions(actions, len(chosen), chosen)
        if not flag("forfeit", forfeit) and (at := first_illegal(self._tables, chosen, actions)) != NONE:
            reason = why_illegal(self.views(chosen[at])[0][0], actions[at])
            raise InputError(f"{reason} (table {chosen[at]})" if len(self) > 1 else reason)
        return self._run(chosen, PLAY, actions)

    def reset(self, rows: Rows = None, seed: int | Sequence[int | None] | None = None) -> None:
        """Start new episodes from 0-0, on the tables' next deals, or on the first deals of `seed`.

        A list has a seed for each of the rows, and deals each as that seed deals a simulator of one table.
        """
        chosen = self._rows(rows, distinct=True)
        if isinstance(seed, list | tuple | np.ndarray):
            seeds = [check_seed(each) for each in seed]
            if len(seeds) != len(chosen):
                raise InputError(f"expected {len(chosen)} seeds, one for each table, not {len(seeds)}")
            for at, each in enumerate(seeds):
                if each is not None:
                    self._set_keys(chosen[at : at + 1], each, np.zeros(1))
        elif seed is not None:
            self._set_keys(chosen, seed, self._tables["number"][chosen])
        self._run(chosen, NEW_MATCH)

    def next_hand(self, rows: Rows = None) -> None:
        """At the finished tables among these, deal the match's next hand, or start a new match if it is over."""
        chosen = self._rows(rows, distinct=True)
        self._run(chosen[self._tables["hand_over"][chosen] != 0], NEXT_HAND)

    def autoplay(self, baseline: str, seat: int, rows: Rows = None) -> None:
        """From now on `random`, `greedy` or `gin-hunter` plays this seat, inside compiled code."""
        kind = BASELINES.index(choose("baseline", baseline, BASELINES))
        chosen = self._rows(rows, distinct=True)
        self._tables["baselines"][chosen, whole_number("seat", seat, 0, 1)] = kind
        self._run(chosen, RESUME)

    def clone(self, rows: Rows = None) -> Self:
        """Return an independent copy of these tables, which may repeat."""
        chosen = self._rows(rows)
        whole_number("the number of tables", len(chosen), 1, MAX_TABLES)
        return type(self).__new__(type(self))._adopt(self._tables.take(chosen), self.threads, self._family)

    __copy__ = clone

    def redeal(self, seed: int | None = None) -> None:
        """Shuffle what the seat to move cannot see: the stock, the opponent's unseen cards and all later deals."""
        dealing.redeal_tables(self._tables, _keys(seed, len(self)), np.zeros(len(self), np.int64))

    def save_games(self) -> dict[str, np.ndarray]:
        """Return the hands in progress as plain arrays, for a checkpoint.

        A deal is saved as its key, so a table that was redealt cannot be saved.
        """
        if self.done.any() or self._tables["redealt"].any():
            raise InputError("only running hands that were dealt from a seed can be saved")
        games = {name: self._tables[name].copy() for name in _SAVED_FIELDS}
        return games | {name: self._tables["views"][name][:, 0].copy() for name in ("moves", "move_count")}

    def restore_games(self, games: Mapping[str, np.ndarray]) -> None:
        """Go on from `save_games`, in a simulator that was made with the same arguments.

        Arrays that it could not have given raise InputError, and change no table.
        """
        games = self._checked_games(games)
        trial = self.clone()
        tables = trial._tables
        for name in _SAVED_FIELDS:
            tables[name] = games[name]
        tables["hand_number"] -= 1
        tables["baselines"] = NONE
        tables["whole_match"] = 0
        tables["match_over"] = 0
        tables["match_winner"] = NONE
        trial._run(self._all, NEXT_HAND)
        for at in range(games["move_count"].max()):
            rows = np.flatnonzero(games["move_count"] > at)
            trial.step(games["moves"][rows, at], rows)
        if trial.done.any():
            raise InputError(f"the saved moves end the hand at table {trial.done.argmax()}, so it was not running")
        tables[["baselines", "whole_match"]] = self._tables[["baselines", "whole_match"]]
        self._tables[:] = tables
        self._run(self._all, RESUME)

    def _checked_games(self, games: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        count = len(self)
        most = np.iinfo(np.int64).max
        shapes_and_ranges = {
            "key": ((count,), -most - 1, most),
            "hand_number": ((count,), 0, most // 2),
            "scores": ((count, 2), 0, self._tables["rules"]["winning_score"][:, None] - 1),
            "dealer": ((count,), 0, 1),
            "scoreless_hands": ((count,), 0, MAX_SCORELESS_HANDS - 1),
            "moves": ((count, MAX_MOVES), 0, 255),
            "move_count": ((count,), 0, MAX_MOVES),
        }
        checked = {}
        for name, (shape, low, high) in shapes_and_ranges.items():
            if not isinstance(games, Mapping) or name not in games or not hasattr(games[name], "shape"):
                raise InputError(f"the saved games must have an array {name!r}, as save_games gives it")
            array = checked[name] = np.asarray(games[name])
            if array.shape != shape or array.dtype.kind not in "iu":
                found = f"{array.dtype} of shape {array.shape}"
                raise InputError(f"the saved {name!r} must be whole numbers of shape {shape} here, not {found}")
            wild = (array < low) | (array > high)
            if wild.any():
                raise InputError(f"the saved {name!r} at table {wild.nonzero()[0][0]} cannot be {array[wild][0]}")
        return checked

    def hand_id(self, row: int) -> tuple[tuple[int, ...], int]:
        """Return what tells this match from others at the table, and the hand's number, for following its events."""
        table = self._tables[row]
        return (int(table["key"]), int(self._seedings[row]), int(table["first_hand"])), int(table["hand_number"])

    @property
    def for_kernels(self) -> np.ndarray:
        """Return the engine's own records, for the project's kernels. Their layout changes freely."""
        return self._tables

    def _rows(self, rows: Rows, distinct: bool = False) -> np.ndarray:
        if rows is None:
            return self._all
        chosen = as_rows(rows, len(self))
        may_repeat = len(chosen) > 1 and getattr(rows, "dtype", None) != np.bool_
        if distinct and may_repeat and (times := np.bincount(chosen)).max() > 1:
            raise InputError(f"table {times.argmax()} is given more than once")
        return chosen

    def _set_keys(self, rows: np.ndarray, seed: Any, numbers: np.ndarray) -> None:
        key = np.random.SeedSequence(check_seed(seed), spawn_key=(self._family,)).generate_state(1, np.uint64)
        set_keys(self._tables, rows, key.view(np.int64)[0], numbers.astype(np.int64))
        self._seedings[rows] += 1

    def _copy_views(self, rows: np.ndarray, seat: int) -> tuple[np.ndarray, np.ndarray]:
        views = np.empty(len(rows), VIEW)
        noise = np.empty(len(rows), np.int64)
        copy_views(self._tables, rows, seat, views, noise)
        return views, noise

    def _run(self, rows: np.ndarray, order: int, actions: np.ndarray | None = None) -> np.ndarray:
        given = rows if actions is None else actions
        points = np.empty((len(rows), 2), np.int64)
        if self.threads == 1:
            run_tables(self._tables, rows, order, given, points)
        else:
            in_threads(
                lambda part: run_tables(self._tables, rows[part], order, given[part], points[part]),
                len(rows),
                self.threads,
                _LEAST_TO_STEP,
            )
        return points


def _blank_tables(count: int, episode: str) -> np.ndarray:
    tables = np.zeros(count, TABLE)
    tables["whole_match"] = choose("episode", episode, ("hand", "match")) == "match"
    tables["number"] = np.arange(count)
    tables["first_dealer"] = NONE
    tables["baselines"] = NONE
    return tables


def _keys(seed: Any, count: int) -> np.ndarray:
    if isinstance(seed, list | tuple | np.ndarray):
        seeds = np.asarray(seed)
        if seeds.shape != (count,) or seeds.dtype.kind not in "iu":
            raise InputError(f"expected one seed, or {count} whole numbers")
        return ~seeds.astype(np.int64)  # a caller may draw other things from the same numbers
    return np.random.PCG64(check_seed(seed)).random_raw(count).view(np.int64)


def as_seat(seat: int | None) -> int:
    return NONE if seat is None else whole_number("seat", seat, 0, 1)


def _flags(name: str, given: bool | np.ndarray, count: int) -> np.ndarray | None:
    """Return a flag for each row, or None if none is set."""
    if given is False:
        return None
    flags = np.asarray(given)
    if flags.dtype != bool or flags.shape not in ((), (count,)):
        raise InputError(f"{name} must be True or False, or {count} of them")
    return np.broadcast_to(flags, count) if flags.any() else None
