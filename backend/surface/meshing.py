"""From a sampled field to a closed mesh."""

from dataclasses import replace

import numpy as np
from skimage.measure import marching_cubes

from ..geometry import shells
from ..geometry.mesh import Mesh
from ..geometry.solids import from_manifold, signed_volume, to_manifold

_FRAGMENT = 0.002
"""A loose piece under this share of the volume is dropped; a larger one is a broken shape."""
_LEAST_VALUE = 0.02


def contour(values: np.ndarray, half: bool = False) -> Mesh | None:
    """The zero level of a field at the cell centres of the unit cube; None if nothing is inside.

    With `half`, the field is that of the right half, and the mesh is open along the mirror at x = 0.5.
    """
    if values.max() <= 0:
        return None
    # Values near zero would put two vertices in one place.
    padded = np.pad(values, 1, mode="edge")
    np.copysign(np.abs(padded).clip(_LEAST_VALUE), padded, out=padded)
    # Opposite values close the surface exactly at the walls, so tops are level and feet share a floor.
    walls = [padded.swapaxes(0, axis)[end] for axis in range(3) for end in (0, -1)]
    for wall in walls[half:]:
        wall[:] = -np.abs(wall)
    vertices, faces, _, _ = marching_cubes(padded, 0, gradient_direction="ascent")
    vertices = (vertices.astype(float) - 0.5) / values.shape
    if half:
        vertices[:, 0] = 0.5 + vertices[:, 0].clip(0) / 2
    return Mesh(vertices, faces)


def mirrored(half: Mesh) -> Mesh:
    """The whole, from what is right of x = 0.5. The vertices on that plane serve both sides."""
    off = half.vertices[:, 0] > 0.5
    image = np.where(off, len(off) + off.cumsum() - 1, np.arange(len(off)))
    return Mesh(
        np.concatenate([half.vertices, half.vertices.compress(off, axis=0) * [-1, 1, 1] + [1, 0, 0]]),
        np.concatenate([half.faces, image[half.faces[:, ::-1]]]),
    )


def without_fragments(mesh: Mesh) -> tuple[Mesh, int]:
    """The mesh less its specks and inner cavities, and how many those were."""
    pieces = shells.split(mesh)
    volumes = np.array([signed_volume(piece) for piece in pieces])
    kept = [
        piece for piece, volume in zip(pieces, volumes, strict=True) if volume > _FRAGMENT * volumes.max()
    ]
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
    flat = np.abs(mesh.area_vectors).max(axis=1) > 0.9998 * mesh.areas
    vertices = ((mesh.vertices - mesh.bounds[0]) / mesh.extents - [0.5, 0.5, 0]) * size
    return Mesh(vertices, mesh.faces, flat=flat)


def with_uvs(mesh: Mesh) -> Mesh:
    """Return the mesh with UVs in metres: projected on the six sides of its box, laid out three by two."""
    areas = mesh.area_vectors.T
    axis = np.abs(areas).argmax(axis=0)
    side = 2 * axis + (np.choose(axis, areas) > 0)
    x, y, z = (mesh.vertices - mesh.bounds.mean(axis=0)).T
    # No side is seen mirrored, and the grain, which runs along V, follows the top's length.
    ends = [(y, x), (-y, x)] if mesh.extents[0] > mesh.extents[1] else [(-x, y), (x, y)]
    views = np.array([(-y, z), (y, z), (x, z), (-x, z), *ends])
    places = views + 1.02 * mesh.extents.max() * (0.5 + np.indices((3, 2)).reshape(2, 6).T[..., None])
    by_side = places.swapaxes(1, 2).reshape(-1, 2)
    return replace(mesh, uvs=by_side.take(mesh.faces + len(x) * side[:, None], axis=0))
