"""Preconditioning and loss: EDM (Karras et al. 2022), with GPLD3D's second term for checked samples.

Data is scaled to unit variance. Equation numbers are GPLD3D's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

RawNetwork = Callable[[Tensor, Tensor], Tensor]
"""Maps scaled noisy data `(b, ...)` and the noise level's code `(b,)` to `(b, ...)`."""
Step = Callable[[Tensor], Tensor]
"""A `RawNetwork` at one noise level."""


@dataclass(frozen=True)
class Weighting:
    """How much the pool of checked samples counts against the data. By default nothing, which is EDM."""

    c_ratio: float = 0.0
    c_off: float = 1.0
    sigma_reg: float = 1.0
    """The pool's standard deviation."""
    fixed: bool = False
    """The paper's ablation: the ratio is `c_ratio` at every noise level."""

    def pool_weight(self, sigma: Tensor) -> Tensor:
        """Eq. 8's ratio r, as r / (1 + r). With the paper's 1 and r, `c_in` vanishes at low noise."""
        falloff = torch.ones_like(sigma) if self.fixed else sigma**4 * (self.c_off + sigma) ** 2
        return self.c_ratio / (self.c_ratio + falloff)

    def preconditioning(self, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`c_skip`, `c_out` and `c_in`."""
        variance = 1 + self.pool_weight(sigma) * (self.sigma_reg**2 - 1)
        c_in = (sigma**2 + variance).rsqrt()
        return variance * c_in**2, sigma * variance.sqrt() * c_in, c_in


EDM = Weighting()


def c_noise(sigma: Tensor) -> Tensor:
    """How a network is told the noise level."""
    return sigma.log() / 4


def denoise(network: Step, noisy: Tensor, sigma: float, weighting: Weighting = EDM) -> Tensor:
    """The expected clean data, given `(b, ...)` data that all has one noise level."""
    c_skip, c_out, c_in = _coefficients(weighting, sigma)
    return torch.add(c_skip * noisy, network(c_in * noisy), alpha=c_out)


@lru_cache(1024)
def _coefficients(weighting: Weighting, sigma: float) -> list[float]:
    return [float(each) for each in weighting.preconditioning(torch.tensor(sigma))]


def loss(
    network: RawNetwork,
    clean: Tensor,
    log_sigma: tuple[float, float],
    weighting: Weighting = EDM,
    pooled: Tensor | None = None,
    seen: Tensor | None = None,
) -> Tensor:
    """Eq. 3, at noise levels whose logarithm has this mean and deviation. Returning zero scores about 1.

    `pooled` marks the rows that are from the pool. `seen` is what the noise is added to, if not `clean`.
    """
    sigma = (log_sigma[0] + log_sigma[1] * torch.randn(len(clean), device=clean.device)).exp()
    level = _per_sample(sigma, clean)
    noisy = (clean if seen is None else seen) + level * torch.randn_like(clean)
    c_skip, c_out, c_in = weighting.preconditioning(level)
    error = network(c_in * noisy, c_noise(sigma)).float() - (clean - c_skip * noisy) / c_out
    errors = error.square().flatten(1).mean(dim=1)
    if pooled is None:
        return errors.mean()
    share = weighting.pool_weight(sigma)
    return (
        errors
        * torch.where(pooled, share / pooled.sum().clamp(min=1), (1 - share) / (~pooled).sum().clamp(min=1))
    ).sum()


def _per_sample(sigma: Tensor, data: Tensor) -> Tensor:
    return sigma.reshape(-1, *[1] * (data.ndim - 1))
