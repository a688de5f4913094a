"""Drawing from a trained denoiser."""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor

from .edm import EDM, RawNetwork, Weighting, denoise

_HIGHEST = 25.0


def noise_levels(steps: int, highest: float, lowest: float, rho: float = 7) -> list[float]:
    """Falling noise levels (Karras et al. 2022, Eq. 5), then zero."""
    return [*(torch.linspace(highest ** (1 / rho), lowest ** (1 / rho), steps) ** rho).tolist(), 0.0]


def guided(asked: RawNetwork, plain: RawNetwork, weight: float) -> RawNetwork:
    """Classifier-free guidance: 0 is the plain network, 1 the one that was asked, and more goes beyond it."""
    if weight == 1:
        return asked
    return lambda noisy, level: plain(noisy, level).float().lerp(asked(noisy, level).float(), weight)


def sample(
    network: RawNetwork,
    levels: list[float],
    noise: Callable[[], Tensor],
    churn: float,
    start: Tensor | None = None,
    weighting: Weighting = EDM,
) -> Tensor:
    """Denoise step by step, from pure noise or from `start` plus noise.

    `noise` returns standard normal numbers in the data's shape. `churn` is the share of the noise
    that each step replaces with fresh noise: 0 is Euler's method on the probability flow, and 1
    pulls hardest towards typical samples.
    """
    data = levels[0] * noise() + (0 if start is None else start)
    for sigma, lower in itertools.pairwise(levels):
        clean = denoise(network, data, data.new_full((len(data),), sigma), weighting)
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
    weighting: Weighting = EDM,
) -> Tensor:
    """A sample, or with a `strength` under 1 a variation of `start`.

    With a generator on the CPU, every device gives the same result, to rounding.
    """
    varies = start is not None and strength < 1
    highest = min(max(math.tan(strength * math.pi / 2), 2 * lowest), _HIGHEST) if varies else _HIGHEST
    noises = iter(torch.randn(steps + 1, *shape, generator=random, device=random.device).to(device))
    levels = noise_levels(steps, highest, lowest)
    return sample(network, levels, noises.__next__, churn, start if varies else None, weighting)
