"""The volume mesh: a coarse grid, with an element for each separate piece of material in each cell."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array

from ...errors import ShapewrightError
from ...geometry import shells
from ...geometry.mesh import Mesh, sample_surface, spans
from . import elements, rays

_FINE = 10
"""The number of steps across a cell, in the fine grid that decides which material is connected."""
_HITS_PER_ELEMENT = 160
_RESOLUTION_FACTOR = 0.04
"""The longest side has at most `4 * sqrt(max_elements * _RESOLUTION_FACTOR)` cells, or 8."""
_MIN_MATERIAL = 1e-5
_GAUSS = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)


@dataclass(frozen=True)
class MeshPoints:
    """`(n, 3)` points, and the index of the element that each lies in."""

    points: np.ndarray
    element: np.ndarray


@dataclass(frozen=True)
class VolumeMesh:
    """Brick elements that share nodes only where their material meets, so nearby slats stay apart."""

    origin: np.ndarray
    step: np.ndarray
    cell: np.ndarray
    """Each element's grid cell, `(e, 3) int`."""
    nodes: np.ndarray
    """Each element's node indices, `(e, 20) int`."""
    moments: np.ndarray
    surface_points: MeshPoints
    normals: np.ndarray
    """The outward normals at the surface points."""

    @classmethod
    def of(cls, mesh: Mesh, closed: bool, max_elements: int) -> "VolumeMesh":
        """Mesh a solid with at most about `max_elements` elements."""
        chords = rays.chords(mesh, closed, _HITS_PER_ELEMENT * max_elements)
        if len(chords.ends) < 20:
            raise ShapewrightError("The mesh is too thin to have any strength.")
        origin, extents = mesh.bounds[0], mesh.extents.clip(1e-3 * mesh.extents.max())
        margin = 0 if closed else rays.SHEET / 2 * extents.max()
        origin, extents = origin - margin, extents + 2 * margin
        counts = _grid_counts((chords.ends - origin) / extents, extents, max_elements)
        step = extents / counts
        ends = ((chords.ends - origin) / step).clip(1e-9, counts - 1e-9)
        points, lengths = _quadrature(ends)
        surface = (sample_surface(mesh, 8 * len(ends))[0] - origin) / step
        labels = _label(counts, [points, ends.reshape(-1, 3), surface, _interior(ends)])
        element, cell, links = _elements(labels, points, lengths)

        owner, surface_owner = (
            element[labels[*(each * _FINE).astype(int).T]] for each in (points, ends.reshape(-1, 3))
        )
        kept, on_surface = owner >= 0, surface_owner >= 0
        weights = lengths[kept] * np.linalg.norm(step * (ends[:, 1] - ends[:, 0]).sum(0)) / lengths.sum()
        moments = elements.moments(
            2 * (points[kept] % 1) - 1, weights * chords.spacing**2, owner[kept], len(cell)
        )
        surface_points = MeshPoints(chords.ends.reshape(-1, 3)[on_surface], surface_owner[on_surface])
        return cls(
            origin,
            step,
            cell,
            _share_nodes(len(cell), links),
            moments,
            surface_points,
            chords.normals.reshape(-1, 3)[on_surface],
        )

    @property
    def positions(self) -> np.ndarray:
        """The `(nodes, 3)` positions of the nodes."""
        result = np.empty((self.nodes.max() + 1, 3))
        result[self.nodes] = self.origin + self.step * (self.cell[:, None] + (elements.NODES + 1) / 2)
        return result

    def interpolation_matrix(self, rows: np.ndarray, axis: int | None = None) -> csr_array:
        """Return the matrix from nodal values to values at these surface points.

        With an `axis`, it gives the derivatives along that axis instead.
        """
        element = self.surface_points.element[rows]
        within = 2 * ((self.surface_points.points[rows] - self.origin) / self.step - self.cell[element]) - 1
        weights = elements.values(within, axis) * (1 if axis is None else 2 / self.step[axis])
        return csr_array(
            (weights.ravel(), self.nodes[element].ravel(), 20 * np.arange(len(rows) + 1)),
            shape=(len(rows), self.nodes.max() + 1),
        )


