"""Briefs as a denoiser is trained on them: partial, as prompts are, and with rare traits made common."""

import torch
from torch import Tensor

from ...prompts.attributes import DESCRIPTOR, SIGNS, SPLICED
from .loop import sample_rows

_SKETCH_NOISE = 0.3
_SKETCHED_SHARE = 0.35


def drop_conditions(attribute_vectors: Tensor, drop_probability: float = 0.45) -> Tensor:
    """For training: as little of each full brief as a prompt might give, and often none."""
    chance = torch.rand(3, len(attribute_vectors), 1, device=attribute_vectors.device)
    conditioned = chance[0] > drop_probability
    kept = conditioned & (torch.rand_like(attribute_vectors) < 0.15 + 0.85 * chance[1] ** 2)
    kept[:, DESCRIPTOR.start : SPLICED], kept[:, SPLICED] = conditioned & (chance[2] < _SKETCHED_SHARE), True
    noisy = attribute_vectors.clone()
    noisy[:, DESCRIPTOR] += _SKETCH_NOISE * torch.randn_like(attribute_vectors[:, DESCRIPTOR])
    return noisy * kept


def rarity(attribute_vectors: Tensor, category: Tensor) -> Tensor:
    """`(n, traits)`: odds by which each trait of each category comes up about as often."""
    having = attribute_vectors[:, SIGNS] > 0
    counts = attribute_vectors.new_zeros(int(category.max()) + 1, having.shape[1]).index_add(
        0, category, having.float()
    )
    return having / (counts[category] + 30)


def draw_rare_attributes(attribute_vectors: Tensor, odds: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Rows that are drawn for one trait each, by their `rarity`, and partial briefs that keep that trait."""
    pairs = sample_rows(odds.flatten() + 1e-12, count)
    rows, trait = pairs // odds.shape[1], pairs[:, None] % odds.shape[1]
    return rows, drop_conditions(attribute_vectors[rows]).scatter(
        1, trait, attribute_vectors[rows].gather(1, trait)
    )
