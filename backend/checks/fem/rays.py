"""Sampling a solid by chords: the segments of parallel rays that lie inside it.

Along a ray the thickness of a member is exact, however thin it is. The rays and their lattice are oblique, so
that no common board or leg lies along them or between them.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry import voxels
from ...geometry.box import rotation_matrix
from ...geometry.mesh import Mesh, spans

FRAME = rotation_matrix(np.array([0.87, -0.61, 0.43]))
"""The rotation of the rays' lattice. Its last column is their direction."""
SHEET = 0.004
"""The thickness given to a face that has none, as a fraction of the longest side."""
_CELLS = 128
_LATTICE_OFFSET = np.array([0.318, 0.271, 0])
"""Keeps the rays off the origin and other round coordinates."""


@dataclass(frozen=True)
class Chords:
    """`n` segments of rays. Each stands for a prism whose cross-section is `spacing` squared."""

    ends: np.ndarray
    """`(n, 2, 3)`: where each enters the solid, and where it leaves."""
    normals: np.ndarray
    """`(n, 2, 3)`: the outward normals at those ends."""
    spacing: float


def chords(mesh: Mesh, closed: bool, hits: int) -> Chords:
    """Cast rays that cross the surface about `hits` times in all. A `closed` mesh must face outward."""
    areas = mesh.area_vectors
    spacing = float(np.sqrt(np.abs(areas @ FRAME[:, 2]).sum() / hits))
    lattice, triangle = _crossings((mesh.vertices @ FRAME / spacing)[mesh.triangles] + _LATTICE_OFFSET)
    order = np.lexsort(lattice.T[::-1])
    lattice, normals = lattice[order], areas[triangle[order]]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points = (lattice - _LATTICE_OFFSET) * spacing @ FRAME.T
    slope = normals @ FRAME[:, 2]
    inside = (lattice[1:, :2] == lattice[:-1, :2]).all(axis=1)
    inside &= np.sign(slope).cumsum()[:-1] < 0 if closed else _within(mesh, (points[1:] + points[:-1]) / 2)
    # Successive stretches that are inside make one chord.
    change = np.diff(inside.astype(int), prepend=0, append=0)
    lone = (change == 0) & ~np.append(inside, False) & (not closed)
    pairs = np.column_stack([np.flatnonzero((change == sign) | lone) for sign in (1, -1)])
    ends, slopes = points[pairs], slope[pairs]
    if not closed:
        longest = mesh.extents.max()
        depth = (ends[:, 1] - ends[:, 0]) @ FRAME[:, 2]
        added = (depth < 1e-4 * longest) * SHEET * longest / np.abs(slopes[:, 0]).clip(0.2)
        ends = ends + added[:, None, None] * np.outer([-0.5, 0.5], FRAME[:, 2])
    return Chords(ends, normals[pairs] * (np.sign(slopes) * [-1, 1])[..., None], spacing)


def _integers(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first = np.ceil(low)
    return spans(first, (np.ceil(high) - first).astype(int))


def _crossings(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where lines along z, at integer x and y, cross `(t, 3, 3)` triangles, and which triangles."""
    corners = np.take_along_axis(corners, corners[:, :, :1].argsort(axis=1), axis=1)
    x, triangle = _integers(corners[:, 0, 0], corners[:, 2, 0])
    a, b, c = corners[triangle].transpose(1, 0, 2)

    def at_x(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return start + (end - start) * ((x - start[:, 0]) / (end[:, 0] - start[:, 0]))[:, None]

    before = (x < b[:, 0])[:, None]
    one, other = at_x(a, c), at_x(np.where(before, a, b), np.where(before, b, c))
    y, row = _integers(np.minimum(one[:, 1], other[:, 1]), np.maximum(one[:, 1], other[:, 1]))
    one, other = one[row], other[row]
    z = one[:, 2] + (other[:, 2] - one[:, 2]) * (y - one[:, 1]) / (other[:, 1] - one[:, 1])
    return np.column_stack([x[row], y, z]), triangle[row]


def _within(mesh: Mesh, points: np.ndarray) -> np.ndarray:
    solid, origin, step = voxels.enclosed(mesh, _CELLS)
    return solid[*((points - origin) / step).astype(int).clip(0, _CELLS - 1).T]
