"""Fit the model of the opponent's whole hand, or report how well it is calibrated.

python -m tools.fit_worlds fit gin_env/beliefs/worlds.bin
python -m tools.fit_worlds check champion expert greedy

The fit moves the weights until the sampler's hands have the same mean features as the true ones, stage by stage.
"""

import sys
from collections.abc import Sequence

import numpy as np

from gin_agents import load_player
from gin_agents.estimates import mean_of
from gin_env import Simulator
from gin_env.beliefs.network import LARGE
from gin_env.beliefs.worlds import (
    FEATURES,
    STAGE_STARTS,
    WORKSPACE,
    describe_hand,
    held_odds_of,
    sample_hands,
    study_view,
)
from gin_env.compiler.jit import kernel
from gin_env.engine.state import OPPONENT
from gin_env.game.player import draw_noise
from gin_env.io.files import write_atomically
from gin_env.positions.cards import from_flags

PLAYERS = ("champion", "champion", "champion", "champion-1")  # with weaker ones, playouts flatter the mover
RULES = ("oklahoma", "standard", "club")
ROUNDS = 24
PER_STAGE = 3000
DEADWOOD = FEATURES.index("deadwood")


def watch(
    names: Sequence[str], seed: int, deals: str, tables: int = 1536, moves: int = 150
) -> tuple[np.ndarray, np.ndarray]:
    """Return (movers' views, their opponents' true hands), from matches among these players."""
    simulator = Simulator(tables, RULES, "match", seed, deals=deals)
    random = np.random.default_rng(seed)
    players = {name: load_player(name) for name in names}
    seated = random.choice(names, (tables, 2))
    rows = np.arange(tables)
    views = []
    hands = []
    for _ in range(moves):
        simulator.reset(simulator.done)
        kept = random.random(tables) < 0.3
        mover = simulator.to_move
        views.append(simulator.views(kept)[0])
        hands.append(from_flags(simulator.hands[rows, 1 - mover][kept]))
        for name, player in players.items():
            turn = seated[rows, mover] == name
            simulator.step(player.act(simulator, turn), turn)
    return np.concatenate(views, dtype=views[0].dtype), np.concatenate(hands)


@kernel
def _describe(
    views: np.ndarray, hands: np.ndarray, network: np.ndarray, workspace: np.ndarray, features: np.ndarray
) -> None:
    for row in range(len(views)):
        view = views[row]
        work = workspace[0]
        study_view(view, network[0], work)
        for at in range(hands.shape[1]):
            describe_hand(view, work, hands[row, at], held_odds_of(work, hands[row, at] ^ view.known[OPPONENT]))
            for feature in range(features.shape[2]):
                features[row, at, feature] = work.features[feature]


def compare(
    views: np.ndarray, truths: np.ndarray, random: np.random.Generator, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return (view, true and then sampled, feature)."""
    hands = np.column_stack([truths, sample_hands(views, draw_noise(random, len(views))[:, None], weights)])
    features = np.empty((*hands.shape, len(FEATURES)), np.float32)
    _describe(views, hands, LARGE.weights, np.zeros(1, WORKSPACE), features)
    return features


def by_stage(views: np.ndarray) -> list[np.ndarray]:
    stages = np.searchsorted(STAGE_STARTS, views["turns"], "right") - 1
    return [np.flatnonzero(stages == stage) for stage in range(len(STAGE_STARTS))]


def fit(out: str) -> None:
    (views, truths) = watch(PLAYERS, 1, "training")
    random = np.random.default_rng(0)
    weights = np.zeros((len(STAGE_STARTS), len(FEATURES)), np.float32)
    for number in range(ROUNDS):
        for stage, rows in enumerate(by_stage(views)):
            rows = random.choice(rows, PER_STAGE)
            gaps = -np.diff(compare(views.take(rows), truths[rows], random, weights), axis=1)[:, 0]
            # A damped Newton step: the gaps' second moment is twice the features' covariance, once they match.
            covariance = gaps.T @ gaps / (2 * len(gaps)) + 0.003 * np.eye(len(FEATURES))
            weights[stage] += min(0.7, 6 / (number + 1) - 0.15) * np.linalg.solve(covariance, gaps.mean(0))
    write_atomically(out, weights.astype("<f4").tobytes())


def check(*names: str) -> None:
    print("| Both seats | From turn |", *(f"{start} |" for start in STAGE_STARTS))
    for name in names:
        (views, truths) = watch([name], 2, "arena", 768)
        random = np.random.default_rng(0)
        stages = [10 * compare(views.take(rows), truths[rows], random)[..., DEADWOOD] for rows in by_stage(views)]
        gaps = [mean_of(np.diff(each)[:, 0]) if len(each) > 100 else None for each in stages]
        print(
            f"| `{name}`, {len(views):,} positions | true |",
            *(f"{each[:, 0].mean():.1f} |" if len(each) > 100 else "– |" for each in stages),
        )
        print("| | gap |", *(f"{gap.mean:+.1f} ± {gap.margin:.1f} |" if gap else "– |" for gap in gaps))


if __name__ == "__main__":
    fit(sys.argv[2]) if sys.argv[1] == "fit" else check(*sys.argv[2:])
