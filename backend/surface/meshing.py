"""From a sampled field to a closed mesh."""

from dataclasses import replace

import numpy as np
from skimage.measure import marching_cubes

from ..geometry import shells
from ..geometry.mesh import Mesh, area_vectors
from ..geometry.solids import from_manifold, signed_volume, to_manifold

_CRUMB = 0.002
"""A loose piece under this share of the volume is dropped; a larger one is a broken shape."""
_LEAST_VALUE = 0.02


def contour(values: np.ndarray) -> Mesh | None:
    """The zero level of a field at the cell centres of the unit cube; None if nothing is inside."""
    if values.max() <= 0:
        return None
    # Values near zero would put two vertices in one place.
    values = np.where(values > 0, values.clip(_LEAST_VALUE), values.clip(max=-_LEAST_VALUE))
    # Mirrored values close the surface exactly at the walls, so tops are level and feet share a floor.
    padded = -np.abs(np.pad(values, 1, mode="edge"))
    padded[1:-1, 1:-1, 1:-1] = values
    vertices, faces, _, _ = marching_cubes(padded, 0, gradient_direction="ascent")
    return Mesh((vertices.astype(float) - 0.5) / values.shape, faces)


def without_crumbs(mesh: Mesh) -> tuple[Mesh, int]:
    """The mesh less its specks and inner cavities, and how many those were."""
    pieces = shells.split(mesh)
    volumes = np.array([signed_volume(piece) for piece in pieces])
    kept = [piece for piece, volume in zip(pieces, volumes, strict=True) if volume > _CRUMB * volumes.max()]
    return (kept[0], len(pieces) - 1) if len(kept) == 1 else (mesh, 0)


def simplified(mesh: Mesh, faces: int) -> Mesh:
    """At most this many triangles, still closed and manifold."""
    if len(mesh.faces) <= faces or (solid := to_manifold(mesh)) is None:
        return mesh
    tolerance = 4e-4 * mesh.extents.max()
    while solid.num_tri() > faces and tolerance < 0.1 * mesh.extents.max():
        solid, tolerance = solid.simplify(tolerance), 1.6 * tolerance
    return from_manifold(solid)


def fitted(mesh: Mesh, size: np.ndarray) -> Mesh:
    """Stretched to this size, on the floor under the origin. Level and plumb faces are shaded flat."""
    areas = np.abs(area_vectors(mesh))
    flat = areas.max(axis=1) > 0.9998 * np.linalg.norm(areas, axis=1)
    vertices = ((mesh.vertices - mesh.bounds[0]) / mesh.extents - [0.5, 0.5, 0]) * size
    return Mesh(vertices, mesh.faces, flat=flat)


def with_uvs(mesh: Mesh) -> Mesh:
    """Projected on the six sides of its box, laid out three by two at one scale within the unit square."""
    areas = area_vectors(mesh)
    axis = np.abs(areas).argmax(axis=1)
    outward = areas[np.arange(len(axis)), axis] > 0
    corners = (mesh.vertices[mesh.faces] - mesh.bounds.mean(axis=0)) / (1.02 * mesh.extents.max())
    uvs = np.take_along_axis(corners, np.array([[1, 2], [0, 2], [0, 1]])[axis, None], axis=2)
    uvs[outward == (axis == 1), :, 0] *= -1  # No side is seen mirrored.
    return replace(mesh, uvs=(uvs + 0.5 + np.column_stack([axis, outward])[:, None]) / 3)
