"""A run's settings: their defaults and ranges. Does not import torch."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Annotated, Any, Literal, get_args, get_origin

import tomli_w
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from gin_agents.models.config import NetworkConfig
from gin_agents.training.algorithms import ALGORITHMS
from gin_agents.training.algorithms.rewards import REWARDS
from gin_env.game.rules import Rules, as_rules
from gin_env.io.arguments import choose, whole_if_exact
from gin_env.io.errors import brief, unknown
from gin_env.io.versions import check_version
from gin_env.observations import get_encoding

CONFIG_VERSION = 3
# A config of an older version means that version's defaults by the keys that it leaves out. So a change of default
# raises the version, and adds the old value here.
OLD_DEFAULTS: dict[int, dict[str, Any]] = {
    1: {"sure_wins": False, "ppo": {"knock_exploration": 0.0, "optimizer": "muon"}},
    2: {"plugin_heads": False},
}
DEFAULT_MINUTES = 5.0
DEFAULT_OPPONENTS = {"greedy": 1.0}
MAX_ROLLOUT = 1 << 20
SELF, POOL = "self", "pool"


def _fits_float32(value: float) -> float:
    if value > 1e30:
        raise ValueError("should be at most 1e30")
    return value


Count = Annotated[int, Field(strict=True, ge=1, le=1 << 40)]
Size = Annotated[int, Field(strict=True, ge=1, le=1 << 16)]
Positive = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False), AfterValidator(_fits_float32)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Flag = Annotated[bool, Field(strict=True)]


@dataclass(frozen=True)
class PPOConfig:
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: Rate = 2e-3
    rollout_steps: Size = 16
    batch_size: Annotated[int, Field(strict=True, ge=2, le=1 << 16)] = 1024
    epochs: Annotated[int, Field(strict=True, ge=1, le=100)] = 1
    gae_lambda: Share = 0.6
    clip_range: Rate = 0.2
    entropy: Weight = 0.03
    final_entropy: Weight = 0.005
    hidden_critic: Flag = True
    value_weight: Weight = 0.5
    knock_exploration: Weight = 0.3
    luck_adjusted: Flag = False


@dataclass(frozen=True)
class DQNConfig:
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: Rate = 1e-3
    rollout_steps: Size = 4
    batch_size: Size = 512
    replay_ratio: Annotated[float, Field(strict=True, gt=0, le=64)] = 1.0
    replay_size: Annotated[int, Field(strict=True, ge=1, le=1 << 23)] = 200_000
    warmup_steps: Annotated[int, Field(strict=True, ge=0)] = 8_000
    n_step: Annotated[int, Field(strict=True, ge=1, le=32)] = 3
    target_update_steps: Count = 16_384
    tau: Annotated[float, Field(strict=True, gt=0, le=1)] = 1.0
    epsilon: Share = 0.1
    final_epsilon: Share = 0.01


@dataclass(frozen=True)
class DistillConfig:
    learning_rate: Rate = 4e-3
    rollout_steps: Size = 8
    batch_size: Annotated[int, Field(strict=True, ge=2, le=1 << 16)] = 256
    epochs: Annotated[int, Field(strict=True, ge=1, le=100)] = 1
    temperature: Rate = 3.0
    value_weight: Weight = 1.0


@dataclass(frozen=True)
class LeagueConfig:
    snapshot_steps: Count = 1_000_000
    pool_size: Annotated[int, Field(strict=True, ge=1, le=100)] = 12


@dataclass(frozen=True)
class ValidationConfig:
    panel: tuple[str, ...] = ()
    hands: Annotated[int, Field(strict=True, ge=4, le=10_000_000)] = 12_000


@dataclass(frozen=True)
class CheckpointConfig:
    seconds: Annotated[float, Field(strict=True, gt=0, le=60)] = 45.0
    keep: Annotated[int, Field(strict=True, ge=2, le=100_000)] = 3


@dataclass(frozen=True)
class TrainConfig:
    """docs/training.md explains every field."""

    algo: str = "ppo"
    minutes: Positive | None = None
    steps: Count | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=1 << 63)] = 0
    out: str | None = None
    init: str | None = None
    rules: Any = "oklahoma"
    objective: str = "points"
    observation: str = "lookahead"
    tables: Annotated[int, Field(strict=True, ge=1, le=16_384)] = 1024
    device: str = "cpu"
    threads: Annotated[int, Field(strict=True, ge=1, le=256)] = 1
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    final_learning_rate_share: Share = 0.03
    prediction_weight: Weight = 1.0
    opponents: dict[str, Weight] = field(default_factory=DEFAULT_OPPONENTS.copy)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    ppo: PPOConfig = field(default_factory=PPOConfig)
    dqn: DQNConfig = field(default_factory=DQNConfig)
    league: LeagueConfig = field(default_factory=LeagueConfig)
    validation: ValidationConfig = field(default_factory=ValidationConfig)
    checkpoints: CheckpointConfig = field(default_factory=CheckpointConfig)
    workers: Annotated[int, Field(strict=True, ge=1, le=1024)] = 1
    max_gradient_norm: Rate = 1.0
    sure_wins: Flag = True
    version: Annotated[int, Field(strict=True, ge=1, le=CONFIG_VERSION)] = CONFIG_VERSION
    plugin_heads: Flag = True
    teacher: str | None = None
    distill: DistillConfig = field(default_factory=DistillConfig)

    def __post_init__(self) -> None:
        if self.minutes is None and self.steps is None:
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)
        object.__setattr__(self, "objective", REWARDS.proper_name(self.objective))
        object.__setattr__(self, "observation", get_encoding(self.observation).name)
        object.__setattr__(self, "algo", choose("algo", self.algo, ALGORITHMS))
        if (self.teacher is None) == ALGORITHMS[self.algo].has_teacher:
            advice = "needs one, as in --set teacher=champion" if self.teacher is None else "has none: use algo distill"
            raise ValueError(f"teacher: the algo {self.algo} {advice}")
        own_selves = {name: name.strip().lower() for name in self.opponents if name.strip().lower() in (SELF, POOL)}
        object.__setattr__(self, "opponents", {own_selves.get(name, name): w for name, w in self.opponents.items()})
        if not self.rule_sets:
            raise ValueError("rules must name at least one rule set")
        if not 0 < sum(weight > 0 for weight in self.opponents.values()) <= self.tables:
            raise ValueError("opponents needs a weight above 0, and tables must be enough to seat each opponent")
        if self.network.kind == "candidate" and "candidates" not in get_encoding(self.observation).blocks:
            raise ValueError(
                "network.kind 'candidate' needs observation 'lookahead', 'insight' or 'foresight'; 'mlp' reads any"
            )
        if not 2 <= self.tables * self.algorithm.rollout_steps <= MAX_ROLLOUT:
            raise ValueError(f"tables × {self.algo}.rollout_steps must be from 2 to {MAX_ROLLOUT:,}")

    @property
    def algorithm(self) -> Any:
        return getattr(self, self.algo)

    @property
    def rule_sets(self) -> list[Rules]:
        return [as_rules(each) for each in (self.rules if isinstance(self.rules, list | tuple) else [self.rules])]

    @property
    def named_opponents(self) -> list[str]:
        return [name for name, weight in self.opponents.items() if weight > 0 and name not in (SELF, POOL)]

    @property
    def panel(self) -> list[str]:
        """The configured panel; or else the named opponents, joined in self-play by the strongest heuristic."""
        named, self_play = self.named_opponents, self.opponents.get(SELF) or self.opponents.get(POOL)
        return list(
            dict.fromkeys(self.validation.panel or ([*(named or ["greedy"]), "expert"] if self_play else named))
        )

    @property
    def players(self) -> list[str]:
        """Every player that the run needs."""
        return list(dict.fromkeys([*self.named_opponents, *self.panel, *filter(None, [self.teacher])]))

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent, which is what every schedule follows."""
        return min(max(steps / (self.steps or math.inf), seconds / 60 / (self.minutes or math.inf)), 1.0)

    def to_dict(self) -> dict[str, Any]:
        """Every setting that has a value, in types that TOML and JSON can hold."""
        plain = dataclasses.asdict(self) | {"rules": [rules.to_json() for rules in self.rule_sets]}
        return {"version": self.version, **_without_nones(plain)}

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict())


