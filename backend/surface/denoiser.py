"""The EDM transformer over the autoencoder's latents."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..diffusion.edm import Weighting
from ..diffusion.guided import GuidedSampler
from ..diffusion.transformer import Transformer
from ..nn.checkpoint import Network
from ..nn.layers import ConditionEmbedding
from ..nn.mixture import Mixture
from ..prompts.attributes import EXTRA_WIDTH, vector_width
from .autoencoder import TOKENS, unit_scale

_STEPS, _CHURN = 16, 1.0
_CHURN_BELOW = 3.0
"""Fresh noise at higher levels would pull every sample towards the commonest shape."""
_SIZE_BANDWIDTH = 0.1
_SIGMA_MIN = 0.2
"""Sampling stops here, because the decoder is trained to remove this much noise itself."""


class Denoiser(Network):
    """Denoises one half's tokens for a symmetric shape, and both halves' for any other."""

    NAME = "surface_denoiser"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        channels: int = 48
        width: int = 256
        depth: int = 7
        attributes: list[str] | None = None
        """The names of the attributes that it is conditioned on. With None, it takes no prompts."""
        split: int = 1
        """The number of tokens per latent vector. More tokens cost time, but no parameters."""
        autoguidance_scale: float = 1.0
        likely_attributes: int = 0
        """The number of training shapes' sizes and attributes that are stored for each kind."""
        weighting: dict[str, Any] = field(default_factory=dict)
        """The fields of the `edm.Weighting` that it was trained under."""

    mean: Tensor
    scale: Tensor
    asymmetric_share: Tensor
    likely_attributes: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        count = len(config.categories)
        self.tokens, self.channels = TOKENS * config.split, config.channels // config.split
        self.conditions = ConditionEmbedding(count, config.width, vector_width(config.attributes))
        self.transformer = Transformer(2 * self.tokens, self.channels, config.width, config.depth)
        self.log_sizes = Mixture(2 * count, 3)  # Kind 2c is category c when symmetric, and 2c + 1 when not.
        self.register_buffer("mean", torch.zeros(TOKENS, config.channels))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("asymmetric_share", torch.zeros(count))
        table = torch.zeros(2 * count, config.likely_attributes, 3 + len(config.attributes or ()))
        self.register_buffer("likely_attributes", table, persistent=bool(config.likely_attributes))

    def sample_attributes(self, kind: int, size: Tensor, random: torch.Generator) -> Tensor | None:
        """Sample the attribute vector of a training shape of about this size, if any are stored.

        Without attributes, the network's samples are too plain.
        """
        if not self.config.likely_attributes:
            return None
        rows = self.likely_attributes[kind].cpu()
        log_sizes, signs = rows[:, :3], rows[:, 3:]
        weights = (-((log_sizes - size.log()) / _SIZE_BANDWIDTH).square().sum(dim=1) / 2).softmax(0)
        return functional.pad(signs[torch.multinomial(weights, 1, generator=random)[0]], (0, EXTRA_WIDTH))

    def sampler(self) -> GuidedSampler:
        """Return a sampler with the network's current settings."""
        weighting, autoguidance_scale = Weighting(**self.config.weighting), self.config.autoguidance_scale
        return GuidedSampler(
            self.transformer,
            _STEPS,
            _CHURN,
            weighting,
            _SIGMA_MIN,
            autoguidance_scale,
            _CHURN_BELOW,
            allow_bf16=True,
        )

    def standardize(self, latents: Tensor) -> Tensor:
        """Convert `(b, halves, TOKENS, channels)` latents to tokens of zero mean and unit variance."""
        return ((latents - self.mean) / self.scale).reshape(len(latents), -1, self.channels)

    def restore(self, tokens: Tensor) -> Tensor:
        """Invert `standardize`."""
        return unit_scale(tokens.reshape(len(tokens), -1, *self.mean.shape) * self.scale + self.mean)
