"""GPLD3D's way of drawing a surface, on our weights: 40 Heun steps, then the field at every grid point."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from backend.diffusion import guided
from backend.diffusion.edm import Step, Weighting, denoise
from backend.diffusion.sampler import noise_levels
from backend.nn.layers import Linear
from backend.runtime.cuda_graphs import CudaGraphs
from backend.surface import field
from backend.surface.generator import SurfaceGenerator


def _heun(
    network_at: Callable[[float], Step],
    levels: list[float],
    noise: Callable[[], Tensor],
    _churn: float,
    _start: Tensor | None,
    weighting: Weighting,
    _churn_below: float,
) -> Tensor:
    def slope(data: Tensor, sigma: float) -> Tensor:
        return (data - denoise(network_at(sigma), data, sigma, weighting)) / sigma

    data = levels[0] * noise()
    for sigma, lower in itertools.pairwise(levels):
        first = slope(data, sigma)
        moved = data + (lower - sigma) * first
        data = data + (lower - sigma) * (first + slope(moved, lower)) / 2 if lower else moved
    return data


def _point_by_point(coefficients: Tensor, cells: int, half: bool) -> Tensor:
    (grid,) = coefficients.cpu().numpy()
    points = (np.indices((cells,) * 3) + 0.5) * len(grid) / cells - 0.5
    values = ndimage.map_coordinates(grid, points, order=3, mode="nearest", prefilter=False)
    return torch.from_numpy(values[None, half * cells // 2 :])


@contextmanager
def as_in_the_paper(generator: SurfaceGenerator, helped: bool) -> Iterator[None]:
    """Within this, the generator draws single surfaces that way, with torch's own layers and no mirror.

    If `helped`, it keeps our quicker layers, and meshes only half of a symmetric shape, as we do.
    """
    with ExitStack() as patches:
        patches.enter_context(patch.object(guided, "levels_for", return_value=noise_levels(40, 80, 0.002)))
        patches.enter_context(patch.object(guided, "sample", _heun))
        patches.enter_context(patch.object(field, "evaluate", _point_by_point))
        patches.enter_context(patch.dict(vars(generator.sampler), graphs=CudaGraphs()))
        if not helped:
            patches.enter_context(patch.object(Linear, "forward", nn.Linear.forward))
            patches.enter_context(patch("backend.surface.generator._by_halves", return_value=False))
        yield
