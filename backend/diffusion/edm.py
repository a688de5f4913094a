"""Preconditioning and loss: EDM (Karras et al. 2022), with GPLD3D's second term for checked samples.

Data is scaled to unit variance. Equation numbers are GPLD3D's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

RawNetwork = Callable[[Tensor, Tensor], Tensor]
"""Maps scaled noisy data `(b, ...)` and `c_noise` `(b,)` to `(b, ...)`. This is EDM's F."""
Step = Callable[[Tensor], Tensor]
"""A `RawNetwork` at one noise level."""


@dataclass(frozen=True)
class Weighting:
    """The weight of the pool of checked samples against the training data. The default, zero, is EDM."""

    c_ratio: float = 0.0
    c_off: float = 1.0
    sigma_reg: float = 1.0
    """The pool's standard deviation."""
    fixed: bool = False
    """Whether the ratio is `c_ratio` at every noise level, as in the paper's ablation."""

    def pool_weight(self, sigma: Tensor) -> Tensor:
        """Return r / (1 + r), for the ratio r of Eq. 8.

        The paper weights the two terms by 1 and r. Without this normalization, `c_in` vanishes at low noise.
        """
        falloff = torch.ones_like(sigma) if self.fixed else sigma**4 * (self.c_off + sigma) ** 2
        return self.c_ratio / (self.c_ratio + falloff)

    def preconditioning(self, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return `c_skip`, `c_out` and `c_in` (EDM's Table 1; GPLD3D's Section 4.2), shaped like `sigma`."""
        variance = 1 + self.pool_weight(sigma) * (self.sigma_reg**2 - 1)
        c_in = (sigma**2 + variance).rsqrt()
        return variance * c_in**2, sigma * variance.sqrt() * c_in, c_in


EDM = Weighting()


def c_noise(sigma: Tensor) -> Tensor:
    """Return the noise level as the network takes it (EDM's Table 1)."""
    return sigma.log() / 4


def denoise(network: Step, noisy: Tensor, sigma: float, weighting: Weighting = EDM) -> Tensor:
    """Return the denoised estimate of `(b, ...)` data that all has one noise level (EDM's Eq. 7)."""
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
    perturbed: Tensor | None = None,
) -> Tensor:
    """Return the denoising loss (Eq. 3). A network that outputs zero scores about 1.

    `log_sigma` is the mean and standard deviation of the noise level's logarithm. The `(b,)` mask `pooled`
    marks the rows from the pool. If `perturbed` is given, the noise is added to it, and the target is still
    `clean`.
    """
    sigma = (log_sigma[0] + log_sigma[1] * torch.randn(len(clean), device=clean.device)).exp()
    broadcast_sigma = _per_sample(sigma, clean)
    noisy = (clean if perturbed is None else perturbed) + broadcast_sigma * torch.randn_like(clean)
    c_skip, c_out, c_in = weighting.preconditioning(broadcast_sigma)
    error = network(c_in * noisy, c_noise(sigma)).float() - (clean - c_skip * noisy) / c_out
    errors = error.square().flatten(1).mean(dim=1)
    if pooled is None:
        return errors.mean()
    weight = weighting.pool_weight(sigma)
    return (
        errors
        * torch.where(pooled, weight / pooled.sum().clamp(min=1), (1 - weight) / (~pooled).sum().clamp(min=1))
    ).sum()


def _per_sample(sigma: Tensor, data: Tensor) -> Tensor:
    return sigma.reshape(-1, *[1] * (data.ndim - 1))
