"""Make the priced positions that `okgin grade` asks about:  python -m tools.price_positions OUT.json.gz [WORKERS]

It takes about half an hour of one core. docs/grading.md explains the method. A released set is never changed: a new one
gets a new version, so that grades stay comparable.
"""

import gzip
import json
import sys
from functools import partial
from typing import Any

import numpy as np

from gin_agents import load_player
from gin_agents.analysis.grade import kind_of, stage_of
from gin_agents.analysis.priced_set import SET_VERSION
from gin_agents.parallel.executors import open_executor
from gin_agents.search.playouts import Playouts, play_out
from gin_agents.search.race import ADVICE
from gin_agents.search.race_host import legal_from, run_races
from gin_env import MOVES, Position, Simulator, action_masks
from gin_env.io.files import write_atomically
from gin_env.positions.position import to_views

POSITIONS = 2000
HANDS = 3000
SEED = 20_250
PRICER = "champion-2"
PLAYERS = ("champion-2", "champion-1", "expert", "expert", "greedy", "gin-hunter", "level:1", "level:3")
DOUBTERS = ("champion-1", "expert", "greedy", "level:1")
RACE_WORLDS = 128  # choose the reference move; none of these is used for a price
FRESH_WORLDS = 32  # price every move
CLOSE_WORLDS = 192  # price those that lasted past the race's first round


def ordinary_decisions() -> list[Position]:
    """Return every decision with a choice, in first hands among the players."""
    simulator = Simulator(HANDS, ("oklahoma", "club", "standard"), seed=SEED, deals="arena")
    players = {name: load_player(name) for name in PLAYERS}
    seated = np.random.default_rng(SEED).choice(PLAYERS, (HANDS, 2))
    found = []
    while not simulator.done.all():
        found += simulator.positions(rows=simulator.action_masks().sum(axis=1) > 1)
        movers = seated[np.arange(HANDS), simulator.to_move]
        for name, player in players.items():
            simulator.step(player.act(simulator, movers == name), movers == name)
    return found


def choose(decisions: list[Position]) -> list[tuple[Position, float]]:
    """Return (position, weight).

    A decision is likelier to be chosen where players disagree, and weighs that much less.
    """
    decisions.sort(key=lambda each: (kind_of(each), stage_of(each), str(each.rules.to_json())))
    usual = np.array(load_player(PRICER).moves(decisions))
    doubts = np.mean([usual != load_player(name, seed=0).moves(decisions) for name in DOUBTERS], axis=0)
    interest = 0.25 + doubts + 0.5 * np.array([kind_of(each) == "knock" for each in decisions])
    rows = np.searchsorted(np.cumsum(interest) / interest.sum(), (np.arange(POSITIONS) + 0.5) / POSITIONS)
    # Steps of the golden ratio spread any first N evenly over the sorted list, and so over kinds, stages and rules.
    rows = rows[(np.arange(POSITIONS) * (5**0.5 - 1) / 2 % 1).argsort().argsort()]
    return [(decisions[row], float(interest.mean() / interest[row])) for row in rows]


def price(chosen: list[tuple[Position, float]]) -> list[dict[str, Any]]:
    bot = load_player(PRICER)
    positions = [position for position, _ in chosen]
    priced = []
    views = to_views(positions)
    usual = [MOVES.index(move) for move in bot.moves(positions)]
    races = run_races(
        partial(play_out, bot), views, list(map(legal_from, usual, action_masks(positions))), ADVICE, RACE_WORLDS, 0
    )
    for row, ((position, weight), race) in enumerate(zip(chosen, races, strict=True)):
        values = {action: race.value_of(action) for action in race.actions}
        best = min(values, key=lambda action: (values[action].cost.mean, values[action].cost.high))
        differences: dict[int, list[float]] = {action: [] for action in values}
        close = [action for action in values if values[action].worlds > FRESH_WORLDS]
        for actions, worlds in ((list(values), range(FRESH_WORLDS)), (close, range(FRESH_WORLDS, CLOSE_WORLDS))):
            if len(actions) > 1:
                points = play_out(bot, Playouts(views, np.full(len(actions), row), np.array(actions), worlds, 1))[0]
                for action, behind in zip(actions, points[actions.index(best)] - points, strict=True):
                    differences[action] += behind.tolist()
        costs = {MOVES[action]: round(float(np.mean(each)), 2) for action, each in sorted(differences.items())}
        priced.append({"position": position.to_dict(), "weight": round(weight, 4), "best": MOVES[best], "costs": costs})
    return priced


def main(out: str, workers: str = "1") -> None:
    chosen = choose(ordinary_decisions())
    priced = []
    with open_executor(int(workers)) as executor:
        for some in executor.map(price, ((chosen[at : at + 20],) for at in range(0, len(chosen), 20))):
            priced += some
            print(f"{len(priced)} of {len(chosen)}", flush=True)
    document = {"version": SET_VERSION, "labelled_by": f"the model {PRICER}", "positions": priced}
    write_atomically(out, gzip.compress(json.dumps(document).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
