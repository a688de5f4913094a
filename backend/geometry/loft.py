"""A part's shape within its box: superellipse sections along one axis.

Coordinates run from -1 to 1 across the box, so one loft fits a part of any size.
"""

import itertools
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from .mesh import Mesh

_EVEN = np.linspace(-1, 1, 16)
STATIONS = 0.4 * _EVEN + 0.6 * np.sin(np.pi / 2 * _EVEN)
"""Where the sections are; closer at the ends, where edges are rounded."""
CODE_LENGTH = 2 + 4 * len(STATIONS)
_BOX_SECTIONS = np.tile([-1.0, 1.0], (len(STATIONS), 2, 1))
_LEAST_ROUNDNESS = 0.14
_LEAST_HALF_WIDTH = 0.1
_SLACK = 0.02


@dataclass(frozen=True, eq=False)
class Loft:
    """By default, the box itself."""

    KIND: ClassVar[str] = "loft"

    axis: int = 2
    roundness: float = 0.0
    """0 is a rectangle and 1 an ellipse; 2 over the superellipse's exponent."""
    sections: np.ndarray = field(default_factory=lambda: _BOX_SECTIONS)
    """`(stations, 2, 2)`: along each of the two following axes, the low and the high end."""

    @classmethod
    def from_code(cls, code: np.ndarray) -> Self:
        """The inverse of `code`."""
        return cls(round(min(max(code[0], 0), 2)), float(code[1]), code[2:].reshape(-1, 2, 2))

    @property
    def code(self) -> np.ndarray:
        """The loft as `CODE_LENGTH` numbers."""
        return np.concatenate([[self.axis, self.roundness], self.sections.ravel()])

    @property
    def order(self) -> list[int]:
        """The loft's axis, then the sections' two."""
        return [(self.axis + step) % 3 for step in range(3)]

    @property
    def fullness(self) -> float:
        """About the share of its box that the loft fills."""
        areas = np.ptp(self.sections, axis=2).prod(axis=1) / 4 * (1 - 0.215 * self.roundness**1.6)
        return float((areas[1:] + areas[:-1]) @ np.diff(STATIONS) / 4)

    def flipped(self, axis: int) -> "Loft":
        """The mirror image along one of the box's axes."""
        if axis == self.axis:
            return replace(self, sections=self.sections[::-1])
        sections, across = self.sections.copy(), self.order.index(axis) - 1
        sections[:, across] = -sections[:, across, ::-1]
        return replace(self, sections=sections)

    def symmetric(self, axis: int) -> "Loft":
        """The mean of the loft and its mirror image."""
        return replace(self, sections=(self.sections + self.flipped(axis).sections) / 2)

    def asymmetry(self, axis: int) -> float:
        """How far the loft is from its mirror image, at most."""
        return float(np.abs(self.sections - self.flipped(axis).sections).max())

    def squared(self, share: float) -> "Loft":
        """This share of the way to the box."""
        return self.towards(Loft(self.axis), share)

    def towards(self, other: "Loft", share: float) -> "Loft":
        """This share of the way to another loft; the nearer of the two if their axes differ."""
        if other.axis != self.axis:
            return other if share > 0.5 else self
        roundness = (1 - share) * self.roundness + share * other.roundness
        sections = (1 - share) * self.sections + share * other.sections
        return Loft(self.axis, roundness * (roundness > _LEAST_ROUNDNESS), sections)

    def tidied(self) -> "Loft":
        """Touching all six walls, nowhere pinched, and exactly straight, round or symmetric if nearly so."""
        middle = self.sections.mean(axis=2, keepdims=True)
        half = np.maximum(np.diff(self.sections, axis=2) / 2, _LEAST_HALF_WIDTH)
        sections = middle + half * [-1, 1]
        low, high = sections.min(axis=(0, 2), keepdims=True), sections.max(axis=(0, 2), keepdims=True)
        sections = 2 * (sections - low) / (high - low) - 1
        straight = np.abs(sections - _BOX_SECTIONS).max(axis=0) < 3 * _SLACK
        roundness = 1.0 if self.roundness > 0.88 else self.roundness
        loft = Loft(self.axis, roundness, np.where(straight, _BOX_SECTIONS, sections)).squared(0)
        for axis in range(3):
            if loft.asymmetry(axis) < 6 * _SLACK:
                loft = loft.symmetric(axis)
        return loft

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which of `(..., 3)` points are inside, by a margin that covers the mesh's facets."""
        along, *across = np.moveaxis(points[..., self.order], -1, 0)
        offsets = []
        for values, (low, high) in zip(across, self.sections.transpose(1, 2, 0), strict=True):
            middle, half = (np.interp(along, STATIONS, each / 2) for each in (low + high, high - low))
            offsets.append(np.abs(values - middle) / half)
        if not self.roundness:
            return np.maximum(*offsets) <= 1
        return np.power(offsets, 2 / self.roundness).sum(axis=0) <= 0.98

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        """A closed mesh of quads about the origin, with UVs. Its face count grows with `detail`."""
        half = size[self.order] / 2
        slack = np.maximum(_SLACK, 0.0006 / half[1:, None]) / detail**2
        kept = _corners(self.sections / slack, 0, len(STATIONS) - 1)
        ring = self._ring(float(half[1:].max()), detail)
        sections = self.sections[kept]
        across = sections.mean(axis=2)[:, None] + np.ptp(sections, axis=2)[:, None] / 2 * ring
        along = np.broadcast_to(STATIONS[kept, None, None], (*across.shape[:2], 1))
        rings = np.concatenate([along, across], axis=2)
        low, high = rings.min(axis=(0, 1)), rings.max(axis=(0, 1))
        rings = (2 * rings - low - high) / (high - low) * half

        index = np.arange(rings.size // 3).reshape(rings.shape[:2])
        sides = _quads(np.column_stack([index, index[:, 0]]))
        rungs = np.arange(len(ring) // 2 - 1)
        ladder = np.column_stack([rungs, rungs + 1, -2 - rungs, -1 - rungs])
        faces = np.concatenate([sides, index[0, ladder[:, ::-1]], index[-1, ladder]])
        vertices = rings.reshape(-1, 3)[:, np.argsort(self.order)]
        # Smoothed into the narrow bevels around it, a broad face would look like a pillow.
        broad = np.outer(
            np.diff(STATIONS[kept]) > 1, np.abs(np.roll(ring, -1, axis=0) - ring).max(axis=1) > 1.2
        )
        flat = np.append(broad, np.ones(2 * len(ladder), bool))
        return Mesh(vertices, faces, _unwrap(rings, ladder), flat)

    def _ring(self, radius: float, detail: float) -> np.ndarray:
        """`(n, 2)` points around the unit section, counter-clockwise."""
        per_quarter = (
            max(2, round(detail * (2 + 14 * np.sqrt(radius * self.roundness)))) if self.roundness else 1
        )
        angles = (np.arange(4 * per_quarter) + 0.5) * np.pi / (2 * per_quarter)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        ring = np.sign(circle) * np.abs(circle) ** self.roundness
        return ring / ring.max()


def _corners(sections: np.ndarray, first: int, last: int) -> list[int]:
    """The stations needed to follow the sections to within 1 (Douglas and Peucker)."""
    along = (STATIONS[first : last + 1] - STATIONS[first]) / (STATIONS[last] - STATIONS[first])
    chord = sections[first] + along[:, None, None] * (sections[last] - sections[first])
    error = np.abs(sections[first : last + 1] - chord).max(axis=(1, 2)).round(6)
    if error.max() <= 1:
        return [first, last]
    # Ties split together, so a symmetric loft gives a symmetric mesh.
    splits = [first, *(first + np.flatnonzero(error == error.max())).tolist(), last]
    return [first] + [index for a, b in itertools.pairwise(splits) for index in _corners(sections, a, b)[1:]]


def _quads(grid: np.ndarray) -> np.ndarray:
    """The four corners of each cell of a `(rows, columns, ...)` grid."""
    corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    return corners.reshape(-1, *corners.shape[2:])


def _unwrap(rings: np.ndarray, ladder: np.ndarray) -> np.ndarray:
    """The sides unrolled, and the two caps above them, at one scale within the unit square."""
    around = np.linalg.norm(np.roll(rings, -1, axis=1) - rings, axis=2).max(axis=0)
    along = np.linalg.norm(np.diff(rings, axis=0), axis=2).mean(axis=1)
    grid = np.stack(np.meshgrid(np.append(0, around.cumsum()), np.append(0, along.cumsum())), axis=2)
    margin = 0.02 * grid.max()
    start, end = (rings[0, :, 1:] * [-1, 1])[ladder[:, ::-1]], rings[-1, :, 1:][ladder]
    start = start - start.min(axis=(0, 1)) + [0, along.sum() + margin]
    end = end - end.min(axis=(0, 1)) + [start[..., 0].max() + margin, along.sum() + margin]
    uvs = np.concatenate([_quads(grid), start, end])
    return uvs / uvs.max()
