"""A run's settings have these defaults and ranges. Does not import torch."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin, get_type_hints

import tomli_w
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator
from pydantic_core import ArgsKwargs

from gin_agents.models.config import NetworkConfig, settings_class
from gin_agents.training.defaults import CONFIG_VERSION, special_defaults
from gin_agents.training.rewards import REWARDS
from gin_env.io.arguments import choose, whole_if_exact
from gin_env.io.errors import InputError, brief, unknown, worded
from gin_env.io.registry import Registry
from gin_env.io.versions import check_version
from gin_env.observations import WITH_CANDIDATES, get_encoding
from gin_env.positions.rules import Rules, as_rules

DEFAULT_MINUTES = 5.0
_BUDGETS = ("minutes", "steps")
MAX_ROLLOUT = 1 << 20
SELF = "self"
POOL = "pool"
_USUAL_OPPONENTS = {SELF: 0.65, "crowd": 0.35}


BUILT_IN_ALGORITHMS = ("ppo", "dqn", "distill", "compare")
# The built-in ones are added only when that module is imported, as they need torch.
ALGORITHMS = Registry[Any]("algo", "gin_agents.training.algorithms")


def _fits_float32(value: float) -> float:
    if value > 1e30:
        raise InputError("should be at most 1e30")
    return value


Count = Annotated[int, Field(strict=True, ge=1, le=1 << 40)]
Size = Annotated[int, Field(strict=True, ge=1, le=1 << 16)]
Positive = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False), AfterValidator(_fits_float32)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Flag = Annotated[bool, Field(strict=True)]


@settings_class
class LearnerConfig:
    """Every learner's section has at least these."""

    fixed_on_resume: ClassVar[tuple[str, ...]] = ("optimizer",)  # the keys that shape what it stores
    has_teacher: ClassVar[bool] = False

    optimizer: Literal["adam", "soap"] = "adam"
    learning_rate: Rate = 1e-3
    rollout_steps: Size = 16


@settings_class
class PPOConfig(LearnerConfig):
    optimizer: Literal["adam", "soap"] = "soap"
    """`soap` is Adam along the axes of each matrix's gradients."""
    learning_rate: Rate = 5e-3
    """The rate at the start of the run."""
    rollout_steps: Size = 16
    """A rollout is so many steps at every table."""
    batch_size: Annotated[int, Field(strict=True, ge=2, le=1 << 16)] = 512
    """Decisions in each gradient step."""
    epochs: Annotated[int, Field(strict=True, ge=1, le=100)] = 1
    """Passes over each rollout."""
    gae_lambda: Share = 0.75
    """How far advantages look past the critic's next value."""
    clip_range: Rate = 0.2
    """How far one update may move a move's probability."""
    entropy: Weight = 0.1
    """The entropy bonus at the start. It falls linearly."""
    final_entropy: Weight = 0.01
    """The entropy bonus at the end."""
    hidden_critic: Flag = True
    """Measure advantages with a critic that sees hidden features."""
    value_weight: Weight = 0.5
    """The weight of the value's loss."""
    knock_exploration: Weight = 0.3
    """The bonus for trying both knocking and playing on, as a share of the entropy bonus."""
    luck_adjusted: Flag = True
    """Take the luck of the draws from the stock out of the advantages."""
    learned_share: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.5
    """The share of a rollout that each epoch learns from, drawn in favour of the decisions that teach most."""


@settings_class
class DQNConfig(LearnerConfig):
    fixed_on_resume = ("optimizer", "replay_size", "n_step")

    optimizer: Literal["adam", "soap"] = "soap"
    """As for PPO."""
    learning_rate: Rate = 4e-3
    """The rate at the start of the run."""
    rollout_steps: Size = 4
    """Steps at every table between updates."""
    batch_size: Size = 512
    """Transitions in each gradient step."""
    replay_ratio: Annotated[float, Field(strict=True, gt=0, le=64)] = 1.0
    """Samples learned for each step played."""
    replay_size: Annotated[int, Field(strict=True, ge=1, le=1 << 23)] = 100_000
    """Steps kept for replay, at about 1,060 bytes each on `glimpse`."""
    warmup_steps: Annotated[int, Field(strict=True, ge=0)] = 8_000
    """Random steps before learning starts."""
    n_step: Annotated[int, Field(strict=True, ge=1, le=32)] = 1
    """A seat's decisions before the target network's value is used. More let exploring spoil the targets."""
    target_update_steps: Count = 4096
    """Steps between updates of the target network."""
    tau: Annotated[float, Field(strict=True, gt=0, le=1)] = 1.0
    """At each update, the target moves this share of the way."""
    epsilon: Share = 0.1
    """The chance of a random move at the start. It falls linearly."""
    final_epsilon: Share = 0.01
    """That chance at the end."""


