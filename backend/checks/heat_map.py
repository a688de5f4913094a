"""A check's stresses, painted on the surface for a viewport."""

import numpy as np
from scipy.spatial import KDTree

from ..geometry import shells
from ..geometry.mesh import Mesh

_MAX_EDGE = 0.025
"""Triangles are split until their edges are under this fraction of the longest side."""
_MAX_TRIANGLES = 150_000


def paint_heat_map(
    surface: Mesh, surface_points: np.ndarray, heat: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `(t, 3, 3)` corners of small triangles that cover the surface, and `(t, 3)` heats."""
    steps = 400
    while len(surface.triangles) > _MAX_TRIANGLES:
        surface, steps = shells.weld(surface, steps), steps // 2
    done: list[np.ndarray] = []
    corners = surface.vertices[surface.triangles].astype(np.float32)
    limit = _MAX_EDGE * surface.extents.max()
    while 0 < len(corners) < _MAX_TRIANGLES - sum(map(len, done)):
        lengths = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
        long = lengths.max(axis=1) > limit
        done.append(corners[~long])
        order = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[long], order[..., None], axis=1).swapaxes(0, 1)
        corners = np.concatenate(
            [np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)]
        )
    corners = np.concatenate([*done, corners])
    return corners, heat[KDTree(surface_points).query(corners, 3)[1]].mean(axis=2)
