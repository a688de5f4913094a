"""Grouping siblings by their symmetry: four legs, or seven slats, are one symmetry group.

The networks read and write whole groups, so a twin can be neither missing nor crooked.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry.box import Box, rotation_matrix, rotation_vector
from ...shape import Part

MAX_COPIES = 10
MIN_ROTATION = np.radians(2.5)
_SAME_ROTATION = np.radians(7)


@dataclass(eq=False)
class SymmetryGroup:
    """A grid of copies of one part, in metres along its parent's axes.

    Two copies left and right of the parent's middle, or before and behind it, are mirror images.
    Any other row is a translation.
    """

    part: Part
    """The copy that is furthest along every axis."""
    centre: np.ndarray
    size: np.ndarray
    rotvec: np.ndarray
    """That copy's rotation vector."""
    counts: np.ndarray = field(default_factory=lambda: np.ones(3, int))
    span: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """From the first copy's centre to the last's."""
    ring: int = 1
    """If over 1, that many copies stand around the vertical through `centre`, in place of a grid."""
    offset: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """In a ring: from the centre to `part`, in plan."""

    @property
    def half_extent(self) -> np.ndarray:
        """Half the size of the whole grid, before any rotation."""
        return (self.span + self.size) / 2

    def boxes(self) -> list[Box]:
        """Return the box of every copy in the parent's coordinates, with that of `part` last."""
        axes = rotation_matrix(self.rotvec)
        if self.ring > 1:
            turns = (_yaw(2 * np.pi * step / self.ring) for step in range(1 - self.ring, 1))
            return [Box(self.centre + turn[:, :2] @ self.offset, self.size, turn @ axes) for turn in turns]
        mirrors = (self.counts == 2) & (self.centre == 0) & [True, True, False]
        boxes = []
        for step in itertools.product(*map(range, self.counts)):
            along = np.array(step) / np.maximum(self.counts - 1, 1) - 0.5
            signs = np.where(mirrors & (along < 0), -1.0, 1.0)
            boxes.append(Box(self.centre + along * self.span, self.size, signs[:, None] * axes))
        return boxes


def expand(group: SymmetryGroup, parents: list[Part], twins: int) -> list[Part]:
    """Add the group's copies to each of some twin parents, and return them. It fits the last parent."""
    model = parents[-1].slot_box
    boxes = [box.placed_in(model.upright()).relative_to(model) for box in group.boxes()]
    copies = []
    for parent in parents:
        stretch = parent.slot_box.size / model.size
        fitted = (
            boxes if np.allclose(stretch, 1) else [box.transformed(np.diag([*stretch, 1])) for box in boxes]
        )
        added = [Part(group.part.label, box.placed_in(parent.slot_box), twins=twins) for box in fitted]
        parent.children += added
        copies += added
    return copies


def twin_sets(parts: Iterable[Part]) -> list[list[Part]]:
    """Return the parts in sets of twins. The last of each is unmirrored, and furthest along every axis."""
    sets: dict[object, list[Part]] = {}
    for part in parts:
        sets.setdefault(part if part.twins is None else part.twins, []).append(part)
    return [
        sorted(twins, key=lambda part: (round(part.slot_box.axes.trace(), 4), part.slot_box.centre.sum()))
        for twins in sets.values()
    ]


def slack(size: np.ndarray) -> np.ndarray:
    """Return how far two positions may differ, in a parent of this size, and count as the same."""
    return 0.006 + 0.018 * size


def same_size(a: np.ndarray, b: np.ndarray) -> bool:
    """Return whether two sizes differ by no more than the data's noise."""
    return bool((np.abs(a - b) < np.minimum(0.016 + 0.03 * a, 0.45 * np.maximum(a, b))).all())


def group_symmetric(parent: Part) -> list[SymmetryGroup]:
    """Return the parent's members as symmetry groups, with near symmetries made exact."""
    frame = parent.slot_box.upright()
    groups = []
    for child in parent.members:
        box = child.slot_box.relative_to(frame).upright()
        rotvec = rotation_vector(box.axes)
        groups.append(SymmetryGroup(child, box.centre, box.size, rotvec * (np.abs(rotvec) > MIN_ROTATION)))
    near = slack(frame.size)
    rings, by_part = [], {group.part: group for group in groups}
    for twins in twin_sets(parent.members):
        if ring := _ring([by_part[part] for part in twins], near):
            rings.append(ring)
            groups = [group for group in groups if group.part not in twins]
    groups = _grids(groups, near)
    for group in groups:
        group.centre = group.centre * (np.abs(group.centre) > near)
    return groups + rings


