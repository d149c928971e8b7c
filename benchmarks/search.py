"""Measure what search gains, and what it costs:  python -m benchmarks.search WORLDS HANDS [SEED]

In place of the worlds, `think` measures JavaScript's `seat.think` under Node, at 300 ms.

Search plays the champion. Wherever it leaves the champion's move, the champion plays both moves to the end of the hand.
The differences add up to an unbiased estimate of its gain, with far less noise than the results of the hands have. That
is done against the opponent's true hand, over many orders of the stock, and again on sampled worlds that the search did
not see. The second is less noisy still, but trusts the model of hidden hands.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gin_agents
from gin_agents.estimates import mean_of, show
from gin_agents.search.playouts import POINTS, play_on
from gin_agents.search.returns import TO_THE_END
from gin_agents.search.worlds import deal_worlds
from gin_env import Simulator
from gin_env.io import shell

ORDERS = 16
FRESH_WORLDS = 48
_THINKER = """
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { loadBot } from "./okgin.mjs";
const bot = await loadBot(fileURLToPath(new URL("bot.wasm", import.meta.url)));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify({ move: await bot.newSeat().think(JSON.parse(line)) }));
}
"""


def true_worlds(tables: Simulator, seed: int) -> Simulator:
    rows = np.arange(len(tables)).repeat(ORDERS)
    return Simulator.from_positions(tables.views(rows)[0], seed, tables.hands[rows, 1])


def sampled_worlds(tables: Simulator, seed: int) -> Simulator:
    return deal_worlds(tables.views()[0], range(FRESH_WORLDS), seed)


def gain_on(worlds: Simulator, champion: gin_agents.Player, usual: np.ndarray, searched: np.ndarray) -> np.ndarray:
    """Return each decision's gain, played to the end of the hand. Luck is taken out, but no value is trusted."""
    rows = np.arange(len(usual)).repeat(len(worlds) // len(usual))
    both = worlds.clone(np.tile(np.arange(len(rows)), 2))
    actions = np.concatenate([searched[rows], usual[rows]])
    points = play_on(champion, both, actions, np.full(len(both), TO_THE_END), np.tile(rows, 2))[POINTS]
    return (points[: len(rows)] - points[len(rows) :]).reshape(len(usual), -1).mean(axis=1)


def searcher(worlds: str, folder: Path) -> gin_agents.Player:
    if worlds != "think":
        return gin_agents.load_player(f"search:{worlds}:champion")
    gin_agents.export("champion", folder / "bot.wasm")
    (folder / "think.mjs").write_text(_THINKER, encoding="utf-8")
    return gin_agents.load_player(f"exec:{shell.join(['node', str(folder / 'think.mjs')])}")


def main(worlds: str, hands: str, seed: str = "0") -> None:
    with tempfile.TemporaryDirectory() as folder, searcher(worlds, Path(folder)) as search:
        print(f"| {worlds} | {hands} | {measure(search, int(hands), int(seed))} |")


def measure(search: gin_agents.Player, hands: int, seed: int) -> str:
    """Return the time a move, the share of moves changed, and the gain on the true cards and on fresh worlds."""
    champion = gin_agents.load_player("champion")
    simulator = Simulator(hands, seed=seed, deals="arena")
    gains = np.zeros((2, len(simulator)))
    seconds = 0.0
    decisions = 0
    changes = 0
    while not simulator.done.all():
        actions = champion.act(simulator)
        rows = np.flatnonzero(~simulator.done & (simulator.to_move == 0))
        began = time.perf_counter()
        searched = search.act(simulator, rows)
        seconds += time.perf_counter() - began
        decisions += len(rows)
        other = searched != actions[rows]
        if other.any():
            changes += other.sum()
            for gain, deal in zip(gains, (true_worlds, sampled_worlds), strict=True):
                fresh = deal(simulator.clone(rows[other]), decisions)  # never 0, which is the search's seed
                gain[rows[other]] += gain_on(fresh, champion, actions[rows[other]], searched[other])
        actions[rows] = searched
        simulator.step(actions)
    figures = " | ".join(show(mean_of(gain), "+.2f") for gain in gains)
    return f"{seconds / decisions:.3f} s | {changes / decisions:.1%} | {figures}"


if __name__ == "__main__":
    main(*sys.argv[1:])
