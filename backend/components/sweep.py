"""A section swept along a bent, plane path: rear legs, tube frames, hoops, sleds, rockers and pulls.

Points in the path's plane are complex numbers.
"""

import cmath
import itertools
import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import fitted, own_size, tube

POINTS = 6
_SAME_POINT = 0.2
_MIN_SPAN = 0.04
_SHARPEST_TURN = math.radians(172)
_LEVEL_WITHIN = math.radians(32)


@dataclass(frozen=True)
class Sweep(Coded):
    """Straight runs joined by arcs. The section is as wide as the box is across the path's plane."""

    KIND: ClassVar[str] = "sweep"

    axis: int = choice(0, 1, 2)
    """The normal of the plane, in which `(u, v)` are `(Y, Z)`, `(X, Z)` or `(X, Y)`."""
    u: tuple[float, ...] = ranged((-1.0, -1.0, 1.0, 1.0, 1.0, 1.0), -1, 1)
    v: tuple[float, ...] = ranged((-1.0, 1.0, 1.0, -1.0, -1.0, -1.0), -1, 1)
    """The path's corners, which are stretched to fill the box. Points within 0.2 count once."""
    bend: float = ranged(0.06, 0, 1.5)
    """The radius of the bends in metres, or as much of it as fits."""
    thickness: float = ranged(0.022, 0.004, 0.1)
    """The section's size within the plane, in metres."""
    taper: tuple[float, ...] = ranged((1.0, 1.0), 0.4, 1)
    """The fraction of the thickness that is left at the start and at the end."""
    roundness: float = ranged(1.0, 0, 1)
    """0 is an eased rectangle and 1 an ellipse."""

    @classmethod
    def through(cls, *points: tuple[float, float], **others: Any) -> "Sweep":
        """Return the sweep through up to six `(u, v)` corners."""
        u, v = zip(*points, *[points[-1]] * (POINTS - len(points)), strict=True)
        return cls(u=u, v=v, **others)

    @classmethod
    def along(cls, path: np.ndarray, **others: Any) -> tuple["Sweep", np.ndarray, np.ndarray]:
        """Return the sweep whose corners are the `(n, 2)` points of a path in metres.

        With it come the `(2, 2)` least and greatest corner of its box, and its `(m, 2)` centre line.
        """
        low, spans = path.min(axis=0), np.maximum(np.ptp(path, axis=0), 1e-9)
        sweep = cls.through(*(2 * (path - low) / spans - 1).tolist(), **others)
        radius, ease = max(sweep.bend, 0.6 * sweep.thickness), outlines.easing(sweep.thickness)
        rings = _filleted((path @ [1, 1j]).tolist(), radius, sweep.thickness, ease, 1.0)
        runs = np.hypot(np.diff(sweep.u), np.diff(sweep.v))[: len(path) - 1]
        if not rings or runs.min() <= _SAME_POINT:
            raise ValueError("The path doubles back, or one of its runs is too short.")
        centres, _, _, outline = sweep._widened(rings, sweep.thickness)
        line, edge = (np.column_stack([each.real, each.imag]) for each in (centres, outline))
        return sweep, np.array([edge.min(axis=0), edge.max(axis=0)]), line

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        *plane, width = own_size(size, self.axis).tolist()
        thickness = min(self.thickness, *plane)
        ease = outlines.easing(min(width, thickness * min(self.taper)))
        centres, sides, halves = self._strip(plane, thickness, ease, detail)
        half = outlines.chamfered(np.column_stack([np.full(len(halves), width / 2), halves]), ease)
        section = outlines.sections(half, self.roundness, ease, 0.8 * detail)
        points = centres[:, None] + sides[:, None] * section[..., 1]
        rings = np.stack([section[..., 0], points.real, points.imag], axis=2)
        flat = outlines.flat_ends(rings)
        if self.roundness < outlines.SQUARE_BELOW:
            flat = flat | outlines.CHAMFERS
        mesh = tube(rings, flat)
        return fitted(replace(mesh, vertices=mesh.vertices[:, [1, 2, 0]]), size, self.axis)

    def _strip(
        self, plane: list[float], thickness: float, ease: float, detail: float
    ) -> tuple[np.ndarray, ...]:
        """Return the centre, the sideways direction and the half thickness at each ring.

        A path that would run into itself loses its last corners, and at worst is a straight bar.
        """
        corners = [complex(self.u[0], self.v[0])]
        for point in map(complex, self.u, self.v):
            if abs(point - corners[-1]) > _SAME_POINT:
                corners.append(point)
        for count in range(len(corners), 1, -1):
            if strip := self._stretched(np.array(corners[:count]), plane, thickness, ease, detail):
                return strip
        run = 1 if plane[0] > plane[1] else 1j
        centres = run * np.array([0, ease, max(plane) - ease, max(plane)], complex)
        return centres, np.full(4, -1j * run), np.full(4, min(plane) / 2)

    def _stretched(
        self, corners: np.ndarray, plane: list[float], thickness: float, ease: float, detail: float
    ) -> tuple[np.ndarray, ...] | None:
        """Scale a path until the strip along it fills the plane's box; None if the strip crosses itself."""
        spans = _extent(corners)
        if spans.min() < _MIN_SPAN:
            return None
        reach = np.maximum(np.array(plane) - thickness, 0.02 * thickness)
        for _ in range(6):
            path = corners.real * (reach[0] / spans[0]) + 1j * corners.imag * (reach[1] / spans[1])
            if not (
                rings := _filleted(path.tolist(), max(self.bend, 0.6 * thickness), thickness, ease, detail)
            ):
                return None
            centres, sides, halves, outline = self._widened(rings, thickness)
            lacking = plane - _extent(outline)
            if np.abs(lacking / plane).max() < 0.005:
                break
            reach = reach * np.clip(1 + lacking / np.maximum(_extent(centres), 1e-9), 0.3, 3)
        steps = np.diff(outline)
        forward = (steps[: len(sides) - 1] / sides[1:]).imag, -(steps[: len(sides) - 1 : -1] / sides[1:]).imag
        return None if np.min(forward) <= 0.05 * ease or _crosses(outline) else (centres, sides, halves)

    def _widened(self, rings: list[tuple[complex, complex]], thickness: float) -> tuple[np.ndarray, ...]:
        """Return the rings' centres, sideways directions and half thicknesses, and their outline."""
        centres, sides = np.array(rings).T
        travelled = np.append(0, np.abs(centres[1:] - centres[:-1]).cumsum())
        fractions = np.interp(
            travelled / travelled[-1], [0, 0.45, 0.55, 1], [self.taper[0], 1, 1, self.taper[1]]
        )
        halves = thickness / 2 * fractions
        outline = np.concatenate([centres + sides * halves, (centres - sides * halves)[::-1]])
        return centres, sides, halves, outline


