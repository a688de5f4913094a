"""What every reader of a mesh format returns."""

from dataclasses import dataclass

import numpy as np

from ...geometry.mesh import Mesh

Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class MeshFile:
    """Named meshes, placed in the file's own axes and unit, and what the format states about those."""

    meshes: list[tuple[str, Mesh]]
    up: str | None = None
    metres_per_unit: float | None = None


def triangle_mesh(vertices: np.ndarray, triangles: np.ndarray) -> Mesh:
    """Return a mesh of `(n, 3)` vertices and `(m, 3)` indices, or raise ValueError if they are damaged."""
    if len(triangles) and (triangles.max() >= len(vertices) or triangles.min() < 0):
        raise ValueError("a face uses a vertex that does not exist")
    return Mesh(np.asarray(vertices, float), np.asarray(triangles, np.int64))
