"""A transformer that denoises a set of tokens, conditioned by adaptive layer normalization (adaLN)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..nn.layers import Attention, FeedForward, Linear, fourier_features, mlp, normalize, zero_init

_SKIPPED_WHEN_WEAK = (1, 2)


class TransformerBlock(nn.Module):
    """Self-attention and a feed-forward layer, each preceded by adaptive layer normalization."""

    def __init__(self, width: int, attends: bool) -> None:
        super().__init__()
        self.attention = Attention(width) if attends else None
        self.feed_forward = FeedForward(width)
        self.modulation = nn.Parameter(torch.zeros(4, 1, 1, width))

    def forward(self, tokens: Tensor, modulation: Tensor) -> Tensor:
        """Update `(b, n, width)` tokens under `(4, b, 1, width)` shifts and scales."""
        shift, scale, next_shift, next_scale = (modulation + self.modulation).to(tokens.dtype).unbind()
        if self.attention is not None:
            tokens = tokens + self.attention(torch.addcmul(shift, normalize(tokens), scale))
        return tokens + self.feed_forward.forward(torch.addcmul(next_shift, normalize(tokens), next_scale))


class Transformer(nn.Module):
    """The denoising network. With one token it has no attention, and is a residual MLP."""

    neutral: Tensor
    """The shifts and scales that change nothing."""

    def __init__(self, tokens: int, channels: int, width: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Linear(channels, width)
        self.position_embedding = nn.Parameter(0.3 * torch.randn(tokens, width))
        self.level = mlp(11, width, width)
        self.modulate = zero_init(Linear(width, 4 * width))
        self.blocks = nn.ModuleList(TransformerBlock(width, attends=tokens > 1) for _ in range(depth))
        self.output = zero_init(nn.Linear(width, channels))
        self.register_buffer("neutral", torch.tensor([0.0, 1, 0, 1]).view(4, 1), persistent=False)

    def forward(self, noisy: Tensor, level: Tensor, condition: Tensor) -> Tensor:
        """Map `(b, n, channels)` tokens, `(b,)` `c_noise` and `(b, width)` conditions to new tokens."""
        return self.forward_modulated(noisy, self.adaln_params(level, condition))

    def adaln_params(self, level: Tensor, condition: Tensor) -> Tensor:
        """Return the `(..., 5, b, 1, width)` modulation: a token offset, then two shifts and scales.

        `level` is `c_noise`, `(..., b or 1)`, and `condition` is `(b, width)`. The result does not depend on
        the tokens, so a sampler can compute it for all its steps at once.
        """
        condition = condition + self.level(fourier_features(level[..., None], 5))
        modulation = self.modulate(functional.silu(condition)).unflatten(-1, (4, -1)) + self.neutral
        return torch.cat([0.3 * condition[..., None, :], modulation], dim=-2).movedim(-2, -3)[..., None, :]

    def forward_modulated(self, noisy: Tensor, adaln_params: Tensor, weak_rows: int = 0) -> Tensor:
        """Denoise with precomputed `adaln_params`. The last `weak_rows` run as autoguidance's weak model."""
        tokens, modulation = self.embed(noisy), adaln_params[1:]
        tokens = tokens + (self.position_embedding[: noisy.shape[1]] + adaln_params[0]).to(tokens.dtype)
        for index, block in enumerate(self.blocks):
            if weak_rows and index in _SKIPPED_WHEN_WEAK:
                tokens = torch.cat(
                    [block(tokens[:-weak_rows], modulation[:, :-weak_rows]), tokens[-weak_rows:]]
                )
            else:
                tokens = block(tokens, modulation)
        return self.output(normalize(tokens))