@settings_class
class DistillConfig(LearnerConfig):
    has_teacher = True

    optimizer: Literal["adam", "soap"] = "soap"
    """As for PPO."""
    learning_rate: Rate = 4e-3
    """The rate at the start of the run."""
    rollout_steps: Size = 8
    """A rollout is so many steps at every table."""
    batch_size: Annotated[int, Field(strict=True, ge=2, le=1 << 16)] = 256
    """Decisions in each gradient step."""
    epochs: Annotated[int, Field(strict=True, ge=1, le=100)] = 1
    """Passes over each rollout."""
    temperature: Rate = 3.0
    """Softens the teacher's preferences, so that the student learns its second choices too."""
    value_weight: Weight = 1.0
    """The weight of the value's loss."""


@settings_class
class CompareConfig(LearnerConfig):
    has_teacher = True

    optimizer: Literal["adam", "soap"] = "soap"
    """As for PPO."""
    learning_rate: Rate = 1e-3
    """The rate at the start of the run."""
    rollout_steps: Size = 8
    """A rollout is so many steps at every table."""
    batch_size: Annotated[int, Field(strict=True, ge=2, le=1 << 16)] = 1024
    """Decisions played for each gradient step. It learns from the close ones, which are about half."""
    horizon: Annotated[int, Field(strict=True, ge=1, le=100)] = 6
    """A move's result is the mean of the oracle's values at so many turns. More are truer, slower and noisier."""
    value_weight: Weight = 0.4
    """The weight of the value's loss."""


@settings_class
class LeagueConfig:
    snapshot_steps: Count = 1_000_000
    """Steps between the past selves that join `pool`."""
    pool_size: Annotated[int, Field(strict=True, ge=1, le=100)] = 12
    """When the pool is full, the easiest past self leaves."""


@settings_class
class ValidationConfig:
    panel: tuple[str, ...] = ()
    """The players that pick the best checkpoint; by default the opponents that you name, and `expert` in self-play."""
    hands: Annotated[int, Field(strict=True, ge=4, le=10_000_000)] = 400
    """Hands in all. A player that runs as a program plays a twentieth of its share."""


@settings_class
class CheckpointConfig:
    seconds: Annotated[float, Field(strict=True, gt=0, le=60)] = 45.0
    """The time between checkpoints. A run also saves at each sixth of its budget."""
    keep: Annotated[int, Field(strict=True, ge=2, le=100_000)] = 3
    """How many of the newest are kept."""
    history: Annotated[int, Field(strict=True, ge=0, le=10_000)] = 12
    """The most weights that are kept at even steps of the run. A long run has at least half as many."""


