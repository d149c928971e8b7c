"""Which network to build. Does not import torch."""

from dataclasses import field
from typing import Annotated

import tomli_w
from pydantic import Field, JsonValue, field_validator
from pydantic.dataclasses import dataclass

BUILT_IN_NETWORKS = ("candidate", "mlp")


@dataclass(frozen=True)
class NetworkConfig:
    kind: str = "candidate"
    width: Annotated[int, Field(strict=True, ge=4, le=1024)] = 64  # these two size the built-in networks
    depth: Annotated[int, Field(strict=True, ge=1, le=8)] = 1
    options: dict[str, JsonValue] = field(default_factory=dict)  # for a plug-in

    @field_validator("options")
    @classmethod
    def _can_be_stored(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        try:
            tomli_w.dumps(options)
        except TypeError:
            raise ValueError("should hold only what TOML can, which leaves out None") from None
        return options

    @field_validator("kind")
    @classmethod
    def _is_registered(cls, kind: str) -> str:
        if kind in BUILT_IN_NETWORKS:
            return kind
        from gin_agents.models.building import NETWORKS

        return NETWORKS.proper_name(kind)
