"""Rebuilding the blocks of a cabinet as a hollow case of boards, with doors and drawers on its face.

Everything is measured from the slots of the top-level parts, which resampling leaves as they are. New parts
therefore fit those that stay, and where the old ones are irregular, the new ones are cut back to clear them.
"""

import itertools
from collections.abc import Collection

import numpy as np

from ..components.bay import Carcass, Tray
from ..components.loft import Loft
from ..geometry.box import Box
from ..shape import Part
from ..vocabulary import Category
from . import fronts, interior
from .bounds import HIGH, LOW, OUTWARD, X, Y, Z, bounds_of, box_of, clear_of, overlap, remapped, size_of
from .interior import InnerBoard
from .style import FinishStyle

_WALLS = {(Z, HIGH): "top", (X, LOW): "side", (X, HIGH): "side", (Z, LOW): "bottom", (Y, HIGH): "back"}
"""The board at each axis and side. Each butts against those before it."""
_FACING = {"shelf": Z, "divider": X}
_MIN_CASE, _MIN_FRONT, _MAX_DOOR_WIDTH = 0.15, 0.05, 0.68
_MIN_BOARD, _MAX_BOARD = 0.016, 0.025
_GLUE = 0.00004
"""Butted boards overlap by this many metres, so that rounding cannot part them."""
_KICK_HEIGHT, _KICK_RECESS = 0.06, 0.02


def finish_case(root: Part, targets: Collection[Part], category: Category, style: FinishStyle) -> None:
    """Give the leaves at or below the targets their finished boxes, components, joints and fittings."""
    body = [
        part
        for part in root.children
        if category.label(part.label).in_case != "base"
        and any(category.label(leaf.label).component for leaf in part.leaves())
    ]
    if body and Box.enclosing(part.slot_box for part in body).size.min() > _MIN_CASE:
        _Case(root, body, targets, category, style).finish()


