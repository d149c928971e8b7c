"""Train with your own stable-baselines3 script: python examples/train_sb3.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO

import gin_agents

if __name__ == "__main__":
    env = gin_agents.make_vec_env(64, opponent="greedy", observation="lookahead")
    model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=512, n_epochs=2, gamma=1.0, seed=0, verbose=1)
    model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000)
    model.save("model.zip")
