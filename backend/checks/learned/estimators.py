"""GPLD3D's two transformers that predict the scores from a latent, for when a full check is too slow."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...nn.checkpoint import Network
from ...nn.layers import Attention, FeedForward, mlp, normalize


class Estimator(nn.Module):
    """A transformer from tokens and a size to one score's logit."""

    def __init__(self, channels: int, places: int, width: int, depth: int) -> None:
        super().__init__()
        self.embed, self.size = nn.Linear(channels, width), mlp(3, width, width)
        self.position_embedding = nn.Parameter(0.3 * torch.randn(places, width))
        self.attention = nn.ModuleList(Attention(width) for _ in range(depth))
        self.feed_forward = nn.ModuleList(FeedForward(width, ratio=2) for _ in range(depth))
        self.output = mlp(2 * width, width, 1)

    def forward(self, tokens: Tensor, size: Tensor) -> Tensor:
        """Map `(b, n, channels)` tokens and `(b, 3)` sizes to `(b,)` logits."""
        proportions = self.size((size / size.amax(dim=1, keepdim=True)).log())
        tokens = self.embed(tokens) + self.position_embedding + proportions[:, None]
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            tokens = tokens + attention(normalize(tokens))
            tokens = tokens + feed_forward(normalize(tokens))
        tokens = normalize(tokens)
        return self.output(torch.cat([tokens.mean(dim=1), tokens.amax(dim=1) - 2], dim=1))[:, 0].float()


class Estimators(Network):
    """The estimators of the physical and geometric scores. A pack has a variant for each generator."""

    NAME = "estimators"

    @dataclass(frozen=True)
    class Config:
        channels: int
        places: int = 1
        """The number of position embeddings: one per token, or 1 if the tokens are unordered."""
        width: int = 64
        depth: int = 2

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.physical, self.geometric = (Estimator(**vars(config)) for _ in range(2))

    def forward(self, tokens: Tensor, size: Tensor) -> Tensor:
        """Return the `(b, 2)` logits of the physical and geometric scores."""
        return torch.stack([self.physical(tokens, size), self.geometric(tokens, size)], dim=1)


def latent_tokens(latents: Tensor) -> Tensor:
    """Convert `(b, 1 or 2, TOKENS, channels)` surface latents to `(b, 2 * TOKENS, channels)` tokens."""
    return latents.expand(-1, 2, -1, -1).flatten(1, 2).float()