def _grid_counts(ends: np.ndarray, extents: np.ndarray, max_elements: int) -> np.ndarray:
    """Return the cells per axis of the finest grid within the budget. `ends` run from 0 to 1."""
    subset = ends[:: 1 + len(ends) // (8 * max_elements)]
    t = np.linspace(0, 1, 5)[:, None, None]
    points = (subset[:, 0] * (1 - t) + subset[:, 1] * t).reshape(-1, 3).clip(0, 1 - 1e-9)
    for across in range(max(8, round(np.sqrt(max_elements * _RESOLUTION_FACTOR * 16))), 3, -1):
        counts = np.ceil(across * extents / extents.max() - 0.3).clip(1).astype(int)
        if (
            np.count_nonzero(np.bincount(np.ravel_multi_index((points * counts).astype(int).T, counts)))
            <= max_elements
        ):
            break
    return counts


def _quadrature(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut the chords at the cell walls, and return two Gauss points per segment with their weights."""
    start, end = ends[:, 0], ends[:, 1]
    for axis in range(3):
        low, high = np.sort([start[:, axis], end[:, axis]], axis=0)
        cell, chord = spans(np.floor(low), (np.floor(high) - np.floor(low) + 1).astype(int))
        start, along = start[chord], (end - start)[chord]
        walls = np.array([cell, cell + 1]) - start[:, axis]
        first, last = np.sort(walls / np.where(along[:, axis] == 0, 1e-30, along[:, axis]), axis=0).clip(0, 1)
        start, end = start + along * first[:, None], start + along * last[:, None]
    points = start + _GAUSS[:, None, None] * (end - start)
    return points.reshape(-1, 3), np.tile(np.linalg.norm(end - start, axis=1) / 2, 2)


def _interior(ends: np.ndarray) -> np.ndarray:
    """Return points along the longer chords, about two fine steps apart."""
    along = ends[:, 1] - ends[:, 0]
    steps = (np.abs(along).max(axis=1) * _FINE / 2).astype(int)
    number, chord = spans(np.ones(len(steps)), steps * (steps > 1))
    return ends[chord, 0] + along[chord] * (number / (steps[chord] + 1))[:, None]


def _label(counts: np.ndarray, clouds: list[np.ndarray]) -> np.ndarray:
    """Return the fine grid with a label for each piece of material within each cell, and 0 for air."""
    marked = np.zeros(counts * _FINE, bool)
    for points in clouds:
        marked[*(points * _FINE).astype(np.int32).clip(0, counts * _FINE - 1).T] = True
    for axis in range(3):  # What meets at a corner, or across a hair's breadth, now shares a face.
        swapped = marked.swapaxes(0, axis)
        swapped[1:] |= swapped[:-1].copy()
    x, y, z = counts
    separated = np.pad(marked.reshape(x, _FINE, y, _FINE, z, _FINE), [(0, 0), (0, 1)] * 3)
    labels = ndimage.label(separated.reshape(counts * (_FINE + 1)))[0].reshape(separated.shape)
    return labels[:, :-1, :, :-1, :, :-1].reshape(marked.shape)


def _elements(
    labels: np.ndarray, points: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Return each label's element (or -1), each element's cell, and per axis the pairs sharing a face."""
    count, label = labels.max() + 1, labels[*(points * _FINE).astype(int).T]
    amount, links = np.bincount(label, lengths, count), []
    for axis in range(3):
        swapped = labels.swapaxes(0, axis)
        below, above = swapped[_FINE - 1 : -1 : _FINE].ravel(), swapped[_FINE::_FINE].ravel()
        solid = (amount[below] > _MIN_MATERIAL) & (amount[above] > _MIN_MATERIAL)
        links.append(
            np.column_stack(np.divmod(np.unique(below[solid].astype(int) * count + above[solid]), count))
        )
    piece = shells.components(count, np.concatenate(links))
    kept = piece == np.bincount(piece, amount).argmax()
    element, cell = np.where(kept, kept.cumsum() - 1, -1), np.zeros((count, 3), int)
    cell[label] = points
    return element, cell[kept], [element[pairs[kept[pairs[:, 0]]]] for pairs in links]


def _share_nodes(count: int, links: list[np.ndarray]) -> np.ndarray:
    """Return `(count, 20)` node indices, merged across the faces of linked elements."""
    same = []
    for axis, pairs in enumerate(links):
        faces = np.column_stack([np.flatnonzero(elements.NODES[:, axis] == side) for side in (1, -1)])
        same.append((20 * pairs[:, None] + faces).reshape(-1, 2))
    return shells.components(20 * count, np.concatenate(same)).reshape(count, 20)
