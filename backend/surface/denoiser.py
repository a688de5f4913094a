"""The EDM transformer over the autoencoder's latents."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..diffusion.edm import RawNetwork
from ..diffusion.sampler import guided
from ..diffusion.transformer import Transformer
from ..layers import Conditions
from ..mixture import Mixture
from ..weights import Network
from .autoencoder import TOKENS, unit_scale

_WEAK_LACKS = (1, 2)
_GUIDED = (0.4, 12)
"""The noise levels at which a shape's structure is decided."""


class Denoiser(Network):
    """Takes one half's tokens for a symmetric shape, and both halves' for any other."""

    NAME = "surface_denoiser"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        channels: int = 48
        width: int = 256
        depth: int = 7
        prompt_width: int = 0
        split: int = 1
        """Tokens for each latent vector. More cost time, and no parameters."""
        guidance: float = 1.0
        weighting: dict[str, Any] = field(default_factory=dict)
        """The fields of the `edm.Weighting` that it was trained under."""

    mean: Tensor
    scale: Tensor
    asymmetric_share: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        count = len(config.categories)
        self.tokens, self.channels = TOKENS * config.split, config.channels // config.split
        self.conditions = Conditions(count, config.width, config.prompt_width)
        self.transformer = Transformer(2 * self.tokens, self.channels, config.width, config.depth)
        self.log_sizes = Mixture(2 * count, 3)  # Kind 2c is category c when symmetric, and 2c + 1 when not.
        self.register_buffer("mean", torch.zeros(TOKENS, config.channels))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("asymmetric_share", torch.zeros(count))

    def guided(self, category: Tensor, size: Tensor, brief: Tensor | None, insistence: float) -> RawNetwork:
        """The network, pushed away from its self without the brief, and from a weaker self.

        The weaker one has no condition and lacks two early blocks. It makes the same mistakes, only
        more so: above all, it drops thin members.
        """
        asked, plain = (
            partial(self.transformer, condition=self.conditions(category, size, each))
            for each in (brief, None)
        )
        strong = guided(asked, plain, 1 if brief is None else insistence)
        nothing = size.new_zeros(len(size), self.config.width)

        def network(noisy: Tensor, level: Tensor) -> Tensor:
            full, sigma = strong(noisy, level).float(), (4 * level).exp()[:, None, None]
            weight = self.config.guidance * ((sigma > _GUIDED[0]) & (sigma < _GUIDED[1]))
            return full + weight * (full - self.transformer(noisy, level, nothing, _WEAK_LACKS))

        return network if self.config.guidance else strong

    def standardize(self, latents: Tensor) -> Tensor:
        """`(b, halves, TOKENS, channels)` latents to tokens of zero mean and unit variance."""
        return ((latents - self.mean) / self.scale).reshape(len(latents), -1, self.channels)

    def restore(self, tokens: Tensor) -> Tensor:
        """The inverse of `standardize`."""
        return unit_scale(tokens.reshape(len(tokens), -1, *self.mean.shape) * self.scale + self.mean)
