"""Make and save matplotlib figures."""

from matplotlib.figure import Figure

from gin_env.io.files import PathLike, atomic_file


def new_figure(width: float = 7.5, height: float = 4.2) -> Figure:
    """Make a figure that needs no screen and leaves pyplot's state alone."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def plain_label(text: str) -> str:
    """Make a label of users' text, in which dollar signs would start mathematics."""
    return (text if len(text) <= 70 else "…" + text[-69:]).replace("$", r"\$")


def save_figure(figure: Figure, path: PathLike) -> None:
    with atomic_file(path) as file:
        figure.savefig(file, format="png")
