"""Finding and removing the ground plane that scenes are often saved with."""

from collections.abc import Sequence

import numpy as np

from . import shells
from .mesh import Mesh, concatenate

_BAND = 0.15
"""A floor lies within this fraction of the height from the lowest point."""


def without_floor(meshes: Sequence[Mesh], up: int = 2) -> tuple[list[Mesh], list[int]]:
    """Return the meshes without any floor, in the same order, and the indices of those that had some.

    A floor is a separate level sheet under the shape, and larger than its plan. A thin slab must be
    far larger, so that a base plate is not taken for one. `up` is the index of the vertical axis.
    """
    kept, plan = list(meshes), [axis for axis in range(3) if axis != up]
    present = [index for index, mesh in enumerate(meshes) if len(mesh.faces)]
    if not present:
        return kept, []
    points = np.concatenate([meshes[index].vertices.T for index in present], axis=1)
    height = np.ptp(points[up])
    level = points[up].min() + _BAND * height
    if not (raised := points[up] > level).any():
        return kept, []
    footprint = np.prod([np.ptp(points[axis][raised]) for axis in plan])
    if not np.prod([np.ptp(points[axis]) for axis in plan]) > 1.1 * footprint:
        return kept, []

    def is_floor(shell: Mesh) -> bool:
        (narrow, wide), thickness = np.sort(shell.extents[plan]), shell.extents[up]
        area = np.abs(shell.area_vectors[:, up]).sum()
        if shell.bounds[1, up] > level:
            return False
        if thickness <= 1e-4 * wide:
            return area > 1.1 * footprint and wide > 0.75 * height
        return thickness < 0.03 * narrow and area / 2 > 3 * footprint and narrow > 1.5 * height

    floors = []
    for index in present:
        mesh = meshes[index]
        low = (mesh.vertices[:, up] <= level)[mesh.triangles].all(axis=1)
        if np.abs(mesh.area_vectors[low, up]).sum() <= 1.1 * footprint:
            continue
        found = shells.split(shells.weld(mesh), by_edges=True)
        others = [shell for shell in found if not is_floor(shell)]
        if len(others) < len(found):
            floors.append(index)
            kept[index] = concatenate(others) if others else Mesh(mesh.vertices[:0], mesh.triangles[:0])
    return kept, floors
