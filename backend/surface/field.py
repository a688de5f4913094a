"""The implicit field: a cubic B-spline in the unit cube, positive inside the shape."""

import torch
from torch import Tensor


def centres(cells: int, device: torch.device) -> Tensor:
    """The middles of equal cells from 0 to 1."""
    return (torch.arange(cells, device=device) + 0.5) / cells


def basis(positions: Tensor, knots: int) -> Tensor:
    """The weight of each coefficient at `(..., n)` positions from 0 to 1: `(..., n, knots)`."""
    index = torch.arange(-2, knots + 2, device=positions.device)
    distance = (positions[..., None] * knots - 0.5 - index).abs()
    weights = ((2 - distance).clamp(min=0) ** 3 - 4 * (1 - distance).clamp(min=0) ** 3) / 6
    return weights.new_zeros(*positions.shape, knots).index_add_(-1, index.clamp(0, knots - 1), weights)


def along_axes(grids: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """Apply one matrix along each axis of `(b, x, y, z)` grids. Each may be one for all, or one for each."""
    b, _, depth, _ = grids.shape
    grids = (x @ grids.flatten(2)).reshape(b, -1, grids.shape[3]) @ z.mT
    return y.unsqueeze(-3) @ grids.reshape(b, x.shape[-2], depth, -1)


def evaluate(coefficients: Tensor, cells: int, half: bool = False) -> Tensor:
    """`(b, x, y, z)` fields at the centres of a grid with `cells` a side, or of its right half."""
    x, y, z = (basis(centres(cells, coefficients.device), knots) for knots in coefficients.shape[1:])
    return along_axes(coefficients, x[cells // 2 :] if half else x, y, z)
