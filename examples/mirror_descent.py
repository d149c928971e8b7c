"""A learner of your own: magnetic mirror descent (Sokota and others, 2023), in self-play.

    okgin train --plugin examples/mirror_descent.py --algo mmd --set mmd.magnet_pull=0.05

Each update improves on the policy that played, stays near it, and is pulled toward a slowly moving copy, the magnet.
"""

import numpy as np
import torch
from torch import Tensor

import gin_agents


def log_policy(scores: Tensor, masks: Tensor) -> Tensor:
    return scores.masked_fill(~masks, -1e9).log_softmax(1)


def divergence(log_probs: Tensor, other_log_probs: Tensor) -> Tensor:
    return (log_probs.exp() * (log_probs - other_log_probs)).sum(1).mean()


@gin_agents.register_algorithm("mmd")
class MagneticMirrorDescent(gin_agents.Learner):
    class Settings:
        optimizer = "soap"
        learning_rate = 4e-3
        rollout_steps = 16
        batch_size = 512
        gae_lambda = 0.75
        proximity = 0.3  # the pull toward the policy that played
        magnet_pull = 0.1  # at the start; it falls to a tenth of that
        magnet_speed = 0.002  # the share of the way to the policy that the magnet moves after a rollout

    def set_up(self) -> None:
        self.magnet = self.extra_network("magnet")

    @torch.no_grad()
    def play(self) -> None:
        kept = []  # for each step, what the update needs
        trail: list[tuple[np.ndarray, ...]] = []  # and what the advantages need
        for _ in range(self.settings.rollout_steps):
            inputs = self.env.inputs
            observations, masks, hidden = map(self.tensor, (inputs.observations, inputs.masks, inputs.hidden))
            output = self.forward(observations)
            log_probs = log_policy(output.scores, masks)
            actions = (log_probs.cpu().numpy() + self.random.gumbel(size=masks.shape)).argmax(1)
            self.step_env(actions)
            kept.append((observations, masks, hidden, self.tensor(actions), log_probs))
            trail.append((inputs.seats, output.value.cpu().numpy(), self.env.rewards, self.env.done))
        advantages = self.advantages(trail)
        returns = advantages + np.stack([values for _, values, _, _ in trail])
        targets = [(advantages - advantages.mean()) / (advantages.std() + 1e-8), returns]
        self.columns = [*map(torch.cat, zip(*kept, strict=True)), *(self.tensor(each.ravel()) for each in targets)]

    def advantages(self, trail: list[tuple[np.ndarray, ...]]) -> np.ndarray:
        """Estimate them for each seat along its own decisions. `later_` arrays are (table, seat)."""
        tables = np.arange(self.config.tables)
        last_values = self.forward(self.tensor(self.env.inputs.observations)).value.cpu().numpy()
        later_values = np.where(self.env.inputs.seats[:, None] == [0, 1], 1, -1) * last_values[:, None]
        later_advantages = np.zeros_like(later_values)
        advantages = []
        for seats, values, rewards, done in reversed(trail):
            later_values[done] = rewards[done]
            later_advantages[done] = 0
            mover = (tables, seats)
            advantage = later_values[mover] - values + self.settings.gae_lambda * later_advantages[mover]
            later_values[mover] = values
            later_advantages[mover] = advantage
            advantages.append(advantage)
        return np.array(advantages[::-1], np.float32)

    def learn(self) -> None:
        order = self.tensor(self.random.permutation(len(self.columns[0])))
        for rows in order.split(self.settings.batch_size):
            self.update(*(column[rows] for column in self.columns))
        with torch.no_grad():
            for slow, quick in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                slow.lerp_(quick, self.settings.magnet_speed)

    def update(self, *batch: Tensor) -> None:
        observations, masks, hidden, actions, old_log_probs, advantages, returns = batch
        output = self.forward(observations)
        log_probs = log_policy(output.scores, masks)
        ratio = (log_probs - old_log_probs).gather(1, actions[:, None])[:, 0].exp()
        policy_loss = -torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
        to_old = divergence(log_probs, old_log_probs)
        to_magnet = divergence(log_probs, log_policy(self.magnet(observations)[0], masks))
        value_loss = (output.value - returns).square().mean()

        magnet_pull = self.settings.magnet_pull * (1 - 0.9 * self.progress)
        loss = policy_loss + self.settings.proximity * to_old + magnet_pull * to_magnet + value_loss / 2
        loss = loss + self.auxiliary_loss(output, hidden)
        self.optimizer_step(loss, policy_loss=policy_loss, value_loss=value_loss, to_magnet=to_magnet)
