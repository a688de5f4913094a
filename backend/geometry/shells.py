"""The connected shells of a mesh."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .mesh import Mesh, surface_area

_LARGEST_HOLES = 0.3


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
    shell = components(len(mesh.vertices), mesh.edges)[faces[:, 0]]
    order = np.argsort(shell, kind="stable")
    groups = np.split(faces[order], np.flatnonzero(np.diff(shell[order])) + 1)
    return [compact(mesh.vertices, group) for group in groups]


def capped(shell: Mesh) -> Mesh:
    """With a fan across each hole, wound any way. A sheet or a bowl is mostly hole, and stays open."""
    count = len(shell.vertices)
    keys, uses = np.unique(np.sort(shell.edges, axis=1) @ [count, 1], return_counts=True)
    rim = np.column_stack(np.divmod(keys[uses == 1], count))
    if not len(rim):
        return shell
    hole = np.unique(components(count, rim)[rim[:, 0]], return_inverse=True)[1]
    middles = np.zeros((hole.max() + 1, 3))
    np.add.at(middles, hole, shell.vertices[rim].mean(axis=1) / np.bincount(hole)[hole, None])
    caps = Mesh(np.concatenate([shell.vertices, middles]), np.column_stack([rim, count + hole]))
    if surface_area(caps) > _LARGEST_HOLES * surface_area(shell):
        return shell
    return Mesh(caps.vertices, np.concatenate([shell.triangles, caps.faces]))
