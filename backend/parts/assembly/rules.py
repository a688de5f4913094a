"""Faults of workmanship, which a shape can have and still be one piece and stand."""

from collections import Counter

import numpy as np

from ...geometry.box import Box, is_rod
from ...geometry.obb import OrientedBoxes
from ...shape import Part
from ...vocabulary import Category, Label
from .snapping import flush_faces

_CROWDED = 0.4
_WALL_DEPTH = 0.07


def count(root: Part, category: Category) -> int:
    """Count loose ends, feet in the air, z-fighting, parts that crowd their kind, and unfinished cases."""
    leaves = root.leaves()
    boxes, labels = (
        OrientedBoxes([leaf.box for leaf in leaves]),
        [category.label(leaf.label) for leaf in leaves],
    )
    grounded = np.array([leaf.box.low[2] < root.slot_box.low[2] + 0.004 for leaf in leaves])
    hovering = np.array([label.grounded for label in labels]) & ~grounded
    fighting = flush_faces(boxes, np.ones(len(leaves), bool), root.slot_box.low[2]).any(axis=(1, 2))
    flawed = _loose_ends(labels, boxes, grounded) | hovering | fighting | _crowding(leaves, labels)
    return int(flawed.sum()) + ("case" in category.rules and _unfinished_case(root, category))


def wall_cover(leaves: list[Part], box: Box, axis: int, side: int) -> dict[str, float]:
    """Return the fraction of one wall of the box that each label closes, seen from outside."""
    across = np.arange(3) != axis
    points = np.stack(np.meshgrid(*[np.linspace(-0.85, 0.85, 9)] * 2), axis=-1).reshape(-1, 1, 2)
    corners = box.to_unit(np.array([leaf.box.corners for leaf in leaves]))
    within = (points > corners.min(axis=1)[:, across]) & (points < corners.max(axis=1)[:, across])
    depths = np.where(
        within.all(axis=2), box.size[axis] * (1 - (side * corners[..., axis]).max(axis=1)) / 2, np.inf
    )
    hits = Counter(leaves[index].label for index in depths.argmin(axis=1)[depths.min(axis=1) < _WALL_DEPTH])
    return {label: count / len(points) for label, count in hits.items()}


def _unfinished_case(root: Part, category: Category) -> bool:
    """Return whether a case lacks a top, sides, a visible front, or a back behind its doors."""
    above_base = [part for part in root.children if category.label(part.label).in_case != "base"]
    if not (leaves := [leaf for part in above_base for leaf in part.leaves()]):
        return True
    roles = {leaf.label: category.label(leaf.label).in_case for leaf in leaves}
    body = Box.enclosing(leaf.box for leaf in leaves)
    top, left, right, front, back = (
        wall_cover(leaves, body, *wall) for wall in ((2, 1), (0, -1), (0, 1), (1, -1), (1, 1))
    )
    doors = sum(front.pop(label, 0) for label, role in roles.items() if role == "front")
    return (
        sum(cover for label, cover in top.items() if roles[label] == "top") < 0.85
        or min(sum(left.values()), sum(right.values())) < 0.85
        or sum(front.values()) > 0.4
        or (doors > 0 and (sum(back.values()) < 0.85 or doors < 0.35))
        or _has_missing_front([leaf.box for leaf in leaves if roles[leaf.label] == "front"])
        or _has_unheld_board(leaves, category)
    )


def _has_missing_front(fronts: list[Box]) -> bool:
    """Return whether a door or a drawer is missing from among the others."""
    return (
        bool(fronts)
        and sum(box.extents[::2].prod() for box in fronts) < 0.9 * Box.enclosing(fronts).size[::2].prod()
    )


def _has_unheld_board(leaves: list[Part], category: Category) -> bool:
    """Return whether a shelf or a divider ends in the air."""
    boxes = OrientedBoxes([leaf.box for leaf in leaves])
    beyond = boxes.centre[:, None, None] + boxes.normals * (boxes.half[:, :, None, None] + 0.001)
    held = boxes.holds(beyond.reshape(-1, 6, 3)).any(axis=1).reshape(-1, 3, 2).all(axis=2)
    axes = [category.label(leaf.label).held_axis for leaf in leaves]
    return any(axis is not None and not held[index, axis] for index, axis in enumerate(axes))


def _loose_ends(labels: list[Label], boxes: OrientedBoxes, grounded: np.ndarray) -> np.ndarray:
    spanning = np.array([label.held_beyond is not None for label in labels]) & is_rod(boxes.half)
    rod, other = np.nonzero(boxes.overlapping(0.01) & spanning[:, None])
    lengthwise = (
        boxes.axes[np.arange(len(labels)), :, boxes.half.argmax(axis=1)] / boxes.half.max(axis=1)[:, None]
    )
    along = np.einsum(
        "pkx,px->pk", boxes.meeting_points(rod, other) - boxes.centre[rod, None], lengthwise[rod]
    )
    held = grounded[:, None] & (lengthwise[:, 2:] * [-1, 1] < 0)
    held_beyond = np.array([label.held_beyond or 0 for label in labels])[rod, None]
    np.logical_or.at(held, rod, np.column_stack([-along.min(axis=1), along.max(axis=1)]) > held_beyond)
    return spanning & ~held.all(axis=1)


def _crowding(leaves: list[Part], labels: list[Label]) -> np.ndarray:
    """Return which leaves crowd one of their kind, as two legs side by side or a door across a drawer do."""
    low, high = np.array([(leaf.slot_box.low, leaf.slot_box.high) for leaf in leaves]).transpose(1, 0, 2)
    # Loose-fitting parts all count as one kind.
    kinds = np.where([label.loose_fitting for label in labels], "", [leaf.label for leaf in leaves])
    clearance = np.array([label.clearance for label in labels])
    low, high = low - np.outer(clearance, [1, 1, 0]), high + np.outer(clearance, [1, 1, 0])
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(axis=2)
    limit = np.where(clearance > 0, 0.02, _CROWDED) * shared.diagonal()
    return ((shared > limit[:, None]) & (kinds[:, None] == kinds)).sum(axis=1) > 1
