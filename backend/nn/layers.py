"""Layers that several networks use."""

from functools import cache
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

_MIN_PACKED_PRODUCTS = 2_000_000
"""A call with fewer multiplications than this uses torch's ordinary kernel."""


def _pack(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 64)


def _packed_linear(features: Tensor, packed: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(features, packed, bias, "none", [], "")


@cache
def _packing_works() -> bool:
    """Try the two operators on a small product. They are private, so another torch may have changed them."""
    weight = torch.arange(64, dtype=torch.float32, device="cpu").view(8, 8)
    try:
        product = _packed_linear(weight, _pack(weight), weight[0])
        return torch.allclose(product, functional.linear(weight, weight, weight[0]))
    except (AttributeError, RuntimeError, TypeError):
        return False


class Linear(nn.Linear):
    """A linear layer that, for inference on a CPU, runs on oneDNN with prepacked weights."""

    _packed: Tensor | None = None

    def forward(self, features: Tensor) -> Tensor:
        """Return what `nn.Linear` would, up to rounding."""
        if features.numel() * self.out_features < _MIN_PACKED_PRODUCTS or not self._packable():
            return functional.linear(features, self.weight, self.bias)
        if self._packed is None:
            self._packed = _pack(self.weight)
        # oneDNN caches a kernel for each number of rows, so that number is rounded up.
        rows = features.numel() // self.in_features
        padding = -rows % max(8, (1 << rows.bit_length()) // 4)
        padded = functional.pad(features.flatten(0, -2), (0, 0, 0, padding)) if padding else features
        output = _packed_linear(padded, self._packed, self.bias)
        return output[:rows].unflatten(0, features.shape[:-1]) if padding else output

    def train(self, mode: bool = True) -> Self:
        """Set the mode, and drop the packed weights, which training would make stale."""
        self._packed = None
        return super().train(mode)

    def _packable(self) -> bool:
        return (
            torch.is_inference_mode_enabled()
            and self.weight.is_cpu
            and not (self.weight.requires_grad or torch.is_autocast_enabled("cpu"))
            and _packing_works()
        )


class HiddenLinear(Linear):
    """A linear layer between hidden features. Muon trains its matrix, and it is stored in 8 bits."""


def zero_init(layer: nn.Linear) -> nn.Linear:
    """Set a layer's parameters to zero and return it, so that a residual branch starts with no effect."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def normalize(features: Tensor) -> Tensor:
    """Apply layer normalization over the last axis, with no learned parameters."""
    return functional.layer_norm(features, features.shape[-1:])


def mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """Return a two-layer perceptron with a SiLU activation."""
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs))


def fourier_features(values: Tensor, octaves: int) -> Tensor:
    """Append sines and cosines to `(..., n)` values of about unit size: `(..., n * (2 * octaves + 1))`."""
    angles = (values[..., None] * torch.arange(octaves, device=values.device).exp2()).flatten(-2)
    return torch.cat([values, angles.sin(), angles.cos()], dim=-1)


class FeedForward(nn.Sequential):
    """The position-wise half of a transformer block."""

    def __init__(self, width: int, ratio: int = 3) -> None:
        super().__init__(
            HiddenLinear(width, ratio * width, bias=False),
            nn.SiLU(),
            zero_init(HiddenLinear(ratio * width, width, bias=False)),
        )

    def forward(self, features: Tensor) -> Tensor:
        """Apply the layers to `(..., width)` features, bypassing the overhead of `nn.Module.__call__`."""
        widen, _, narrow = self
        return narrow.forward(functional.silu(widen.forward(features)))


class Attention(nn.Module):
    """Multi-head self-attention. It uses the fused kernel only on CUDA, and only without a bias."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.inputs = HiddenLinear(width, 3 * width, bias=False)
        self.output = zero_init(HiddenLinear(width, width, bias=False))

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        """Mix `(b, n, width)` tokens. `bias` is added to the `(b, heads, n, n)` logits."""
        query, key, value = self.inputs(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if tokens.is_cuda and bias is None:
            mixed = functional.scaled_dot_product_attention(query, key, value)
            return self.output(mixed.transpose(1, 2).flatten(2))
        logits = query @ key.mT * key.shape[-1] ** -0.5
        if bias is not None:
            logits = logits + bias.to(logits.dtype)
        return self.output((logits.softmax(dim=-1) @ value).transpose(1, 2).flatten(2))


class ConditionEmbedding(nn.Module):
    """Embeds a shape's category, size and attribute vector as one conditioning vector."""

    def __init__(self, categories: int, width: int, prompt_width: int) -> None:
        super().__init__()
        self.category = nn.Embedding(categories, width)
        self.size = mlp(3 * 5, width, width)
        # It starts at zero, so weights trained without prompts remain a valid start.
        self.prompt: Any = zero_init(nn.Linear(prompt_width, width, bias=False)) if prompt_width else None

    def forward(self, category: Tensor, size: Tensor, prompt: Tensor | None = None) -> Tensor:
        """Map `(b,)` categories, `(b, 3)` metres and optional attribute vectors to `(b, width)`."""
        vector = self.category(category) + self.size(fourier_features(size.log(), 2))
        return vector if prompt is None else vector + self.prompt(prompt)
