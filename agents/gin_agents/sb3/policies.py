"""Give the networks the shapes that stable-baselines3's algorithms expect."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from gin_agents.models.bot import q_values, run_network
from gin_agents.models.building import build_network, prepare
from gin_agents.models.config import NetworkConfig
from gin_env import MOVES, Rules, get_encoding
from gin_env.io.errors import InputError
from gin_env.observations import WITH_CANDIDATES


class GinPolicy(MaskableActorCriticPolicy):
    """Exported SB3 zips name this class and its arguments, so both must stay."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        observation: tuple[str, int],
        network: dict[str, Any],
        seed: int = 0,
        sure_wins: bool = False,
        **optimiser_arguments: Any,
    ) -> None:
        self.sure_wins = sure_wins  # for an `sb3:` player; SB3's own tools know only the masks that they are given
        self._blueprint: dict[str, Any] = {"observation": observation, "network": network, "seed": seed}
        super().__init__(observation_space, action_space, lr_schedule, **optimiser_arguments)

    def _build(self, lr_schedule: Schedule) -> None:
        self.encoding = get_encoding(*self._blueprint["observation"])
        self.network = build_network(
            self.encoding, NetworkConfig(**self._blueprint["network"]), self._blueprint["seed"]
        )
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        spaces_ = {"observation_space": self.observation_space, "action_space": self.action_space}
        return {**spaces_, "lr_schedule": self._dummy_schedule, "sure_wins": self.sure_wins, **self._blueprint}

    def _distribution_and_values(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        output = run_network(self.network, observations.float())
        distribution = self.action_dist.proba_distribution(action_logits=output.scores)
        if masks is not None:
            distribution.apply_masking(masks)
        return distribution, output.value[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._distribution_and_values(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._distribution_and_values(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: np.ndarray | None = None) -> MaskableDistribution:
        return self._distribution_and_values(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._distribution_and_values(obs, None)[1]


class CandidatePolicy(GinPolicy):
    """This is the trainer's network for your own `MaskablePPO`, on `lookahead`, `insight`, `glimpse` or `foresight`.

    `policy_kwargs` may give `width`, `depth`, `optimizer_class` and `optimizer_kwargs`.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        width: int = 64,
        depth: int = 1,
        **others: Any,
    ) -> None:
        fitting = [each for each in map(get_encoding, WITH_CANDIDATES) if (each.size,) == observation_space.shape]
        if not fitting:
            raise InputError(f"CandidatePolicy needs an environment with one of the observations {WITH_CANDIDATES}")
        blueprint: dict[str, Any] = {
            "observation": (fitting[0].name, fitting[0].version),
            "network": {"width": width, "depth": depth},
        }
        blueprint |= {"seed": int(torch.randint(1 << 62, ())), "sure_wins": True}  # SB3 has seeded torch by now
        super().__init__(observation_space, action_space, lr_schedule, **blueprint | others)
        prepare(self.network, self.encoding, [Rules()], for_policy=True)

    def _distribution_and_values(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        if observations[:, self.encoding.slices["cards"]].min() < 0:
            raise InputError("CandidatePolicy needs observations as they come: give VecNormalize norm_obs=False")
        return super()._distribution_and_values(observations, masks)


class GinQNetwork(BasePolicy):
    def __init__(self, observation_space: spaces.Space, action_space: spaces.Space, network: nn.Module) -> None:
        super().__init__(observation_space, action_space)
        self.network = network

    def forward(self, observations: Tensor, masks: Tensor | None = None) -> Tensor:
        """Without masks every action counts as legal, as in MaskablePPO."""
        masks = observations.new_ones(len(observations), len(MOVES), dtype=torch.bool) if masks is None else masks
        return q_values(run_network(self.network, observations.float()), masks)

    def _predict(self, observation: Any, deterministic: bool = True) -> Tensor:
        return self(observation).argmax(1)


class GinQPolicy(DQNPolicy):
    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        observation: tuple[str, int],
        network: dict[str, Any],
        seed: int = 0,
        sure_wins: bool = False,
    ) -> None:
        self.encoding = get_encoding(*observation)
        self.sure_wins = sure_wins
        self._blueprint: dict[str, Any] = {"observation": observation, "network": network, "seed": seed}
        super().__init__(observation_space, action_space, lr_schedule)

    def make_q_net(self) -> Any:
        network = build_network(self.encoding, NetworkConfig(**self._blueprint["network"]), self._blueprint["seed"])
        return GinQNetwork(self.observation_space, self.action_space, network)

    _get_constructor_parameters: Any = GinPolicy._get_constructor_parameters

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """Return the best action; with `action_masks`, the best legal one."""
        if action_masks is None:
            return super().predict(observation, state, episode_start, deterministic)
        observations, batched = self.obs_to_tensor(observation)
        masks = torch.as_tensor(np.asarray(action_masks, bool), device=self.device).reshape(-1, len(MOVES))
        with torch.no_grad():
            actions = self.q_net(observations, masks).argmax(1).cpu().numpy()
        return actions if batched else actions.squeeze(0), state
