"""Importing this loads all that a run needs, so that the processes forked afterwards start training at once."""

import tempfile

from helpers import TINY

import gin_agents

with tempfile.TemporaryDirectory() as folder:
    gin_agents.train(TINY, algo="dqn", steps=128, opponents={"self": 1, "greedy": 1}, objective="match", out=folder)