class _Case:
    """One cabinet while it is being finished. Only the parts in `free` may change."""

    def __init__(
        self, root: Part, body: list[Part], targets: Collection[Part], category: Category, style: FinishStyle
    ) -> None:
        self.root, self.body, self.targets, self.category, self.style = root, body, targets, category, style
        self.free = {part for target in targets for part in target.walk()}
        self.bases = [part for part in root.children if category.label(part.label).in_case == "base"]
        self.outer = bounds_of(Box.enclosing(part.slot_box for part in body))
        floor = root.slot_box.low[Z]
        self.outer[LOW, Z] = max(self.outer[LOW, Z], floor + 0.03) if self.bases else floor
        self.kick = 0 if self.bases else min(_KICK_HEIGHT, 0.1 * size_of(self.outer)[Z])

        self.carcass = self.outer.copy()
        """The case without its fronts."""
        fixed_sides = [leaf for leaf in self._leaves("side", "carcass") if leaf not in self.free]
        fixed_fronts = [leaf for leaf in self._leaves("door", "drawer") if leaf not in self.free]
        if fixed_sides:
            self.carcass[LOW, Y] = min(leaf.box.low[Y] for leaf in fixed_sides)
        elif fixed_fronts:
            back = max(leaf.box.high[Y] for leaf in fixed_fronts)
            self.carcass[LOW, Y] = min(back + fronts.STANDOFF, self.outer[:, Y].mean())
        elif self._leaves("door", "drawer"):
            self.carcass[LOW, Y] += fronts.THICKNESS

        self.face = self.carcass.copy()
        """The outline that the fronts may cover."""
        self.face[LOW, Z] += self.kick
        self.cavity = self.face - (_MAX_BOARD + fronts.REVEAL) * OUTWARD
        """The space that is free for drawers, however thick the walls are."""

    def finish(self) -> None:
        self._fit_base()
        self._build_walls()
        self._split_wide_doors()
        tiles = self._tile_fronts()
        self._fit_interior(tiles)
        self._hang_fronts(tiles)

    def _role(self, leaf: Part) -> str | None:
        label = self.category.label(leaf.label)
        if label.component == "front":
            return "door" if label.joint == "hinge" else "drawer"
        return label.board if label.component == "board" else label.component

    def _leaves(self, *roles: str) -> list[Part]:
        return [leaf for part in self.body for leaf in part.leaves() if self._role(leaf) in roles]

    def _parent(self, leaf: Part) -> Part:
        return next(part for part in self.root.walk() if leaf in part.children)

    def _can_have_new_siblings(self, leaf: Part) -> bool:
        return self._parent(leaf) in self.free and leaf not in self.body

    def _remove(self, leaf: Part) -> bool:
        """Remove a leaf unless it is the last of its group, and return whether it is gone."""
        if removable := self._can_have_new_siblings(leaf) and len(self._parent(leaf).children) > 1:
            self._parent(leaf).children.remove(leaf)
        return removable

    def _add_beside(self, sibling: Part, label: str, bounds: np.ndarray, twins: int | None) -> Part:
        part = Part(label, box_of(bounds), twins=twins, predicted_box=box_of(bounds), mesh=sibling.mesh)
        self._parent(sibling).children.append(part)
        self.free.add(part)
        return part

    def _new_twins(self) -> int:
        return 1 + max(part.twins or 0 for part in self.root.walk())

    def _add_board(self, owner: Part, board: str, bounds: np.ndarray) -> None:
        """Give a free part one more board as a fitting, if the pack has such a fitting for it."""
        for name in self.category.label(owner.label).fittings:
            if owner in self.free and self.category.label(name).board == board:
                owner.children.append(Part(name, box_of(bounds), geometry=Loft()))

    def _fixed_trays(self) -> list[np.ndarray]:
        fixed = (part for part in self.root.walk() if part not in self.free)
        return [bounds_of(part.box) for part in fixed if isinstance(part.geometry, Tray)]

    def _fit_base(self) -> None:
        """Bring the base in under the carcass, and end it at the carcass's underside."""
        underside = self.carcass[LOW, Z]
        for base in self.bases:
            slot = bounds_of(base.slot_box)
            under = slot.clip(*(self.carcass - 0.004 * OUTWARD))
            under[:, Z] = slot[:, Z]
            if all(
                _within_plan(bounds_of(leaf.box), under) for leaf in self.free.intersection(base.leaves())
            ):
                under = slot  # The new parts need not move.
            highest = max(leaf.box.high[Z] for leaf in base.leaves())
            for leaf in self.free.intersection(base.leaves()):
                if np.abs(leaf.box.axes.diagonal()).min() > 0.9999 and size_of(under).min() > 0:
                    bounds = remapped(bounds_of(leaf.box), slot, under)
                    if bounds[HIGH, Z] > min(underside, highest) - 0.015:
                        bounds[:, Z] = min(bounds[LOW, Z], underside - 0.02), underside + _GLUE
                    leaf.box = box_of(bounds, leaf.box)

    def _build_walls(self) -> None:
        """Put one board on each of the five walls, or else hollow out a one-piece carcass."""
        walls = self._leaves(*_WALLS.values())
        free_walls = [leaf for leaf in walls if leaf in self.free]
        if carcasses := self._leaves("carcass"):
            largest = max(carcasses, key=lambda leaf: (leaf not in self.free, leaf.box.volume))
            for leaf in [*free_walls, *self.free.intersection(carcasses) - {largest}]:
                self._remove(leaf)
            if largest in self.free:
                largest.box = box_of(self.face, largest.box)
                largest.geometry = Carcass(self.style.board, self.style.board)
                if self.kick:
                    self._add_board(largest, "kick", self._kick_bounds(self.face[LOW, Z], whole=True))
            return

        fixed = [leaf.box.size.min() for leaf in walls if leaf not in self.free]
        thickness = float(np.clip(min(fixed), _MIN_BOARD, _MAX_BOARD)) if fixed else self.style.board
        host = next(filter(self._can_have_new_siblings, free_walls), None)
        inside, side_twins, placed = self.carcass.copy(), self._new_twins(), set()
        for (axis, side), role in _WALLS.items():
            sign, bounds = OUTWARD[side, 0], inside + _GLUE * OUTWARD
            bounds = bounds.clip(*self.carcass)
            bounds[side, axis] = self.face[side, axis]
            bounds[1 - side, axis] = bounds[side, axis] - sign * thickness
            claims = [
                leaf
                for leaf in self._leaves(role)
                if axis != X or sign * (leaf.box.centre[X] - self.outer[:, X].mean()) > 0
            ]
            wall = max(
                claims, key=lambda leaf: (leaf not in self.free, sign * leaf.box.centre[axis]), default=None
            )
            names = [name for name, label in self.category.labels.items() if label.board == role]
            if wall is None and host and names:
                wall = self._add_beside(host, names[0], bounds, side_twins if axis == X else None)
            if wall is None:
                continue
            if wall in self.free:
                if role == "top" and self._can_cap(bounds):
                    bounds[LOW, Y] = min(self.outer[LOW, Y], bounds[LOW, Y])
                wall.box, wall.geometry = box_of(bounds, wall.box), Loft()
                if role == "bottom" and self.kick:
                    self._add_board(wall, "kick", self._kick_bounds(bounds[LOW, Z], whole=False))
            placed.add(wall)
            inside[side, axis] = bounds_of(wall.box)[1 - side, axis]
        for leaf in free_walls:
            if leaf not in placed:
                self._remove(leaf)

    def _can_cap(self, top: np.ndarray) -> bool:
        fixed = [leaf for leaf in self._leaves("door", "drawer") if leaf not in self.free]
        return self.style.capped and all(leaf.box.high[Z] < top[LOW, Z] - 0.001 for leaf in fixed)

    def _kick_bounds(self, top: float, whole: bool) -> np.ndarray:
        """Return a recessed board below the bottom, or a whole plinth where no sides reach the floor."""
        bounds = self.carcass - interior.HOUSING * OUTWARD
        bounds[:, Z] = self.carcass[LOW, Z], top + _GLUE
        bounds[LOW, Y] = self.carcass[LOW, Y] + _KICK_RECESS
        if not whole:
            bounds[HIGH, Y] = bounds[LOW, Y] + interior.THICKNESS
        return bounds

    def _split_wide_doors(self) -> None:
        for door in self._leaves("door"):
            slot = bounds_of(door.slot_box)
            if size_of(slot)[X] > _MAX_DOOR_WIDTH and self._can_have_new_siblings(door):
                count = 2 * int(np.ceil(size_of(slot)[X] / (2 * _MAX_DOOR_WIDTH)))
                twins = door.twins or self._new_twins()
                for ends in itertools.pairwise(np.linspace(slot[LOW, X], slot[HIGH, X], count + 1)):
                    slot[:, X] = ends
                    self._add_beside(door, door.label, slot, twins)
                self._remove(door)

    def _tile_fronts(self) -> dict[Part, np.ndarray]:
        """Return the outline of every front, grown by half a reveal so that neighbours meet."""
        face, half_reveal = self.face.copy(), fronts.REVEAL / 2
        for top in self._leaves("top"):
            if top.box.low[Y] < face[LOW, Y] - 0.001:
                face[HIGH, Z] = min(face[HIGH, Z], top.box.low[Z] - half_reveal)
        leaves = self._leaves("door", "drawer")
        tiles = {
            leaf: bounds_of(leaf.box) + half_reveal * OUTWARD for leaf in leaves if leaf not in self.free
        }
        for tile in tiles.values():
            tile[:, Y] = face[:, Y]
        free = sorted(
            (leaf for leaf in leaves if leaf in self.free), key=lambda leaf: leaf.slot_box.extents[Z]
        )
        loose = fronts.tiled([bounds_of(leaf.slot_box) for leaf in free], list(tiles.values()), face)
        for leaf, tile in zip(free, loose, strict=True):
            if size_of(tile).min() > _MIN_FRONT:
                tiles[leaf] = tile
            else:
                self._remove(leaf)
        return tiles

    def _fit_interior(self, tiles: dict[Part, np.ndarray]) -> None:
        """Make boards of the shelves and dividers, and add a partition wherever a front lacks one."""
        for trim in self._leaves("trim"):
            if trim in self.free and not self._remove(trim):
                trim.box = box_of(bounds_of(trim.box).clip(*self.carcass), trim.box)
        doors, drawers = (
            [tiles[leaf] for leaf in self._leaves(role) if leaf in tiles] for role in ("door", "drawer")
        )
        wanted = interior.boards_behind(doors, drawers, self.face)
        found = {
            leaf: InnerBoard(axis, bounds_of(leaf.box))
            for role, axis in _FACING.items()
            for leaf in self._leaves(role)
        }
        boards = {leaf: board for leaf, board in found.items() if leaf not in self.free} | {
            part: InnerBoard(int(part.box.size.argmin()), bounds_of(part.box))
            for part in self.root.walk()
            if self._role(part) == "partition"
        }
        for leaf in filter(self.free.__contains__, found):
            board = found[leaf].aligned(wanted, drawers)
            if not (board.is_redundant(list(boards.values()), self.face) and self._remove(leaf)):
                boards[leaf] = board

        owner = next((leaf for leaf in self._leaves("back", "carcass") if leaf in self.free), None)
        missing = [
            each for each in wanted if owner and not each.is_redundant(list(boards.values()), self.face)
        ]

        def finished(board: InnerBoard) -> np.ndarray:
            bounds = board.housed([*boards.values(), *missing], self.face)
            return clear_of(bounds, self._fixed_trays(), 0.001, (board.across, Y))

        for leaf in self.free.intersection(boards):
            leaf.box, leaf.geometry = box_of(finished(boards[leaf]), leaf.box), Loft()
        if owner:
            for board in missing:
                self._add_board(owner, "partition", finished(board))

    def _hang_fronts(self, tiles: dict[Part, np.ndarray]) -> None:
        solid = [
            part
            for part in self.root.walk()
            if (part.geometry or part.mesh) and not any(part in leaf.walk() for leaf in tiles)
        ]
        obstacles = [bounds_of(part.box) for part in solid if not isinstance(part.geometry, Carcass)]
        obstacles += [bounds_of(leaf.box) for leaf in tiles if leaf not in self.free and not leaf.joint]
        doors = [tile for leaf, tile in tiles.items() if self._role(leaf) == "door"]
        for leaf, tile in tiles.items():
            if leaf not in self.free:
                continue
            slab = tile - fronts.REVEAL / 2 * OUTWARD
            behind = [
                part.box.low[Y] for part in solid if overlap(slab, bounds_of(part.box))[[X, Z]].min() > 1e-6
            ]
            back = min([self.carcass[LOW, Y], *behind]) - fronts.STANDOFF
            slab[:, Y] = back - fronts.THICKNESS, back
            if self._role(leaf) == "door":
                side = fronts.hinge_side(tile, doors, self.face)
                outermost = abs(tile[side, X] - self.face[side, X]) < fronts.REVEAL
                fronts.make_door(leaf, slab, side, outermost, self.style, self.category)
            else:
                fronts.make_drawer(leaf, slab, self.cavity, obstacles, self.style, self.category)


def _within_plan(inner: np.ndarray, outer: np.ndarray) -> bool:
    return bool(((inner - outer) * OUTWARD)[:, [X, Y]].max() < 0.003)
