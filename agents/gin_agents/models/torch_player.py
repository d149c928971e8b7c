"""A network as a player."""

import numpy as np
import torch

from gin_agents.models.compute import CPU, Compute, torch_threads
from gin_agents.models.networks import Bot
from gin_agents.players.scoring import ScoringPlayer


class TorchPlayer(ScoringPlayer):
    def __init__(self, name: str, bot: Bot, compute: Compute = CPU, threads: int = 1) -> None:
        super().__init__(name)
        self.bot, self.encoding = bot, bot.network.encoding
        self.scores_are_logits = bot.algo == "ppo"
        self._compute, self._threads = compute, threads

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = len(masks)
        with torch.no_grad(), torch_threads(self._threads), self._compute.autocast():
            scores, values = self.bot(self._compute.padded(observations), self._compute.padded(masks))
        return scores[:rows].cpu().numpy(), values[:rows].cpu().numpy()
