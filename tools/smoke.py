"""Use each part that leans on a library for a moment, to try other versions: python -m tools.smoke"""

import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium

import gin_agents
import gin_env


def main(folder: Path) -> None:
    (folder / "run.toml").write_text("steps = 4096\ntables = 64\nworkers = 2\n[validation]\nhands = 20\n", "utf-16")
    run = gin_agents.train(folder / "run.toml", out=folder / "run")
    bots = [gin_agents.export(run, folder / f"bot.{kind}") for kind in ("onnx", "zip", "wasm")]
    results = gin_agents.evaluate([bots[0], f"sb3:{bots[1]}", "expert", "champion"], hands=200)
    assert not any(any(pairing.faults) for pairing in results.pairings) and results.pairings[2].points_per_hand.high < 0
    assert gin_agents.advise(gin_agents.load_player("champion"), gin_env.Game(seed=0).position(), 8).options[0].points
    env = gymnasium.make("OklahomaGin-v0", render_mode="rgb_array")
    env.reset()
    assert env.render() is not None
    gin_env.aec_env().reset()
    okgin = Path(sys.executable).with_name("okgin")
    subprocess.run([okgin, "evaluate", bots[0], "greedy", "--hands", "4"], check=True, stdout=subprocess.DEVNULL)
    print(f"The smoke run passed on Python {platform.python_version()}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
