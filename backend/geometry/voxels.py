"""Solids on a grid, from meshes that may be open, doubled or wrongly wound."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from .mesh import Mesh, sample_surface, surface_area

Direction = tuple[int, ...]
ALL_VIEWS: list[Direction] = [d for d in itertools.product((-1, 0, 1), repeat=3) if any(d)]
VIEWS_FROM_ABOVE_FLOOR = [d for d in ALL_VIEWS if d[2] <= 0]

CELLS = 128
"""The number of cells along each side of the grid on which the networks see a shape."""
_POINTS_PER_CELL = 3
_MAX_POINTS = 1_500_000
_MAX_ASYMMETRY = 0.04


def shell(mesh: Mesh, cells: int) -> np.ndarray:
    """Return a boolean grid of the cells that the surface crosses. The mesh must be in cell units."""
    count = min(int(_POINTS_PER_CELL * surface_area(mesh)) + 1, _MAX_POINTS)
    grid = np.zeros((cells,) * 3, bool)
    for points in (sample_surface(mesh, count)[0], mesh.vertices):
        x, y, z = points.T.astype(np.int32).clip(0, cells - 1)
        grid.reshape(-1)[(x * cells + y) * cells + z] = True
    return grid


def dilate(grid: np.ndarray) -> np.ndarray:
    """Grow a boolean grid by one cell, diagonals included."""
    for axis in range(3):
        before, grid = grid.swapaxes(0, axis), grid.copy()
        after = grid.swapaxes(0, axis)
        after[1:] |= before[:-1]
        after[:-1] |= before[1:]
    return grid


def erode(grid: np.ndarray) -> np.ndarray:
    """Shrink a boolean grid by one cell, except at the grid's own boundary."""
    return ~dilate(~grid)


def fill(surface: np.ndarray, views: Sequence[Direction] = ALL_VIEWS) -> np.ndarray:
    """Return the surface cells together with those that they hide from nearly every view.

    A flood fill leaks through the smallest hole and leaves a hollow shell. Light through a hole
    reaches only a line of cells, so a cell counts as outside when two views see it, or one that
    looks along an axis (into a shelf).
    """
    clear = ~dilate(np.pad(surface, 2))
    clear_by_axis = [np.ascontiguousarray(clear.swapaxes(0, axis)) for axis in range(3)]
    seen = np.zeros((3, *clear.shape), np.uint8)
    for view in views:
        axis = int(np.flatnonzero(view)[0])
        step = list(view)
        step[0], step[axis] = step[axis], step[0]
        lit = _cast_rays(clear_by_axis[axis], step).view(np.uint8)
        seen[axis] += lit * np.uint8(2) if np.count_nonzero(view) == 1 else lit
    outside = sum(seen[axis].swapaxes(0, axis) for axis in range(3)) >= 2
    return ~dilate(np.asarray(outside))[2:-2, 2:-2, 2:-2]


def _cast_rays(clear: np.ndarray, step: list[int]) -> np.ndarray:
    """Return the cells reached by parallel rays that advance by `step`, whose first entry is not 0."""
    lit = clear.copy()
    layers = lit[:: step[0]]
    spans = {1: slice(1, None), 0: slice(None), -1: slice(None, -1)}
    here, behind = (spans[step[1]], spans[step[2]]), (spans[-step[1]], spans[-step[2]])
    for previous, layer in itertools.pairwise(layers):
        layer[here] &= previous[behind]
    return lit


def thicken(solid: np.ndarray) -> np.ndarray:
    """Bring sheets and rods up to three cells across, and leave thick members as they are."""
    padded = np.pad(solid, 1)
    thin = padded & ~dilate(dilate(erode(padded)))
    return solid | dilate(thin)[1:-1, 1:-1, 1:-1]


def solidify(mesh: Mesh, cells: int = CELLS) -> np.ndarray:
    """Voxelize a mesh, stretched to fill the grid on every axis.

    At `CELLS` or more, thin members are thickened to three cells.
    """
    extents = np.maximum(mesh.extents, 1e-6 * mesh.extents.max())
    stretched = Mesh((mesh.vertices - mesh.bounds[0]) / extents * cells, mesh.faces)
    # Many sofas and dressers are modelled with no underside, so nothing looks up from the floor.
    solid = fill(shell(stretched, cells), VIEWS_FROM_ABOVE_FLOOR)
    return thicken(solid) if cells >= CELLS else solid


def main_piece(solid: np.ndarray) -> np.ndarray:
    """Return the largest face-connected component of a boolean grid."""
    pieces, count = ndimage.label(solid)
    return solid if count < 2 else pieces == np.bincount(pieces[solid]).argmax()


def symmetric(solid: np.ndarray) -> bool:
    """Return whether a solid is nearly mirror-symmetric in x."""
    return bool(np.count_nonzero(solid & ~dilate(solid)[::-1]) < _MAX_ASYMMETRY * np.count_nonzero(solid))


def enclosed(mesh: Mesh, cells: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Voxelize a mesh with a margin, and return the boolean grid, its origin and its `(3,)` cell size."""
    step = np.maximum(mesh.extents, 0.05 * mesh.extents.max()) / (cells - 3)
    origin = mesh.bounds[0] - 1.5 * step
    return fill(shell(Mesh((mesh.vertices - origin) / step, mesh.faces), cells)), origin, step
