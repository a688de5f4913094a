"""The speed baseline: GPLD3D's sampling on our weights, with 40 Heun steps and a dense field evaluation."""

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
    for sigma, next_sigma in itertools.pairwise(levels):
        first = slope(data, sigma)
        euler = data + (next_sigma - sigma) * first
        data = data + (next_sigma - sigma) * (first + slope(euler, next_sigma)) / 2 if next_sigma else euler
    return data


def _point_by_point(coefficients: Tensor, cells: int, half: bool) -> Tensor:
    (grid,) = coefficients.cpu().numpy()
    points = (np.indices((cells,) * 3) + 0.5) * len(grid) / cells - 0.5
    values = ndimage.map_coordinates(grid, points, order=3, mode="nearest", prefilter=False)
    return torch.from_numpy(values[None, half * cells // 2 :])


@contextmanager
def as_in_the_paper(generator: SurfaceGenerator, helped: bool) -> Iterator[None]:
    """Make the generator sample single surfaces as the paper does, with plain layers and no mirroring.

    If `helped`, it keeps our oneDNN layers, and meshes only half of a symmetric shape.
    """
    with ExitStack() as patches:
        patches.enter_context(patch.object(guided, "levels_for", return_value=noise_levels(40, 80, 0.002)))
        patches.enter_context(patch.object(guided, "sample", _heun))
        patches.enter_context(patch.object(field, "evaluate", _point_by_point))
        patches.enter_context(patch.dict(vars(generator.sampler), graphs=CudaGraphs()))
        if not helped:
            patches.enter_context(patch.object(Linear, "forward", nn.Linear.forward))
            patches.enter_context(patch("backend.surface.generator._can_mirror", return_value=False))
        yield
