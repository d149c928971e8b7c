"""The options that the environments share, and what they say about a wrong one."""

import warnings
from typing import Any

from gin_env.io.errors import InputError, brief, unknown

_OPTIONS = (
    "opponent",
    "rules",
    "episode",
    "observation",
    "reward",
    "illegal",
    "seat",
    "critic",
    "render_mode",
    "threads",
    "autoreset_mode",
)


class UnknownOptionError(InputError, TypeError):
    """Also a TypeError in Python's own words, because TorchRL tries keywords and looks for those."""


def refuse_others(others: dict[str, Any]) -> None:
    for name in others:
        if name in _OPTIONS:
            raise InputError(f"this form of the environment has no option {name!r}")
        raise UnknownOptionError(f"{unknown('option', name, _OPTIONS)} (unexpected keyword argument {name!r})")


def refuse_reset_options(options: dict[str, Any] | None) -> None:
    """Minari's collector acts on an option of its own, and then passes it on."""
    refuse_late_options(options)
    for name in options or ():
        if not str(name).startswith("minari_"):
            raise InputError(f"reset() takes no options, so not {brief(name)}")


def refuse_late_options(options: dict[str, Any] | None) -> None:
    for name in options or ():
        if name in _OPTIONS:
            raise InputError(f"reset() takes no options, so not {brief(name)}: give it when making the environment")


def warn_of_forfeit(action: int) -> None:
    warnings.warn(
        f"illegal action {action} forfeits the episode. Choose among info['action_mask'] or action_masks(); "
        "illegal='raise' gives the reason. This is shown once.",
        stacklevel=4,
    )
