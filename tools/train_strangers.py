"""Train the two networks among the strangers, each in self-play for a reward of its own.

python -m tools.train_strangers
"""

import tempfile
from pathlib import Path

import numpy as np

import gin_agents
from gin_agents.players import strangers

SETTINGS = {
    "steps": 1_200_000,
    "tables": 512,
    "rules": ["oklahoma", "standard", "club"],
    "opponents": {"self": 0.9, "greedy": 0.1},
    "network": {"width": 24},
    "ppo": {"batch_size": 512, "learning_rate": 0.003, "luck_adjusted": True},
    "validation": {"hands": 100},
}


@gin_agents.register_reward("gin-network")
def double_for_gin(hands: gin_agents.FinishedHands) -> np.ndarray:
    return np.where(hands.ending == "gin", 2 * hands.points, hands.points)


@gin_agents.register_reward("hand-network")
def same_for_every_hand(hands: gin_agents.FinishedHands) -> np.ndarray:
    return 25 * np.sign(hands.points)


if __name__ == "__main__":
    for seed, name in enumerate(("gin-network", "hand-network")):
        with tempfile.TemporaryDirectory() as folder:
            run = gin_agents.train(SETTINGS | {"objective": name, "seed": seed}, out=Path(folder, name))
            gin_agents.export(run, Path(strangers.__file__).with_name(f"{name}.onnx"))
