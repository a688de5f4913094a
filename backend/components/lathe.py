"""Turned parts: legs, spindles, pedestals, knobs, lamp stems and shades."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import fitted, own_size, stacked, tube

KNOTS = 12
_MIN_GAP = 0.002
_SAME_KNOT = 0.02
_BETWEEN_KNOTS = 4


@dataclass(frozen=True)
class Lathe(Coded):
    """A profile turned about an axis, on an ellipse if the box is not square."""

    KIND: ClassVar[str] = "lathe"

    axis: int = choice(2, 1, 0)
    """The profile's top points toward +Z, -Y or +X."""
    heights: tuple[float, ...] = ranged(tuple(np.linspace(0, 1, KNOTS).tolist()), 0, 1)
    """Where the knots are, from the bottom; they are sorted, and stretched over the whole length."""
    radii: tuple[float, ...] = ranged((1.0,) * KNOTS, 0.02, 1)
    """The radius at each knot; the largest touches the box. A repeated knot counts once."""
    smooth: float = ranged(1.0, 0, 1)
    """0 joins the knots by straight lines, and 1 by a curve that does not overshoot them."""
    block: float = ranged(0.0, 0, 0.5)
    """The fraction of the length that is left square at the top, where rails meet a leg; under 0.03, none."""
    wall: float = ranged(0.0, 0, 0.02)
    """From 1 mm, the part is a hollow shade this many metres thick, open at both ends and with no block."""

    @classmethod
    def through(cls, *knots: tuple[float, float], **others: Any) -> "Lathe":
        """Return the lathe through up to 12 `(height, radius)` knots, some of which it repeats."""
        points = sorted(knots)
        heights, radii = zip(*(points[at * len(points) // KNOTS] for at in range(KNOTS)), strict=True)
        return cls(heights=heights, radii=radii, **others)

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        own = own_size(size, self.axis)
        half, hollow = own[:2] / 2, self.wall >= 0.001
        block = own[2] * self.block * (self.block >= 0.03 and not hollow)
        along, radii = self._profile(own[2] - block, float(half.max()), detail)
        count = outlines.quarter_count(0.6 * float(half.max()), detail)
        angles = (np.arange(4 * count) + 0.5) * np.pi / (2 * count) + np.pi / 4
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        circle /= circle.max()
        seams = range(0, 4 * count, count)
        if hollow:
            outer = radii[:, None] * half
            inner = np.maximum(outer - self.wall, 0.3 * outer)
            rings = stacked(
                np.concatenate([outer, inner[::-1]])[:, None] * circle, np.append(along, along[::-1])
            )
            rims = (np.arange(len(rings)) % len(along) == len(along) - 1)[:, None]
            return fitted(tube(rings, rims, seams=seams, looped=True), size, self.axis)

        ease = outlines.easing(min(own[2] - block, 2 * half.min() * min(radii[0], radii[-1])))
        along, halves = outlines.eased_ends(along, radii[:, None] * half, ease)
        rings = stacked(outlines.chamfered(halves, ease)[:, None] * circle, along)
        flat = outlines.flat_ends(rings)
        if block:
            rings = np.concatenate([rings[:-1], _block(half, own[2] - block, own[2], count)])
            flat = np.append(flat[:-1], np.ones((3, 1), bool), axis=0)
        return fitted(tube(rings, flat, seams=seams), size, self.axis)

    def _profile(self, length: float, radius: float, detail: float) -> tuple[np.ndarray, np.ndarray]:
        """Return as few heights in metres, and radii up to 1, as follow the profile closely."""
        heights, knots = np.sort(self.heights), np.array(self.radii) / max(self.radii)
        distinct = np.append(True, np.diff(heights) + np.abs(np.diff(knots)) > _SAME_KNOT)
        distinct[-1] |= distinct.sum() < 2
        heights, knots = heights[distinct], knots[distinct]
        gaps = np.maximum(np.diff(heights), _MIN_GAP)
        gaps *= length / gaps.sum()
        slopes = np.diff(knots) / gaps
        # Fritsch and Butland's harmonic mean of the slopes keeps the cubic between its knots.
        product, total = slopes[:-1] * slopes[1:], slopes[:-1] + slopes[1:]
        inner = np.divide(2 * product, total, out=np.zeros(len(total)), where=product > 0)
        tangents = np.concatenate([slopes[:1], inner, slopes[-1:]])
        t = np.arange(_BETWEEN_KNOTS)[:, None] / _BETWEEN_KNOTS
        bow = t * (1 - t) * ((1 - t) * (tangents[:-1] - slopes) - t * (tangents[1:] - slopes))
        radii = np.append((knots[:-1] + gaps * (slopes * t + self.smooth * bow)).T, knots[-1])
        along = np.append((gaps.cumsum() + gaps * (t - 1)).T, length)
        tolerance = (0.0003 + 0.008 * radius) / detail**2
        kept = outlines.simplified(along, radii[:, None] * radius / tolerance)
        return along[kept], radii[kept] / radii[kept].max()


def _block(half: np.ndarray, bottom: float, top: float, count: int) -> np.ndarray:
    """Return the rings of an eased square block, with `count` points a side from the +x +y corner."""
    ease = outlines.easing(min(2 * half.min(), top - bottom))
    corners = outlines.rectangles(np.array([half, half, half - ease]), ease)
    start, end = corners[:, 1::2, None], np.roll(corners, -2, axis=1)[:, ::2, None]
    points = start + (end - start) * np.linspace(0, 1, count)[:, None]
    shoulder = min(0.35 * half.min(), 0.3 * (top - bottom))
    return stacked(points.reshape(3, -1, 2), [bottom + shoulder, top - ease, top])


def _turned(knots: str, **others: Any) -> Lathe:
    """Read knots that are written as `height:radius`, in hundredths."""
    pairs = (knot.split(":") for knot in knots.split())
    return Lathe.through(*((float(height) / 100, float(radius) / 100) for height, radius in pairs), **others)


PRESETS = {
    "tapered leg": _turned("0:55 100:100"),
    "turned leg": _turned(
        "0:45 5:62 10:42 13:64 16:48 66:100 79:55 83:90 87:58 93:98 97:80 100:90", block=0.2
    ),
    "spindle": _turned("0:60 12:72 28:100 45:78 100:50"),
    "baluster": _turned("0:60 10:68 14:92 18:55 34:100 70:48 80:50 84:85 88:55 100:58"),
    "bun foot": _turned("0:55 12:82 40:100 66:84 78:58 86:72 100:72"),
    "tulip pedestal": _turned("0:100 1.5:99 5:60 11:29 22:15 50:10 78:14 92:27 100:55"),
    "lamp base": _turned("0:55 5:58 22:90 40:100 58:80 74:30 82:14 100:12"),
    "drum shade": _turned("0:100 100:78", wall=0.002),
    "dome shade": _turned("0:100 25:96 50:85 72:67 88:45 97:22 100:8", wall=0.002),
    "knob": _turned("0:55 10:50 28:34 45:40 58:82 72:100 86:90 95:62 100:25", axis=1),
}
PRESETS["stretcher"] = replace(_turned("0:58 25:76 50:100 75:76 100:58"), axis=0)