SECTIONS = tuple(each.name for each in dataclasses.fields(TrainConfig) if dataclasses.is_dataclass(each.type))


def _without_nones(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nones(item) for key, item in value.items() if item is not None}
    return [_without_nones(item) for item in value] if isinstance(value, list | tuple) else value


def make_config(settings: Mapping[str, Any]) -> TrainConfig:
    """A checked config from nested settings, as a TOML file gives them."""
    settings = _tidy(settings, TrainConfig, "")
    for key, default in ALGORITHMS[choose("algo", settings.get("algo", "ppo"), ALGORITHMS)].defaults.items():
        settings.setdefault(key, default)
    for version in range(int(settings.get("version", CONFIG_VERSION)), CONFIG_VERSION):
        for key, old in OLD_DEFAULTS[version].items():
            given = settings.setdefault(key, old)
            settings[key] = old | given if isinstance(given, dict) else given
    try:
        return TypeAdapter(TrainConfig).validate_python(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        if key and not message.startswith("unknown"):
            message = f"{key} {message.removeprefix('Input ')}, not {brief(problem['input'])}"
        raise ValueError(f"config: {message}") from None


def apply_overrides(settings: Mapping[str, Any], overrides: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Settings with some replaced, each named by its dotted key. One budget, minutes or steps, replaces both."""
    merged, overrides = _tidy(settings, TrainConfig, ""), [(key.strip(), value) for key, value in overrides]
    if any(key.lower() in ("minutes", "steps") for key, _ in overrides):
        merged = {key: value for key, value in merged.items() if key not in ("minutes", "steps")}
    for key, value in overrides:
        section, _, name = key.partition(".")
        if key.lower().startswith("network.options."):
            name, value = "options", merged.get("network", {}).get("options", {}) | {key.split(".", 2)[2]: value}
        ((section, value),) = _tidy({section: {name: value} if name else value}, TrainConfig, "", nested=True).items()
        current = merged.get(section, dict(DEFAULT_OPPONENTS) if section == "opponents" else None)
        merged[section] = current | value if name and isinstance(current, dict) else value
    return merged


def _tidy(settings: Any, section: type, prefix: str, nested: bool = False) -> dict[str, Any]:
    """A copy with keys and named choices in their proper spelling. A quoted `"ppo.entropy"` reads like a bare one."""
    if not isinstance(settings, Mapping):
        raise ValueError(f"config: {prefix.rstrip('.') or 'the config'} should be a table, not {brief(settings)}")
    if not (prefix or nested) and (dotted := [(key, value) for key, value in settings.items() if "." in str(key)]):
        return apply_overrides({key: value for key, value in settings.items() if "." not in str(key)}, dotted)
    if not prefix:  # before the keys are checked: a newer format's keys are no mistake of the user's
        version = next((value for key, value in settings.items() if str(key).strip().lower() == "version"), 1)
        check_version("the config", version, CONFIG_VERSION)
    kinds: dict[str, Any] = {each.name: each.type for each in dataclasses.fields(section)}
    tidied: dict[str, Any] = {}
    for key, value in settings.items():
        name = str(key).strip().lower().replace("-", "_")
        if name not in kinds:
            raise _misspelt(prefix + str(key))
        if name in tidied:
            raise ValueError(f"config: {prefix}{name} is given twice")
        kind = kinds.get(name)
        if isinstance(kind, type) and dataclasses.is_dataclass(kind) and not isinstance(value, kind):
            value = _tidy(value, kind, f"{name}.")
        elif get_origin(kind) is Literal:
            value = choose(prefix + name, value, get_args(kind))
        tidied[name] = whole_if_exact(value)
    return tidied


def _misspelt(key: str) -> ValueError:
    keys = []
    for each in dataclasses.fields(TrainConfig):
        inner = dataclasses.fields(each.type) if dataclasses.is_dataclass(each.type) else ()
        keys += [each.name, *(f"{each.name}.{setting.name}" for setting in inner)]
    return unknown("config key", key, keys, "docs/reference/settings.md lists them all")
