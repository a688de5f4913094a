"""Siblings folded by their symmetry: four legs, or seven slats, are one pattern.

The networks read and write patterns, so a twin can be neither missing nor crooked.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ..geometry.box import Box, rotation_matrix, rotation_vector
from ..shape import Part

MOST_COPIES = 10
LEAST_TURN = np.radians(2.5)
_SAME_TURN = np.radians(7)


@dataclass(eq=False)
class Pattern:
    """A grid of copies of one part, in metres along its parent's axes.

    Two copies left and right of the parent's middle, or before and behind it, are mirror images.
    Any other row is a translation.
    """

    part: Part
    """The copy that is furthest along every axis."""
    centre: np.ndarray
    size: np.ndarray
    turn: np.ndarray
    """That copy's rotation vector."""
    counts: np.ndarray = field(default_factory=lambda: np.ones(3, int))
    span: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """From the first copy's centre to the last's."""

    @property
    def reach(self) -> np.ndarray:
        """Half the size of the whole grid, before any turn."""
        return (self.span + self.size) / 2

    def boxes(self) -> list[Box]:
        """Every copy, in the parent's coordinates; `part`'s is the last."""
        axes = rotation_matrix(self.turn)
        mirrors = (self.counts == 2) & (self.centre == 0) & [True, True, False]
        boxes = []
        for step in itertools.product(*map(range, self.counts)):
            along = np.array(step) / np.maximum(self.counts - 1, 1) - 0.5
            signs = np.where(mirrors & (along < 0), -1.0, 1.0)
            boxes.append(Box(self.centre + along * self.span, self.size, signs[:, None] * axes))
        return boxes


def expand(pattern: Pattern, parents: list[Part], twins: int) -> list[Part]:
    """Add the pattern's copies to each of some twin parents. It is laid out for the last of them."""
    model = parents[-1].layout
    boxes = [box.placed_in(model.upright()).relative_to(model) for box in pattern.boxes()]
    copies = []
    for parent in parents:
        stretch = parent.layout.size / model.size
        fitted = (
            boxes if np.allclose(stretch, 1) else [box.transformed(np.diag([*stretch, 1])) for box in boxes]
        )
        added = [Part(pattern.part.label, box.placed_in(parent.layout), twins=twins) for box in fitted]
        parent.children += added
        copies += added
    return copies


def twin_sets(parts: Iterable[Part]) -> list[list[Part]]:
    """The parts grouped with their twins. The last of each is unmirrored, and furthest along every axis."""
    sets: dict[object, list[Part]] = {}
    for part in parts:
        sets.setdefault(part if part.twins is None else part.twins, []).append(part)
    return [
        sorted(twins, key=lambda part: (round(part.layout.axes.trace(), 4), part.layout.centre.sum()))
        for twins in sets.values()
    ]


def slack(size: np.ndarray) -> np.ndarray:
    """How far two positions may differ, in a parent of this size, and count as the same."""
    return 0.006 + 0.018 * size


def same_size(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two sizes differ by no more than the data's noise."""
    return bool((np.abs(a - b) < np.minimum(0.016 + 0.03 * a, 0.45 * np.maximum(a, b))).all())


def fold(parent: Part) -> list[Pattern]:
    """The parent's children as patterns, with near symmetries made exact."""
    frame = parent.layout.upright()
    patterns = []
    for child in parent.children:
        box = child.layout.relative_to(frame).upright()
        turn = rotation_vector(box.axes)
        patterns.append(Pattern(child, box.centre, box.size, turn * (np.abs(turn) > LEAST_TURN)))
    near = slack(frame.size)
    for axis in range(3):
        patterns = [
            folded for row in _rows(patterns, axis, near) for folded in _fold_row(row, axis, near[axis])
        ]
    for pattern in patterns:
        pattern.centre = pattern.centre * (np.abs(pattern.centre) > near)
    return patterns


def _rows(patterns: list[Pattern], axis: int, near: np.ndarray) -> list[list[Pattern]]:
    """Groups of like patterns that differ only in their place along the axis, in that order."""
    rows: list[list[Pattern]] = []
    across = np.arange(3) != axis
    for pattern in sorted(patterns, key=lambda pattern: pattern.centre[axis]):
        for row in rows:
            first = row[0]
            if (
                first.part.label == pattern.part.label
                and len(first.part.children) == len(pattern.part.children)
                and (first.counts == pattern.counts).all()
                and same_size(first.size, pattern.size)
                and (np.abs(first.centre - pattern.centre) < near)[across].all()
                and (np.abs(first.span - pattern.span) < 2 * near).all()
            ):
                row.append(pattern)
                break
        else:
            rows.append([pattern])
    return rows


def _fold_row(row: list[Pattern], axis: int, near: float) -> list[Pattern]:
    if len(row) < 2:
        return row
    first, last = row[0], row[-1]
    places = np.array([pattern.centre[axis] for pattern in row])
    pitch = (places[-1] - places[0]) / (len(row) - 1)
    if pitch < 0.5 * last.size[axis]:
        return row
    centred = axis < 2 and abs(places[0] + places[-1]) / 2 <= near
    even = len(row) <= MOST_COPIES and (np.abs(np.diff(places) - pitch) < 0.3 * pitch).all()
    parallel = all(np.abs(pattern.turn - last.turn).max() < _SAME_TURN for pattern in row)
    if even and parallel and (len(row) > 2 or not centred):
        return [_merge(row, axis, np.mean([pattern.turn for pattern in row], axis=0))]
    mirrored_turn = np.where(np.arange(3) == axis, first.turn, -first.turn)
    if centred and np.abs(mirrored_turn - last.turn).max() < _SAME_TURN:
        return [_merge([first, last], axis, last.turn), *_fold_row(row[1:-1], axis, near)]
    odd = 0 if abs(places[0]) > abs(places[-1]) else len(row) - 1
    return [row[odd], *_fold_row(row[:odd] + row[odd + 1 :], axis, near)]


def _merge(row: list[Pattern], axis: int, turn: np.ndarray) -> Pattern:
    centre, size, span = np.mean([(each.centre, each.size, each.span) for each in row], axis=0)
    start, end = row[0].centre[axis], row[-1].centre[axis]
    centre[axis], span[axis] = (start + end) / 2, end - start
    counts = row[-1].counts.copy()
    counts[axis] = len(row)
    turn = turn * (np.abs(turn) > LEAST_TURN)
    return replace(row[-1], centre=centre, size=size, turn=turn, counts=counts, span=span)
