"""The EDM transformer over the autoencoder's latents."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..diffusion.edm import RawNetwork
from ..diffusion.transformer import Transformer
from ..layers import Conditions
from ..mixture import Mixture
from ..weights import Network
from .autoencoder import TOKENS

_GUIDANCE, _WEAK_LACKS = 1.0, (1, 2)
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

    mean: Tensor
    scale: Tensor
    asymmetric_share: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        count = len(config.categories)
        self.conditions = Conditions(count, config.width, config.prompt_width)
        self.transformer = Transformer(2 * TOKENS, config.channels, config.width, config.depth)
        self.log_sizes = Mixture(2 * count, 3)  # Kind 2c is category c when symmetric, and 2c + 1 when not.
        self.register_buffer("mean", torch.zeros(TOKENS, config.channels))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("asymmetric_share", torch.zeros(count))

    def guided(self, condition: Tensor) -> RawNetwork:
        """The network, pushed away from a weaker self that has no condition and lacks two early blocks.

        The weaker one makes the same mistakes, only more so: above all, it drops thin members.
        """

        def network(noisy: Tensor, level: Tensor) -> Tensor:
            full = self.transformer(noisy, level, condition)
            weak = self.transformer(noisy, level, torch.zeros_like(condition), _WEAK_LACKS)
            sigma = (4 * level).exp()[:, None, None]
            return full + _GUIDANCE * ((sigma > _GUIDED[0]) & (sigma < _GUIDED[1])) * (full - weak)

        return network

    def standardize(self, latents: Tensor) -> Tensor:
        """`(b, halves, TOKENS, channels)` latents to tokens of zero mean and unit variance."""
        return ((latents - self.mean) / self.scale).flatten(1, 2)

    def restore(self, tokens: Tensor) -> Tensor:
        """The inverse of `standardize`."""
        return tokens.unflatten(1, (-1, TOKENS)) * self.scale + self.mean
