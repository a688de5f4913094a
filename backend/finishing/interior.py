"""Where the shelves and dividers of a case go. A `tile` is the bounds of a front with half of its reveals."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .bounds import HIGH, LOW, OUTWARD, X, Y, Z, overlap, size_of
from .fronts import hinge_side

THICKNESS = 0.018
HOUSING = 0.012
"""Inner boards end this many metres inside the outer face of a wall."""
_MAX_SHIFT = 0.13
"""How far a board moves to lie behind the edge of a front."""
_MIN_SPACING = 0.07
_NEAR = 0.01


class InnerBoard(NamedTuple):
    """A shelf, which faces the axis Z, or a divider, which faces X."""

    axis: int
    bounds: np.ndarray

    @property
    def across(self) -> int:
        """The axis along which it spans the face of the case."""
        return X + Z - self.axis

    @property
    def level(self) -> float:
        """The position of its middle along the axis that it faces."""
        return float(self.bounds[:, self.axis].mean())

    def at(self, level: float) -> "InnerBoard":
        """Return the board, with no thickness, at another level."""
        return InnerBoard(self.axis, np.where(np.arange(3) == self.axis, level, self.bounds))

    def is_redundant(self, others: Sequence["InnerBoard"], face: np.ndarray) -> bool:
        """Return whether a wall, or parallel boards, already lie close to most of it."""
        shared = [overlap(self.bounds, other.bounds) for other in others if other.axis == self.axis]
        covered = sum(max(each[self.across], 0) for each in shared if each[self.axis] > -_MIN_SPACING)
        by_wall = np.abs(face[:, self.axis] - self.level).min() < _MIN_SPACING
        return bool(by_wall or covered > size_of(self.bounds)[self.across] / 2)

    def aligned(self, wanted: Sequence["InnerBoard"], drawers: Sequence[np.ndarray]) -> "InnerBoard":
        """Return the board moved to a wanted one if that is near, and clear of the drawers' tiles."""
        levels = [
            other.level
            for other in wanted
            if other.axis == self.axis
            and overlap(self.bounds, other.bounds)[self.across] > 3 * _NEAR
            and abs(other.level - self.level) < _MAX_SHIFT
        ]
        level = min(levels, key=lambda each: abs(each - self.level), default=self.level)
        for tile in drawers:
            edges = tile[:, self.axis]
            if overlap(self.bounds, tile)[self.across] > 6 * _NEAR and edges[LOW] < level < edges[HIGH]:
                level = edges[np.abs(edges - level).argmin()]
        return self.at(level)

    def housed(self, others: Sequence["InnerBoard"], face: np.ndarray) -> np.ndarray:
        """Return its finished bounds, with the ends let into the nearest walls or crossing boards."""
        bounds, across = face - HOUSING * OUTWARD, self.across
        stops = [*bounds[:, across]] + [
            other.level
            for other in others
            if other.axis == across and overlap(self.bounds, other.bounds)[self.axis] > -3 * _NEAR
        ]
        bounds[:, self.axis] = np.clip(self.level, *bounds[:, self.axis]) + OUTWARD[:, 0] * THICKNESS / 2
        middle = self.bounds[:, across].mean()
        for side, sign in ((LOW, -1), (HIGH, 1)):
            if beyond := [stop for stop in stops if sign * (stop - middle) > 2 * _NEAR]:
                bounds[side, across] = beyond[np.abs(beyond - self.bounds[side, across]).argmin()]
        # Shelves stand further back than dividers, so that no two faces share a plane where they cross.
        bounds[LOW, Y] = face[LOW, Y] + (0.0012 if self.axis == Z else 0.0006)
        return bounds


def boards_behind(
    doors: Sequence[np.ndarray], drawers: Sequence[np.ndarray], face: np.ndarray
) -> list[InnerBoard]:
    """Return the boards that these tiles need behind their edges, to hang on or to close against.

    Every edge needs one, except where two drawers are stacked and where the doors of a pair meet.
    """
    boards: list[InnerBoard] = []
    tiles = [*doors, *drawers]
    for axis, (index, tile), side in itertools.product((X, Z), enumerate(tiles), (LOW, HIGH)):
        edge = InnerBoard(axis, tile).at(tile[side, axis])
        shared = [overlap(edge.bounds, other) for other in tiles if other is not tile]
        meets_another = any(each[axis] > -_NEAR and each[edge.across] > _NEAR for each in shared)
        bears = axis == Z or side == hinge_side(tile, doors, face) if index < len(doors) else axis == X
        if (meets_another and not bears) or edge.is_redundant([], face):
            continue
        for other in boards:
            if other.axis == axis and overlap(edge.bounds, other.bounds).min() > -_NEAR:
                ends = [*other.bounds[:, edge.across], *edge.bounds[:, edge.across]]
                other.bounds[:, edge.across] = min(ends), max(ends)
                break
        else:
            boards.append(edge)
    return boards
