"""Make a player of a network."""

import numpy as np
import torch

from gin_agents.models.bot import Bot
from gin_agents.models.checkpoints import Checkpoint
from gin_agents.models.compute import CPU, Compute, torch_threads
from gin_agents.players.scoring import ScoringPlayer


class TorchPlayer(ScoringPlayer):
    def __init__(self, name: str, bot: Bot, compute: Compute = CPU, threads: int = 1, sure_wins: bool = False) -> None:
        super().__init__(name)
        self.bot = bot
        self.encoding = bot.encoding
        self.threads = threads
        self.sure_wins = sure_wins
        self.scores_are_logits = not bot.gives_q_values
        self.run_on(compute)

    def run_on(self, compute: Compute) -> None:
        self._compute = compute
        if compute.device.type != "cpu":
            self.bot.to(compute.device)
            self.batch_size = 1 << 15

    @classmethod
    def from_checkpoint(cls, name: str, checkpoint: Checkpoint) -> "TorchPlayer":
        player = cls(name, checkpoint.bot())
        player.read_metadata(checkpoint.metadata)
        player.check_probe(checkpoint.metadata)
        return player

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = len(masks)
        with torch.no_grad(), torch_threads(self.threads), self._compute.autocast():
            scores, values = self.bot(self._compute.padded(observations), self._compute.padded(masks))
        return scores[:rows].cpu().numpy(), values[:rows].cpu().numpy()
