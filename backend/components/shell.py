"""Curved sheets of even thickness: moulded seats, and tub and wing backs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import fitted, hemmed, unit, unrolled

_TIGHTEST_BEND = 0.6
"""The most that half the thickness may be, as a fraction of the sheet's least radius of curvature."""


@dataclass(frozen=True)
class Shell(Coded):
    """A seat that runs on into its back, or a back that wraps around into arms. Both open toward -Y."""

    KIND: ClassVar[str] = "shell"

    style: str = choice("seat", "tub")
    thickness: float = ranged(0.009, 0.004, 0.12)
    """In metres; less where the sheet bends too tightly for it."""
    rake: float = ranged(0.2, 0, 0.35)
    """How far the back leans, as a fraction of the depth."""
    curve: float = ranged(0.5, 0, 1)
    """How far a seat's sides turn up, or how round a tub is from above."""
    taper: float = ranged(0.25, 0, 0.6)
    """The fraction of a seat's width that is lost at its top, or of a tub's height at its front."""
    wings: float = ranged(0.0, 0, 1)
    """Raises a seat's sides into low arms, or carries a tub's full height forward into wings."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        # In a box much flatter than any chair, a shell of sounder proportions is squashed to fit.
        sound = np.maximum(size, size.max() / 3)
        thickness = min(self.thickness, 0.25 * sound.min())
        middle = (self._seat if self.style == "seat" else self._tub)(detail)
        corners = middle.reshape(-1, 3).T.copy()
        middle = middle * (sound - thickness) / (corners.max(axis=1) - corners.min(axis=1))
        across, along = _tangents(middle.swapaxes(0, 1)).swapaxes(0, 1), _tangents(middle)
        normals = unit(np.cross(across, along))
        for axis in range(2):
            step, turn = np.diff(middle, axis=axis), np.diff(normals, axis=axis)
            curvature = np.abs(np.einsum("...i,...i", step, turn)) / np.einsum("...i,...i", step, step)
            thickness = min(thickness, 2 * _TIGHTEST_BEND / max(curvature.max(), 1e-9))
        half = normals * thickness / 2
        return fitted(hemmed(middle + half, middle - half, unrolled(middle), 0.45 * thickness), size)

    def _seat(self, detail: float) -> np.ndarray:
        """Return the middle surface, with rows from the front edge to the top of the back."""
        u, v = _rounded_square(max(4, round(6 * detail)), max(8, round(16 * detail)), (0.5, 0.24))
        along = np.linspace(-1, 1, 65)
        bend = np.clip((along + 0.2) / 0.4, 0, 1)
        lip = np.clip((-0.75 - along) / 0.25, 0, 1)
        slope = (np.pi / 2 + 0.05 - self.rake) * bend**2 * (3 - 2 * bend) - 0.05 + 0.6 * lip**2
        side = np.exp(1j * slope).cumsum() / 32
        place, normal = np.interp(v, along, side), 1j * np.exp(1j * np.interp(v, along, slope))
        dish = 0.13 * self.curve * u**2 * (1 - 0.3 * v**2)
        # Lifted along one fixed direction, the arms cannot fold within the bend.
        arms = 0.3 * self.wings * u**4 * np.cos(np.pi / 2 * v) ** 2
        place = place + 0.6 * dish * normal + (0.4 * dish + arms) * (-1 + 1j) / 2**0.5
        x = u * (1 - self.taper * np.clip(v, 0, 1) ** 1.5)
        return np.stack([x, place.real, place.imag], axis=2)

    def _tub(self, detail: float) -> np.ndarray:
        """Return the middle surface, with rows from the bottom up and columns from left to right."""
        u, v = _rounded_square(
            max(8, round(24 * detail)), max(3, round(4 * detail)), (0.1, 0.45), square_below=True
        )
        along = np.linspace(-1, 1, 129)
        width = 0.2 + 0.42 * self.curve
        bend = np.clip((np.abs(along) - 0.34) / width + 0.5, 0, 1)
        plan = np.exp(-1j * np.sign(along) * bend * np.radians(86))
        plan = (plan.cumsum() - plan / 2) / 64
        place = np.interp(u, along, plan - plan[64])
        start = 0.15 + 0.45 * self.wings
        fall = np.clip((np.abs(u) - start) / (0.8 - 0.55 * self.wings), 0, 1)
        z = (v + 1) / 2 * (1 - self.taper * fall**2 * (3 - 2 * fall))
        depth = np.ptp(plan.imag)
        x, y = place.real * (1 + 0.5 * self.rake * z), (place.imag + depth) * (1 + self.rake * z)
        return np.stack([x, y, z], axis=2)


def _rounded_square(
    columns: int, rows: int, radii: tuple[float, float], square_below: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coordinates, from -1 to 1, of a grid whose corners are rounded by these radii."""
    core = 1 / np.array(radii) - 1
    lines = (
        outlines.ticks(np.linspace(-each, each, count + 1), 1, 3)
        for each, count in zip(core, (columns, rows), strict=True)
    )
    square = outlines.lattice(*lines)
    points = outlines.rounded(square, core)[0]
    if square_below:
        points[: len(points) // 2] = square[: len(points) // 2]
    return points[..., 0] * radii[0], points[..., 1] * radii[1]


def _tangents(grid: np.ndarray) -> np.ndarray:
    """Return the direction of a grid along its first axis, from the steps on both sides of each point."""
    steps = unit(grid[1:] - grid[:-1])
    return np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]])


PRESETS = {
    "moulded seat": Shell(),
    "bucket seat": Shell(curve=0.8, wings=0.8, thickness=0.012),
    "plywood seat": Shell(curve=0.15, taper=0.1, thickness=0.011),
    "tub back": Shell("tub", thickness=0.08, curve=0.9, taper=0.3, rake=0.12),
    "wing back": Shell("tub", thickness=0.07, curve=0.25, taper=0.55, wings=0.6, rake=0.15),
}
