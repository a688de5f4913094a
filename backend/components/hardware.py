"""Knobs, pulls, glides and casters. A mesh may be several closed shells that overlap."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import lathe, outlines
from .coded import Coded, choice, ranged
from .lathe import Lathe
from .loft import Loft
from .surfaces import fitted, joined, moved, stacked, tube
from .sweep import Sweep

SIZES = {
    "knob": (0.03, 0.026, 0.03),
    "bar": (0.16, 0.032, 0.011),
    "bow": (0.11, 0.028, 0.01),
    "cup": (0.09, 0.024, 0.034),
    "glide": (0.022, 0.022, 0.008),
    "caster": (0.05, 0.06, 0.07),
}
"""The usual box of each style."""
_GLIDE = Lathe.through((0, 0.8), (0.25, 1), (0.6, 1), (0.7, 0.7), (1, 0.7), smooth=0)
_QUARTER_TURN_ABOUT_Y = np.array([[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class Hardware(Coded):
    """Knobs and pulls are fixed at the box's +Y wall, and glides and casters at its top.

    A bar or a bow runs along the longer of X and Z. A cup opens downward, and a caster trails toward +Y.
    """

    KIND: ClassVar[str] = "hardware"

    style: str = choice(*SIZES)
    roundness: float = ranged(1.0, 0, 1)
    """From square to round: the section of a bar or a bow, and a knob from a plain disc to a mushroom."""
    spread: float = ranged(0.7, 0.3, 1)
    """How far apart a bar's posts are, or how square a bow's shoulders."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        if self.style in ("bar", "bow") and size[2] > size[0]:
            return self.mesh(size[::-1], detail).transformed(_QUARTER_TURN_ABOUT_Y)
        builders = {
            "knob": self._knob,
            "bar": self._bar,
            "bow": self._bow,
            "cup": _cup,
            "glide": _GLIDE.mesh,
            "caster": _caster,
        }
        return fitted(builders[self.style](size, 0.8 * detail), size)

    def _knob(self, size: np.ndarray, detail: float) -> Mesh:
        disc = Lathe.through((0, 0.42), (0.6, 0.42), (0.62, 1), (1, 1), axis=1, smooth=0)
        return (lathe.PRESETS["knob"] if self.roundness > 0.5 else disc).mesh(size, 1.5 * detail)

    def _bar(self, size: np.ndarray, detail: float) -> Mesh:
        length, reach, height = size
        grip, across = min(height, 0.45 * reach), min(0.75 * height, 0.15 * length)
        bar = Loft(0, self.roundness).mesh(np.array([length, grip, height]), detail)
        post = Loft(1, self.roundness).mesh(np.array([across, reach - grip / 2, across]), detail)
        apart = self.spread * (length - 1.2 * across) / 2
        return joined(
            [
                moved(bar, [0, (grip - reach) / 2, 0]),
                *(moved(post, [x, grip / 4, 0]) for x in (-apart, apart)),
            ]
        )

    def _bow(self, size: np.ndarray, detail: float) -> Mesh:
        shoulder = 0.7 + 0.3 * self.spread
        thickness = min(0.8 * size[2], 0.28 * size[1])
        corners = (-1, 1), (-shoulder, -1), (shoulder, -1), (1, 1)
        bend = 0.7 * size[1] * (1.25 - self.spread)
        bow = Sweep.through(*corners, axis=2, bend=bend, thickness=thickness, roundness=self.roundness)
        return bow.mesh(size, 1.25 * detail)


def _cup(size: np.ndarray, detail: float) -> Mesh:
    """Return a quarter of a hollow ellipsoid, as arched slices from side to side."""
    length, reach, height = size
    count = outlines.quarter_count(reach, detail)
    slices = np.linspace(-1.4, 1.4, 2 * count + 3)
    outer = np.cos(slices)[:, None] ** 0.7 * np.array([reach, height])
    inner = np.maximum(outer - 0.0025, 0.2 * outer)
    angles = np.linspace(np.pi / 2, np.pi, count + 2)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = stacked(
        np.concatenate([outer[:, None] * arc, inner[:, None] * arc[::-1]], axis=1),
        length * np.sin(slices) / 2,
    )
    return fitted(tube(rings, seams=[0, len(arc) - 1, len(arc), 2 * len(arc) - 1]), size, 0)


def _caster(size: np.ndarray, detail: float) -> Mesh:
    """Return twin wheels on a body, under a stem that stands ahead of their axle."""
    width, depth, height = size
    wheel_size = np.array([0.3 * width, 0.86 * depth, 0.74 * height])
    wheel = Loft(0, 1.0).mesh(wheel_size, 1.2 * detail)
    body = Loft(0, 1.0).mesh(wheel_size * [1.5, 0.9, 0.9], detail)
    stem = Lathe.through((0, 1), (0.72, 1), (0.74, 0.55), (1, 0.55), smooth=0)
    axle = np.array([0, 0.07 * depth, -0.13 * height])
    return joined(
        [
            *(moved(wheel, axle + np.array([side * 0.35 * width, 0, 0])) for side in (-1, 1)),
            moved(body, axle),
            moved(stem.mesh(size * [0.38, 0.34, 0.68], detail), [0, -0.33 * depth, 0.16 * height]),
        ]
    )
