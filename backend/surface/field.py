"""The implicit field: a cubic B-spline in the unit cube, positive inside the shape."""

import torch
from torch import Tensor


def centres(cells: int, device: torch.device) -> Tensor:
    """Return the centres of `cells` equal intervals from 0 to 1."""
    return (torch.arange(cells, device=device) + 0.5) / cells


def basis(positions: Tensor, knots: int) -> Tensor:
    """Return the `(..., n, knots)` B-spline weights at `(..., n)` positions from 0 to 1."""
    index = torch.arange(-2, knots + 2, device=positions.device)
    distance = (positions[..., None] * knots - 0.5 - index).abs()
    weights = ((2 - distance).clamp(min=0) ** 3 - 4 * (1 - distance).clamp(min=0) ** 3) / 6
    return weights.new_zeros(*positions.shape, knots).index_add_(-1, index.clamp(0, knots - 1), weights)


def along_axes(grids: Tensor, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """Apply a matrix along each axis of `(b, x, y, z)` grids. A matrix may be shared or batched."""
    b, _, depth, _ = grids.shape
    grids = (x @ grids.flatten(2)).reshape(b, -1, grids.shape[3]) @ z.mT
    return y.unsqueeze(-3) @ grids.reshape(b, x.shape[-2], depth, -1)


def evaluate(coefficients: Tensor, cells: int, half: bool = False) -> Tensor:
    """Evaluate `(b, x, y, z)` coefficients on a grid of `cells` a side, or on its +x half."""
    x, y, z = (basis(centres(cells, coefficients.device), knots) for knots in coefficients.shape[1:])
    return along_axes(coefficients, x[cells // 2 :] if half else x, y, z)
