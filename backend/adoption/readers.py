"""For each kind of component, the few candidates whose fields are read from a piece's surface.

A reader yields nothing where its kind cannot apply. `fitting` judges what it does yield.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..components import shell
from ..components.bay import Carcass, Drawer, Front
from ..components.board import Board
from ..components.cushion import Cushion
from ..components.hardware import SIZES, Hardware
from ..components.kinds import Component
from ..components.lathe import KNOTS, Lathe
from ..components.loft import Loft
from ..components.rolled_arm import RolledArm
from ..geometry.box import Box, is_rod
from ..geometry.mesh import Mesh
from ..geometry.solids import signed_volume
from .lofts import sections, tightest_loft
from .pieces import Piece
from .sweeps import read_sweeps

_OWN_AXES = ([1, 2, 0], [0, 2, 1], [0, 1, 2])
"""For each `axis` of a component, the box's axes along its own x, y and z."""
_OWN_SIGNS = np.array([[1, 1, 1], [1, 1, -1], [1, 1, 1]])
_PROFILE = np.linspace(-0.995, 0.995, 96)


@dataclass(frozen=True, eq=False)
class Survey:
    """A piece in the coordinates of its box: metres about the centre."""

    size: np.ndarray
    mesh: Mesh
    points: np.ndarray
    normals: np.ndarray

    @classmethod
    def of(cls, piece: Piece, box: Box) -> "Survey":
        """Measure a piece in a box."""
        points, normals = piece.samples
        mesh = Mesh((piece.mesh.vertices - box.centre) @ box.axes, piece.mesh.faces)
        return cls(box.size, mesh, (points - box.centre) @ box.axes, normals @ box.axes)

    def facing(self, axis: int) -> "Survey":
        """Return the survey in the own coordinates of a component with this `axis`."""
        vertices, points, normals = (
            each[:, _OWN_AXES[axis]] * _OWN_SIGNS[axis]
            for each in (self.mesh.vertices, self.points, self.normals)
        )
        return Survey(self.size[_OWN_AXES[axis]], Mesh(vertices, self.mesh.faces), points, normals)

    @cached_property
    def unit(self) -> Mesh:
        """The mesh, from -1 to 1 across the box."""
        return Mesh(2 * self.mesh.vertices / self.size, self.mesh.faces)

    @cached_property
    def loft(self) -> Loft:
        """The tightest loft around the piece."""
        return tightest_loft(self.mesh, Box(np.zeros(3), self.size))

    def corner_radius(self, first: int, second: int) -> float:
        """Return the radius of the corners of the outline in the plane of two axes."""
        plane = self.mesh.vertices[:, [first, second]]
        reach = (plane @ [[1, 1, -1, -1], [1, -1, 1, -1]]).max(axis=0).mean()
        return float(((self.size[first] + self.size[second]) / 2 - reach) / (2 - 2**0.5))


def _lofts(survey: Survey) -> Iterator[Loft]:
    # An eased edge is no roundness: the loft will have its own.
    yield replace(survey.loft, roundness=survey.loft.roundness * (survey.loft.roundness > 0.25)).tidied()
    yield survey.loft


def _lathes(survey: Survey) -> Iterator[Lathe]:
    for axis in (2, 1, 0):
        across = np.delete(survey.size, axis)
        if across.min() < 0.85 * across.max():
            continue
        own = survey.facing(axis)
        found = sections(own.unit, 2, _PROFILE)
        if not found or np.mean(found.roundness > 0.75) < 0.5 or np.abs(found.ends.sum(axis=2)).mean() > 0.12:
            continue
        radii = np.ptp(found.ends, axis=2).mean(axis=1) / 2
        turned = int(np.flatnonzero(found.roundness > 0.5)[-1]) + 1
        turned = turned if turned < 0.95 * len(radii) and radii[turned:].min() > 0.85 else len(radii)
        knots = _knots(radii[:turned], max(0.015, 0.0006 / across.max()))
        lathe = Lathe.through(
            *((knot / (turned - 1), radii[knot]) for knot in knots),
            axis=axis,
            smooth=float(len(knots) > 8),
            block=1 - turned / len(radii),
        )
        yield lathe
        unit = 2 * own.points / own.size
        depths = np.interp(unit[:, 2], _PROFILE, radii) - np.hypot(unit[:, 0], unit[:, 1])
        yield replace(lathe, wall=max(0.002, np.quantile(depths, 0.75) * across.max() / 2))