@settings_class
class TrainConfig:
    """This is a run's settings. docs/reference/settings.md lists them all."""

    algo: str = "ppo"
    """`ppo`, `dqn`, `distill`, `compare` or a plug-in's. Each has a section of its own."""
    minutes: Positive | None = None
    """The run's total budget in time. With no budget at all, it is 5."""
    steps: Count | None = None
    """The total budget in the learner's decisions. With both, the first to run out ends the run."""
    seed: Annotated[int, Field(strict=True, ge=0, lt=1 << 63)] = 0
    """Picks the first weights and the deals."""
    out: str | None = None
    """The run's folder; by default a new one under `runs/`."""
    init: str | None = None
    """A run, checkpoint or exported bot to start from."""
    rules: Any = "oklahoma"
    """One rule set, or a list to mix."""
    objective: str = "match"
    """`points`, `match` or a plug-in's reward."""
    observation: str = "glimpse"
    """An encoding, a plug-in's, or several joined by `+`. The default for `distill` is `foresight`."""
    tables: Annotated[int, Field(strict=True, ge=1, le=16_384)] = 512
    """Tables for each worker. On a GPU, the default for these and for `batch_size` is four times as many."""
    device: str = "cpu"
    """Any torch device, or `auto` for the first of `cuda`, `mps` and `cpu` that is here. Workers take GPUs in turn."""
    threads: Annotated[int, Field(strict=True, ge=1, le=256)] = 1
    """Threads for each worker. On a CPU, more workers do better. On a GPU, the default is its cores, up to 8."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 where the device has instructions for it. Weights and play are always float32."""
    final_learning_rate_share: Share = 0.08
    """The learning rate falls linearly to this share. The default for `dqn` is 0.02."""
    prediction_weight: Weight = 1.0
    """The weight of the loss on the auxiliary targets. The default for `dqn` is 0.2."""
    opponents: dict[str, Weight] = field(default_factory=_USUAL_OPPONENTS.copy)
    """A weight for each player, `self` or `pool`. The default for `distill` is `self`."""
    network: NetworkConfig = field(default_factory=NetworkConfig)
    ppo: PPOConfig = field(default_factory=PPOConfig)
    dqn: DQNConfig = field(default_factory=DQNConfig)
    league: LeagueConfig = field(default_factory=LeagueConfig)
    validation: ValidationConfig = field(default_factory=ValidationConfig)
    checkpoints: CheckpointConfig = field(default_factory=CheckpointConfig)
    workers: Annotated[int, Field(strict=True, ge=1, le=1024)] = 1
    """Processes that share the run."""
    max_gradient_norm: Rate = 1.0
    """Longer gradients are cut to this length."""
    sure_wins: Flag = True
    """The trained bot never declines a sure win."""
    version: Annotated[int, Field(strict=True, ge=1, le=CONFIG_VERSION)] = CONFIG_VERSION
    """The config's format, which says what defaults its missing keys mean."""
    plugin_heads: Flag = True
    """Give a plug-in network the hidden critic and the auxiliary targets. Before version 3 it is false."""
    teacher: str | None = None
    """The player that `distill` learns from, or that plays on after each move for `compare`."""
    distill: DistillConfig = field(default_factory=DistillConfig)
    single_snapshots: Share = 0.0
    """The share of tables where the learner sees only snapshots. Half of those tell it the `opponent_cards`."""
    compare: CompareConfig = field(default_factory=CompareConfig)
    plugin_sections: dict[str, dict[str, Any]] = field(default_factory=dict)  # each is written under its own name

    @model_validator(mode="before")
    @classmethod
    def _with_special_defaults(cls, given: Any) -> Any:
        if not isinstance(given, ArgsKwargs):
            return _with_defaults(given) if isinstance(given, dict) else given
        names = (each.name for each in dataclasses.fields(cls))
        return ArgsKwargs((), _with_defaults(dict(zip(names, given.args, strict=False), **given.kwargs or {})))

    def __post_init__(self) -> None:
        if self.minutes is None and self.steps is None:
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)
        object.__setattr__(self, "objective", REWARDS.proper_name(self.objective))
        object.__setattr__(self, "observation", get_encoding(self.observation).name)
        object.__setattr__(self, "algo", _algo_named(self.algo))
        if (self.teacher is None) == self.algorithm.has_teacher:
            example = worded("--set teacher=champion", 'teacher="champion"')
            advice = f"needs one, as in {example}" if self.teacher is None else "has none: use algo distill"
            raise InputError(f"teacher: the algo {self.algo} {advice}")
        if self.algo == "compare" and self.objective not in ("points", "match"):
            raise InputError("objective: the algo compare takes points or match, as its oracle knows no other reward")
        own_selves = {name: name.strip().lower() for name in self.opponents if name.strip().lower() in (SELF, POOL)}
        object.__setattr__(self, "opponents", {own_selves.get(name, name): w for name, w in self.opponents.items()})
        if not self.rule_sets:
            raise InputError("rules must name at least one rule set")
        if not 0 < sum(weight > 0 for weight in self.opponents.values()) <= self.tables:
            raise InputError("opponents needs a weight above 0, and tables must be enough to seat each opponent")
        if self.network.kind == "candidate" and "candidates" not in get_encoding(self.observation).blocks:
            choices = " or ".join(map(repr, WITH_CANDIDATES))
            raise InputError(f"network.kind 'candidate' needs observation {choices}; 'mlp' reads any")
        if not 2 <= self.tables * self.algorithm.rollout_steps <= MAX_ROLLOUT:
            raise InputError(f"tables × {self.algo}.rollout_steps must be from 2 to {MAX_ROLLOUT:,}")

    @property
    def algorithm(self) -> Any:
        """Return the section of the chosen `algo`."""
        if self.algo in BUILT_IN_ALGORITHMS:
            return getattr(self, self.algo)
        return section_of(ALGORITHMS[self.algo])(**self.plugin_sections[self.algo])

    @property
    def rule_sets(self) -> list[Rules]:
        """Return `rules`, as a list of `Rules`."""
        return [as_rules(each) for each in (self.rules if isinstance(self.rules, list | tuple) else [self.rules])]

    @property
    def named_opponents(self) -> list[str]:
        """Return those besides `self` and `pool`."""
        return [name for name, weight in self.opponents.items() if weight > 0 and name not in (SELF, POOL)]

    @property
    def panel(self) -> list[str]:
        """Return the configured panel; or else the named opponents, joined in self-play by the strongest heuristic."""
        named = self.named_opponents
        self_play = self.opponents.get(SELF) or self.opponents.get(POOL)
        return list(
            dict.fromkeys(self.validation.panel or ([*(named or ["greedy"]), "expert"] if self_play else named))
        )

    @property
    def players(self) -> list[str]:
        """Return every player that the run needs."""
        return list(dict.fromkeys([*self.named_opponents, *self.panel, *filter(None, [self.teacher])]))

    def progress(self, steps: int, seconds: float) -> float:
        """Return the share of the budget that is spent, which is what every schedule follows."""
        return min(max(steps / (self.steps or math.inf), seconds / 60 / (self.minutes or math.inf)), 1.0)

    def to_dict(self) -> dict[str, Any]:
        """Return every setting that has a value, in types that TOML and JSON can hold."""
        plain: dict[str, Any] = dataclasses.asdict(self) | {"rules": [rules.to_json() for rules in self.rule_sets]}
        plain |= plain.pop("plugin_sections")
        return {"version": self.version, **_without_nones(plain)}

    def to_toml(self) -> str:
        """Write the settings as in a run's `config.toml`."""
        return tomli_w.dumps(self.to_dict())


