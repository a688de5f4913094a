"""Upholstery: seat and back cushions, padded arms and panels, mattresses and pillows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import border, fitted, own_size, slab, stacked

_BEAD = np.radians([-90, -54, -18, 18, 54, 90])
_BETWEEN_SEAMS = np.array([0, 0.08, 0.32, 0.68, 0.92])
_MIN_TUFT_SPACING = 0.05


@dataclass(frozen=True)
class Cushion(Coded):
    """Two domed faces and the band around them. Lengths are in metres."""

    KIND: ClassVar[str] = "cushion"

    axis: int = choice(2, 1, 0)
    """The face looks toward +Z, -Y or +X. On an upright cushion, its own y is up."""
    crown: float = ranged(0.3, 0, 1)
    """The fraction of the thickness that is dome; 1 leaves a knife edge."""
    underside: float = ranged(0.5, 0, 1)
    """How domed the reverse is, as a fraction of the face's dome."""
    corner: float = ranged(0.04, 0.005, 0.5)
    """The radius of the outline's corners."""
    edge: float = ranged(0.022, 0.004, 0.12)
    """The radius between each face and the band."""
    piping: float = ranged(0.0, 0, 0.008)
    """The radius of the cord in the seams; under 1.5 mm there is none."""
    pinch: float = ranged(0.0, 0, 0.15)
    """How far the sides draw in between the corners, as a pillow's do."""
    taper: float = ranged(0.0, 0, 0.6)
    """The fraction of the thickness lost toward its own +y."""
    columns: int = ranged(0, 0, 9)
    rows: int = ranged(0, 0, 6)
    """With both there are buttons where the lines cross; with one, that many seams between channels."""
    tuft: float = ranged(0.018, 0, 0.04)
    """The depth of the buttons or seams."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        own = own_size(size, self.axis)
        half, thickness = own[:2] / 2, own[2]
        least = float(half.min())
        cord = min(self.piping, 0.08 * thickness, 0.1 * least) * (self.piping >= 0.0015)
        domes = self.crown * min(0.9 * thickness - 2 * cord, 2 * least)
        rise, sag = domes / (1 + self.underside), domes * self.underside / (1 + self.underside)
        edge = min(self.edge, 0.7 * least, 0.5 * thickness)
        shoulder = min(edge, 0.45 * (thickness - domes - 2 * cord))
        band = thickness - domes - 2 * shoulder
        swell = min(0.08 * band * (0.2 + self.crown), 0.1 * least)
        half = half - max(cord, swell)
        corner = min(max(self.corner, 1.3 * edge), 0.98 * float(half.min()))
        edge = min(edge, corner / 1.3)

        core = half - corner
        lines = [
            min(count, int(2 * each / _MIN_TUFT_SPACING))
            for count, each in zip((self.columns, self.rows), core, strict=True)
        ]
        steps = max(2, round(detail * 16 * corner**0.6))
        xs, ys = (
            outlines.ticks(_grid_lines(each, full, count, detail), corner - edge, steps)
            for each, full, count in zip(core, half, lines, strict=True)
        )
        square = outlines.lattice(xs, ys)
        plan, outward = outlines.rounded(square, core)
        dome = self._dome(square / half)
        hollows = min(self.tuft, 0.4 * (shoulder + band)) * _tufting(square, core, half, lines)
        top = stacked(plan, band / 2 + shoulder + rise * dome - hollows)
        bottom = stacked(plan, -band / 2 - shoulder - sag * dome)

        loop = border(*dome.shape)
        rim, outward, square = (each.reshape(-1, 2)[loop] for each in (plan, outward, square))
        facets = max(3, round(detail * 16 * edge**0.5))
        angles = np.arange(1, facets)[:, None] * np.pi / (2 * facets)
        reach = edge * np.sin(angles)
        spread = outward / np.abs(outward).max(axis=1, keepdims=True)
        dome = self._dome((square + reach[..., None] * spread) / half)
        arc = band / 2 + shoulder * np.cos(angles)
        creases = hollows.ravel()[loop] * np.cos(angles) * min(1, shoulder / max(hollows.max(), 1e-9))
        if creases.any():  # Seams that run over the edge fade out there.
            top.reshape(-1, 3)[loop, 2] += hollows.ravel()[loop] - 0.9 * creases[0] / np.cos(angles[0])
        out, up = _band(band, cord, swell)
        offsets = np.concatenate([reach[:, 0], edge + out, reach[::-1, 0]])
        heights = [
            -arc - sag * dome,
            up[:, None].repeat(len(loop), 1),
            (arc + rise * dome - 0.9 * creases)[::-1],
        ]
        wall = stacked(rim + offsets[:, None, None] * outward, np.concatenate(heights))

        for points in (top, bottom, wall):
            u, v = points[..., 0] / half[0], points[..., 1] / half[1]
            points[..., 0] *= 1 - self.pinch * (1 - v**2)
            points[..., 1] *= 1 - self.pinch * (1 - u**2)
            points[..., 2] = (points[..., 2] + band / 2) * (1 - self.taper * (1 + v) / 2.4)
        return fitted(slab(top, bottom, [(loop, wall)], plan), size, self.axis)

    def _dome(self, points: np.ndarray) -> np.ndarray:
        """Return the dome's height, from 0 to 1, over `(..., 2)` points that run from -1 to 1."""
        fall = np.maximum(1 - np.abs(points) ** (2.8 - 0.6 * self.crown), 0)
        return (fall[..., 0] * fall[..., 1]) ** (0.75 - 0.25 * self.crown)


