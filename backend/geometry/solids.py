"""Closed meshes as solids: exact unions, volumes and centres."""

from collections.abc import Sequence

import manifold3d
import numpy as np

from . import shells
from .mesh import Mesh


def to_manifold(mesh: Mesh) -> manifold3d.Manifold | None:
    """Convert a mesh to a manifold3d solid, or return None unless it is closed and consistently wound."""
    arrays = np.ascontiguousarray(mesh.vertices, float), np.ascontiguousarray(mesh.triangles, np.uint64)
    try:
        solid = manifold3d.Manifold(manifold3d.Mesh64(*arrays))
    except manifold3d.ManifoldError:
        return None
    return None if solid.is_empty() else solid


def from_manifold(solid: manifold3d.Manifold) -> Mesh:
    """Return a manifold3d solid's boundary as a mesh."""
    arrays = solid.to_mesh64()
    return Mesh(np.array(arrays.vert_properties), np.array(arrays.tri_verts, np.int64))


def _tetrahedron_volumes(mesh: Mesh) -> np.ndarray:
    """Return the signed volume of the tetrahedron from the first vertex to each triangle."""
    offsets = (mesh.vertices - mesh.vertices[0]).T.take(mesh.triangles[:, 0], axis=1)
    return (offsets * mesh.area_vectors.T).sum(axis=0) / 3


def signed_volume(mesh: Mesh) -> float:
    """Return a closed mesh's volume, which is negative if its faces point inward."""
    return float(_tetrahedron_volumes(mesh).sum())


def volume_and_centre(mesh: Mesh) -> tuple[float, np.ndarray]:
    """Return a closed mesh's volume and its `(3,)` centroid."""
    volumes = _tetrahedron_volumes(mesh)
    at_vertices = np.bincount(mesh.triangles.ravel(), volumes.repeat(3), len(mesh.vertices))
    return float(volumes.sum()), (mesh.vertices[0] + at_vertices @ mesh.vertices / volumes.sum()) / 4


def union(pieces: Sequence[Mesh]) -> list[Mesh] | None:
    """Return the outer shells of the union of connected meshes, or None if any mesh is not closed.

    Each mesh counts as solid whichever way it faces, so a sealed cavity is filled.
    """
    outward = []
    for piece in pieces:
        volume = signed_volume(piece)
        if not piece.closed or abs(volume) < 1e-9 * piece.extents.max() ** 3:
            return None
        outward.append(piece if volume > 0 else Mesh(piece.vertices, piece.faces[:, ::-1]))
    if len(outward) == 1:
        return outward
    solids = [solid for piece in outward if (solid := to_manifold(piece))]
    if len(solids) < len(outward):
        return None
    joined = from_manifold(manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add))
    min_volume = 1e-12 * joined.extents.max() ** 3
    return [shell for shell in shells.split(joined) if signed_volume(shell) > min_volume]
