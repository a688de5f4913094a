"""A part's shape within its box: superellipse sections along one axis.

Coordinates run from -1 to 1 across the box, so one loft fits a part of any size.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .surfaces import Grain, fitted, stacked, tube

_EVEN = np.linspace(-1, 1, 16)
STATIONS = 0.4 * _EVEN + 0.6 * np.sin(np.pi / 2 * _EVEN)
"""Where the sections are; closer at the ends, where edges are rounded."""
CODE_LENGTH = 2 + 4 * len(STATIONS)
_BOX_SECTIONS = np.tile([-1.0, 1.0], (len(STATIONS), 2, 1))
_MIN_ROUNDNESS = 0.14
_MIN_HALF_WIDTH = 0.1
_SLACK = 0.02
_PINCHED_WIDTH = 0.02


@dataclass(frozen=True, eq=False)
class Loft:
    """A stack of superellipse sections. The default fills its box."""

    KIND: ClassVar[str] = "loft"

    axis: int = 2
    roundness: float = 0.0
    """0 is a rectangle and 1 an ellipse; 2 over the superellipse's exponent."""
    sections: np.ndarray = field(default_factory=lambda: _BOX_SECTIONS)
    """`(stations, 2, 2)`: along each of the two following axes, the low and the high end."""

    @classmethod
    def from_code(cls, code: np.ndarray) -> Self:
        """Return the valid loft nearest to any finite code."""
        sections = np.sort(np.clip(code[2:], -1, 1).reshape(len(STATIONS), 2, 2), axis=2)
        low = np.minimum(sections[..., :1], 1 - _PINCHED_WIDTH)
        pinched = sections[..., 1:] - sections[..., :1] < _PINCHED_WIDTH
        if pinched.any():
            sections = np.where(pinched, low + np.array([0, _PINCHED_WIDTH]), sections)
        return cls(round(min(max(float(code[0]), 0), 2)), min(max(float(code[1]), 0.0), 1.0), sections)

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
        """The approximate fraction of its box that the loft fills."""
        areas = np.ptp(self.sections, axis=2).prod(axis=1) / 4 * (1 - 0.215 * self.roundness**1.6)
        return float((areas[1:] + areas[:-1]) @ np.diff(STATIONS) / 4)

    def flipped(self, axis: int) -> "Loft":
        """Return the mirror image along one of the box's axes."""
        if axis == self.axis:
            return replace(self, sections=self.sections[::-1])
        sections, across = self.sections.copy(), self.order.index(axis) - 1
        sections[:, across] = -sections[:, across, ::-1]
        return replace(self, sections=sections)

    def symmetric(self, axis: int) -> "Loft":
        """Return the mean of the loft and its mirror image."""
        return replace(self, sections=(self.sections + self.flipped(axis).sections) / 2)

    def asymmetry(self, axis: int) -> float:
        """Return the greatest distance between the loft and its mirror image."""
        return float(np.abs(self.sections - self.flipped(axis).sections).max())

    def squared(self, t: float) -> "Loft":
        """Return the loft that is the fraction `t` of the way to the box."""
        return self.towards(Loft(self.axis), t)

    def towards(self, other: "Loft", t: float) -> "Loft":
        """Return the loft the fraction `t` of the way to another, or the nearer one if their axes differ."""
        if other.axis != self.axis:
            return other if t > 0.5 else self
        roundness = (1 - t) * self.roundness + t * other.roundness
        sections = (1 - t) * self.sections + t * other.sections
        return Loft(self.axis, roundness * (roundness > _MIN_ROUNDNESS), sections)

    def tidied(self) -> "Loft":
        """Return the loft filling its box, unpinched, and straight, round or symmetric if nearly so."""
        middle = self.sections.mean(axis=2, keepdims=True)
        half = np.maximum(np.diff(self.sections, axis=2) / 2, _MIN_HALF_WIDTH)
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
        """Return which of `(..., 3)` points are inside, by a margin that covers the mesh's facets."""
        along, *across = np.moveaxis(points[..., self.order], -1, 0)
        offsets = []
        for values, (low, high) in zip(across, self.sections.transpose(1, 2, 0), strict=True):
            middle, half = (np.interp(along, STATIONS, each / 2) for each in (low + high, high - low))
            offsets.append(np.abs(values - middle) / half)
        if not self.roundness:
            return np.maximum(*offsets) <= 1
        return np.power(offsets, 2 / self.roundness).sum(axis=0) <= 0.98

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        """Return closed quads with eased edges that fill `size`, with the grain along its longest side."""
        own = size[[*self.order[1:], self.axis]]
        slack = np.maximum(_SLACK, 0.0012 / own[:2, None]) / detail**2
        kept = outlines.simplified(STATIONS, (self.sections / slack).reshape(-1, 4))
        sections = self.sections[kept]
        low, high = sections.min(axis=(0, 2))[:, None], sections.max(axis=(0, 2))[:, None]
        sections = (sections - low) / (high - low) * own[:2, None]

        widths = (sections[..., 1] - sections[..., 0]).max(axis=0)
        ease = outlines.easing(min(own[2], *widths))
        along, ends = outlines.eased_ends(STATIONS[kept] * own[2] / 2, sections.reshape(-1, 4), ease)
        middle, half = (ends[:, 1::2] + ends[:, ::2]) / 2, (ends[:, 1::2] - ends[:, ::2]) / 2
        thrift = min(1, 9 / len(along)) ** 0.5  # A loft of many rings has fewer points in each.
        rings = outlines.sections(outlines.chamfered(half, ease), self.roundness, ease, thrift * detail)

        # Smoothed into the narrow faces around it, a broad face would look like a pillow.
        ring = rings[1] / half[1]
        wide = np.abs(ring - np.roll(ring, -1, axis=0)).max(axis=1) > 1.2
        flat = (np.diff(along) > 0.45 * own[2])[:, None] & wide
        rings = stacked(middle[:, None] + rings, along)
        flat |= outlines.flat_ends(rings)
        if self.roundness < outlines.SQUARE_BELOW:
            flat |= outlines.CHAMFERS
        mesh = tube(rings, flat, grain=_grain(own))
        return fitted(replace(mesh, vertices=np.roll(mesh.vertices, self.axis + 1, axis=1)), size)


def _grain(size: np.ndarray) -> Grain:
    return "along" if size[2] >= size.max() else "x" if size[0] >= size[1] else "y"


def plain_box(size: np.ndarray) -> Mesh:
    """Return the six quads of a box about the origin, with sharp edges."""
    square = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * size[:2] / 2
    rings = stacked(np.array([square, square]), [-size[2] / 2, size[2] / 2])
    return tube(rings, True, grain=_grain(size))
