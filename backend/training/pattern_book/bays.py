"""The bays of a case: doors, drawers and shelves, with their handles and joints.

A door or a drawer never leaves the lane straight ahead of its own opening, so no two of them can collide.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from ...components.bay import Drawer, Front
from ...components.hardware import SIZES, Hardware
from ...shape import Joint
from .choices import Choices
from .members import Member, Span, block, fitting, group, grown, mirrored, rod, row, span

FRONT = 0.018
"""The thickness of doors and of drawers' fronts."""
_GAP = 0.0015
"""The clearance all round a front."""
_CLOSE = 0.0004
"""The clearance where a moving part is held: at a door's hinges, and behind a drawer."""
_WIDEST_DOOR = 0.62


class Cell(NamedTuple):
    """A space in a case, and the part of the case's face that its fronts cover."""

    x: Span
    y: Span
    z: Span
    face_x: Span
    face_z: Span
    overlay: bool

    @property
    def face_y(self) -> Span:
        """Where the fronts lie: before the case, or just within it."""
        start = self.y[0] - FRONT - _CLOSE if self.overlay else self.y[0] + 0.001
        return start, start + FRONT


def _handle(
    c: Choices, x: float, y: float, z: float, room: float, sunk: float, upright: bool
) -> list[Member]:
    """Return a handle, if the design has any, fixed `sunk` metres behind a face at `y`."""
    style = c.pick("handle")
    if style == "none":
        return []
    style = "knob" if upright and style == "cup" else style
    length, reach, height = SIZES[style]
    length = min(length * c["handle_length"], room) if style in ("bar", "bow") else length
    width, height = (height, length) if upright else (length, height)
    shape = Hardware(style, c["handle_roundness"])
    return [
        block(
            "handle", span(width, x), (y - reach + sunk, y + sunk + 0.001), span(height, z), "handle", shape
        )
    ]


def _door(c: Choices, cell: Cell, x: Span, y: Span, glazed: bool) -> Member:
    """Return a door that is hinged at its right edge."""
    z = grown(cell.face_z, -_GAP)
    shape = Front("glazed" if glazed else c.pick("front"), c["stile"])
    door = block("door", x, y, z, "front", shape)
    width, _, height = door.box.size
    margin = min(0.04 + 0.08 * c["handle_length"], height / 2)
    level = min(max(c["handle_level"], z[0] + margin), z[1] - margin)
    edge = min(c["stile"], 0.24 * min(width, height)) / 2
    children = _handle(c, x[0] + edge, y[0], level, 0.6 * height, 0.005 * (shape.style == "fluted"), True)
    # It stops before its handle would pass the line of its hinges.
    opening = math.atan2(width - edge - 0.016, 0.034) if children else math.pi / 2
    if glazed:
        pane = shape.pane(door.box.size).placed_in(door.box)
        children.append(replace(block("pane", x, y, z, "glass"), box=pane))
    joint = Joint("hinge", (0, 0, 1), (x[1], y[0], sum(z) / 2), (0, opening))
    return replace(door, children=tuple(children), joint=joint)


def _doors(c: Choices, cell: Cell, glazed: bool, hinge_left: bool) -> list[Member]:
    width, middle = cell.face_x[1] - cell.face_x[0], sum(cell.face_x) / 2
    pair, hinge = width > _WIDEST_DOOR, width / 2 - (_GAP if cell.overlay else _CLOSE)
    door = _door(c, cell, (_GAP if pair else _GAP - width / 2, hinge), cell.face_y, glazed)
    doors = mirrored(door) if pair else [door.flipped() if hinge_left else door]
    return [each.moved(middle) for each in doors]


def _sliding_doors(c: Choices, cell: Cell) -> list[Member]:
    """Return two doors on their own tracks, which slide toward each other."""
    half, middle, doors = (cell.x[1] - cell.x[0]) / 2, sum(cell.x) / 2, []
    for track in range(2):
        y = span(FRONT, cell.y[0] + 0.012 + track * (FRONT + 0.003))
        door = _door(c, cell._replace(face_z=grown(cell.z, _GAP - _CLOSE)), (_CLOSE - half, 0.015), y, False)
        joint = Joint("slide", (1, 0, 0), (-half, y[0], cell.z[0]), (0, (half - 0.1) / 2))
        door = replace(door, joint=joint)
        doors.append((door.flipped() if track else door).moved(middle))
    return doors


