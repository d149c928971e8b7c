"""The fields of `TrainConfig` have today's defaults for PPO. These are the defaults that differ from them."""

from collections.abc import Mapping
from typing import Any

from gin_agents.parallel.executors import available_cores
from gin_env.observations import WITH_CANDIDATES

CONFIG_VERSION = 4
# A config of an older version means that version's defaults by the keys that it leaves out. So a change of default
# raises the version, and adds the old value here, under the last version that had it.
_OLD_DEFAULTS: dict[int, dict[str, Any]] = {
    1: {"sure_wins": False, "ppo": {"knock_exploration": 0.0}},
    2: {"plugin_heads": False},
    3: {
        "objective": "points",
        "observation": "lookahead",
        "tables": 1024,
        "prediction_weight": 1.0,
        "final_learning_rate_share": 0.03,
        "dqn": {
            "optimizer": "adam",
            "learning_rate": 0.001,
            "replay_size": 200_000,
            "n_step": 3,
            "target_update_steps": 16_384,
        },
        "distill": {"optimizer": "adam"},
        "network": {"width": 64},
        "validation": {"panel": [], "hands": 12_000},
        "ppo": {
            "optimizer": "adam",
            "learning_rate": 0.002,
            "batch_size": 1024,
            "gae_lambda": 0.6,
            "entropy": 0.03,
            "final_entropy": 0.005,
            "luck_adjusted": False,
            "learned_share": 1.0,
        },
    },
}
_BY_ALGORITHM: dict[str, dict[str, Any]] = {
    "dqn": {"prediction_weight": 0.2, "final_learning_rate_share": 0.02},
    "distill": {"opponents": {"self": 1.0}, "observation": "foresight"},  # the champion then shares its observations
}
# A GPU takes about as long over a large batch as over a small one, so it is given what four workers would have.
_GPU_TABLES = 2048
_GPU_BATCH_SIZES = {"ppo": 2048, "dqn": 2048, "distill": 1024, "compare": 4096}
_MOST_GPU_THREADS = 8  # the rest of a step is in one thread, so more would gain little


def special_defaults(algo: str, version: int, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return nested settings, for a config that has the `given` ones."""
    defaults = dict(_BY_ALGORITHM.get(algo, {}))
    if version >= 4 and _is_gpu(given.get("device", "cpu")):
        defaults |= _to_feed_a_gpu(algo, given.get("workers", 1))
    if given.get("init"):
        defaults["observation"] = WITH_CANDIDATES[0]  # the poorest, so that the parent's is kept
    if "opponents" not in given:
        defaults["validation"] = {"panel": ["expert"]}  # which the crowd is much like
    for older in reversed(range(version, CONFIG_VERSION)):
        for key, old in _OLD_DEFAULTS[older].items():
            defaults[key] = defaults.get(key, {}) | old if isinstance(old, dict) else old
    if version <= 3 and algo != "distill":
        defaults["opponents"] = {"greedy": 1.0}
    return defaults


def _is_gpu(device: object) -> bool:
    name = str(device).strip().lower()
    if name == "auto":
        from gin_agents.models.compute import device_named  # late, as it needs torch

        name = device_named(name)
    return not name.startswith("cpu")


def _to_feed_a_gpu(algo: str, workers: object) -> dict[str, Any]:
    """The tables stay on the CPU, where they are the slow part."""
    cores_each = available_cores() // workers if isinstance(workers, int) and workers > 0 else 1
    threads = min(max(cores_each, 1), _MOST_GPU_THREADS)
    batches = {algo: {"batch_size": _GPU_BATCH_SIZES[algo]}} if algo in _GPU_BATCH_SIZES else {}
    return {"threads": threads, "tables": _GPU_TABLES} | batches
