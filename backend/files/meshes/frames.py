"""Choosing a file's up axis and unit, from its convention and from how furniture is shaped and sized."""

import tomllib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from scipy.special import logsumexp

from ...errors import ShapewrightError
from ...geometry.floor import without_floor
from ...geometry.mesh import Mesh, concatenate, sample_surface, surface_area
from ...requests import UNITS
from .marks import Convention, Trust

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_AXES = {"y": 1, "z": 2}
_POINTS, _CELLS = 20_000, 16
_AXIS_MARGIN, _DEFAULT_AXIS_MARGIN, _UNIT_MARGIN = 3.5, 1.2, 3.0
"""The log odds by which a candidate must beat the next most likely."""
_ON_ZERO_ODDS = 2.5
"""The log odds for an axis along which the shape rests on the origin."""
_INCH_ODDS, _INCH_MARGIN = -0.5, 5.5
"""Inches are rare, and a small thing in centimetres looks like furniture in inches."""
_PLAUSIBLE_LENGTHS = (0.02, 12.0)
"""The longest side in metres, beyond which a stated or a default unit is doubted."""
_METRES_BELOW = 5.0
"""A longest side under this number is furniture in no other unit."""
_MAX_PRINT_MM = 300.0


class Cues(NamedTuple):
    """Features of a shape with one axis taken as up. Each runs from 0 to 1, whatever the shape's size."""

    mirrored: float
    """How nearly the upper half mirrors the lower."""
    support: float
    """The fraction of the plan that lies between the lowest points."""
    balanced: float
    """Whether the centre of the surface is over those points."""
    sole: float
    """The fraction of the plan that touches the floor."""
    lid: float
    """The fraction of the plan that reaches the very top."""
    level_above: float
    """The fraction of the plan that is level, seen from above."""
    level_below: float
    """The fraction of the plan that is level, seen from below."""
    clearance: float
    """The mean height of the underside."""
    roof: float
    """The mean height of the upper side."""
    plan: float
    """The fraction of its rectangle that the plan fills."""
    surface: float
    """The height of the largest level area that is open to the sky, such as a seat."""
    closed: float
    """The fraction of their rectangles that the two side views fill."""
    centre: float
    """The height of the centre of the surface."""
    low_area: float
    """The fraction of the surface that is in the lowest tenth."""


class FrameCandidate:
    """A shape's surface, with one axis taken as up."""

    def __init__(self, points: np.ndarray, normals: np.ndarray, up: str) -> None:
        order = [0, 2, 1] if up == "y" else [0, 1, 2]
        points, self._normals = points[:, order], normals[:, order]
        # Upright faces are turned to the axes, so that the heading does not matter.
        flat = self._normals[:, 0] + 1j * self._normals[:, 1]
        plan = (points[:, 0] + 1j * points[:, 1]) * np.exp(-0.25j * np.angle((flat**4).sum()))
        turned = np.column_stack([plan.real, plan.imag, points[:, 2]])
        points = min(points, turned, key=lambda each: np.ptp(each[:, :2], axis=0).prod())
        self.extents = np.ptp(points, axis=0).clip(1e-3 * np.ptp(points, axis=0).max())
        self._points = (points - points.min(axis=0)) / self.extents

    @cached_property
    def cues(self) -> Cues:
        """The shape's proportions, measured on a coarse grid."""
        points, height = self._points, self._points[:, 2]
        cell = (points * _CELLS).astype(int).clip(0, _CELLS - 1)
        grid = np.bincount(cell @ [_CELLS**2, _CELLS, 1], minlength=_CELLS**3).reshape((_CELLS,) * 3) > 0
        column = cell[:, :2] @ [_CELLS, 1]
        order = np.lexsort((height, column))
        starts = np.flatnonzero(np.diff(column[order], prepend=-1))
        bottom, top = order[starts], order[np.append(starts[1:], len(order)) - 1]
        level = np.abs(self._normals[:, 2]) > 0.95
        speck = 1e-4 * np.array([[1, 0], [-1, 1], [-1, -1]])
        feet = ConvexHull((points[height < 0.02, None, :2] + speck).reshape(-1, 2))
        margin = -(feet.equations @ [*points[:, :2].mean(axis=0), 1]).max()
        near = np.abs(height[top, None] - height[top]) < 0.05
        return Cues(
            mirrored=((grid & grid[:, :, ::-1]).sum() / grid.sum()) ** 4,
            support=feet.volume,
            balanced=np.clip(5 * margin, 0, 1),
            sole=np.mean(height[bottom] < 0.02),
            lid=np.mean(height[top] > 0.98),
            level_above=level[top].mean(),
            level_below=level[bottom].mean(),
            clearance=height[bottom].mean(),
            roof=height[top].mean(),
            plan=len(top) / _CELLS**2,
            surface=np.median(height[top][near[near.sum(axis=1).argmax()]]),
            closed=(grid.any(axis=0).mean() + grid.any(axis=1).mean()) / 2,
            centre=height.mean(),
            low_area=np.mean(height < 0.1),
        )

    def likelihood(self, scales: Sequence[float] | np.ndarray) -> np.ndarray:
        """Return the log density of such furniture, for each of several numbers of metres per unit."""
        sides = np.log(np.outer(scales, [*np.sort(self.extents[:2])[::-1], self.extents[2]]))
        observed = np.column_stack([sides, np.tile([self.cues.surface, self.cues.closed], (len(sides), 1))])
        terms = []
        for kind in _TABLES["kinds"].values():
            mean = [*np.log(kind["size"]), kind["surface"][0], kind["closed"][0]]
            spread = np.array([*kind["spread"], kind["surface"][1], kind["closed"][1]])
            distance = (((observed - mean) / spread) ** 2).sum(axis=1)
            terms.append(np.log(kind["share"] / spread.prod()) - distance / 2)
        return logsumexp(terms, axis=0)

    @cached_property
    def evidence(self) -> dict[str, float]:
        """The cues by name, and how like furniture its proportions are at any size."""
        scales = np.geomspace(0.2, 4, 30) / self.extents.max()
        return self.cues._asdict() | {"proportions": float(logsumexp(self.likelihood(scales))) / 10}

    @property
    def upright(self) -> float:
        """A score whose difference between two candidates is their log odds."""
        return sum(weight * self.evidence[name] for name, weight in _TABLES["upright"].items())