SECTIONS = tuple(each.name for each in dataclasses.fields(TrainConfig) if dataclasses.is_dataclass(each.type))


def is_section(key: str) -> bool:
    return key in SECTIONS or key in ALGORITHMS.plugins


def _algo_named(name: object) -> str:
    choices = [*BUILT_IN_ALGORITHMS, *sorted(ALGORITHMS.plugins)]
    return choose("algo", name, choices, ALGORITHMS.advice(choices))


@functools.cache
def section_of(learner: type) -> type[LearnerConfig]:
    """Make the section for a learner's `Settings`, which may be a plain class of defaults."""
    own = learner.Settings  # type: ignore[attr-defined]
    defaults = {name: getattr(own, name) for name in dir(own) if not name.startswith("_")}
    kinds = {name: type(value) for name, value in defaults.items()}
    kinds |= get_type_hints(own, include_extras=True) | get_type_hints(LearnerConfig, include_extras=True)
    kinds = {name: kind for name, kind in kinds.items() if name in defaults}
    return settings_class(type("Settings", (LearnerConfig,), {"__annotations__": kinds, **defaults}))


def plain_section(learner: type, given: Any, prefix: str = "") -> dict[str, Any]:
    """Return all of a plug-in learner's settings, checked."""
    section = section_of(learner)
    checked = dataclasses.asdict(_validated(section, _tidy(given, section, prefix), prefix))
    try:
        tomli_w.dumps(_without_nones(checked))
    except TypeError as error:
        raise InputError(f"a setting must be of a type that TOML can hold: {error}") from None
    return checked


def _with_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in the defaults that depend on other settings. The fields have the rest."""
    algo = _algo_named(settings.get("algo", TrainConfig.algo))
    version = settings.get("version", CONFIG_VERSION)
    check_version("the config", version, CONFIG_VERSION)
    filled = dict(settings)
    for key, default in special_defaults(algo, int(version), settings).items():
        given = filled.setdefault(key, default)
        if key in SECTIONS and isinstance(given, Mapping):
            filled[key] = default | dict(given)
    for name in ALGORITHMS.plugins & {algo, *filled}:
        sections = filled.get("plugin_sections", {})
        given = filled.pop(name, sections.get(name, {}))
        filled["plugin_sections"] = sections | {name: plain_section(ALGORITHMS[name], given, f"{name}.")}
    return filled


def _without_nones(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nones(item) for key, item in value.items() if item is not None}
    return [_without_nones(item) for item in value] if isinstance(value, list | tuple) else value


def make_config(settings: Mapping[str, Any]) -> TrainConfig:
    """Make a checked config from nested settings, as a TOML file gives them. A dotted key reads like a nested one."""
    return _validated(TrainConfig, apply_overrides(settings, ()))


def _validated(section: type, settings: dict[str, Any], prefix: str = "") -> Any:
    try:
        return TypeAdapter(section).validate_python(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, ValueError) and not isinstance(cause, InputError):
            raise cause from None  # pydantic takes a bug in one of our checks for a bad value
        key = prefix + ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ").removeprefix("config: ")
        if problem["type"] == "unexpected_keyword_argument":
            raise _misspelt(key) from None
        if key and not message.startswith("unknown"):
            message = f"{key} {message.removeprefix('Input ')}, not {brief(problem['input'])}"
        raise InputError(f"config: {message}") from None


def apply_overrides(settings: Mapping[str, Any], overrides: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return settings with some changed, each named by its dotted key or inside its section.

    The others keep their values.

    One budget, minutes or steps, replaces both. A whole `opponents` or `rules` replaces the mix.
    """
    plain, dotted = _split_off_dotted(settings)
    merged = _tidy(plain, TrainConfig, "")
    changes = [(str(key).strip(), value) for key, value in [*dotted, *overrides]]
    if any(key.lower() in _BUDGETS for key, _ in changes):
        merged = {key: value for key, value in merged.items() if key not in _BUDGETS}
    # These two go first, as they say what a change to one opponent starts from.
    for key, value in sorted(changes, key=lambda change: change[0].lower() not in ("algo", "version")):
        _change(merged, key, value)
    return merged