def _drawers(c: Choices, cell: Cell, count: int) -> list[Member]:
    pitch, style = (cell.face_z[1] - cell.face_z[0]) / count, c.pick("front")
    x, z = grown(cell.face_x, -_GAP), grown((cell.face_z[0], cell.face_z[0] + pitch), -_GAP)
    y, width, middle = (cell.face_y[0], cell.y[1] - _CLOSE), x[1] - x[0], sum(x) / 2
    shape = Drawer(
        style, 0.7 * c["stile"], thickness=FRONT, clearance=c["board"] + 0.002 if cell.overlay else 0.004
    )
    sunk = {"slab": 0, "shaker": shape.relief}.get(style, 0.005)
    two = width > 0.62 and c.chance("two_handles")
    handles = _handle(c, 0.27 * width * two, y[0], sum(z) / 2, (0.25 if two else 0.5) * width, sunk, False)
    children = tuple(each.moved(middle) for each in (mirrored(*handles) if two else handles))
    joint = Joint("slide", (0, -1, 0), (middle, y[0], sum(z) / 2), (0, 0.7 * (y[1] - y[0])))
    return row(
        replace(block("drawer", x, y, z, "front", shape), children=children, joint=joint), count, 2, pitch
    )


def _shelves(c: Choices, cell: Cell, setback: float, count: int | None = None) -> list[Member]:
    height, board = cell.z[1] - cell.z[0], c["board"]
    count = fitting(height, c["shelf_pitch"], 1, 8) - 1 if count is None else count
    pitch, y = (height + board) / (count + 1), (cell.y[0] + setback, cell.y[1] - 0.001)
    shelf = block("shelf", grown(cell.x, 0.001), y, span(board, cell.z[0] - board / 2 + pitch), "board")
    return row(shelf, count, 2, pitch)


def _staggered(c: Choices, cell: Cell) -> list[Member]:
    """Return shelves with one divider between each two, by turns to the left and to the right."""
    shelves, board = _shelves(c, cell, 0.004), c["board"]
    count, offset = len(shelves) + 1, c.between(0.12, 0.25) * (cell.x[1] - cell.x[0])
    pitch, y = (cell.z[1] - cell.z[0] + board) / count, (cell.y[0] + 0.006, cell.y[1] - 0.002)
    for at in range(2):
        z = grown((cell.z[0] + at * pitch, cell.z[0] + (at + 1) * pitch - board), 0.001)
        divider = block("divider", span(board, sum(cell.x) / 2 + offset * (2 * at - 1)), y, z, "board")
        shelves += row(divider, (count + 1 - at) // 2, 2, 2 * pitch)
    return shelves


def _contents(c: Choices, cell: Cell, name: str, hinge_left: bool) -> list[Member]:
    if name == "niche":
        return []
    if name == "open":
        return _shelves(c, cell, 0.004)
    if name == "drawer":
        return _drawers(c, cell, 1)
    if name == "pair":
        board, middle = c["board"], sum(cell.x) / 2
        x = (board / 2, cell.x[1] - middle)
        right = cell._replace(x=x, face_x=(0, cell.face_x[1] - middle) if cell.overlay else x)
        divider = block("divider", span(board), grown(cell.y, -0.0004), grown(cell.z, 0.001), "board")
        return [each.moved(middle) for each in (divider, *mirrored(*_drawers(c, right, 1)))]
    if name == "staggered":
        return _staggered(c, cell)
    if name == "drawers":
        height = cell.z[1] - cell.z[0]
        return _drawers(c, cell, fitting(height, c["drawer_height"], 1, max(1, min(7, int(height / 0.125)))))
    if name == "sliding":
        return _sliding_doors(c, cell) + _shelves(c, cell, 0.05)
    doors = _doors(c, cell, name == "glazed", hinge_left)
    if name != "hanging":
        return doors + _shelves(c, cell, FRONT + 0.006)
    y, z = sum(cell.y) / 2, cell.z[1] - 0.3
    rail = rod("rail", (cell.x[0] - 0.001, y, z), (cell.x[1] + 0.001, y, z), 0.025, "metal", 1)
    return [*doors, rail, *_shelves(c, cell._replace(z=(cell.z[1] - 0.48, cell.z[1])), FRONT + 0.006, 1)]


def bay(c: Choices, whole: Cell, stack: str, hinge_left: bool = False) -> list[Member]:
    """Return a bay, unless it is empty, from cells such as `drawer / door`, which are listed top first."""
    board, cells = c["board"], [each.strip().partition(":") for each in stack.split("/")]
    low, top = whole.face_z
    heights = [float(share or 0) * (top - low) for _, _, share in cells]
    if len(cells) > 1:
        drawer = max(min(c["drawer_height"], 0.36 * (top - low)), 0.125)
        heights = [
            drawer if cell[0] in ("drawer", "pair") else each
            for cell, each in zip(cells, heights, strict=True)
        ]
    rest, members = (top - low - sum(heights)) / max(heights.count(0), 1), []
    for at, ((name, _, _), height) in enumerate(zip(cells, heights, strict=True)):
        last = at == len(cells) - 1
        bottom = low if last else top - (height or rest)
        z = (whole.z[0] if last else bottom + board / 2, top - board / 2 if at else whole.z[1])
        cell = whole._replace(z=z, face_z=(bottom, top) if whole.overlay else z)
        members += _contents(c, cell, name, hinge_left)
        if not last:
            members.append(
                block("divider", grown(whole.x, 0.001), grown(whole.y, -0.0002), span(board, bottom), "board")
            )
        top = bottom
    return [group("bay", members)] if members else []
