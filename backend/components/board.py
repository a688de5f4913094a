"""Shaped boards: tops, saddle seats, splats, crest rails, trestle ends and glass."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import Wall, border, fitted, own_size, slab, stacked


@dataclass(frozen=True)
class Board(Coded):
    """An outline in its own x and y, with slots, an edge profile and one bend. Lengths are in metres."""

    KIND: ClassVar[str] = "board"

    axis: int = choice(2, 1, 0)
    """The face looks toward +Z, -Y or +X. On an upright board, its own y is up."""
    corner: float = ranged(0.012, 0.003, 0.3)
    """The radius of the outline's corners."""
    oval: float = ranged(0.0, 0, 1)
    """Takes the corners this fraction of the way to an ellipse."""
    widths: tuple[float, ...] = ranged((1.0,) * 5, 0.3, 1)
    """The width at five even steps along its own y, joined by a smooth curve."""
    arches: tuple[float, ...] = ranged((0.0, 0.0), -0.4, 0.4)
    """How far the middle of the -y and of the +y edge moves toward +y, as fractions of the length."""
    edge: str = choice("eased", "round", "undercut")
    bend: str = choice("none", "x", "y")
    """The direction along which the face is hollow. The bend takes the depth that `thickness` leaves."""
    thickness: float = ranged(0.018, 0.004, 0.06)
    """Of a bent board; one with no bend is as thick as its box."""
    scoop: float = ranged(0.0, 0, 0.025)
    """The depth of a seat's saddle."""
    slots: int = ranged(0, 0, 5)
    """The number of holes, side by side along its own x."""
    slot_size: tuple[float, ...] = ranged((0.5, 0.6), 0.1, 0.9)
    """The fraction of the width that the holes take together, and of the length."""
    slot_place: float = ranged(0.0, -1, 1)
    """Moves the holes toward the -y or the +y edge."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        own = own_size(size, self.axis).astype(float)
        half, least = own[:2] / 2, float(own[:2].min()) / 2
        thickness = own[2] if self.bend == "none" else min(self.thickness, own[2])
        if self.bend != "none":  # A deeper bend is this one stretched.
            own[2] = min(own[2], thickness + 0.6 * own["xy".index(self.bend)])
        insets, levels = self._edge(thickness, least, detail)
        inset = insets[-1]
        corner = min(max(self.corner, 1.3 * insets.max()), 0.96 * least)
        radii = corner + self.oval * (0.985 * half - corner)
        if self.slots:
            radii = np.minimum(radii, 0.5 * half)
        core = half - radii

        steps = max(1, round(outlines.quarter_count(float(radii.max()), 0.7 * detail) / 2))
        lines, holes = self._lines(core, half, detail)
        xs, ys = (outlines.ticks(each / radius, 1, steps) for each, radius in zip(lines, radii, strict=True))
        square = outlines.lattice(xs, ys)
        round_square, outward = outlines.rounded(square, core / radii)
        inside = np.clip(square * radii, -core, core)
        # Scaled toward the corners' centres, the inner rings cannot cross as offsets of a slim ellipse would.
        plan, under = (
            inside + (round_square - inside / radii) * (radii - each) for each in (inset, insets[0])
        )
        loop = border(*plan.shape[:2])
        rim, outward = plan.reshape(-1, 2)[loop], outward.reshape(-1, 2)[loop]
        walls: list[Wall] = [
            (loop, stacked(rim + (inset - insets[1:-1, None, None]) * outward, levels[1:-1]))
        ]

        solid = np.ones((len(ys) - 1, len(xs) - 1), bool)
        for left, right, low, high in np.array(holes, int).reshape(-1, 4) + steps:
            solid[low:high, left:right] = False
            index = np.arange(plan.size // 2).reshape(plan.shape[:2])[low : high + 1, left : right + 1]
            walls.append(_slot(plan, under, index.ravel()[border(*index.shape)][::-1], thickness))

        top, bottom = stacked(plan, np.full(len(plan), thickness)), stacked(under, np.zeros(len(plan)))
        plane = own[2] - thickness < 1e-4
        flat, chamfers = (plane and not self.scoop, plane), self.edge != "round" or bool(holes)

        def built() -> Mesh:
            return slab(
                top, bottom, walls, top[..., :2], solid=solid if holes else None, flat=flat, chamfers=chamfers
            )

        facing = (
            built().area_vectors[:, 2] if any(self.arches) or min(self.widths) < max(self.widths) else None
        )
        for points in (top, bottom, *(rings for _, rings in walls)):
            self._shape(points, own, thickness)
        mesh = built()
        if facing is not None and (mesh.area_vectors[:, 2] * facing < -1e-24).any():
            return self._plainer().mesh(size, detail)  # The outline has folded some faces over.
        return fitted(mesh, size, self.axis)

    def _plainer(self) -> "Board":
        """Return the board with its outline a step nearer to a rectangle."""
        arches = tuple(arch - min(max(arch, -0.1), 0.1) for arch in self.arches)
        return replace(self, arches=arches, widths=tuple(width + 0.15 for width in self.widths))

    def _edge(self, thickness: float, least: float, detail: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the edge's profile from the underside to the face, as insets and heights."""
        ease = outlines.easing(min(thickness, least))
        if self.edge == "round":
            radius = min(0.48 * thickness, 0.3 * least, 0.025)
            angles = np.linspace(0, np.pi / 2, max(3, round(3 * detail)) + 1)
            insets, levels = radius * (1 - np.sin(angles)), radius * (1 - np.cos(angles))
            return np.append(insets, insets[::-1]), np.append(levels, thickness - levels[::-1])
        under = (
            (min(0.55 * thickness, 0.3 * least), 0.6 * thickness) if self.edge == "undercut" else (ease, ease)
        )
        return np.array([under[0], 0, 0, ease]), np.array([0, under[1], thickness - ease, thickness])

    def _lines(
        self, core: np.ndarray, half: np.ndarray, detail: float
    ) -> tuple[list[np.ndarray], list[list[int]]]:
        """Return the grid lines between the corners along x and y, and the lines that bound each slot."""
        shaped = self.bend == "x" or any(self.arches), self.bend == "y" or np.ptp(self.widths) > 0
        lines = []
        for curved, each, full in zip(shaped, core, half, strict=True):
            if curved or self.scoop:
                lines.append(
                    np.linspace(-each, each, 1 + 2 * round(max(1, 5 * detail * (each / full) ** 0.5)))
                )
            else:  # A line beside each corner keeps its shading off the straight edge.
                lines.append(each * np.array([-1, -0.98, 0.98, 1] if each > 0.2 * full else [-1, 1]))
        if not self.slots:
            return lines, []
        pitch = 2 * core[0] / self.slots
        slot = np.array([pitch, 2 * core[1]]) * self.slot_size / 2
        radius = _slot_radius(slot)
        columns = pitch * (np.arange(self.slots) - (self.slots - 1) / 2)
        middles = columns, np.array([0.85 * self.slot_place * (core[1] - slot[1])])
        ranges = []
        for axis in range(2):
            own = middles[axis][:, None] + outlines.ticks(
                np.array([-1, 1]) * (slot[axis] - radius), radius, 2
            )
            clear = np.abs(lines[axis][:, None] - own.ravel()).min(axis=1) > 0.04 * core[axis]
            clear[[0, -1]] = True
            lines[axis] = np.sort(np.append(lines[axis][clear], own))
            ranges.append(np.searchsorted(lines[axis], own[:, [0, -1]]).tolist())
        return lines, [columns + ranges[1][0] for columns in ranges[0]]

    def _shape(self, points: np.ndarray, own: np.ndarray, thickness: float) -> None:
        """Give `(..., 3)` points of a flat, rounded rectangle the board's outline, saddle and bend."""
        u, v = 2 * points[..., 0] / own[0], 2 * points[..., 1] / own[1]
        if self.scoop:
            hollow = (1 - u**2) ** 2 * np.cos(np.pi / 2 * np.clip(0.25 + 0.85 * v, -1, 1) ** 2) ** 2
            pommel = 1 - 0.6 * np.exp(-14 * u**2) * np.clip(0.3 - v, 0, 1)
            points[..., 2] *= 1 - min(self.scoop / thickness, 0.55) * hollow * pommel
        if min(self.widths) < max(self.widths):
            # The cubic B-spline of the widths, continued straight beyond both ends, never overshoots them.
            widths = np.array(
                [2 * self.widths[0] - self.widths[1], *self.widths, 2 * self.widths[4] - self.widths[3]]
            )
            away = np.abs(2 * v[..., None] - np.arange(-3, 4))
            weights = np.maximum(2 - away, 0) ** 3 - 4 * np.maximum(1 - away, 0) ** 3
            points[..., 0] *= weights @ widths / (6 * max(self.widths))
        if any(self.arches):
            points[..., 1] += own[1] * (1 - u**2) * (self.arches[0] * (1 - v) + self.arches[1] * (1 + v)) / 2
        if self.bend != "none":
            axis = "xy".index(self.bend)
            along, depth = 2 * points[..., axis] / own[axis], own[2] - thickness
            # The board is sheared, not turned, so it needs more height where it is steep.
            steep = np.minimum(
                np.hypot(1, 4 * depth * along / own[axis]), 1 + 0.5 * min(1, depth / thickness)
            )
            points[..., 2] = points[..., 2] * steep + (own[2] - thickness * steep.max()) * along**2


