"""Run stable-baselines3's callbacks in our training loop. Nothing else in the trainer imitates SB3.

A callback's `self.model` is a real `MaskablePPO` or `DQN` around the learner's own network. It never trains by itself:
the adapter copies the learner's state into it, and reads back the hyperparameters that a callback sets.
"""

import dataclasses
import warnings
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import CallbackList, EvalCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.save_util import load_from_pkl
from stable_baselines3.common.utils import LinearSchedule

from gin_agents.sb3.policies import GinPolicy, GinQPolicy
from gin_agents.sb3.vec_env import TablesVecEnv
from gin_env.io.errors import InputError
from gin_env.observations import Encoding

if TYPE_CHECKING:
    from gin_agents.training.env import TrainingEnv
    from gin_agents.training.learner import Learner


# SB3 reads these two hyperparameters from functions of the progress that remains.
_SCHEDULES = {"learning_rate": "lr_schedule", "exploration_rate": "exploration_schedule"}


class _TrainingVecEnv(TablesVecEnv):
    """A callback can look at the run's tables through this, its `training_env`."""

    def __init__(self, env: "TrainingEnv") -> None:
        super().__init__(len(env.simulator), env.encoding)
        self._env = env
        self.masks = env.inputs.masks

    def reset(self) -> np.ndarray:
        return self._env.inputs.observations.copy()

    def step_wait(self) -> NoReturn:
        raise InputError("a callback cannot step the training tables: give it its own, from gin_agents.make_vec_env")

    def last_step(self) -> dict[str, Any]:
        """Give SB3's local variables for it, in arrays that a callback may keep or change."""
        env = self._env
        self.masks = env.inputs.masks
        rewards = env.rewards[:, 0].copy()
        infos = self._monitor(rewards, env.done)
        for row, observation in zip(np.flatnonzero(env.done), env.last_observations, strict=True):
            infos[row]["terminal_observation"] = observation
        return {"new_obs": self.reset(), "rewards": rewards, "dones": env.done.copy(), "infos": infos, "env": self}


class _WatchedModel(BaseAlgorithm):
    """It notes which of its attributes a callback sets."""

    hyperparameters: ClassVar[tuple[str, ...]]  # SB3's, whether or not a learner follows them
    changed: set[str]

    def set_logger(self, logger: Logger) -> None:
        if "_logger" in vars(self):
            raise InputError("the run keeps its own logger: add your writers to model.logger.output_formats")
        super().set_logger(logger)

    def __setattr__(self, name: str, value: Any) -> None:
        if "changed" in vars(self):
            self.changed.add(name)
        super().__setattr__(name, value)

    def _excluded_save_params(self) -> list[str]:
        """What is left is a model that SB3's own algorithm loads."""
        return [*super()._excluded_save_params(), "changed", "rollout_buffer_class"]


class _PPOModel(_WatchedModel, MaskablePPO):
    hyperparameters = (
        *("gamma", "learning_rate", "n_steps", "clip_range", "clip_range_vf"),
        *("ent_coef", "target_kl", "normalize_advantage", "vf_coef", "gae_lambda", "n_epochs", "batch_size"),
    )

    def __init__(self, learner: Any, **arguments: Any) -> None:
        super().__init__(
            GinPolicy,
            n_steps=learner.settings.rollout_steps,
            rollout_buffer_class=lambda *_, **__: getattr(learner, "rollout", None),  # type: ignore[arg-type]
            **arguments,
        )
        self.policy.network = learner.network


class _DQNModel(_WatchedModel, DQN):
    hyperparameters = (
        *("gamma", "learning_rate", "train_freq", "learning_starts", "buffer_size", "n_steps"),
        *("exploration_rate", "exploration_initial_eps", "exploration_final_eps", "exploration_fraction"),
    )

    def __init__(self, learner: Any, **arguments: Any) -> None:
        settings = learner.config.dqn
        super().__init__(
            GinQPolicy,
            buffer_size=settings.replay_size,
            learning_starts=learner.learning_starts,
            train_freq=settings.rollout_steps,
            exploration_initial_eps=settings.epsilon,
            exploration_final_eps=settings.final_epsilon,
            exploration_fraction=1.0,
            _init_setup_model=False,
            **arguments,
        )
        self.replay_buffer = learner.replay
        self._setup_model()
        self.q_net.network = learner.network
        self.q_net_target.network = learner.target

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """This is DQN's own, or with `action_masks` the best legal action, as MaskablePPO takes them."""
        if action_masks is None:
            return super().predict(observation, state, episode_start, deterministic)
        return self.policy.predict(observation, state, action_masks=action_masks)  # type: ignore[call-arg]

    def load_replay_buffer(self, path: Any, truncate_last_traj: bool = True) -> None:
        """This reverses SB3's `save_replay_buffer`, whose file is a pickle."""
        own: Any = self.replay_buffer
        stored = load_from_pkl(path)
        if not isinstance(stored, type(own)) or stored.shapes != own.shapes:
            raise InputError(f"{path} is not the replay buffer of a run with these tables, observation and replay_size")
        own.restore(stored.state())