def _extent(points: np.ndarray) -> np.ndarray:
    return np.array([points.real.max() - points.real.min(), points.imag.max() - points.imag.min()])


def _filleted(
    path: list[complex], radius: float, thickness: float, ease: float, detail: float
) -> list[tuple[complex, complex]]:
    """Return the centre and the rightward direction of each ring, or nothing if the path doubles back."""
    runs = [end - start for start, end in itertools.pairwise(path)]
    ways = [run / abs(run) for run in runs]
    turns = [cmath.phase(after / before) for before, after in itertools.pairwise(ways)]
    if any(abs(turn) > _SHARPEST_TURN for turn in turns):
        return []
    wanted = [0, *(radius * math.tan(abs(turn) / 2) for turn in turns), 0]
    available = [abs(run) - 0.3 * ease for run in runs]
    for end in (0, -1):
        available[end] -= 2 * ease + 0.35 * thickness
    if min(available) <= 0:
        return []
    fits = [
        min(1, length / (a + b + 1e-12))
        for length, (a, b) in zip(available, itertools.pairwise(wanted), strict=True)
    ]

    first, last = _end_side(ways[0]), _end_side(ways[-1])
    rings = [(path[0], first), (path[0] + ease * ways[0], first)]
    for at, turn in enumerate(turns):
        fit = min(fits[at : at + 2])
        if abs(turn) < 0.01:
            rings.append((path[at + 1], -1j * ways[at]))
            continue
        arm = math.copysign(radius * fit, turn)
        pivot = path[at + 1] - ways[at] * (wanted[at + 1] * fit - 1j * arm)
        facets = math.ceil(abs(turn) * detail * (2 + 11 * math.sqrt(radius * fit)))
        sides = (-1j * ways[at] * cmath.exp(1j * turn * step / facets) for step in range(facets + 1))
        rings += [(pivot + arm * side, side) for side in sides]
    return [*rings, (path[-1] - ease * ways[-1], last), (path[-1], last)]


def _end_side(way: complex) -> complex:
    """Return the direction of an end's cut, which is parallel to a wall of the box if it nearly is."""
    lean = math.remainder(cmath.phase(way), math.pi / 2)
    return -1j * way * (cmath.exp(-1j * lean) / math.cos(lean) if abs(lean) < _LEVEL_WITHIN else 1)


def _crosses(outline: np.ndarray) -> bool:
    """Say whether any two sides of a closed polygon cross."""
    ends = np.append(outline, outline[0])
    sides = ((ends - outline[:, None]) * np.diff(ends).conj()[:, None]).imag
    straddles = sides[:, :-1] * sides[:, 1:] < -1e-26
    return bool((straddles & straddles.T).any())


PRESETS = {
    "rear leg": Sweep.through(
        (0.7, -1), (-1, 0), (1, 1), bend=0.8, thickness=0.04, taper=(0.7, 0.6), roundness=0
    ),
    "tube frame": Sweep.through((-1, -1), (-0.85, 1), (0.85, 1), (1, -1)),
    "sled": Sweep.through((-0.85, 1), (-1, -1), (1, -1), (0.7, 1), bend=0.04, thickness=0.014),
    "cantilever": Sweep.through(
        (0.9, -1), (-1, -1), (-1, 0.1), (0.75, 0.05), (1, 1), bend=0.07, thickness=0.025
    ),
    "hoop": Sweep.through((-0.75, -1), (-1, 1), (1, 1), (0.75, -1), axis=1, bend=0.5),
    "rocker": Sweep.through((-1, 1), (0, -1), (1, 0.8), bend=1.5, thickness=0.035, roundness=0),
    "hairpin": Sweep.through((-1, 1), (-0.25, -1), (0.25, -1), (1, 1), bend=0.03, thickness=0.01),
    "arm": Sweep.through((-0.9, -1), (-1, 1), (1, 0.85), bend=0.07, thickness=0.024, roundness=0.3),
}
