"""Briefs as a denoiser is trained on them: partial, as prompts are, and with rare traits made common."""

import torch
from torch import Tensor

from ..prompts.attributes import DESCRIPTOR, SIGNS, SPLICED
from .loop import draw_rows

_SKETCH_NOISE = 0.3
_SKETCHED_SHARE = 0.35


def partly(briefs: Tensor, unbriefed: float = 0.45) -> Tensor:
    """For training: as little of each full brief as a prompt might give, and often none."""
    chance = torch.rand(3, len(briefs), 1, device=briefs.device)
    briefed = chance[0] > unbriefed
    kept = briefed & (torch.rand_like(briefs) < 0.15 + 0.85 * chance[1] ** 2)
    kept[:, DESCRIPTOR.start : SPLICED], kept[:, SPLICED] = briefed & (chance[2] < _SKETCHED_SHARE), True
    noisy = briefs.clone()
    noisy[:, DESCRIPTOR] += _SKETCH_NOISE * torch.randn_like(briefs[:, DESCRIPTOR])
    return noisy * kept


def rarity(briefs: Tensor, category: Tensor) -> Tensor:
    """`(n, traits)`: odds by which each trait of each category comes up about as often."""
    having = briefs[:, SIGNS] > 0
    counts = briefs.new_zeros(int(category.max()) + 1, having.shape[1]).index_add(0, category, having.float())
    return having / (counts[category] + 30)


def for_rare_traits(briefs: Tensor, odds: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Rows that are drawn for one trait each, by their `rarity`, and partial briefs that keep that trait."""
    pairs = draw_rows(odds.flatten() + 1e-12, count)
    rows, trait = pairs // odds.shape[1], pairs[:, None] % odds.shape[1]
    return rows, partly(briefs[rows]).scatter(1, trait, briefs[rows].gather(1, trait))
