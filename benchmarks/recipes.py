"""Train recipes for equal time and compare them:  python -m benchmarks.recipes FOLDER [MINUTES] [WORKERS]

Prints the table of docs/training.md, and draws FOLDER/comparison.png. Finished runs are kept.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gin_agents
from gin_agents.analysis.estimates import Estimate, show
from gin_agents.parallel.executors import open_executor
from gin_agents.reporting.plots import new_figure, save_figure
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.logs import read_metrics
from gin_env.io.files import write_atomically

CONFIGS = Path(__file__).parent.parent / "configs"
MATCHES, OPPONENTS = 4000, ("greedy", "expert")
PLOTTED = ("PPO", "DQN", "self-play", "plain MLP")
RECIPES: dict[str, tuple[str, dict[str, Any]]] = {
    "PPO": ("ppo", {}),
    "DQN": ("dqn", {}),
    "self-play": ("self-play", {}),
    "plain MLP": ("mlp", {}),
}


def table_row(name: str, folder: Path, minutes: float) -> str:
    measured = folder / "measured.json"
    if not measured.exists():
        config, changes = RECIPES[name]
        changes = changes | {"minutes": minutes, "seed": 1, "validation.hands": 2000}
        run = gin_agents.train(CONFIGS / f"{config}.toml", out=folder, **changes)
        played = [gin_agents.evaluate([run, opponent], matches=MATCHES).to_dict() for opponent in OPPONENTS]
        write_atomically(measured, json.dumps([each["pairings"][0] for each in played]))
    cells = [name, f"{RunFolder(folder).read_summary()['steps'] / 1e6:.1f}M"]
    for pairing in json.loads(measured.read_text()):
        cells.append(show(Estimate(**pairing["match_win_rate"]), ".1%"))
        cells.append(show(Estimate(**pairing["points_per_hand"]), "+.1f"))
    return f"| {' | '.join(cells)} |"


def plot(root: Path) -> None:
    figure = new_figure()
    axes = figure.subplots()
    for name in PLOTTED:
        rows = read_metrics(RunFolder(root / name))
        axes.plot([row["seconds"] for row in rows], [row["points_per_hand/greedy"] for row in rows], "o-", label=name)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xlabel="seconds of training on one core", ylabel="points a hand against greedy (validation deals)")
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, root / "comparison.png")


def main(folder: str, minutes: str = "1", workers: str = "2") -> None:
    print("| Recipe | Steps |", *(f"Matches against {name} | Points a hand |" for name in OPPONENTS))
    with open_executor(int(workers)) as executor:
        for row in [executor.submit(table_row, name, Path(folder, name), float(minutes)) for name in RECIPES]:
            print(row.result(), flush=True)
    plot(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
