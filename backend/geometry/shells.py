"""The connected shells of a mesh."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .mesh import Mesh


def weld(mesh: Mesh) -> Mesh:
    """Triangles that share the vertices at which they meet, less those with no area left."""
    steps = np.rint((mesh.vertices - mesh.bounds[0]) * (2**20 / mesh.extents.max())).astype(np.int64)
    _, first, index = np.unique(steps @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True)
    faces = index[mesh.triangles]
    return Mesh(mesh.vertices[first], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each of `count` items, shared by those that `(n, 2)` pairs link."""
    graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def compact(vertices: np.ndarray, faces: np.ndarray) -> Mesh:
    """A mesh of these faces, with only the vertices that they use."""
    used, index = np.unique(faces, return_inverse=True)
    return Mesh(vertices[used], index.reshape(faces.shape))


def split(mesh: Mesh) -> list[Mesh]:
    """The sets of triangles that hang together by shared vertices."""
    faces = mesh.triangles
    shell = components(len(mesh.vertices), faces[:, [0, 1, 1, 2]].reshape(-1, 2))[faces[:, 0]]
    order = np.argsort(shell, kind="stable")
    groups = np.split(faces[order], np.flatnonzero(np.diff(shell[order])) + 1)
    return [compact(mesh.vertices, group) for group in groups]
