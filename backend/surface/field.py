"""The implicit field: a cubic B-spline in the unit cube, positive inside the shape."""

import torch
from torch import Tensor


def basis(cells: int, offset: float, knots: int) -> Tensor:
    """The weight of each coefficient at `offset` (0 to 1) within each cell: `(cells, knots)`."""
    positions = (torch.arange(cells) + offset) / cells
    index = torch.arange(-2, knots + 2)
    distance = (positions[:, None] * knots - 0.5 - index).abs()
    weights = ((2 - distance).clamp(min=0) ** 3 - 4 * (1 - distance).clamp(min=0) ** 3) / 6
    return torch.zeros(cells, knots).index_add_(1, index.clamp(0, knots - 1), weights)


def along_axes(grid: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """Apply one matrix along each of the last three axes."""
    grid = y @ (grid @ z.T)
    return (x @ grid.flatten(-2)).unflatten(-1, grid.shape[-2:])


def evaluate(coefficients: Tensor, cells: int) -> Tensor:
    """The field at the centres of a grid with `cells` a side."""
    bases = [basis(cells, 0.5, knots).to(coefficients.device) for knots in coefficients.shape[-3:]]
    return along_axes(coefficients, *bases)
