"""Members, which are parts still being assembled: blocks, rods and bent rods, and their symmetric copies."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...components.coded import Coded
from ...components.loft import Loft
from ...components.sweep import Sweep
from ...geometry.box import Box, rotation_matrix
from ...shape import Joint

Span = tuple[float, float]
Point = Sequence[float] | np.ndarray
Geometry = Loft | Coded

LET_IN = 0.002
"""How far a member reaches into the one that it is fixed to."""
MOST_COPIES = 10
_AXES = np.eye(3)


@dataclass(frozen=True, eq=False)
class Member:
    """A `Part` with a material role. Members that hold the same `twins` object are copies of each other."""

    label: str
    box: Box
    geometry: Geometry | None = None
    role: str = ""
    children: tuple["Member", ...] = ()
    twins: object = None
    joint: Joint | None = None

    def solids(self) -> Iterator["Member"]:
        """Yield the members at or below this one that have a geometry."""
        if self.geometry is not None:
            yield self
        for child in self.children:
            yield from child.solids()

    def transformed(self, linear: np.ndarray, offset: Point) -> "Member":
        """Return the member turned or mirrored by a `(3, 3)` matrix, and then moved."""
        box, joint = Box(linear @ self.box.centre + offset, self.box.size, linear @ self.box.axes), self.joint
        if joint:
            sense = 1 if joint.type == "slide" else round(np.linalg.det(linear))
            axis, origin = sense * linear @ joint.axis, linear @ joint.origin + offset
            joint = Joint(joint.type, tuple(axis.tolist()), tuple(origin.tolist()), joint.limits)
        children = tuple(child.transformed(linear, offset) for child in self.children)
        return Member(self.label, box, self.geometry, self.role, children, self.twins, joint)

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> "Member":
        """Return the member shifted."""
        return self.transformed(_AXES, (x, y, z))

    def flipped(self, axis: int = 0) -> "Member":
        """Return the member's mirror image, by default from right to left."""
        return self.transformed(_AXES - 2 * np.diag(_AXES[axis]), (0, 0, 0))

    def turned(self, axis: int, angle: float, pivot: Point = (0, 0, 0)) -> "Member":
        """Return the member turned by `angle` radians about one of the world's axes through a point."""
        turn = rotation_matrix(_AXES[axis] * angle)
        return self.transformed(turn, pivot - turn @ pivot)

    def raked(self, angle: float, y: float, z: float) -> "Member":
        """Return a member that was built upright on the origin, leaning back from the line at `y` and `z`."""
        return self.transformed(rotation_matrix(-_AXES[0] * angle), (0, y, z))


def span(length: float, middle: float = 0) -> Span:
    """Return the two ends of a length."""
    return middle - length / 2, middle + length / 2


def grown(ends: Span, by: float) -> Span:
    """Return a span that is longer at both ends."""
    return ends[0] - by, ends[1] + by


def block(label: str, x: Span, y: Span, z: Span, role: str, geometry: Geometry | None = None) -> Member:
    """Return an upright member between its walls; by default an eased box."""
    low, high = np.array([x, y, z], float).T
    size = high - low
    return Member(label, Box((low + high) / 2, size), geometry or Loft(int(size.argmax())), role)


def rod(
    label: str, start: Point, end: Point, section: float | Span, role: str, shape: Geometry | float = 0.0
) -> Member:
    """Return a straight member, whose box is turned as little as may be from the world's axes.

    `section` is its size along the two other axes, in order. `shape` is a roundness, or an upright geometry.
    """
    run = np.subtract(end, start)
    length = math.hypot(*run)
    axis = int(np.abs(run).argmax()) if isinstance(shape, int | float) else 2
    way = run / math.copysign(length, run[axis])
    halfway = way + _AXES[axis]
    axes = _AXES - np.outer(halfway, halfway) / halfway[axis] + 2 * np.outer(way, _AXES[axis])
    size = list(section) if isinstance(section, tuple) else [section, section]
    size.insert(axis, length)
    geometry = Loft(axis, float(shape)) if isinstance(shape, int | float) else shape
    return Member(label, Box(np.add(start, end) / 2, np.array(size), axes), geometry, role)


def crossbar(label: str, end: Point, section: float | Span, role: str, roundness: float = 0) -> Member:
    """Return a rod from a point on the right to its mirror image on the left."""
    return rod(label, (-end[0], end[1], end[2]), end, section, role, roundness)


def traced(
    label: str, axis: int, across: Span, path: Sequence[Span], role: str, **sweep: Any
) -> tuple[Member, np.ndarray]:
    """Return a member bent along a path in the plane normal to `axis`, and its `(n, 2)` centre line."""
    geometry, bounds, line = Sweep.along(np.array(path, float), axis=axis, **sweep)
    walls = [(low, high) for low, high in bounds.T.tolist()]
    walls.insert(axis, across)
    return block(label, walls[0], walls[1], walls[2], role, geometry), line


def bent(label: str, axis: int, across: Span, path: Sequence[Span], role: str, **sweep: Any) -> Member:
    """Return the member of `traced` alone."""
    return traced(label, axis, across, path, role, **sweep)[0]


def grounded(member: Member) -> Member:
    """Return the member raised or lowered until its box rests on the floor."""
    return member.moved(z=-member.box.low[2])


def group(label: str, children: Sequence[Member], joint: Joint | None = None) -> Member:
    """Return a node whose upright box holds its children."""
    box = Box.enclosing(solid.box for child in children for solid in child.solids())
    return Member(label, box, children=tuple(children), joint=joint)


def _twinned(member: Member) -> Member:
    return replace(member, twins=member.twins or object(), children=tuple(map(_twinned, member.children)))


def mirrored(*members: Member, axis: int = 0) -> list[Member]:
    """Return each member after its mirror twin."""
    return [copy for each in map(_twinned, members) for copy in (each.flipped(axis), each)]


def corners(member: Member) -> list[Member]:
    """Return a member at the right rear, and its three mirror twins."""
    return mirrored(*mirrored(member), axis=1)


def row(member: Member, count: int, axis: int, pitch: float) -> list[Member]:
    """Return twins at even steps along an axis, beginning with the member itself."""
    if count < 2:
        return [member] * count
    member = _twinned(member)
    return [member.transformed(_AXES, _AXES[axis] * pitch * at) for at in range(count)]


def radial(member: Member, count: int, start: float = 0) -> list[Member]:
    """Return twins at even angles about the Z axis, the first of them `start` steps from the member."""
    member = _twinned(member)
    return [member.turned(2, math.tau * (start + at) / count) for at in range(count)]


def fitting(length: float, pitch: float, least: int = 1, most: int = MOST_COPIES) -> int:
    """Return how many steps of about `pitch` make up a length, within limits."""
    return min(max(round(length / pitch), least), most)