class FileGeometry:
    """A file's meshes without any floor, from which the axis and the unit are inferred."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self.floor = None
        for up, axis in _AXES.items():
            kept, floors = without_floor(meshes, axis)
            if floors and not self.floor:
                meshes, self.floor = [mesh for mesh in kept if len(mesh.faces)], up
        self._mesh = concatenate(meshes)
        self._low, high = self._mesh.bounds
        self.longest = float((high - self._low).max())

    def rests_on_zero(self, up: str) -> bool:
        """Whether the lowest point along this axis is at the origin, or on the file's own floor."""
        return self.floor == up or abs(self._low[_AXES[up]]) < 0.003 * self.longest

    @cached_property
    def candidates(self) -> dict[str, FrameCandidate]:
        """The candidate for each up axis."""
        mesh = Mesh((self._mesh.vertices - self._low) / (self.longest or 1), self._mesh.faces)
        if not surface_area(mesh) > 0:
            raise ShapewrightError("Its faces have no area.")
        points, triangle = sample_surface(mesh, _POINTS)
        normals = mesh.area_vectors[triangle] / mesh.areas[triangle, None]
        return {up: FrameCandidate(points.astype(float) * self.longest, normals, up) for up in _AXES}


def choose(
    meshes: Sequence[Mesh], up: str | None, scale: float | None, convention: Convention
) -> tuple[str, float]:
    """Return the up axis and the metres per unit. Given values are kept, and ambiguous ones are refused."""
    if convention.trust is Trust.CERTAIN or (up and scale):
        return up or convention.up, scale or convention.metres_per_unit
    geometry = FileGeometry(meshes)
    axes = [up] if up else _plausible_axes(geometry, convention)
    scales = [scale] if scale else _plausible_scales(geometry, convention, axes)
    doubts = []
    if len(axes) > 1:
        doubts.append("It could be Y up or Z up. Say which with --up y or --up z.")
    if len(scales) > 1:
        sizes = " or ".join(f"{geometry.longest * each:.3g} m (unit: {unit_name(each)})" for each in scales)
        doubts.append(f"Its longest side could be {sizes}. Give its unit with --unit.")
    if doubts:
        raise ShapewrightError(" ".join(doubts))
    return axes[0], scales[0]


def unit_name(scale: float) -> str:
    """Return the name of the unit of this many metres, such as `cm`, or else `0.3048 m`."""
    return next((name for name, size in UNITS.items() if abs(scale / size - 1) < 1e-5), f"{scale:.6g} m")


def _plausible_axes(geometry: FileGeometry, convention: Convention) -> list[str]:
    if convention.trust is Trust.STATED:
        return [convention.up]
    (other,) = set(_AXES) - {convention.up}
    on_zero = int(geometry.rests_on_zero(convention.up)) - int(geometry.rests_on_zero(other))
    as_default = convention.trust is Trust.DEFAULT and geometry.longest <= _PLAUSIBLE_LENGTHS[1]
    if as_default and convention.odds and on_zero > 0:
        return [convention.up]
    odds = geometry.candidates[convention.up].upright - geometry.candidates[other].upright
    odds += convention.odds + _ON_ZERO_ODDS * on_zero
    if as_default:  # The shape may really lie on its side, so it can only cast doubt on the default.
        return [convention.up] if odds > _DEFAULT_AXIS_MARGIN else list(_AXES)
    return list(_AXES) if abs(odds) < _AXIS_MARGIN else [convention.up if odds > 0 else other]


def _plausible_scales(geometry: FileGeometry, convention: Convention, axes: list[str]) -> list[float]:
    stated, length = convention.trust is Trust.STATED, geometry.longest * convention.metres_per_unit
    longest = _PLAUSIBLE_LENGTHS[1] if stated or convention.odds else _METRES_BELOW
    if (0 if stated and convention.printable else _PLAUSIBLE_LENGTHS[0]) <= length <= longest:
        return [convention.metres_per_unit]
    scales = np.array(list(UNITS.values()))
    scores = np.max([geometry.candidates[up].likelihood(scales) for up in axes], axis=0)
    scores += _INCH_ODDS * (scales == UNITS["in"])
    order = np.argsort(-scores)
    margin = _INCH_MARGIN if scales[order[0]] == UNITS["in"] else _UNIT_MARGIN
    plausible = [float(scales[index]) for index in order if scores[index] > scores.max() - margin]
    if stated:
        plausible.append(convention.metres_per_unit)
    elif convention.printable and geometry.longest <= _MAX_PRINT_MM:
        plausible.append(UNITS["mm"])
    plausible = list(dict.fromkeys(plausible))
    if len(plausible) == 1 and not 0.3 <= geometry.longest * plausible[0] <= _METRES_BELOW:
        return [float(scale) for scale in scales[order[:2]]]  # It is furniture in no unit.
    return plausible
