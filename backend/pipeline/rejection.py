"""Rejection sampling: deciding which samples are good enough to return."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from ..parts.assembly import rules
from ..records import Scores
from ..shape import Shape
from .scoring import Scorer

MAX_DRAWS = 16
STEADY_DEGREES = 4.0
"""A shape that tips at less than this stands only in theory."""
_MIN_GEOMETRIC = 0.5
_MIN_GAIN = 1.04
"""A smaller gain in strength could be the analysis's noise."""


class Violations(NamedTuple):
    """What is wrong with a scored shape, worst first. All are zero for a good one."""

    loose_pieces: float = 0
    degrees_short: float = 0
    faces_over: float = 0
    odd_top_level: float = 0
    unchanged: float = 0
    traits_missed: float = 0
    workmanship: float = 0
    """For parts, the number of broken assembly rules; for a surface, its geometric score's shortfall."""

    @classmethod
    def of_layout(cls, shape: Shape, scorer: Scorer) -> "Violations":
        """Return the violations that need no more than a part shape's boxes and labels."""
        if shape.generator != "parts":
            return cls()
        category = scorer.pack.category(shape.category)
        return cls(
            odd_top_level=shape.root.top_level() not in category.top_levels,
            workmanship=rules.count(shape.root, category) if shape.root.children else 0,
        )

    @classmethod
    def of(cls, shape: Shape, scorer: Scorer, layout: "Violations | None" = None) -> "Violations":
        """Measure a scored shape against its category's rules. `layout` is that of its block-out."""
        layout = layout or cls.of_layout(shape, scorer)
        category, is_tree = scorer.pack.category(shape.category), shape.generator == "parts"
        budget = shape.provenance.get("faces", 0) if is_tree else 0
        return cls(
            shape.scores["pieces"] - 1,
            max(STEADY_DEGREES - shape.scores["tip_angle_deg"], 0) * category.stands,
            budget and max(shape.root.triangle_count() - budget, 0),
            layout.odd_top_level,
            shape.provenance.get("changed") is False,
            len(shape.provenance.get("traits_missed", ())),
            layout.workmanship if shape.root.children else _geometric_shortfall(shape, scorer),
        )

    def less_sound_than(self, other: "Violations") -> bool:
        """Return whether it is in more pieces than the other, or further from standing steadily."""
        return self.loose_pieces > other.loose_pieces or self.degrees_short > other.degrees_short


def _geometric_shortfall(shape: Shape, scorer: Scorer) -> float:
    """Return how far the geometric score falls short, or 0 for a category that its network never saw."""
    if "geometric" not in shape.scores or shape.category not in scorer.checker.surfels.config.categories:
        return 0
    return max(_MIN_GEOMETRIC - shape.scores["geometric"], 0)


def rejection_sample(
    attempt: Callable[[int], Shape],
    scorer: Scorer,
    raw: bool,
    allowed: Violations | None = None,
    finish: Callable[[Shape, int], Shape] = lambda shape, _: shape,
) -> Shape:
    """Return the first attempt with no more violations than allowed, or else the one with the least.

    `finish` completes and scores an attempt, given its number. It is slow, so it is put off for an attempt
    whose layout already fails. A `raw` request gets the first attempt, unjudged.
    """
    drafts = [attempt(0)]
    layout = cache(lambda number: Violations.of_layout(drafts[number], scorer))
    finished = cache(lambda number: finish(drafts[number], number))

    def excess(violations: Violations) -> list[float]:
        return np.subtract(violations, allowed or Violations()).clip(0).tolist()

    @cache
    def judged(number: int) -> list[float]:
        return excess(Violations.of(finished(number), scorer, layout(number)))

    best = 0
    while not raw and (any(excess(layout(best))) or any(judged(best))):
        if len(drafts) == MAX_DRAWS:
            best = min(range(MAX_DRAWS), key=judged)
            break
        best = len(drafts)
        drafts.append(attempt(best))
    shape = finished(best)
    shape.provenance["draws"] = len(drafts)
    return shape


def seeded_generator(seed: int, purpose: str) -> torch.Generator:
    """Return the random stream of a request, which differs for each purpose."""
    return torch.Generator().manual_seed(zlib.crc32(f"{purpose} {seed}".encode()))


def is_stronger(new: Scores, old: Scores) -> bool:
    """Return whether the new scores show fewer pieces, or clearly less stress, than the old."""
    now, before = (scores["physical"] / (1.001 - scores["physical"]) for scores in (new, old))
    return new["pieces"] < old["pieces"] or now > _MIN_GAIN * before