def _pitch(core: float, half: float, lines: int) -> float:
    """Return the even distance between tufting lines that keeps them off the rounded corners."""
    return min(2 * half / (lines + 1), 2 * core / (lines - 0.2))


def _grid_lines(core: float, half: float, lines: int, detail: float) -> np.ndarray:
    """Return grid lines from `-core` to `core`, close together at the ends and beside each tufting line."""
    if not lines:
        cells = 2 * max(1, round(detail * (1 + 4.5 * min(core, 0.5) ** 0.5)))
        even = np.linspace(-1, 1, cells + 1)
        return core * (even + np.sin(np.pi / 2 * even)) / 2
    pitch = _pitch(core, half, lines)
    inner = pitch * ((np.arange(lines + 1)[:, None] + _BETWEEN_SEAMS).ravel() - (lines + 1) / 2)
    return np.concatenate([[-core], inner[np.abs(inner) < core - 0.05 * pitch], [core]])


def _tufting(points: np.ndarray, core: np.ndarray, half: np.ndarray, lines: list[int]) -> np.ndarray:
    """Return how far the face is pulled in at each of `(..., 2)` points, from 0 to 1."""
    pulls = []
    for axis, count in enumerate(lines):
        if count:
            place = points[..., axis] / _pitch(core[axis], half[axis], count) + (count - 1) / 2
            away = np.minimum(2 * np.abs(place - np.clip(place.round(), 0, count - 1)), 1)
            pulls.append((1 - away) ** 2.6)
    if len(pulls) < 2:
        return pulls[0] if pulls else np.zeros(points.shape[:-1])
    fade = np.minimum(4 * (1 - np.abs(points) / np.abs(points[0, 0])), 1).prod(axis=-1)
    return fade * (0.35 * (pulls[0] + pulls[1] - pulls[0] * pulls[1]) + 0.65 * pulls[0] * pulls[1])


def _band(height: float, cord: float, swell: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the band's profile from below, as distances out and up. A narrow band has one cord."""
    if not cord:
        return np.array([0, swell, 0]), np.array([-height, 0, height]) / 2
    if height < 5 * cord:
        return cord * np.cos(_BEAD), cord * np.sin(_BEAD)
    out, up = cord * np.cos(_BEAD), height / 2 - cord + cord * np.sin(_BEAD)
    return np.concatenate([out, [swell], out]), np.concatenate([-up[::-1], [0], up])


PRESETS = {
    "seat": Cushion(crown=0.25, underside=0.15, piping=0.004, edge=0.016),
    "soft seat": Cushion(crown=0.25, underside=0.15, edge=0.04, corner=0.06),
    "seat pad": Cushion(crown=0.4, underside=0, edge=0.016),
    "back": Cushion(axis=1, crown=0.45, underside=0.2, edge=0.03, corner=0.05, taper=0.3, pinch=0.02),
    "buttoned back": Cushion(axis=1, crown=0.3, underside=0, columns=3, rows=2, tuft=0.028),
    "channelled back": Cushion(axis=1, crown=0.15, underside=0, columns=6, tuft=0.022),
    "arm": Cushion(axis=1, crown=0.02, underside=1, corner=0.05, edge=0.02, piping=0.004),
    "frame": Cushion(crown=0.03, underside=0, corner=0.035, edge=0.022),
    "mattress": Cushion(crown=0.12, underside=0, corner=0.1, edge=0.035, piping=0.005),
    "pillow": Cushion(crown=1, underside=0.8, corner=0.03, edge=0.016, pinch=0.07),
}
