"""Stopping runs, and comparing what they saved."""

import signal

import torch

from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.training.runs.folder import RunFolder

LEAGUE = {"opponents": {"self": 1, "pool": 1, "greedy": 1}, "rules": ["oklahoma", "club"], "objective": "match"}

LEAGUE["validation"] = {"hands": 4, "panel": ["greedy"]}


def newest(folder):
    return read_checkpoint(RunFolder(folder).checkpoints()[0])


def same_tensors(first, second):
    names = first.tensors.keys()
    return names == second.tensors.keys() and all(torch.equal(first.tensors[n], second.tensors[n]) for n in names)


def stop_at(steps):
    return lambda status: status.steps == steps and signal.raise_signal(signal.SIGINT)