def _slot_radius(half: np.ndarray) -> float:
    return 0.9 * min(half.min(), 0.04)


def _slot(face: np.ndarray, underside: np.ndarray, loop: np.ndarray, thickness: float) -> Wall:
    """Round the corners of the rectangular hole within a loop, in both grids, and return its eased wall."""
    points = face.reshape(-1, 2)[loop]
    middle, half = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0) / 2
    radius = _slot_radius(half)
    rim, outward = outlines.rounded(points - middle, half - radius)
    face.reshape(-1, 2)[loop] = underside.reshape(-1, 2)[loop] = middle + rim
    ease = outlines.easing(min(thickness, 2 * radius))
    return loop, stacked(np.array([middle + rim - ease * outward] * 2), [ease, thickness - ease])


PRESETS = {
    "top": Board(corner=0.03, edge="undercut"),
    "round top": Board(oval=1, edge="round"),
    "saddle seat": Board(
        corner=0.07, widths=(1, 1, 0.97, 0.92, 0.84), arches=(-0.03, 0.08), edge="round", scoop=0.016
    ),
    "splat": Board(axis=1, corner=0.003, widths=(0.55, 0.3, 0.75, 1, 0.45), bend="y", thickness=0.012),
    "crest rail": Board(axis=1, corner=0.02, arches=(0.08, 0.25), bend="x", thickness=0.02),
    "slotted back": Board(axis=1, corner=0.04, bend="x", thickness=0.012, slots=3, slot_size=(0.4, 0.8)),
    "trestle end": Board(axis=0, corner=0.004, widths=(1, 0.8, 0.35, 0.7, 0.8), arches=(0.05, 0)),
}
