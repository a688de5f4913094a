"""Drawing from a trained denoiser."""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor

from .edm import RawNetwork, denoise

_HIGHEST = 25.0


def noise_levels(steps: int, highest: float, lowest: float, rho: float = 7) -> list[float]:
    """Falling noise levels (Karras et al. 2022, Eq. 5), then zero."""
    return [*(torch.linspace(highest ** (1 / rho), lowest ** (1 / rho), steps) ** rho).tolist(), 0.0]


def sample(
    network: RawNetwork,
    levels: list[float],
    noise: Callable[[], Tensor],
    churn: float,
    start: Tensor | None = None,
) -> Tensor:
    """Denoise step by step, from pure noise or from `start` plus noise.

    `noise` returns standard normal numbers in the data's shape. `churn` is the share of the noise
    that each step replaces with fresh noise: 0 is Euler's method on the probability flow, and 1
    pulls hardest towards typical samples.
    """
    data = levels[0] * noise() + (0 if start is None else start)
    for sigma, lower in itertools.pairwise(levels):
        clean = denoise(network, data, data.new_full((len(data),), sigma))
        kept = (data - clean) / sigma
        data = clean + lower * (math.sqrt(1 - churn) * kept + math.sqrt(churn) * noise())
    return data


def draw(
    network: RawNetwork,
    shape: tuple[int, ...],
    device: torch.device,
    random: torch.Generator,
    steps: int,
    churn: float,
    start: Tensor | None = None,
    strength: float = 1.0,
    lowest: float = 0.03,
) -> Tensor:
    """A sample, or with a `strength` under 1 a variation of `start`.

    The noise is drawn on the CPU, so that every device gives the same result, to rounding.
    """
    varies = start is not None and strength < 1
    highest = min(max(math.tan(strength * math.pi / 2), 2 * lowest), _HIGHEST) if varies else _HIGHEST
    return sample(
        network,
        noise_levels(steps, highest, lowest),
        lambda: torch.randn(shape, generator=random).to(device),
        churn,
        start if varies else None,
    )
