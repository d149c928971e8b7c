"""The public simulator: tables, with their observations and checkpoints. See docs/simulator.md."""

from collections.abc import Mapping

import numpy as np

from gin_env.engine.forgetting import forget_history
from gin_env.engine.state import MAX_MOVES, MAX_SCORELESS_HANDS, NONE
from gin_env.engine.stepping import NEXT_HAND, RESUME
from gin_env.engine.threads import in_threads
from gin_env.game.tables import Rows, Tables, as_seat
from gin_env.game.views import have_a_move
from gin_env.io.errors import InputError
from gin_env.observations import Encoding, get_encoding
from gin_env.observations.critic import CRITIC
from gin_env.observations.surprises import surprises_at

_SAVED_FIELDS = ("key", "hand_number", "scores", "dealer", "scoreless_hands")
_LEAST_TO_OBSERVE = 64  # rows for each thread


class Simulator(Tables):
    """`tables` games at once. An episode is one `hand` or a whole `match`, and a finished table waits for `reset`.

    `rules` may be a list, which the tables take in turn. A table's deals follow from the seed, the family `deals` and
    its number alone, so tables given equal `numbers` get equal deals. Methods that take `rows` work on just those
    tables, given as numbers or as a mask.
    """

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
        """(n, size) observations of the seat to move, or of `seat`. They go into `out` if it is given.

        With `snapshots`, a seat that has a move to make sees what it would from a single snapshot of the table, which
        may tell the `opponent_cards`. Each is one flag, or an array with one for each of the rows.
        """
        encoding = observation if isinstance(observation, Encoding) else get_encoding(observation)
        chosen, looker = self._rows(rows), as_seat(seat)
        shape = (len(chosen), encoding.size)
        observations = np.empty(shape, np.float32) if out is None else out
        fits = isinstance(observations, np.ndarray) and (observations.shape, observations.dtype) == (shape, np.float32)
        if not (fits and observations.flags.carray):
            raise InputError(f"out must be a contiguous float32 array of shape {shape}")
        forgets, told = (
            _flags("snapshots", snapshots, len(chosen)),
            _flags("opponent_cards", opponent_cards, len(chosen)),
        )

        def write(part: slice) -> None:
            views = self._copy_views(chosen[part], looker)[0]
            if forgets is not None:
                at = np.flatnonzero(forgets[part] & have_a_move(views))
                forget_history(views, at, np.zeros(len(at), bool) if told is None else told[part][at])
            encoding.write(views, observations[part])

        in_threads(write, len(chosen), self.threads, _LEAST_TO_OBSERVE)
        return observations

    def critic_features(self) -> np.ndarray:
        """(n, 24) features of what the seat to move cannot see: for a critic or as targets, never for a policy."""
        features = np.empty((len(self), CRITIC.size), np.float32)
        in_threads(
            lambda part: CRITIC.write(self._tables[part], features[part]), len(self), self.threads, _LEAST_TO_OBSERVE
        )
        return features

    def draw_surprises(self, rows: Rows = None) -> np.ndarray:
        """(n, 10) measures of the luck that the next card would bring the mover. Each averages 0 over the stock.

        They tell of a hidden card, so they are for taking luck out of returns, never for a policy.
        """
        return surprises_at(self._tables, self._rows(rows))

    def save_games(self) -> dict[str, np.ndarray]:
        """The hands in progress as plain arrays, for a checkpoint. They name the deals, so none may be redealt."""
        if self.done.any() or self._tables["redealt"].any():
            raise InputError("only running hands that were dealt from a seed can be saved")
        games = {name: self._tables[name].copy() for name in _SAVED_FIELDS}
        return games | {name: self._tables["views"][name][:, 0].copy() for name in ("moves", "move_count")}

    def restore_games(self, games: Mapping[str, np.ndarray]) -> None:
        """Go on from `save_games`, in a simulator that was made with the same arguments.

        Arrays that it could not have given raise InputError, and change no table.
        """
        games, trial = self._checked_games(games), self.clone()
        tables = trial._tables
        for name in _SAVED_FIELDS:
            tables[name] = games[name]
        tables["hand_number"] -= 1
        tables["baselines"], tables["whole_match"], tables["match_over"], tables["match_winner"] = NONE, 0, 0, NONE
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
        count, most = len(self), np.iinfo(np.int64).max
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
            if (wild := (array < low) | (array > high)).any():
                raise InputError(f"the saved {name!r} at table {wild.nonzero()[0][0]} cannot be {array[wild][0]}")
        return checked


def _flags(name: str, given: bool | np.ndarray, count: int) -> np.ndarray | None:
    """One for each row, or None if none is set."""
    if given is False:
        return None
    if (flags := np.asarray(given)).dtype != bool or flags.shape not in ((), (count,)):
        raise InputError(f"{name} must be True or False, or {count} of them")
    return np.broadcast_to(flags, count) if flags.any() else None
