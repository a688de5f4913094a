"""Doors and drawers: their places on the face of a case, their joints and their handles.

Each lies on the face of the case, and over its whole travel stays in the space straight ahead of its own
outline. So no two can collide, and each can be replaced without regard to how the others move.
"""

from collections.abc import Sequence

import numpy as np

from ..components.bay import Front, Tray
from ..components.hardware import SIZES
from ..shape import Joint, Part
from ..vocabulary import Category
from .bounds import HIGH, LOW, OUTWARD, X, Y, Z, box_of, clear_of, overlap, remapped, size_of
from .style import FinishStyle

THICKNESS = 0.019
REVEAL = 0.003
"""The gap between neighbouring fronts, in metres."""
STANDOFF = 0.0002
"""The gap between a closed front and the case, which is too narrow for the checker to part them."""
_MAX_SLIT = 0.16
"""A narrower opening beside a front is closed. A wider one is a niche."""
_TRAY_INSET, _TRAY_GAP, _MIN_TRAY = 0.016, 0.003, 0.025
_DRAWER_TRAVEL = 0.75
"""The fraction of its box's length by which a drawer comes out."""
_HAND_HEIGHT = 1.0
_SEATING = 0.0005
"""How far a handle or a drawer's box is let into its front."""


def tiled(loose: Sequence[np.ndarray], fixed: Sequence[np.ndarray], face: np.ndarray) -> list[np.ndarray]:
    """Return the `loose` bounds moved to meet each other, the `fixed` ones and the edges of the face."""
    tiles = [each.copy() for each in loose]
    if tiles and not fixed:
        whole = np.array([np.min(tiles, axis=(0, 1)), np.max(tiles, axis=(0, 1))])
        target = np.where((face - whole) * OUTWARD < _MAX_SLIT, face, whole)
        tiles = [remapped(tile, whole, target) for tile in tiles]
    for axis, across in ((X, Z), (Z, X)) * 2:
        before = [tile.copy() for tile in tiles]
        for tile, old in zip(tiles, before, strict=True):
            for side, sign in ((LOW, -1), (HIGH, 1)):
                # Each option is a gap, and the fraction of it that this tile closes.
                options = [(sign * (face[side, axis] - old[side, axis]), 1.0)] + [
                    (sign * (other[1 - side, axis] - old[side, axis]), fraction)
                    for others, fraction in ((before, 0.5), (fixed, 1.0))
                    for other in others
                    if (sign * (other - old)[:, axis]).min() > 0.01
                    and overlap(old, other)[across] > 0.4 * min(size_of(old)[across], size_of(other)[across])
                ]
                gap, fraction = min(options)
                if gap < _MAX_SLIT:
                    tile[side, axis] += sign * gap * fraction
    for index, tile in enumerate(tiles):
        tile[:, Y] = face[:, Y]
        tiles[index] = clear_of(tile, [*fixed, *tiles[:index]], 0, (X, Z))
    return tiles


def hinge_side(tile: np.ndarray, doors: Sequence[np.ndarray], face: np.ndarray) -> int:
    """Return `LOW` for a hinge on the left. The doors of a row form pairs, counted from its ends."""

    def count_beyond(start: np.ndarray, side: int) -> int:
        for other in doors:
            adjoins = abs(other[1 - side, X] - start[side, X]) < 3 * REVEAL < size_of(other)[X]
            if adjoins and overlap(start, other)[Z] > 0.5 * size_of(start)[Z]:
                return 1 + count_beyond(other, side)
        return 0

    left, right = count_beyond(tile, LOW), count_beyond(tile, HIGH)
    if left == right:
        return int(tile[:, X].mean() > face[:, X].mean() + 0.01)
    return left % 2 if left < right else 1 - right % 2


def make_door(
    part: Part, slab: np.ndarray, side: int, outermost: bool, style: FinishStyle, category: Category
) -> None:
    """Make a part the door that fills `slab`, hinged on the side `LOW` or `HIGH`."""
    front, (width, _, height) = _front(style), size_of(slab)
    size = _handle_size(style, height)[::-1]
    inward, margin = (1, -1)[side], max(front.frame_width(size_of(slab)) / 2, size[X] / 2 + 0.004)
    end = min(size[Z] / 2 + 0.06, height / 2)
    level = np.clip(_HAND_HEIGHT + 0.1 * style.boldness, slab[LOW, Z] + end, slab[HIGH, Z] - end)
    part.box, part.geometry = box_of(slab, part.box), front
    _add_handle(part, category, style, (slab[1 - side, X] - inward * margin, slab[LOW, Y], level), size)
    # Beside another front, the door stops before its handle would cross the hinge's line.
    angle = np.pi / 2 if outermost else np.arctan2(width - margin - size[X] / 2, size[Y])
    origin = float(slab[side, X]), float(slab[LOW, Y]), float(slab[:, Z].mean())
    part.joint = Joint("hinge", (0.0, 0.0, -float(inward)), origin, (0.0, float(angle)))


def make_drawer(
    part: Part,
    slab: np.ndarray,
    cavity: np.ndarray,
    obstacles: Sequence[np.ndarray],
    style: FinishStyle,
    category: Category,
) -> None:
    """Make a part the drawer whose front fills `slab`. With no space for its box, it is a false front."""
    front = _front(style)
    part.box, part.geometry = box_of(slab, part.box), front
    centre = float(slab[:, X].mean()), float(slab[LOW, Y]), float(slab[:, Z].mean())
    tray = (slab - _TRAY_INSET * OUTWARD).clip(*cavity)
    tray[:, Y] = slab[HIGH, Y], cavity[HIGH, Y]
    tray[HIGH, Z] -= 0.1 * size_of(tray)[Z]
    tray = clear_of(tray, obstacles, _TRAY_GAP)
    label = category.fitting(part.label, "tray")
    if label and size_of(tray).min() > _MIN_TRAY and tray[LOW, Y] == slab[HIGH, Y]:
        part.joint = Joint("slide", (0.0, -1.0, 0.0), centre, (0.0, float(_DRAWER_TRAVEL * size_of(tray)[Y])))
        tray[LOW, Y] -= _SEATING
        part.children.append(Part(label, box_of(tray), geometry=Tray()))
    # On a framed front the handle is fixed to the panel, which lies behind the frame.
    recess = {"shaker": front.relief, "raised": 0.4 * front.relief}.get(front.style, 0)
    _add_handle(part, category, style, centre, _handle_size(style, size_of(slab)[X]), recess)


def _front(style: FinishStyle) -> Front:
    return Front(style.front, frame=0.05 + 0.025 * style.boldness)


def _handle_size(style: FinishStyle, available: float) -> np.ndarray:
    """Return the size of a horizontal handle on a front of the available length."""
    size = np.array(SIZES[style.handle.style])
    if style.handle.style == "knob":
        return size * (0.9 + 0.4 * style.boldness)
    size[X] = min(size[X] * (1.1 + 0.6 * style.boldness) * max(available, 1), 0.6 * available)
    return size


def _add_handle(
    part: Part,
    category: Category,
    style: FinishStyle,
    at: Sequence[float],
    size: np.ndarray,
    recess: float = 0.0,
) -> None:
    if label := category.fitting(part.label, "hardware"):
        bounds = at + OUTWARD * size / 2
        seating = _SEATING + recess + 0.005 * (style.front == "fluted")
        bounds[:, Y] = at[Y] - size[Y] + recess / 2, at[Y] + seating
        part.children.append(Part(label, box_of(bounds), geometry=style.handle))
