"""SOAP (Vyas and others, arXiv 2409.11321) is Adam along the axes in which a matrix's gradients are uncorrelated.

A candidate's features are strongly correlated, and what tells two discards apart lies in their faint directions. Adam
learns those slowly. This file keeps the axes, and `optimizers.py` takes Adam's step along them.
"""

import torch
from torch import Tensor

LONGEST_SIDE = 1024  # past this, finding the axes would take longer than the steps
_MEMORY = 0.99
_FIRST_TURNS = (1, 5, 15, 40)  # the steps after which the axes are found anew
_TURN_EVERY = 80
_NOTE_EVERY = 2  # the covariances move slowly, so not every gradient is needed


def is_time_to_note(steps: int) -> bool:
    return steps % _NOTE_EVERY == 1


def is_time_to_turn(steps: int) -> bool:
    return steps in _FIRST_TURNS or steps % _TURN_EVERY == 0


class Axes:
    """These are one matrix's: the eigenvectors of its gradients' covariances, by rows and by columns."""

    def __init__(self, matrix: Tensor) -> None:
        height, width = matrix.shape
        self.rows = matrix.new_zeros(height, height)
        self.columns = matrix.new_zeros(width, width)
        self.rows_axes = torch.eye(height).to(matrix)
        self.columns_axes = torch.eye(width).to(matrix)

    def note(self, gradient: Tensor) -> None:
        self.rows.addmm_(gradient, gradient.T, beta=_MEMORY)
        self.columns.addmm_(gradient.T, gradient, beta=_MEMORY)

    def rotate(self, matrix: Tensor) -> None:
        """Express the matrix along the axes, in place."""
        torch.mm(self.rows_axes.T @ matrix, self.columns_axes, out=matrix)

    def rotate_back(self, matrix: Tensor) -> None:
        torch.mm(self.rows_axes @ matrix, self.columns_axes.T, out=matrix)

    def turn(self, rows_axes: Tensor, columns_axes: Tensor, mean: Tensor, square: Tensor) -> None:
        """Take up new axes, and carry Adam's moments over to them in place."""
        from_left = rows_axes.T @ self.rows_axes
        from_right = self.columns_axes.T @ columns_axes
        mean.copy_(from_left @ mean @ from_right)
        square.copy_(from_left.square() @ square @ from_right.square())
        self.rows_axes = rows_axes
        self.columns_axes = columns_axes


def find_axes(covariances: list[Tensor]) -> list[Tensor]:
    """Work in float64, where the solver does not fail on the many equal eigenvalues that unused units leave."""
    on_the_cpu = moved_together(covariances, "cpu")  # Apple's GPUs have no float64
    return [torch.linalg.eigh(each.double()).eigenvectors.float() for each in on_the_cpu]


def moved_together(matrices: list[Tensor], device: torch.device | str) -> list[Tensor]:
    """Move them all in one copy, since each copy waits for a GPU to finish its work."""
    if not matrices:
        return []
    moved = torch.cat([each.flatten() for each in matrices]).to(device)
    parts = moved.split([each.numel() for each in matrices])
    return [part.view(each.shape).clone() for part, each in zip(parts, matrices, strict=True)]
