"""Letting everything that a central column carries turn about it."""

from collections.abc import Collection

import numpy as np

from ..geometry import solids
from ..shape import Joint, Part
from ..vocabulary import Category
from .bounds import HIGH, Z, bounds_of, box_of

_OFF_AXIS = 0.01
"""A new column within this many metres of the old axis keeps the joint that the other parts have."""


def add_swivel(root: Part, targets: Collection[Part], category: Category) -> None:
    """Give the same swivel to the new parts that a column carries, and end a new column under them.

    The tree must be meshed. Parts that stay lose their swivel if its column is gone, and never gain one.
    """
    free = {part for target in targets for part in target.walk()}
    column, carried = _column_and_load(root, category)
    kept = [part.joint for part in carried if part not in free]
    joint = None
    if column:
        x, y, _ = column.box.centre.tolist()
        joint = Joint("swivel", (0.0, 0.0, 1.0), (x, y, float(column.box.high[Z])), (0.0, 2 * np.pi))
        if kept:
            on_axis = all(old and np.hypot(old.origin[0] - x, old.origin[1] - y) < _OFF_AXIS for old in kept)
            joint = kept[0] if on_axis else None
    for part in root.walk():
        if (joint and part in carried) or (not joint and part.joint and part.joint.type == "swivel"):
            part.joint = joint
    if joint and column and column in free:
        _end_under(column, carried)


def _column_and_load(root: Part, category: Category) -> tuple[Part | None, list[Part]]:
    """Return the only upright column and the parts on it, if they can turn clear of the rest of the base."""
    found = [
        (top, leaf)
        for top in root.children
        for leaf in top.leaves()
        if category.label(leaf.label).joint == "swivel"
    ]
    if len(found) != 1:
        return None, []
    ((base, column),) = found
    others = [leaf for leaf in base.leaves() if leaf is not column]
    carried = [part for part in root.children if part is not base]
    carried += [leaf for leaf in others if leaf.box.low[Z] > column.box.centre[Z]]
    lowest = min((part.box.low[Z] for part in carried), default=-np.inf)
    clear = all(leaf in carried or leaf.box.high[Z] < lowest for leaf in others)
    upright = np.abs(column.box.axes.diagonal()).min() > 0.9999
    return (column, carried) if clear and upright and lowest > column.box.low[Z] else (None, [])


def _end_under(column: Part, carried: list[Part]) -> None:
    """Shorten the column to where it first meets what it carries."""
    bounds = bounds_of(column.box)
    shaft = solids.to_manifold(column.placed_meshes()[0][1])
    for part in carried:
        for _, mesh in part.placed_meshes():
            if shaft and (solid := solids.to_manifold(mesh)) and not (common := shaft ^ solid).is_empty():
                bounds[HIGH, Z] = min(bounds[HIGH, Z], common.bounding_box()[Z])
    column.box = box_of(bounds, column.box)