class CallbackAdapter:
    """The training loop calls it where SB3's `learn` would call a callback."""

    def __init__(self, learner: "Learner", callback: Any, logger: Logger) -> None:
        _check_evaluations(CallbackList(callback) if isinstance(callback, list) else callback, learner.env.encoding)
        self.wants_to_stop = False  # once the rollout in progress is learned
        self._learner = learner
        self._callback = callback
        self._env = _TrainingVecEnv(learner.env)
        self._model = self._make_model()
        self._model.set_logger(logger)
        self._usual: dict[str, Any] = {}  # what a callback cannot change, as it was last seen
        learner.env.keeps_last_observations = True
        learner.on_step = self._on_step

    def _make_model(self) -> Any:
        learner = self._learner
        config = self._learner.config
        network = {
            "observation": (learner.env.encoding.name, learner.env.encoding.version),
            "network": dataclasses.asdict(config.network),
            "seed": config.seed,
            "sure_wins": config.sure_wins,
        }
        rates = [learner.scheduled_learning_rate(progress) for progress in (0, 1)]
        hparams = {name: value for name, value in vars(learner.hparams).items() if name not in _SCHEDULES}
        # No seed is passed on: SB3 would use it to reseed every global generator.
        model = (_DQNModel if config.algo == "dqn" else _PPOModel)(
            learner,
            env=self._env,
            gamma=1.0,
            device=learner.compute.device,
            policy_kwargs=network,
            learning_rate=LinearSchedule(rates[0], rates[1], end_fraction=1.0),
            **hparams,
        )
        model.policy.set_training_mode(False)
        model.num_timesteps = learner.steps
        return model

    def _show(self, **attributes: Any) -> None:
        """Set attributes of the model, without that counting as a callback's change."""
        vars(self._model).update(attributes)

    def on_training_start(self, total_steps: int) -> None:
        model = self._model
        steps_left = total_steps - self._learner.steps
        _, self._callback = model._setup_learn(steps_left, self._callback, reset_num_timesteps=False)
        self._usual = self._fixed_values()
        self._show(changed=set())
        variables = {"self": model, "total_timesteps": total_steps, "callback": self._callback}
        options = {"reset_num_timesteps": False, "log_interval": None, "progress_bar": False}
        self._callback.on_training_start(variables | options, {})

    def on_rollout_start(self, progress: float, total_steps: int) -> None:
        self._show(_current_progress_remaining=1 - progress)
        self._show_total(total_steps)
        self.hparams(self._learner.scheduled_hparams(progress))
        self._callback.on_rollout_start()

    def _show_total(self, total_steps: int) -> None:
        self._show(_total_timesteps=total_steps)
        self._callback.update_locals({"total_timesteps": total_steps})

    def _on_step(self, learners_locals: dict[str, Any]) -> None:
        variables = self._env.last_step() | learners_locals | {"actions": learners_locals["actions"].copy()}
        self._show(
            num_timesteps=self._learner.steps, _last_obs=variables["new_obs"], _last_episode_starts=variables["dones"]
        )
        self._model._update_info_buffer(variables["infos"], variables["dones"])
        if not self.wants_to_stop:
            self._callback.update_locals(variables)
            self.wants_to_stop = not self._callback.on_step()

    def on_rollout_end(self) -> None:
        self._callback.on_rollout_end()

    def on_update(self) -> None:
        """Put the update's figures where SB3's users look them up."""
        learner = self._learner
        self._show(_n_updates=learner.updates)
        self._model.policy.optimizer.param_groups[0]["lr"] = learner.hparams.learning_rate
        for name, values in learner.metrics.items():
            self._model.logger.record(f"train/{name}", values[-1])

    def on_training_end(self) -> None:
        self._callback.on_training_end()

    def hparams(self, scheduled: Any) -> Any:
        """Give the scheduled ones, but for those that a callback has set, which stay its own from then on."""
        model = self._model
        self._warn_of_idle_changes()
        chosen = {}
        for name, value in vars(scheduled).items():
            attribute = _SCHEDULES.get(name, name)
            if attribute in model.changed:
                value = getattr(model, attribute)
                chosen[name] = value(model._current_progress_remaining) if callable(value) else value
            elif not callable(getattr(model, attribute)):
                self._show(**{attribute: value})
        hparams = dataclasses.replace(scheduled, **chosen)
        if hasattr(hparams, "exploration_rate"):
            self._show(exploration_rate=hparams.exploration_rate)
        self._usual = self._fixed_values()
        return hparams

    def _fixed_values(self) -> dict[str, Any]:
        model = self._model
        followed = {_SCHEDULES.get(name, name) for name in vars(self._learner.hparams)}
        values = {name: getattr(model, name) for name in model.hyperparameters if name not in followed}
        return values | {"policy.optimizer": model.policy.optimizer}

    def _warn_of_idle_changes(self) -> None:
        for name, value in self._fixed_values().items():
            schedule = _SCHEDULES.get(name)
            if value != self._usual[name] and schedule not in self._model.changed:
                advice = f": set model.{schedule}, as in SB3 itself" if schedule else ""
                warnings.warn(
                    f"a callback changed model.{name}, which has no effect in this trainer{advice}", stacklevel=2
                )


def _check_evaluations(callback: Any, encoding: Encoding) -> None:
    """Refuse an evaluation whose figures would mean nothing, wherever it is among the callbacks."""
    if isinstance(callback, EvalCallback):
        if not (isinstance(callback, MaskableEvalCallback) and callback.use_masking):
            raise InputError(
                f"{type(callback).__name__} plays without action masks, so it would score only forfeits: "
                "use sb3_contrib's MaskableEvalCallback"
            )
        env = callback.eval_env
        theirs = env.get_attr("encoding", 0)[0] if env.has_attr("encoding") else None
        if env.observation_space.shape != (encoding.size,) or (theirs and theirs.name != encoding.name):
            raise InputError(
                f"the callback's environment has other observations than the run: give it observation={encoding.name!r}"
            )
    inner = [getattr(callback, name, None) for name in ("callback", "callback_on_new_best")]
    for each in filter(None, [*getattr(callback, "callbacks", ()), *inner]):
        _check_evaluations(each, encoding)
