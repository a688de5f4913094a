"""Closed meshes as solids: exact unions, volumes and centres."""

from collections.abc import Sequence

import manifold3d
import numpy as np

from . import shells
from .mesh import Mesh, corners, cross


def to_manifold(mesh: Mesh) -> manifold3d.Manifold | None:
    """None unless the mesh is closed and wound consistently."""
    arrays = np.ascontiguousarray(mesh.vertices, float), np.ascontiguousarray(mesh.triangles, np.uint64)
    try:
        solid = manifold3d.Manifold(manifold3d.Mesh64(*arrays))
    except manifold3d.ManifoldError:
        return None
    return None if solid.is_empty() else solid


def is_closed(mesh: Mesh) -> bool:
    """Whether every edge is run once each way. It is several times quicker than `to_manifold`."""
    start, end = mesh.edges.T.astype(np.int64)
    forward = np.sort(start * len(mesh.vertices) + end)
    return np.array_equal(forward, np.sort(end * len(mesh.vertices) + start)) and bool(np.diff(forward).all())


def from_manifold(solid: manifold3d.Manifold) -> Mesh:
    """The solid's boundary."""
    arrays = solid.to_mesh64()
    return Mesh(np.array(arrays.vert_properties), np.array(arrays.tri_verts, np.int64))


def _tetrahedra(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The signed volume and the centre of the tetrahedron from the first vertex to each triangle."""
    apex = mesh.vertices[0]
    a, b, c = corners(Mesh(mesh.vertices - apex, mesh.faces))
    return (a * cross(b, c)).sum(axis=0) / 6, apex + (a + b + c).T / 4


def signed_volume(mesh: Mesh) -> float:
    """Negative for a closed mesh that faces inward."""
    return float(_tetrahedra(mesh)[0].sum())


def centroid(mesh: Mesh) -> np.ndarray:
    """The centre of a closed mesh's volume."""
    volumes, centres = _tetrahedra(mesh)
    return volumes @ centres / volumes.sum()


def union(pieces: Sequence[Mesh]) -> list[Mesh] | None:
    """The outer shells of the union of connected meshes; None if one of them is not closed.

    Each counts as solid whichever way it faces, so a sealed cavity is filled.
    """
    outward = []
    for piece in pieces:
        volume = signed_volume(piece)
        if not is_closed(piece) or abs(volume) < 1e-9 * piece.extents.max() ** 3:
            return None
        outward.append(piece if volume > 0 else Mesh(piece.vertices, piece.faces[:, ::-1]))
    if len(outward) == 1:
        return outward
    solids = [solid for piece in outward if (solid := to_manifold(piece))]
    if len(solids) < len(outward):
        return None
    joined = from_manifold(manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add))
    least = 1e-12 * joined.extents.max() ** 3
    return [shell for shell in shells.split(joined) if signed_volume(shell) > least]
