"""Closed meshes as solids: exact unions, volumes and centres."""

from collections.abc import Sequence

import manifold3d
import numpy as np

from . import shells
from .mesh import Mesh


def to_manifold(mesh: Mesh) -> manifold3d.Manifold | None:
    """None unless the mesh is closed and wound consistently."""
    arrays = np.ascontiguousarray(mesh.vertices, float), np.ascontiguousarray(mesh.triangles, np.uint64)
    try:
        solid = manifold3d.Manifold(manifold3d.Mesh64(*arrays))
    except manifold3d.ManifoldError:
        return None
    return None if solid.is_empty() else solid


def from_manifold(solid: manifold3d.Manifold) -> Mesh:
    """The solid's boundary."""
    arrays = solid.to_mesh64()
    return Mesh(np.array(arrays.vert_properties), np.array(arrays.tri_verts, np.int64))


def _tetrahedra(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The signed volume and the centre of the tetrahedron from the first vertex to each triangle."""
    apex = mesh.vertices[0]
    a, b, c = mesh.vertices[mesh.triangles.T] - apex
    return np.einsum("ij,ij->i", a, np.cross(b, c)) / 6, apex + (a + b + c) / 4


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
    solids = []
    for piece in pieces:
        solid = to_manifold(piece if signed_volume(piece) > 0 else Mesh(piece.vertices, piece.faces[:, ::-1]))
        if solid is None or solid.volume() < 1e-9 * piece.extents.max() ** 3:
            return None
        solids.append(solid)
    if len(solids) > 1:
        joined = from_manifold(manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add))
        return [
            shell
            for shell in shells.split(joined)
            if signed_volume(shell) > 1e-12 * joined.extents.max() ** 3
        ]
    return [from_manifold(solids[0])]
