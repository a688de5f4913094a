"""Seeded variations of the adopted designs: other proportions, and groups exchanged between two of them."""

from collections.abc import Sequence

import numpy as np

from ...adoption.naming import rules
from ...errors import ShapewrightError
from ...shape import Part
from .designs import Design
from .exchanging import exchanged
from .joining import made_sound
from .stretching import resized

_SPREAD = np.array([0.13, 0.08, 0.05])
"""The most by which the logarithms of the width, the depth and the height change."""
_SWAP_CHANCE = 0.7
_TRIES = 80


def variation(designs: Sequence[Design], category: str, seed: int) -> Design:
    """Return a sound variation of one or two of a category's designs that are real-sized and not lumpy."""
    pool = [
        design
        for design in designs
        if design.root.label == category and design.real_sized and not design.lumpy
    ]
    swaps, random = rules().categories[category].swaps if pool else (), np.random.default_rng(seed)
    swapping = random.random() < _SWAP_CHANCE and len(pool) > 1 and bool(swaps)
    for attempt in range(_TRIES if pool else 0):
        host, donor = (pool[index] for index in random.permutation(len(pool))[[0, -1]])
        root: Part | None = host.root
        sources = host.sources
        if swapping and attempt < 0.75 * _TRIES:
            root = exchanged(host.root, donor.root, swaps[random.integers(len(swaps))])
            sources += donor.sources
        if root and (root := made_sound(resized(root, _other_size(root, random)))):
            return Design(root, sources)
    raise ShapewrightError(f"The designs give no sound variation of a {category}.")


def _other_size(root: Part, random: np.random.Generator) -> np.ndarray:
    """Return a size near the tree's own. What is square or round from above stays so."""
    size, factors = root.box.size, np.exp(random.uniform(-_SPREAD, _SPREAD))
    if any(abs(np.log(part.box.extents[0] / part.box.extents[1])) < 0.02 for part in root.children):
        factors[0] = factors[1]
    return size * factors
