"""Make and save matplotlib figures."""

from typing import TYPE_CHECKING

from gin_env.io.files import PathLike, atomic_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float = 7.5, height: float = 4.2) -> "Figure":
    """Make a figure that needs no screen and leaves pyplot's state alone."""
    from matplotlib.figure import Figure  # late, as it is slow to import

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def plain_label(text: str) -> str:
    """Make a label of users' text, in which dollar signs would start mathematics."""
    return (text if len(text) <= 70 else "…" + text[-69:]).replace("$", r"\$")


def save_figure(figure: "Figure", path: PathLike) -> None:
    with atomic_file(path) as file:
        figure.savefig(file, format="png")
