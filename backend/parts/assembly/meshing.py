"""Meshing a tree's leaves and fittings from their boxes and components."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...components.loft import Loft, plain_box
from ...geometry.box import Box
from ...geometry.mesh import Mesh
from ...shape import Part
from ..structure.symmetry import twin_sets

_LONGEST_FOOT_CUT = 0.06
_FOOT_CHAMFER = 0.0026
"""Vertices within this many metres of a leg's end belong to its eased edge."""
_MAX_STRETCH = 0.001
"""A finished mesh may be stretched by this fraction without being made again."""
_COARSER = (0.7, 0.5, 0.35, 0.25)
"""The factors by which the detail is lowered, in turn, to meet a budget."""


class Resolution(NamedTuple):
    """How finely a part shape is meshed."""

    detail: float
    faces: int
    """The most triangles in the whole shape, or 0 for no limit."""


def build(root: Part, targets: Collection[Part], resolution: Resolution) -> None:
    """Mesh the leaves at or below the targets, and fit the boxes of the groups to them.

    To meet a budget, the detail is lowered. If that is not enough, the densest leaves become boxes.
    """
    leaves = [leaf for target in targets for leaf in target.leaves()]
    boxes = {leaf: leaf.box for leaf in leaves}
    if rebuild(root, targets, leaves, resolution):
        return
    coarsest = resolution.detail * _COARSER[-1]
    for twins in sorted(twin_sets(leaves), key=lambda twins: -twins[0].triangle_count()):
        for leaf in twins:
            leaf.geometry = None
        _build(targets, boxes, root.slot_box.low[2], coarsest)
        if root.triangle_count() <= resolution.faces:
            return


def rebuild(root: Part, targets: Collection[Part], parts: Collection[Part], resolution: Resolution) -> bool:
    """Mesh these parts below the targets, as coarsely as the budget needs. Return whether it is met."""
    boxes = {part: part.box for part in parts}
    for factor in (1, *_COARSER):
        _build(targets, boxes, root.slot_box.low[2], resolution.detail * factor)
        if not resolution.faces or root.triangle_count() <= resolution.faces:
            return True
    return False


def _build(targets: Collection[Part], boxes: dict[Part, Box], floor: float, detail: float) -> None:
    shared: dict[object, Mesh] = {}
    for target in targets:
        for part in reversed(list(target.walk())):
            if part.members:
                enclosing = Box.enclosing((child.box for child in part.children), part.slot_box.axes)
                if part.joint or part is not target:  # Otherwise it stays where the user has it.
                    origin = np.array(part.joint.origin) if part.joint else part.slot_box.centre
                    part.matrix = Box(origin, part.slot_box.size).frame
                part.predicted_box, part.box, part.geometry = part.slot_box, enclosing, None
            elif part in boxes:
                part.box = boxes[part]
                _build_leaf(part, floor, detail, shared)


def _build_leaf(leaf: Part, floor: float, detail: float, shared: dict[object, Mesh]) -> None:
    """Mesh one part. Only a loft is mirrored with its box; other components face the shape's own front."""
    geometry = leaf.geometry or Loft()
    is_loft = isinstance(geometry, Loft)
    box = leaf.box if is_loft else leaf.box.upright()
    tilted_foot = is_loft and box.low[2] < floor + 0.001 and 0.7 < box.axes[2, 2] < 0.99999
    origin = np.array(leaf.joint.origin) if leaf.joint else box.centre
    offset = (box.centre - origin) @ box.axes
    key = (
        leaf.label,
        leaf.geometry and geometry.KIND,
        geometry.code.tobytes(),
        *box.size.round(6),
        *offset.round(6),
        tilted_foot and tuple(box.axes[2].round(6)),
    )
    if key not in shared:
        mesh = geometry.mesh(box.size, detail) if leaf.geometry else plain_box(box.size)
        mesh = _cut_at_floor(mesh, box, floor) if tilted_foot else mesh
        shared[key] = replace(mesh, vertices=mesh.vertices + offset)
    leaf.mesh, leaf.matrix = shared[key], replace(box, centre=origin).frame
    if tilted_foot:
        leaf.box = Box.around(leaf.mesh.transformed(leaf.matrix).vertices, box.axes)
        return
    for axis in (0, 1):  # A twin needs no negative scale if its mesh is its own mirror image.
        if box.axes[axis, axis] < 0 and not leaf.joint and leaf.loft.asymmetry(axis) < 1e-9:
            leaf.matrix[:3, axis] *= -1


def _cut_at_floor(mesh: Mesh, box: Box, floor: float) -> Mesh:
    """Lengthen a splayed leg until its whole end lies on the floor."""
    vertices = mesh.vertices.copy()
    bottom = vertices[:, 2].min()
    end = vertices[:, 2] < bottom + _FOOT_CHAMFER
    drop = bottom + (vertices[end, :2] @ box.axes[2, :2] + box.centre[2] - floor) / box.axes[2, 2]
    vertices[end, 2] -= drop if np.ptp(drop) < _LONGEST_FOOT_CUT else drop.min()
    return replace(mesh, vertices=vertices)


def stand(root: Part, size: np.ndarray, resolution: Resolution) -> None:
    """Put a new tree on the floor under the origin, and give it each length of `size` that is not 0.

    The parts are meshed again in their stretched boxes, so that eased edges and UVs keep their scale.
    """
    if size.any() and stretch(root, size) > _MAX_STRETCH:
        build(root, [root], resolution)
    stretch(root, size)
    root.predicted_box = None


def measure(root: Part) -> Box:
    """Return the axis-aligned box around all the meshes of a tree."""
    return Box.around(np.concatenate([mesh.bounds for _, mesh in root.placed_meshes()]))


def stretch(root: Part, size: np.ndarray) -> float:
    """Centre a tree and stretch its boxes and meshes to `size`. Return the largest relative change."""
    bounds = measure(root)
    scale = np.where(size > 0, size / bounds.size, 1)
    matrix = np.diag([*scale, 1])
    matrix[:3, 3] = -scale * np.append(bounds.centre[:2], bounds.low[2])
    stretched: dict[object, Mesh] = {}
    for part in root.walk():
        part.box, part.predicted_box = (
            part.box.transformed(matrix),
            part.predicted_box and part.predicted_box.transformed(matrix),
        )
        placed = matrix @ part.matrix
        part.matrix = np.column_stack([part.matrix[:, :3], placed[:, 3]])
        part.joint = part.joint and part.joint.transformed(matrix)
        if part.mesh and size.any():
            within = np.linalg.solve(part.matrix, placed)
            part.mesh = stretched.setdefault(
                (part.mesh, *within.round(9).flat), part.mesh.transformed(within)
            )
    root.box, root.matrix = bounds.transformed(matrix), np.eye(4)
    return float(np.abs(scale - 1).max())
