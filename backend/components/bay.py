"""What a cell of a case is built from: a carcass, door and drawer fronts, and drawers. All face -Y."""

from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from ..geometry.box import Box
from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import fitted, joined, moved, own_size, stacked, tube

_INNER_CORNER = 0.0003
_PANE = 0.004
_HOUSING = 0.001
_MAX_REEDS = 48


@dataclass(frozen=True)
class Front(Coded):
    """A door, or a drawer's front, as thick as its box is deep. Lengths are in metres."""

    KIND: ClassVar[str] = "front"

    style: str = choice("slab", "shaker", "raised", "glazed", "fluted")
    frame: float = ranged(0.06, 0.02, 0.12)
    """The width of the stiles and rails, which is less on a front too small for it."""
    relief: float = ranged(0.008, 0.002, 0.014)
    """How far the panel lies behind the frame."""
    pitch: float = ranged(0.024, 0.012, 0.06)
    """The width of each reed of a fluted front."""

    def pane(self, size: np.ndarray) -> Box:
        """Return the box, in the front's own coordinates, of the glass that is housed in a glazed frame."""
        inset = 1.8 * self.frame_width(size)
        return Box(np.zeros(3), np.array([size[0] - inset, min(_PANE, size[1] / 2), size[2] - inset]))

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        if self.style == "fluted":
            return self._fluted(size, detail)
        own, frame = own_size(size, 1), self.frame_width(size)
        depth, ease = own[2], min(outlines.easing(own.min()), 0.2 * frame)
        steps: list[tuple[float, float]] = []
        if self.style != "slab":
            floor = depth - min(max(self.relief, 1.5 * ease), 0.6 * depth)
            steps = [(frame - ease, depth), (frame, depth - ease), (frame, floor)]
        if self.style == "raised":
            field = min(0.03, 0.5 * frame)
            rise = depth - floor
            steps += [(frame + 0.2 * field, floor), (frame + 1.2 * field, floor + 0.55 * rise)]
            steps += [(frame + 1.25 * field, floor + 0.85 * rise)]
        if self.style == "glazed":
            steps[-1:] = [(frame, ease), (frame - ease, 0)]
        return fitted(_stepped(own, ease, steps, through=self.style == "glazed"), size, 1)

    def frame_width(self, size: np.ndarray) -> float:
        """Return the width of the stiles and rails on a front of this size."""
        return min(self.frame, 0.24 * min(size[0], size[2]))

    def _fluted(self, size: np.ndarray, detail: float) -> Mesh:
        width, depth, height = size
        reeds = min(max(round(width / self.pitch), 1), _MAX_REEDS)
        facets = max(3, round(4 * detail))
        places = np.arange(reeds * facets + 1) / facets
        rise = min(0.22 * width / reeds, 0.4 * depth)
        xs = width * (places / reeds - 0.5)
        face = np.column_stack([xs, rise * (2 * (places % 1) - 1) ** 2 - depth / 2])
        outline = np.concatenate([face, np.column_stack([xs[::-1], np.full(len(xs), depth / 2)])])
        ease = outlines.easing(size.min())
        drawn_in = outline * (1 - 2 * ease / size[:2])
        rings = stacked(np.array([drawn_in, outline, outline, drawn_in]), [0, ease, height - ease, height])
        seams = [0, len(xs) - 1, len(xs), 2 * len(xs) - 1]
        return fitted(tube(rings, np.array([[True], [False], [True]]), seams=seams), size)


@dataclass(frozen=True)
class Tray(Coded):
    """The open box of a drawer, without its front."""

    KIND: ClassVar[str] = "tray"

    wall: float = ranged(0.012, 0.008, 0.018)
    """The thickness of its sides in metres; its bottom has half of that."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        return fitted(_hollow(size, self.wall, self.wall / 2), size)


@dataclass(frozen=True)
class Drawer(Front):
    """A front, and behind it an open box that is housed 1 mm into it as a second shell."""

    KIND: ClassVar[str] = "drawer"

    style: str = choice("slab", "shaker", "raised", "fluted")
    thickness: float = ranged(0.018, 0.016, 0.025)
    """The thickness of the front."""
    wall: float = ranged(0.012, 0.008, 0.018)
    """The thickness of the box's sides; its bottom has half of that."""
    clearance: float = ranged(0.006, 0.002, 0.04)
    """How far the box lies within the front at the sides and below; above, it is 15 mm more."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        width, depth, height = size
        thickness = min(self.thickness, 0.4 * depth)
        front = Front(**{each.name: getattr(self, each.name) for each in fields(Front)})
        side, below = min(self.clearance, 0.2 * width), min(self.clearance, 0.2 * height)
        above = min(self.clearance + 0.015, 0.3 * height)
        box = np.array(
            [width - 2 * side, depth - thickness + min(_HOUSING, thickness / 9), height - below - above]
        )
        tray = Tray(self.wall).mesh(box)
        return joined(
            [
                moved(
                    front.mesh(np.array([width, thickness, height]), detail), [0, (thickness - depth) / 2, 0]
                ),
                moved(tray, [0, (depth - box[1]) / 2, (below - above) / 2]),
            ]
        )


@dataclass(frozen=True)
class Carcass(Coded):
    """Two sides, a top, a bottom and a back, open at the front. Lengths are in metres."""

    KIND: ClassVar[str] = "carcass"

    board: float = ranged(0.018, 0.016, 0.025)
    back: float = ranged(0.008, 0, 0.025)
    """The thickness of the back; under 3 mm there is none."""

    def cavity(self, size: np.ndarray) -> Box:
        """Return the space inside, in the carcass's own coordinates."""
        board, back = _thicknesses(own_size(size, 1), self.board, self._back)
        return Box(np.array([0, -back / 2, 0]), size - [2 * board, back, 2 * board])

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        return fitted(_hollow(own_size(size, 1), self.board, self._back), size, 1)

    @property
    def _back(self) -> float:
        return self.back * (self.back >= 0.003)


def _thicknesses(size: np.ndarray, wall: float, floor: float) -> tuple[float, float]:
    """Return the walls and the floor of a hollow box, thinner where they would leave no space inside."""
    return min(wall, 0.3 * size[:2].min()), min(floor, 0.4 * size[2])


def _hollow(size: np.ndarray, wall: float, floor: float) -> Mesh:
    """Return a box that is open toward +z, and at both ends if it has no floor."""
    wall, floor = _thicknesses(size, wall, floor)
    depth, ease = size[2], 0.7 * outlines.easing(min(wall, size[2]))
    steps = [(wall - ease, depth), (wall, depth - ease)]
    steps += [(wall, floor)] if floor else [(wall, ease), (wall - ease, 0)]
    return _stepped(size, ease, steps, through=not floor)


def _stepped(size: np.ndarray, ease: float, steps: list[tuple[float, float]], through: bool) -> Mesh:
    """Return an eased block whose +z face goes on inward by `(inset, z)` steps, with the grain around it."""
    insets, heights = np.array([(ease, 0), (0, ease), (0, size[2] - ease), (ease, size[2]), *steps]).T
    cuts = np.where(np.arange(len(insets)) < 4, ease, min(_INNER_CORNER, ease))
    rings = stacked(outlines.rectangles(size[:2] / 2 - insets[:, None], cuts), heights)
    return tube(rings, True, grain="around", looped=through)
