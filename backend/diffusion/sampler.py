"""The noise schedule and the sampling loop."""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor

from .edm import EDM, Step, Weighting, denoise

_SIGMA_MAX = 25.0


def noise_levels(steps: int, highest: float, lowest: float, rho: float = 7) -> list[float]:
    """Return `steps` falling noise levels (Karras et al. 2022, Eq. 5), followed by zero."""
    return [*(torch.linspace(highest ** (1 / rho), lowest ** (1 / rho), steps) ** rho).tolist(), 0.0]


def levels_for(steps: int, strength: float, lowest: float) -> list[float]:
    """Return the noise levels for a new sample, or for a variation if `strength` is under 1."""
    highest = min(max(math.tan(strength * math.pi / 2), 2 * lowest), _SIGMA_MAX)
    return noise_levels(steps, highest, lowest)


def sample(
    network_at: Callable[[float], Step],
    levels: list[float],
    noise: Callable[[], Tensor],
    churn: float,
    start: Tensor | None = None,
    weighting: Weighting = EDM,
    churn_below: float = math.inf,
) -> Tensor:
    """Denoise step by step, from pure noise or from `start` plus noise.

    `network_at` gives the network for a noise level, so that no step waits to read one from the device.
    `noise` returns standard normal numbers in the data's shape. `churn` is the fraction of the noise
    that each step replaces with fresh noise: 0 is Euler's method on the probability flow, and 1
    pulls hardest towards typical samples. Above the level `churn_below` there is none.
    """
    data = levels[0] * noise() + (0 if start is None else start)
    for sigma, next_sigma in itertools.pairwise(levels):
        clean, fresh = denoise(network_at(sigma), data, sigma, weighting), churn * (sigma < churn_below)
        data = clean.lerp(data, math.sqrt(1 - fresh) * next_sigma / sigma).add_(
            noise(), alpha=math.sqrt(fresh) * next_sigma
        )
    return data
