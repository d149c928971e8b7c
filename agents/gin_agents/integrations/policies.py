"""The networks in the shapes that stable-baselines3's algorithms expect."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from gin_agents.models.networks import Network, build_network, q_values
from gin_agents.training.runs.config import NetworkConfig
from gin_env.observations import get_encoding


class GinPolicy(MaskableActorCriticPolicy):
    """Exported SB3 zips name this class and its arguments, so both must stay."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        observation: tuple[str, int],
        network: dict[str, Any],
    ) -> None:
        self._blueprint: dict[str, Any] = {"observation": observation, "network": network}
        super().__init__(observation_space, action_space, lr_schedule)

    def _build(self, lr_schedule: Schedule) -> None:
        encoding = get_encoding(*self._blueprint["observation"])
        self.network = build_network(encoding, NetworkConfig(**self._blueprint["network"]))
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        spaces_ = {"observation_space": self.observation_space, "action_space": self.action_space}
        return {**spaces_, "lr_schedule": self._dummy_schedule, **self._blueprint}

    def _judge(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        output = self.network(observations.float())
        distribution = self.action_dist.proba_distribution(action_logits=output.scores)
        if masks is not None:
            distribution.apply_masking(masks)
        return distribution, output.value[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._judge(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._judge(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: np.ndarray | None = None) -> MaskableDistribution:
        return self._judge(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._judge(obs, None)[1]


class GinQNetwork(BasePolicy):
    def __init__(self, observation_space: spaces.Space, action_space: spaces.Space, network: Network) -> None:
        super().__init__(observation_space, action_space)
        self.network = network

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        return q_values(self.network(observations), masks)

    def _predict(self, observation: Any, deterministic: bool = True) -> Tensor:
        raise TypeError("a masked Q-network cannot choose without a mask: call it with (observations, masks)")


class GinQPolicy(DQNPolicy):
    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        observation: tuple[str, int],
        network: dict[str, Any],
    ) -> None:
        self._encoding, self._network_config = get_encoding(*observation), NetworkConfig(**network)
        super().__init__(observation_space, action_space, lr_schedule)

    def make_q_net(self) -> Any:
        return GinQNetwork(
            self.observation_space, self.action_space, build_network(self._encoding, self._network_config)
        )
