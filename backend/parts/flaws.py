"""Faults of workmanship, which a shape can have and still be one piece and stand."""

from collections import Counter

import numpy as np

from ..geometry.box import Box, is_rod
from ..shape import Part
from .joinery import FRONTS, LOOSE_FITTING, Boxes, flush_faces

_SPANNING = {"leg", "column", "stretcher", "apron", "rail", "slat", "support"}
_ON_THE_FLOOR = {"runner", "foot", "pedestal", "plinth"}
_HELD, _LEG_HELD = 0.55, 0.85
"""A spanning rod is held at least this far from its middle on each side, where its ends are 1."""
_SPANS = {"shelf": 0, "divider": 2}
"""The axis along which each board of a cabinet is held at both ends."""
_CROWDED = 0.4
_WALL_DEPTH = 0.07


def count(root: Part) -> int:
    """Loose ends, feet in the air, z-fighting, parts that crowd their own kind, and unfinished cabinets."""
    leaves = root.leaves()
    boxes = Boxes([leaf.box for leaf in leaves])
    grounded = np.array([leaf.box.low[2] < root.layout.low[2] + 0.004 for leaf in leaves])
    hovering = np.array([leaf.label in _ON_THE_FLOOR for leaf in leaves]) & ~grounded
    fighting = flush_faces(boxes, np.ones(len(leaves), bool), root.layout.low[2]).any(axis=(1, 2))
    flawed = _loose_ends(leaves, boxes, grounded) | hovering | fighting | _crowding(leaves)
    return int(flawed.sum()) + _unfinished_cabinet(root)


def is_cabinet(root: Part) -> bool:
    """Whether the shape is built around a frame of panels."""
    return any(part.label == "frame" for part in root.children)


def wall_cover(leaves: list[Part], box: Box, axis: int, side: int) -> dict[str, float]:
    """Seen from outside one wall of the box: the share of it that each label closes, just behind the wall."""
    across = np.arange(3) != axis
    points = np.stack(np.meshgrid(*[np.linspace(-0.85, 0.85, 9)] * 2), axis=-1).reshape(-1, 1, 2)
    corners = box.to_unit(np.array([leaf.box.corners for leaf in leaves]))
    within = (points > corners.min(axis=1)[:, across]) & (points < corners.max(axis=1)[:, across])
    depths = np.where(
        within.all(axis=2), box.size[axis] * (1 - (side * corners[..., axis]).max(axis=1)) / 2, np.inf
    )
    hits = Counter(leaves[index].label for index in depths.argmin(axis=1)[depths.min(axis=1) < _WALL_DEPTH])
    return {label: count / len(points) for label, count in hits.items()}


def _unfinished_cabinet(root: Part) -> bool:
    """A cabinet needs a top and sides, a front that shows, and a back behind any doors."""
    if not is_cabinet(root):
        return False
    leaves = [leaf for part in root.children if part.label != "base" for leaf in part.leaves()]
    body = Box.enclosing(leaf.box for leaf in leaves)
    top, left, right, front, back = (
        wall_cover(leaves, body, *wall) for wall in ((2, 1), (0, -1), (0, 1), (1, -1), (1, 1))
    )
    doors = front.pop("door", 0) + front.pop("drawer", 0)
    return (
        top.get("top_panel", 0) + top.get("carcass", 0) < 0.85
        or min(sum(left.values()), sum(right.values())) < 0.85
        or sum(front.values()) > 0.4
        or (doors > 0 and (sum(back.values()) < 0.85 or doors < 0.35))
        or _gappy([leaf.box for leaf in leaves if leaf.label in FRONTS])
        or _hanging(leaves)
    )


def _gappy(fronts: list[Box]) -> bool:
    """A drawer is missing from among the others."""
    return (
        bool(fronts)
        and sum(box.extents[::2].prod() for box in fronts) < 0.9 * Box.enclosing(fronts).size[::2].prod()
    )


def _hanging(leaves: list[Part]) -> bool:
    """A shelf or a divider ends in the air."""
    boxes = Boxes([leaf.box for leaf in leaves])
    beyond = boxes.centre[:, None, None] + boxes.normals * (boxes.half[:, :, None, None] + 0.001)
    held = boxes.holds(beyond.reshape(-1, 6, 3)).any(axis=1).reshape(-1, 3, 2).all(axis=2)
    return any(
        not held[index, _SPANS[leaf.label]] for index, leaf in enumerate(leaves) if leaf.label in _SPANS
    )


def _loose_ends(leaves: list[Part], boxes: Boxes, grounded: np.ndarray) -> np.ndarray:
    spanning = np.array([leaf.label in _SPANNING for leaf in leaves]) & is_rod(boxes.half)
    rod, other = np.nonzero(boxes.overlapping(0.01) & spanning[:, None])
    lengthwise = (
        boxes.axes[np.arange(len(leaves)), :, boxes.half.argmax(axis=1)] / boxes.half.max(axis=1)[:, None]
    )
    along = np.einsum(
        "pkx,px->pk", boxes.meeting_points(rod, other) - boxes.centre[rod, None], lengthwise[rod]
    )
    held = grounded[:, None] & (lengthwise[:, 2:] * [-1, 1] < 0)
    least = np.where([leaf.label == "leg" for leaf in leaves], _LEG_HELD, _HELD)[rod, None]
    np.logical_or.at(held, rod, np.column_stack([-along.min(axis=1), along.max(axis=1)]) > least)
    return spanning & ~held.all(axis=1)


def _crowding(leaves: list[Part]) -> np.ndarray:
    """Two legs side by side, or a door across a drawer."""
    low, high = np.array([(leaf.layout.low, leaf.layout.high) for leaf in leaves]).transpose(1, 0, 2)
    labels = np.array(["front" if leaf.label in LOOSE_FITTING else leaf.label for leaf in leaves])
    elbow_room = (labels == "leg")[:, None] * np.array([0.04, 0.04, 0])
    low, high = low - elbow_room, high + elbow_room
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(axis=2)
    most = np.where(labels == "leg", 0.02, _CROWDED) * shared.diagonal()
    return ((shared > most[:, None]) & (labels[:, None] == labels)).sum(axis=1) > 1
