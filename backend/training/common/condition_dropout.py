"""Attribute vectors for training: partly dropped, as a prompt's are, and with rare attributes oversampled."""

import torch
from torch import Tensor

from ...prompts.attributes import DESCRIPTOR, SIGNS, SPLICED
from .loop import sample_rows

_DESCRIPTOR_NOISE = 0.3
_DESCRIPTOR_PROBABILITY = 0.35


def drop_conditions(attribute_vectors: Tensor, drop_probability: float = 0.45) -> Tensor:
    """Zero random entries of `(b, width)` attribute vectors, for classifier-free guidance.

    With `drop_probability` a row is dropped whole, except for its flag for spliced shapes.
    """
    uniform = torch.rand(3, len(attribute_vectors), 1, device=attribute_vectors.device)
    conditioned = uniform[0] > drop_probability
    kept = conditioned & (torch.rand_like(attribute_vectors) < 0.15 + 0.85 * uniform[1] ** 2)
    kept[:, DESCRIPTOR.start : SPLICED], kept[:, SPLICED] = (
        conditioned & (uniform[2] < _DESCRIPTOR_PROBABILITY),
        True,
    )
    noisy = attribute_vectors.clone()
    noisy[:, DESCRIPTOR] += _DESCRIPTOR_NOISE * torch.randn_like(attribute_vectors[:, DESCRIPTOR])
    return noisy * kept


def rarity(attribute_vectors: Tensor, category: Tensor) -> Tensor:
    """Return `(n, attributes)` sampling weights that make each category's attributes about equally common."""
    present = attribute_vectors[:, SIGNS] > 0
    counts = attribute_vectors.new_zeros(int(category.max()) + 1, present.shape[1]).index_add(
        0, category, present.float()
    )
    return present / (counts[category] + 30)


def sample_rare_attributes(attribute_vectors: Tensor, weights: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Sample (row, attribute) pairs by their `rarity` weights.

    Returns the rows, and their partly dropped attribute vectors, in which the sampled attribute is kept.
    """
    pairs = sample_rows(weights.flatten() + 1e-12, count)
    rows, attribute = pairs // weights.shape[1], pairs[:, None] % weights.shape[1]
    return rows, drop_conditions(attribute_vectors[rows]).scatter(
        1, attribute, attribute_vectors[rows].gather(1, attribute)
    )
