"""The connected shells of a mesh."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import ShapewrightError
from .mesh import Mesh, concatenate, surface_area

MAX_SHELLS = 20_000
_MAX_HOLE_FRACTION = 0.3


def weld(mesh: Mesh, steps: int = 2**20) -> Mesh:
    """Merge vertices on a grid of `steps` a side, and drop duplicate and collapsed triangles."""
    return _without_duplicates(_merged(mesh, steps))


def _merged(mesh: Mesh, steps: int = 2**20) -> Mesh:
    cells = np.rint((mesh.vertices - mesh.bounds[0]) * (steps / mesh.extents.max())).astype(np.int64)
    _, first, index = np.unique(cells @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True)
    faces = index[mesh.triangles]
    return Mesh(mesh.vertices[first], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def _without_duplicates(mesh: Mesh) -> Mesh:
    ranked, count = np.sort(mesh.faces, axis=1), len(mesh.vertices)
    pairs = np.unique(ranked[:, 0] * count + ranked[:, 1], return_inverse=True)[1]
    first = np.unique(pairs * count + ranked[:, 2], return_index=True)[1]
    return Mesh(mesh.vertices, mesh.faces[np.sort(first)])


def repaired(meshes: Sequence[Mesh]) -> list[tuple[Mesh, Mesh]]:
    """Return each shell of the meshes twice: as it is, and with holes capped and consistent winding.

    Files often split one solid into a mesh for each material, so the open shells of all the meshes are welded
    together before any hole is capped.
    """
    whole: list[Mesh] = []
    fragments: list[Mesh] = []
    for mesh in meshes:
        # Welding a closed mesh could only pinch it.
        for shell in split(mesh) if mesh.closed else _welded_shells(mesh):
            (whole if shell.closed else fragments).append(shell)
    if len(meshes) > 1 and len(fragments) > 1:
        fragments = _welded_shells(concatenate(fragments))
    return [(shell, shell) for shell in whole] + [(shell, oriented(capped(shell))) for shell in fragments]


def _welded_shells(mesh: Mesh) -> list[Mesh]:
    merged, found = _merged(mesh), []
    for shell in split(merged, by_edges=True) if len(merged.faces) else []:
        single = shell if shell.closed and len(shell.faces) > 2 else _without_duplicates(shell)
        found += [single] if single.closed else _flush_solids(shell) or [single]
    return found


def _flush_solids(shell: Mesh) -> list[Mesh]:
    """Return the solids that welding fused along shared edges, or nothing if they are not closed solids.

    A file lists one solid's faces before the next one's, so the faces at an edge pair up in order.
    """
    start, end = shell.edges.T
    keys = np.minimum(start, end) * len(shell.vertices) + np.maximum(start, end)
    forward, backward = (
        rows[np.argsort(keys[rows], kind="stable")]
        for rows in (np.flatnonzero(start < end), np.flatnonzero(start > end))
    )
    if not np.array_equal(keys[forward], keys[backward]):
        return []
    following = np.roll(np.arange(len(start)).reshape(-1, 3), -1, axis=1).ravel()
    same = np.column_stack([forward, following[backward], following[forward], backward]).reshape(-1, 2)
    vertex = components(len(start), same)
    vertices = np.empty((vertex.max() + 1, 3))
    vertices[vertex] = shell.vertices[start]
    found = split(Mesh(vertices, vertex.astype(np.int64).reshape(-1, 3)))
    # A solid that has a face twice is a sheet with two sides.
    valid = all(each.closed and len(weld(each).faces) == len(each.faces) for each in found)
    return found if valid else []


def _matching_edges(mesh: Mesh) -> np.ndarray:
    """Return `(n, 2)` pairs of rows of `mesh.edges` that join the same two vertices."""
    keys = np.sort(mesh.edges, axis=1) @ [len(mesh.vertices), 1]
    order = np.argsort(keys)
    return np.column_stack([order[:-1], order[1:]])[np.diff(keys[order]) == 0]


def oriented(shell: Mesh) -> Mesh:
    """Return the shell with each triangle wound like its neighbours, where that is possible."""
    pairs, count = _matching_edges(shell), len(shell.triangles)
    opposed = np.equal(*shell.edges[pairs.T, 0])
    # Each triangle has two states, as it is and turned over; these links join the states that agree.
    links = pairs // 3 + np.column_stack([0 * opposed, count * opposed])
    state = components(2 * count, np.concatenate([links, (links + count) % (2 * count)]))
    return Mesh(
        shell.vertices, np.where(state[:count, None] == state[0], shell.triangles, shell.triangles[:, ::-1])
    )


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """Return the connected component of each of `count` items, given `(n, 2)` linked pairs."""
    graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def compact(vertices: np.ndarray, faces: np.ndarray) -> Mesh:
    """Return a mesh of these faces, with only the vertices that they use."""
    # Count the vertices' uses, unless the faces are only a small part of the mesh.
    if faces.size > len(vertices):
        present = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
        if present.all():
            return Mesh(vertices, faces.astype(np.int64, copy=False))
        return Mesh(vertices[present], (present.cumsum() - 1)[faces])
    used, index = np.unique(faces, return_inverse=True)
    return Mesh(vertices[used], index.reshape(faces.shape))


def split(mesh: Mesh, by_edges: bool = False) -> list[Mesh]:
    """Split a mesh into shells that are connected by shared vertices, or by shared edges."""
    faces = mesh.triangles
    if by_edges:
        shell = components(len(faces), _matching_edges(mesh) // 3)
    else:
        of_vertex = components(len(mesh.vertices), faces.take([0, 1, 1, 2], axis=1).reshape(-1, 2))
        if mesh.plain and not of_vertex.any():
            return [mesh]
        shell = of_vertex[faces[:, 0]]
    if (count := np.count_nonzero(np.bincount(shell))) > MAX_SHELLS:
        raise ShapewrightError(
            f"{count:,} separate shells is over the limit of {MAX_SHELLS:,}. Remesh it first."
        )
    order = np.argsort(shell, kind="stable")
    groups = np.split(faces[order], np.flatnonzero(np.diff(shell[order])) + 1)
    return [compact(mesh.vertices, group) for group in groups]


def capped(shell: Mesh) -> Mesh:
    """Return the shell with a fan of triangles, of arbitrary winding, across each hole.

    A shell that is mostly hole, such as a sheet or a bowl, stays open.
    """
    count = len(shell.vertices)
    keys, uses = np.unique(np.sort(shell.edges, axis=1) @ [count, 1], return_counts=True)
    rim = np.column_stack(np.divmod(keys[uses == 1], count))
    if not len(rim):
        return shell
    hole = np.unique(components(count, rim)[rim[:, 0]], return_inverse=True)[1]
    hole_centres = np.zeros((hole.max() + 1, 3))
    np.add.at(hole_centres, hole, shell.vertices[rim].mean(axis=1) / np.bincount(hole)[hole, None])
    caps = Mesh(np.concatenate([shell.vertices, hole_centres]), np.column_stack([rim, count + hole]))
    if surface_area(caps) > _MAX_HOLE_FRACTION * surface_area(shell):
        return shell
    return Mesh(caps.vertices, np.concatenate([shell.triangles, caps.faces]))
