"""Turn a true view into the one that a bot has when an app shows it a single snapshot of the table."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.house_rules import OPENS_WITH_ELEVEN
from gin_env.engine.state import FORCED_DRAW, KNOCK, ME, NONE, OFFER, OPPONENT, STOCK, TAKE, Record
from gin_env.snapshots.history import HISTORY, SNAPSHOT, make_up_view

_WORKSPACE = np.dtype([("snapshot", SNAPSHOT), ("history", HISTORY)], align=True)


@kernel
def _take_snapshot(view: Record, tells_known: bool, snapshot: Record) -> None:
    snapshot.hand = view.hand
    snapshot.known = view.known[OPPONENT] * tells_known
    snapshot.rules = view.rules
    snapshot.score[ME] = view.score[ME]
    snapshot.score[OPPONENT] = view.score[OPPONENT]
    snapshot.dealer = NONE
    snapshot.upcard = view.upcard
    snapshot.limit = NONE
    snapshot.just_taken = view.just_taken
    snapshot.phase = view.phase if view.phase in (OFFER, FORCED_DRAW) else NONE
    size = 0
    if view.rules.opening != OPENS_WITH_ELEVEN:
        snapshot.pile[0] = view.upcard
        size = 1
    for at in range(view.move_count):
        if view.moves[at] < STOCK:
            snapshot.pile[size] = view.moves[at] % KNOCK
            size += 1
        size -= view.moves[at] == TAKE
    snapshot.pile_size = size


@kernel
def _forget_all(views: np.ndarray, rows: np.ndarray, tells_known: np.ndarray, workspace: np.ndarray) -> None:
    work = workspace[0]
    for at in range(len(rows)):
        _take_snapshot(views[rows[at]], tells_known[at], work.snapshot)
        make_up_view(work.snapshot, work.history, views[rows[at]])


def as_single_snapshots(views: np.ndarray, rows: np.ndarray, tells_known: np.ndarray) -> None:
    """Change the views in place, at these rows, which must have a move to make.

    `tells_known` says which give `opponent_cards`.
    """
    _forget_all(views, rows, tells_known, np.zeros(1, _WORKSPACE))
