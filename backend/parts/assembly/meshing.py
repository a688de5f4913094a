"""Meshes for a tree's leaves, from their boxes and codes."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...components.loft import Loft, plain_box
from ...geometry.box import Box
from ...geometry.mesh import Mesh, concatenate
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

    To meet a budget, the detail is lowered. If that is not enough, the dearest leaves become boxes.
    """
    boxes = {leaf: leaf.box for target in targets for leaf in target.leaves()}

    def fits_with(detail: float) -> bool:
        for leaf, box in boxes.items():
            leaf.box = box
        _build(targets, root.slot_box.low[2], detail)
        return not resolution.faces or root.triangle_count() <= resolution.faces

    details = [resolution.detail * factor for factor in (1, *_COARSER)]
    if any(map(fits_with, details)):
        return
    for twins in sorted(twin_sets(boxes), key=lambda twins: -twins[0].triangle_count()):
        for leaf in twins:
            leaf.geometry = None
        if fits_with(details[-1]):
            return


def _build(targets: Collection[Part], floor: float, detail: float) -> None:
    shared: dict[object, Mesh] = {}
    for target in targets:
        for part in reversed(list(target.walk())):
            if part.children:
                enclosing = Box.enclosing((child.box for child in part.children), part.slot_box.axes)
                if part is not target or part.mesh:  # A group that was one already stays where it is.
                    part.matrix = Box(part.slot_box.centre, part.slot_box.size).frame
                part.predicted_box, part.box, part.mesh, part.geometry = part.slot_box, enclosing, None, None
            else:
                _build_leaf(part, floor, detail, shared)


def _build_leaf(leaf: Part, floor: float, detail: float, shared: dict[object, Mesh]) -> None:
    geometry, box = leaf.geometry or Loft(), leaf.box
    tilted_foot = box.low[2] < floor + 0.001 and 0.7 < box.axes[2, 2] < 0.99999
    key = (
        leaf.label,
        leaf.geometry and geometry.KIND,
        geometry.code.tobytes(),
        *box.size.round(6),
        tilted_foot and tuple(box.axes[2].round(6)),
    )
    if key not in shared:
        mesh = geometry.mesh(box.size, detail) if leaf.geometry else plain_box(box.size)
        shared[key] = _cut_at_floor(mesh, box, floor) if tilted_foot else mesh
    leaf.mesh, leaf.matrix = shared[key], box.frame
    if tilted_foot:
        leaf.box = Box.around(leaf.mesh.transformed(box.frame).vertices, box.axes)
        return
    for axis in (0, 1):  # A twin needs no negative scale if its mesh is its own mirror image.
        if box.axes[axis, axis] < 0 and isinstance(geometry, Loft) and geometry.asymmetry(axis) < 1e-9:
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
    if size.any() and _stretch(root, size) > _MAX_STRETCH:
        build(root, [root], resolution)
    _stretch(root, size)


def _stretch(root: Part, size: np.ndarray) -> float:
    """Centre a tree and stretch its boxes and meshes to `size`. Return the largest relative change."""
    bounds = Box.around(concatenate([mesh for _, mesh in root.placed_meshes()]).vertices)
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
        part.matrix[:3, 3] = placed[:3, 3]
        if part.mesh and size.any():
            within = np.linalg.solve(part.matrix, placed)
            part.mesh = stretched.setdefault(
                (part.mesh, *within.round(9).flat), part.mesh.transformed(within)
            )
    root.box, root.predicted_box, root.matrix = bounds.transformed(matrix), None, np.eye(4)
    return float(np.abs(scale - 1).max())