def _knots(values: np.ndarray, tolerance: float) -> list[int]:
    """Return the indices of at most `KNOTS` values, between which straight lines follow the rest."""
    knots, steps = [0, len(values) - 1], np.arange(len(values))
    while len(knots) < KNOTS:
        errors = np.abs(values - np.interp(steps, knots, values[knots]))
        if errors.max() < tolerance:
            break
        knots = sorted([*knots, int(errors.argmax())])
    return knots


def _sweeps(survey: Survey) -> Iterator[Component]:
    width, middle, length = np.sort(survey.size)
    axis = int(survey.size.argmin())
    bent = survey.loft.fullness < 0.68 or not is_rod(survey.size)
    hollow = abs(signed_volume(survey.mesh)) < 0.65 * survey.size.prod()
    if bent and hollow and width < min(0.1, 0.8 * middle, 0.25 * length):
        yield from read_sweeps(survey.points, survey.normals, axis)


def _boards(survey: Survey) -> Iterator[Board]:
    axis = int(survey.size.argmin())
    own = survey.facing(axis)
    rows = sections(own.unit, 1, np.array([-0.85, -0.5, 0, 0.5, 0.85]))
    columns = sections(own.unit, 0, np.array([-0.85, 0, 0.85]))
    if own.size[2] > 0.6 * own.size[:2].min() or own.size[:2].min() < 0.06 or not rows or not columns:
        return
    u, v = (2 * own.points[:, :2] / own.size[:2]).T
    rim = np.abs(own.normals[np.abs(own.normals[:, 2]) < 0.8, 2])
    plain = Board(axis=axis, edge="round" if rim.size and np.mean(rim > 0.3) > 0.45 else "eased")
    for bend, along in (("x", u), ("y", v)):
        rise, level = np.polyfit(along**2, own.points[:, 2], 1)
        thickness = 2 * float(np.median(np.abs(own.points[:, 2] - rise * along**2 - level)))
        if rise > max(0.004, 0.3 * own.size[2]) and thickness < plain.thickness + (plain.bend == "none"):
            plain = replace(plain, bend=bend, thickness=thickness)
    if plain.bend == "none" and own.size[2] > 0.09:
        return
    if np.hypot(*own.unit.vertices[:, :2].T).max() < 1.06:
        yield replace(plain, oval=1)
        return
    yield replace(plain, corner=own.corner_radius(0, 1))
    widths = np.ptp(rows.ends[:, 1], axis=1) / 2
    widths[[0, -1]] += 0.4 * (widths[[0, -1]] - widths[[1, -2]])
    edges = columns.ends[:, 0]
    arches = (edges[1] - (edges[0] + edges[2]) / 2) / 1.45
    if np.ptp(widths) > 0.04:
        yield replace(plain, corner=min(own.corner_radius(0, 1), 0.02), widths=tuple(widths / widths.max()))
    if np.abs(arches).max() > 0.03:
        sides = np.interp(np.arange(5), [1, 3], widths[[1, 3]] / widths.max())
        yield replace(plain, corner=0.01, arches=tuple(arches), widths=tuple(sides))


def _cushions(survey: Survey) -> Iterator[Cushion]:
    axis = int(survey.size.argmin())
    own = survey.facing(axis)
    found = sections(own.unit, 1, np.array([-0.6, 0.6]))
    oblique = np.mean(np.abs(survey.normals).max(axis=1) < 0.995)
    if own.size[2] < 0.025 or own.size[:2].min() < 0.12 or not found:
        return
    if own.size[2] < 0.07 and oblique < 0.2:
        return
    low, high = np.ptp(found.ends[:, 0], axis=1)
    edge = min(own.corner_radius(0, 2), own.corner_radius(1, 2))
    taper = max(0, 1.6 * (1 - high / (low + 1e-9)))
    plain = Cushion(axis=axis, corner=own.corner_radius(0, 1), taper=taper * (taper > 0.08))
    yield replace(plain, crown=0.04, edge=edge)
    yield replace(plain, crown=0.3, underside=0.1, edge=0.6 * edge)
    yield replace(plain, crown=0.5, underside=1, edge=0.6 * edge)
    yield replace(plain, crown=0.95, underside=0.9, edge=0.016, pinch=0.05)


