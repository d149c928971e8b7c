"""These settings say which network to build. Does not import torch."""

from dataclasses import field
from typing import Annotated, TypeVar, dataclass_transform

import tomli_w
from pydantic import ConfigDict, Field, JsonValue, field_validator
from pydantic.dataclasses import dataclass

from gin_env.io.errors import InputError

BUILT_IN_NETWORKS = ("candidate", "mlp")
Section = TypeVar("Section")


@dataclass_transform(field_specifiers=(field,))
def settings_class(section: type[Section]) -> type[Section]:
    """Make a frozen dataclass whose values pydantic checks, and which refuses any other key."""
    return dataclass(section, frozen=True, config=ConfigDict(extra="forbid"))  # type: ignore[return-value]


@settings_class
class NetworkConfig:
    kind: str = "candidate"
    """`candidate`, `mlp` or a plug-in's."""
    width: Annotated[int, Field(strict=True, ge=4, le=1024)] = 32
    """The size of a built-in network, or of a plug-in that is registered as `sized`."""
    depth: Annotated[int, Field(strict=True, ge=1, le=8)] = 1
    """Likewise its layers. `mlp` has `depth` + 1 of 4 × `width`, and one of 2 × `width`."""
    options: dict[str, JsonValue] = field(default_factory=dict)
    """A table of arguments for a plug-in."""

    @field_validator("options")
    @classmethod
    def _can_be_stored(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        try:
            tomli_w.dumps(options)
        except TypeError:
            raise InputError("should hold only what TOML can, which leaves out None") from None
        return options

    @field_validator("kind")
    @classmethod
    def _is_registered(cls, kind: str) -> str:
        if kind in BUILT_IN_NETWORKS:
            return kind
        from gin_agents.models.building import NETWORKS

        return NETWORKS.proper_name(kind)
