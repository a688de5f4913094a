"""Closed quad meshes from rings and grids of points, unwrapped in metres with V along the grain."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from ..geometry.mesh import Mesh

_CHART_GAP = 0.004
_FRAMES = np.array([[[0, 1, 0], [0, 0, 1], [1, 0, 0]], [[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.eye(3)])
"""For each `axis`, where a component's own x, y and z point: its z faces +X, -Y or +Z."""

Grain = Literal["along", "around", "x", "y"]
"""The grain runs along a tube, around it, or, if it advances along z, through it in one direction."""
Wall = tuple[np.ndarray, np.ndarray]
"""A loop of `p` flat indices into a grid, and the `(k, p, 3)` rings that join its bottom to its top."""


def tube(
    rings: np.ndarray,
    flat: np.ndarray | bool = False,
    *,
    seams: Sequence[int] | None = None,
    grain: Grain = "along",
    looped: bool = False,
) -> Mesh:
    """Skin `(r, n, 3)` rings, which run counter-clockwise about the way that they advance.

    Each end is capped by joining point `i` to point `-1 - i`, and must be a plane that contains the x
    direction. A `looped` tube joins its last ring to its first instead. `flat` broadcasts to the
    `(bands, n)` side faces. The UVs are cut at the `seams`, by default the four diagonals.
    """
    count = rings.shape[1]
    cuts = [count // 8 + side * count // 4 for side in range(4)] if seams is None else list(seams)
    columns = (np.arange(count + 1) + cuts[0]) % count
    index = np.arange(rings.size // 3).reshape(-1, count)
    grid = (np.concatenate([index, index[:1]]) if looped else index)[:, columns]
    vertices = rings.reshape(-1, 3)
    points = vertices[grid]
    spans = list(itertools.pairwise([cut - cuts[0] for cut in cuts] + [count]))
    flat = np.broadcast_to(flat, (len(grid) - 1, count))[:, columns[:-1]]

    faces = [quads(grid[:, start : end + 1]) for start, end in spans]
    flats = [flat[:, start:end].ravel() for start, end in spans]
    charts = [quads(unrolled(points[:, start : end + 1])) for start, end in spans]
    for side in {"along": [], "around": range(len(charts)), "x": [0, 2], "y": [1, 3]}[grain]:
        charts[side] = _quarter_turned(charts[side])
    if not looped:
        rungs = np.arange(count // 2 - 1)[:, None]
        ladder = rungs * [1, 1, -1, -1] + [0, 1, -2, -1]
        for cap in (index[0, ladder[:, ::-1]], index[-1, ladder]):
            faces.append(cap)
            flats.append(np.ones(len(cap), bool))
            chart = _in_plane(vertices[cap])
            charts.append(
                _quarter_turned(chart) if grain == "x" else chart if grain == "y" else _lengthwise(chart)
            )
    return Mesh(vertices, np.concatenate(faces), _packed(charts), np.concatenate(flats))


def slab(
    top: np.ndarray,
    bottom: np.ndarray,
    walls: Sequence[Wall],
    chart: np.ndarray,
    *,
    solid: np.ndarray | None = None,
    flat: tuple[bool, bool] = (False, False),
    chamfers: bool = False,
) -> Mesh:
    """Join two `(rows, columns, 3)` grids by walls, around their border and around any holes.

    `chart` is the grid laid flat, in metres. `solid` marks the cells that are not holes, and `flat` says
    whether the top and the bottom are shaded flat; with `chamfers`, so are the walls' bands beside them.
    """
    rows, columns = top.shape[:2]
    count = rows * columns
    cells = _cells(rows, columns) if solid is None else _cells(rows, columns)[solid.ravel()]
    face_chart = _lengthwise(chart.reshape(-1, 2)[cells])
    vertices = np.concatenate([each.reshape(-1, 3) for each in (top, bottom, *(wall[1] for wall in walls))])
    faces = [cells, cells[:, [0, 3, 2, 1]] + count]
    charts = [face_chart, face_chart[:, [0, 3, 2, 1]] * [-1, 1]]
    flats = [np.repeat(flat, len(cells))]
    start, longest = 2 * count, np.ptp(face_chart[..., 1])
    for loop, rings in walls:
        between = start + np.arange(rings.size // 3).reshape(-1, len(loop))
        grid = np.vstack([loop + count, between, loop])
        grid = np.column_stack([grid, grid[:, 0]])
        start += between.size
        faces.append(quads(grid))
        flats.append(np.repeat([chamfers, *[False] * (len(rings) - 1), chamfers], len(loop)))
        strip = unrolled(vertices[grid], straight=True)
        charts.append(quads(strip if strip[-1, 0, 1] > longest else _quarter_turned(strip)))
    all_faces = np.concatenate(faces)
    if solid is not None:
        used, inverse = np.unique(all_faces, return_inverse=True)
        vertices, all_faces = vertices[used], inverse.reshape(-1, 4)
    return Mesh(vertices, all_faces, _packed(charts), np.concatenate(flats))


def hemmed(top: np.ndarray, bottom: np.ndarray, chart: np.ndarray, reach: float) -> Mesh:
    """Join the two faces of a curved sheet by a round edge that stands out by `reach` metres."""
    loop = border(*top.shape[:2])
    middle, half = ((top + bottom) / 2).reshape(-1, 3), ((top - bottom) / 2).reshape(-1, 3)[loop]
    edge = middle[loop]
    along = unit(np.roll(edge, -1, axis=0) - edge)
    outward = unit(np.cross(along + np.roll(along, 1, axis=0), half))
    angles = np.radians([-54, -18, 18, 54])[:, None, None]
    return slab(top, bottom, [(loop, edge + half * np.sin(angles) + reach * outward * np.cos(angles))], chart)


@lru_cache(maxsize=256)
def border(rows: int, columns: int) -> np.ndarray:
    """Return the flat indices around a grid, counter-clockwise if columns run along x and rows along y."""
    index = np.arange(rows * columns).reshape(rows, columns)
    return np.concatenate([index[0, :-1], index[:-1, -1], index[-1, :0:-1], index[:0:-1, 0]])


def quads(grid: np.ndarray) -> np.ndarray:
    """Return the four corners of each cell of a `(rows, columns, ...)` grid."""
    return grid.reshape(-1, *grid.shape[2:]).take(_corners(*grid.shape[:2]), axis=0)


def unrolled(grid: np.ndarray, straight: bool = False) -> np.ndarray:
    """Lay a `(rows, columns, 3)` grid flat about its centre line, with each row at one V.

    Rows keep their own lengths, or with `straight` share their mean, which avoids shear in a long strip.
    """
    across, along = lengths(grid[:, 1:] - grid[:, :-1]), lengths(grid[1:] - grid[:-1])
    chart = np.zeros((*grid.shape[:2], 2))
    chart[:, 1:, 0] = (across.sum(axis=0) / len(across) if straight else across).cumsum(axis=-1)
    chart[..., 0] -= chart[:, -1:, 0] / 2
    chart[1:, :, 1] = along.sum(axis=1).cumsum()[:, None] / along.shape[1]
    return chart


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return the length of each vector along the last axis."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the vectors along the last axis to length 1; zero vectors stay zero."""
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def stacked(outlines: np.ndarray, heights: np.ndarray | Sequence[float]) -> np.ndarray:
    """Lift `(r, n, 2)` outlines to rings at `(r,)` or `(r, n)` heights."""
    rings = np.empty((*outlines.shape[:2], 3))
    rings[..., :2], rings[..., 2] = outlines, np.reshape(heights, (len(outlines), -1))
    return rings


def own_size(size: np.ndarray, axis: int) -> np.ndarray:
    """Return a box's size along the x, y and z of a component whose z lies along `axis`."""
    return np.abs(_FRAMES[axis]) @ size


def fitted(mesh: Mesh, size: np.ndarray, axis: int = 2) -> Mesh:
    """Turn a mesh's z to `axis`, centre it, and stretch away what it lacks of exactly filling `size`."""
    vertices = _FRAMES[axis].T @ mesh.vertices.T
    low, high = vertices.min(axis=1, keepdims=True), vertices.max(axis=1, keepdims=True)
    vertices = (vertices - (low + high) / 2) * (np.reshape(size, (3, 1)) / (high - low))
    return replace(mesh, vertices=np.ascontiguousarray(vertices.T))


def moved(mesh: Mesh, offset: np.ndarray | Sequence[float]) -> Mesh:
    """Return the mesh shifted by `offset`."""
    return replace(mesh, vertices=mesh.vertices + offset)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """Return one mesh with each of the meshes as a shell, and their UVs side by side."""
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
        _packed([np.asarray(mesh.uvs) for mesh in meshes]),
        np.concatenate([np.asarray(mesh.flat) for mesh in meshes]),
    )


@lru_cache(maxsize=1024)
def _corners(rows: int, columns: int) -> np.ndarray:
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1]
    return first.reshape(-1, 1) + np.array([0, 1, columns + 1, columns])


@lru_cache(maxsize=256)
def _cells(rows: int, columns: int) -> np.ndarray:
    """Return a grid's quads with diagonals that point at its corners, so that rounding makes no slivers."""
    corners = _corners(rows, columns)
    other_way = np.not_equal.outer(np.arange(1, rows) > rows / 2, np.arange(1, columns) > columns / 2)
    return np.where(other_way.reshape(-1, 1), np.roll(corners, 1, axis=1), corners)


def _in_plane(cap: np.ndarray) -> np.ndarray:
    """Return the 2D coordinates of `(m, 4, 3)` quads in a plane that contains the x direction."""
    a, b, c, d = cap[len(cap) // 2]
    (px, py, pz), (qx, qy, qz) = (c - a).tolist(), (d - b).tolist()
    normal_y, normal_z = pz * qx - px * qz, px * qy - py * qx
    length = (normal_y**2 + normal_z**2) ** 0.5
    return cap @ np.array([[1, 0], [0, normal_z / length], [0, -normal_y / length]])


def _quarter_turned(chart: np.ndarray) -> np.ndarray:
    return chart[..., ::-1] * [-1, 1]


def _lengthwise(chart: np.ndarray) -> np.ndarray:
    u, v = chart[..., 0], chart[..., 1]
    return _quarter_turned(chart) if u.max() - u.min() > v.max() - v.min() + 1e-9 else chart


def _packed(charts: Sequence[np.ndarray]) -> np.ndarray:
    """Set `(m, 4, 2)` charts side by side along U, each starting at V = 0."""
    counts = [len(chart) for chart in charts]
    uvs = np.concatenate(charts)
    starts = 4 * np.cumsum([0, *counts[:-1]])
    low, high = (each.reduceat(uvs.reshape(-1, 2), starts) for each in (np.minimum, np.maximum))
    low[1:, 0] -= (high[:-1, 0] - low[:-1, 0] + _CHART_GAP).cumsum()
    return uvs - np.repeat(low, counts, axis=0)[:, None]
