"""Which draws are good enough to hand over."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .pack import Pack
from .parts import flaws
from .shape import Part, Shape

MOST_DRAWS = 16
STEADY_DEGREES = 4.0
"""A shape that tips at less than this stands only in theory."""
_LEAST_CHANGE = 0.004
"""Metres by which a resampled part must differ from the old one."""


class Faults(NamedTuple):
    """What is wrong with a scored shape, worst first. All are zero for a good one."""

    loose_pieces: float = 0
    degrees_short: float = 0
    odd_top_level: float = 0
    unchanged: float = 0
    workmanship: float = 0

    @classmethod
    def of(cls, shape: Shape, pack: Pack) -> "Faults":
        """Measure them."""
        return cls(
            shape.scores["pieces"] - 1,
            max(STEADY_DEGREES - shape.scores["tip_angle_deg"], 0),
            shape.generator == "parts" and shape.root.top_level() not in pack.top_levels[shape.category],
            shape.provenance.get("changed") is False,
            flaws.count(shape.root) if shape.root.children else 0,
        )


def first_good(
    attempt: Callable[[int], Shape], pack: Pack, raw: bool, allowed: Faults | None = None
) -> Shape:
    """The first attempt with no more faults than allowed, or else the least faulty. Raw is not judged."""
    if raw:
        shape = attempt(0)
        shape.provenance["draws"] = 1
        return shape
    tried = []
    for number in range(MOST_DRAWS):
        shape = attempt(number)
        tried.append((np.subtract(Faults.of(shape, pack), allowed or Faults()).clip(0).tolist(), shape))
        if not any(tried[-1][0]):
            break
    best = min(tried, key=lambda pair: pair[0])[1]
    best.provenance["draws"] = len(tried)
    return best


def differs(old: Part, new: Part) -> bool:
    """Whether anyone would see a change."""
    if old.structure() != new.structure() or not old.placed_meshes():
        return True
    before, after = (
        np.concatenate([mesh.vertices for _, mesh in part.placed_meshes()]) for part in (old, new)
    )
    return before.shape != after.shape or bool(np.abs(before - after).max() > _LEAST_CHANGE)