def _change(settings: dict[str, Any], key: str, value: Any) -> None:
    head, _, rest = key.partition(".")
    if key.lower().startswith("network.options."):
        rest = "options"
        value = {key.split(".", 2)[2]: value}
    ((head, value),) = _tidy({head: {rest: value} if rest else value}, TrainConfig, "").items()
    if is_section(head):
        current = settings.get(head, {})
        settings[head] = _merged(dataclasses.asdict(current) if dataclasses.is_dataclass(current) else current, value)  # type: ignore[arg-type]
    elif head == "opponents" and rest:
        current = _with_defaults(settings).get(head, _USUAL_OPPONENTS)
        if not isinstance(current, Mapping):
            raise InputError(f"config: opponents should be a table of weights, not {brief(current)}")
        settings[head] = _merged(current, value)
    elif head == "rules" and rest:
        settings[head] = _with_house_rule(settings.get(head, TrainConfig.rules), value)
    else:
        settings[head] = value


def _merged(old: Any, new: Any) -> Any:
    """Tables are merged at every depth, and anything else is replaced."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return new
    return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}


def _with_house_rule(rules: Any, change: dict[str, Any]) -> Any:
    if isinstance(rules, list | tuple):
        return [_with_house_rule(each, change) for each in rules]
    written = rules if isinstance(rules, Mapping) else as_rules(rules).to_json()
    return _merged({"base": written} if isinstance(written, str) else written, change)


def _split_off_dotted(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    plain = {key: value for key, value in settings.items() if "." not in str(key)}
    return plain, [(key, value) for key, value in settings.items() if key not in plain]


def _tidy(settings: Any, section: type, prefix: str) -> dict[str, Any]:
    """Return a copy with keys and named choices in their proper spelling."""
    if not isinstance(settings, Mapping):
        raise InputError(f"config: {prefix.rstrip('.') or 'the config'} should be a table, not {brief(settings)}")
    if not prefix:  # before the keys are checked: a newer format's keys are no mistake of the user's
        version = next((value for key, value in settings.items() if str(key).strip().lower() == "version"), 1)
        check_version("the config", version, CONFIG_VERSION)
    kinds: dict[str, Any] = {each.name: each.type for each in dataclasses.fields(section)}
    tidied: dict[str, Any] = {}
    for key, value in settings.items():
        name = str(key).strip().lower()
        name = name if name in ALGORITHMS.plugins else name.replace("-", "_")
        if name == "optimizer" and str(value).strip().lower() == "muon":
            warnings.warn("Adam takes the place of Muon, which measured no better and has been removed", stacklevel=1)
            value = "adam"
        if name in tidied:
            raise InputError(f"config: {prefix}{name} is given twice")
        kind = kinds.get(name)
        if isinstance(kind, type) and dataclasses.is_dataclass(kind) and not isinstance(value, kind):
            value = _tidy(value, kind, f"{name}.")
        elif get_origin(kind) is Literal:
            value = choose(prefix + name, value, get_args(kind))
        tidied[name] = whole_if_exact(value)
    return tidied


def _misspelt(key: str) -> InputError:
    keys = []
    for each in dataclasses.fields(TrainConfig):
        inner = dataclasses.fields(each.type) if dataclasses.is_dataclass(each.type) else ()
        keys += [each.name, *(f"{each.name}.{setting.name}" for setting in inner)]
    for algo in ALGORITHMS.plugins:
        keys += [f"{algo}.{setting.name}" for setting in dataclasses.fields(section_of(ALGORITHMS[algo]))]
    return unknown("config key", key, keys, "docs/reference/settings.md lists them all")
