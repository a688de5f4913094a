"""A polygon mesh, and basic array functions on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

QUAD_CORNERS = [0, 1, 2, 0, 2, 3]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices `(n, 3) float`, and faces `(m, 3)` or `(m, 4) int`, counter-clockwise outside.

    The arrays are never changed in place.
    """

    vertices: np.ndarray
    faces: np.ndarray
    uvs: np.ndarray | None = None
    """Per corner of each face: `(m, 3 or 4, 2) float`."""
    flat: np.ndarray | None = None
    """`(m,) bool`: faces that are never smoothed into their neighbours."""

    @property
    def triangles(self) -> np.ndarray:
        """The faces as `(t, 3) int`."""
        if self.faces.shape[1] == 3:
            return self.faces
        return self.faces[:, QUAD_CORNERS].reshape(-1, 3)

    @property
    def plain(self) -> bool:
        """Whether the mesh has only triangles, with no UVs or flat-shading flags."""
        return self.faces.shape[1] == 3 and self.uvs is None and self.flat is None

    @property
    def edges(self) -> np.ndarray:
        """The three directed edges of each triangle, `(3 t, 2) int`."""
        return self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)

    @cached_property
    def closed(self) -> bool:
        """Whether every edge is used exactly once in each direction."""
        start, count = self.triangles.T.astype(np.int64, order="C"), len(self.vertices)
        end = np.roll(start, 1, axis=0)
        keys = 2 * (np.minimum(start, end) * count + np.maximum(start, end)) + (start > end)
        keys = np.sort(keys.T, axis=None, kind="stable")
        return np.array_equal(keys[::2] ^ 1, keys[1::2])

    @cached_property
    def area_vectors(self) -> np.ndarray:
        """Each triangle's normal, scaled by its area: `(t, 3) float`."""
        a, b, c = corners(self)
        return cross(b - a, c - a).T / 2

    @cached_property
    def areas(self) -> np.ndarray:
        """The area of each triangle, `(t,) float`."""
        return np.sqrt(np.einsum("ij,ij->i", self.area_vectors, self.area_vectors))

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and highest corner, `(2, 3) float`."""
        by_axis = np.ascontiguousarray(self.vertices.T)
        return np.array([by_axis.min(axis=1), by_axis.max(axis=1)])

    @property
    def extents(self) -> np.ndarray:
        """Width, depth and height."""
        low, high = self.bounds
        return high - low

    def transformed(self, matrix: np.ndarray) -> "Mesh":
        """Apply a `(4, 4)` matrix. If it mirrors, the winding is reversed to keep the faces outward."""
        vertices = (matrix[:3, :3] @ self.vertices.T + matrix[:3, 3:]).T
        if np.linalg.det(matrix) > 0:
            return replace(self, vertices=vertices)
        order = -np.arange(self.faces.shape[1])  # Keeps the first corner, and so each quad's diagonal.
        return Mesh(
            vertices, self.faces[:, order], None if self.uvs is None else self.uvs[:, order], self.flat
        )


def concatenate(meshes: Sequence[Mesh]) -> Mesh:
    """Join meshes into one triangle mesh, without merging any vertices."""
    if len(meshes) == 1 and meshes[0].plain:
        return meshes[0]
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]),
    )


def corners(mesh: Mesh) -> np.ndarray:
    """Return the triangles' corners as `(3 corners, 3 axes, t)`."""
    return np.ascontiguousarray(mesh.vertices.T).take(mesh.triangles.T, axis=1).swapaxes(0, 1)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the cross products of two `(3, n)` arrays of vectors."""
    return np.array([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def surface_area(mesh: Mesh) -> float:
    """Return the total area of the faces."""
    return float(mesh.areas.sum())


def sample_surface(mesh: Mesh, count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return `(count, 3) float32` points spread evenly by area, and each one's triangle index."""
    cumulative_area = mesh.areas.cumsum()
    counts = np.diff(np.rint(cumulative_area * (count / cumulative_area[-1])).astype(np.int64), prepend=0)
    triangle = np.repeat(np.arange(len(counts)), counts)
    a, b, c = corners(Mesh(mesh.vertices.astype(np.float32), mesh.triangles.take(triangle, axis=0)))
    u, v = np.random.default_rng(seed).random((2, count), dtype=np.float32)
    points = a + np.sqrt(u) * (b - a + v * (c - b))
    return points.T, triangle


def spans(first: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expand ranges, given by their starts and lengths, to their integers and each one's range index."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return first[owner] + np.arange(len(owner)) - (counts.cumsum() - counts)[owner], owner
