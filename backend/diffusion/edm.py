"""Preconditioning and loss, for data scaled to unit variance (Karras et al. 2022, Table 1)."""

from collections.abc import Callable

import torch
from torch import Tensor

RawNetwork = Callable[[Tensor, Tensor], Tensor]
"""Maps scaled noisy data `(b, ...)` and the noise level's code `(b,)` to `(b, ...)`."""


def preconditioning(sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`c_skip`, `c_out` and `c_in`."""
    c_in = (sigma**2 + 1).rsqrt()
    return c_in**2, sigma * c_in, c_in


def denoise(network: RawNetwork, noisy: Tensor, sigma: Tensor) -> Tensor:
    """The expected clean data, given `(b, ...)` data with `(b,)` noise levels."""
    c_skip, c_out, c_in = preconditioning(_per_sample(sigma, noisy))
    return c_skip * noisy + c_out * network(c_in * noisy, sigma.log() / 4).float()


def loss(network: RawNetwork, clean: Tensor, log_sigma_mean: float, log_sigma_std: float) -> Tensor:
    """The denoising error at random noise levels. A network that returns zero scores about 1."""
    sigma = (log_sigma_mean + log_sigma_std * torch.randn(len(clean), device=clean.device)).exp()
    level = _per_sample(sigma, clean)
    error = denoise(network, clean + level * torch.randn_like(clean), sigma) - clean
    return (error / preconditioning(level)[1]).square().mean()


def _per_sample(sigma: Tensor, data: Tensor) -> Tensor:
    return sigma.reshape(-1, *[1] * (data.ndim - 1))
