"""Write what an exported bot says about itself."""

from typing import Any

from gin_agents.models.checkpoints import Checkpoint
from gin_agents.players.names import BUILT_IN, SHIPPED
from gin_agents.players.strangers import HELD_OUT, MET

_PUBLIC_NAMES = (*BUILT_IN, *SHIPPED, "self", "pool", "crowd", *(f"stranger:{name}" for name in MET | HELD_OUT))


def describe(checkpoint: Checkpoint) -> dict[str, Any]:
    metadata = checkpoint.metadata
    config = _without_paths(checkpoint.metadata["config"])
    described = {"rules": config["rules"], "config": config, "sure_wins": checkpoint.sure_wins}
    described |= {
        key: metadata[key] for key in ("q_values", "plays_for_match", "values_measured", "probe") if key in metadata
    }
    return described | {"steps": metadata["steps"], "seconds": metadata["seconds"]}


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """Return the recipe, with each player that a path or a command names replaced by a number."""
    aliases: dict[str, str] = {}

    def public(name: str) -> str:
        known = name.strip().lower() in _PUBLIC_NAMES
        return name if known else aliases.setdefault(name, f"private player {len(aliases) + 1}")

    cleaned = {key: value for key, value in config.items() if key != "out"}
    cleaned["opponents"] = {public(name): weight for name, weight in config["opponents"].items()}
    cleaned["validation"] = config["validation"] | {"panel": [public(name) for name in config["validation"]["panel"]]}
    return cleaned | {key: public(config[key]) for key in ("init", "teacher") if config.get(key)}