def _grids(groups: list[SymmetryGroup], near: np.ndarray) -> list[SymmetryGroup]:
    for axis in range(3):
        groups = [folded for row in _rows(groups, axis, near) for folded in _fold_row(row, axis, near[axis])]
    return groups


def _ring(twins: list[SymmetryGroup], near: np.ndarray) -> SymmetryGroup | None:
    """Return single parts as one ring, if they are evenly spaced on a level circle and are no grid."""
    if not 3 <= len(twins) <= MAX_COPIES:
        return None
    centres = np.array([each.centre for each in twins])
    hub = centres.mean(axis=0)
    ring = replace(twins[-1], centre=hub, ring=len(twins), offset=(centres[-1] - hub)[:2])
    apart = np.abs(np.array([box.centre for box in ring.boxes()])[:, None] - centres)
    matched = (apart < near).all(axis=2)
    return ring if (matched.sum(axis=0) == 1).all() and len(_grids(twins, near)) > 1 else None


def _yaw(angle: float) -> np.ndarray:
    return rotation_matrix(np.array([0, 0, angle]))


def _rows(groups: list[SymmetryGroup], axis: int, near: np.ndarray) -> list[list[SymmetryGroup]]:
    """Return rows of like groups that differ only in their place along the axis, in that order."""
    rows: list[list[SymmetryGroup]] = []
    across = np.arange(3) != axis
    for group in sorted(groups, key=lambda group: group.centre[axis]):
        for row in rows:
            first = row[0]
            if (
                first.part.label == group.part.label
                and len(first.part.members) == len(group.part.members)
                and (first.counts == group.counts).all()
                and same_size(first.size, group.size)
                and (np.abs(first.centre - group.centre) < near)[across].all()
                and (np.abs(first.span - group.span) < 2 * near).all()
            ):
                row.append(group)
                break
        else:
            rows.append([group])
    return rows


def _fold_row(row: list[SymmetryGroup], axis: int, near: float) -> list[SymmetryGroup]:
    if len(row) < 2:
        return row
    first, last = row[0], row[-1]
    places = np.array([group.centre[axis] for group in row])
    pitch = (places[-1] - places[0]) / (len(row) - 1)
    if pitch < 0.5 * last.size[axis]:
        return row
    centred = axis < 2 and abs(places[0] + places[-1]) / 2 <= near
    even = len(row) <= MAX_COPIES and (np.abs(np.diff(places) - pitch) < 0.3 * pitch).all()
    parallel = all(np.abs(group.rotvec - last.rotvec).max() < _SAME_ROTATION for group in row)
    if even and parallel and (len(row) > 2 or not centred):
        return [_merge(row, axis, np.mean([group.rotvec for group in row], axis=0))]
    mirrored_rotvec = np.where(np.arange(3) == axis, first.rotvec, -first.rotvec)
    if centred and np.abs(mirrored_rotvec - last.rotvec).max() < _SAME_ROTATION:
        return [_merge([first, last], axis, last.rotvec), *_fold_row(row[1:-1], axis, near)]
    odd = 0 if abs(places[0]) > abs(places[-1]) else len(row) - 1
    return [row[odd], *_fold_row(row[:odd] + row[odd + 1 :], axis, near)]


def _merge(row: list[SymmetryGroup], axis: int, rotvec: np.ndarray) -> SymmetryGroup:
    centre, size, span = np.mean([(each.centre, each.size, each.span) for each in row], axis=0)
    start, end = row[0].centre[axis], row[-1].centre[axis]
    centre[axis], span[axis] = (start + end) / 2, end - start
    counts = row[-1].counts.copy()
    counts[axis] = len(row)
    rotvec = rotvec * (np.abs(rotvec) > MIN_ROTATION)
    return replace(row[-1], centre=centre, size=size, rotvec=rotvec, counts=counts, span=span)