def _rolled_arms(survey: Survey) -> Iterator[RolledArm]:
    found = sections(survey.unit, 2, np.array([-0.7, -0.4, 0.6]))
    if found and survey.size[0] < 0.6 * survey.size[1:].min():
        low, high = found.ends[:2, 0].mean(axis=0)
        if (wall := (high - low) / 2) < 0.42 * np.ptp(found.ends[2, 0]):
            yield RolledArm(wall=wall, overhang=-(low + high) / 2 / (1 - wall))


def _shells(survey: Survey) -> Iterator[Component]:
    thickness = 2 * abs(signed_volume(survey.mesh)) / survey.mesh.areas.sum()
    if survey.size.min() > max(0.22, 0.33 * survey.size.max()) and thickness < 0.12:
        for preset in shell.PRESETS.values():
            yield replace(preset, thickness=1.1 * thickness)


def _fronts(survey: Survey) -> Iterator[Front]:
    if survey.size[1] > min(0.06, 0.6 * survey.size[[0, 2]].min()):
        return
    own = survey.facing(1)
    face = own.points[own.normals[:, 2] > 0.9]
    insets, depths = (own.size[:2] / 2 - np.abs(face[:, :2])).min(axis=1), own.size[2] / 2 - face[:, 2]
    middle, sunk = insets > 0.3 * own.size[:2].min(), (depths > 0.002) & (insets > 0.018)
    if len(face) and not middle.any():
        yield Front("glazed", frame=np.quantile(insets, 0.98))
    elif sunk.sum() > 0.04 * len(face) > 0:
        relief = float(np.quantile(depths[sunk], 0.9))
        style = "raised" if np.median(depths[middle]) < 0.6 * relief else "shaker"
        yield Front(style, frame=np.quantile(insets[sunk], 0.02), relief=relief)
    else:
        yield Front()


def _drawers(survey: Survey) -> Iterator[Drawer]:
    behind = survey.points[survey.points[:, 1] > 0]
    if survey.size[1] > 0.12 and len(behind):
        near = survey.points[:, 1] < 0.03 - survey.size[1] / 2
        shift = np.array([0, survey.size[1] / 2 - 0.015, 0])
        size = np.array([survey.size[0], 0.03, survey.size[2]])
        face = Survey(size, survey.mesh, survey.points[near] + shift, survey.normals[near])
        for front in _fronts(face):
            style = "slab" if front.style == "glazed" else front.style
            clearance = survey.size[0] / 2 - np.abs(behind[:, 0]).max()
            yield Drawer(style, front.frame, front.relief, clearance=clearance)


def _carcasses(survey: Survey) -> Iterator[Carcass]:
    inward = survey.normals[:, 0] * np.sign(survey.points[:, 0]) < -0.9
    if survey.size.min() > 0.12 and inward.any():
        board = survey.size[0] / 2 - np.median(np.abs(survey.points[inward, 0]))
        if board < 0.04:
            yield Carcass(board)
            yield Carcass(board, back=0)


def _hardware(survey: Survey, *styles: str) -> Iterator[Hardware]:
    for style in styles:
        usual = np.array(SIZES[style])
        if (np.sort(survey.size) < 4 * np.sort(usual)).all():
            yield Hardware(style)


def _pulls(survey: Survey) -> Iterator[Hardware]:
    long = survey.size[[0, 2]].max() > 1.8 * survey.size[[0, 2]].min()
    yield from _hardware(survey, *(("bar", "bow", "cup") if long else ("knob",)))


READERS: dict[str, Callable[[Survey], Iterator[Component]]] = {
    "loft": _lofts,
    "lathe": _lathes,
    "sweep": _sweeps,
    "board": _boards,
    "cushion": _cushions,
    "rolled_arm": _rolled_arms,
    "shell": _shells,
    "front": _fronts,
    "drawer": _drawers,
    "carcass": _carcasses,
    "pull": _pulls,
    "caster": lambda survey: _hardware(survey, "caster"),
    "glide": lambda survey: _hardware(survey, "glide"),
}
"""By the name that the naming rules use, which is the component's kind except for hardware."""
