"""A transformer that denoises a set of tokens, steered by one condition vector."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..nn.layers import Attention, FeedForward, Linear, fourier_features, mlp, normalize, zero_init

_WEAK_LACKS = (1, 2)


class TransformerBlock(nn.Module):
    """Attention and a feed-forward layer, each behind a normalization that the condition sets."""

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
    """With one token there is nothing to attend to, and this is a residual MLP."""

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
        """Map `(b, n, channels)`, `(b,)` and `(b, width)` to `(b, n, channels)`."""
        return self.forward_modulated(noisy, self.adaln_params(level, condition))

    def adaln_params(self, level: Tensor, condition: Tensor) -> Tensor:
        """All that the tokens do not affect, so that a sampler can find it for every step at once.

        From `(..., b or 1)` and `(b, width)`, `(..., 5, b, 1, width)`: an offset, then shifts and scales.
        """
        condition = condition + self.level(fourier_features(level[..., None], 5))
        modulation = self.modulate(functional.silu(condition)).unflatten(-1, (4, -1)) + self.neutral
        return torch.cat([0.3 * condition[..., None, :], modulation], dim=-2).movedim(-2, -3)[..., None, :]

    def forward_modulated(self, noisy: Tensor, adaln_params: Tensor, weak: int = 0) -> Tensor:
        """The last `weak` rows pass by two early blocks."""
        tokens, modulation = self.embed(noisy), adaln_params[1:]
        tokens = tokens + (self.position_embedding[: noisy.shape[1]] + adaln_params[0]).to(tokens.dtype)
        for index, block in enumerate(self.blocks):
            if weak and index in _WEAK_LACKS:
                tokens = torch.cat([block(tokens[:-weak], modulation[:, :-weak]), tokens[-weak:]])
            else:
                tokens = block(tokens, modulation)
        return self.output(normalize(tokens))
