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
"""Along each side of the grid on which the networks see a shape."""
_POINTS_PER_CELL = 3
_MOST_POINTS = 1_500_000
_MOST_ASYMMETRY = 0.04


def shell(mesh: Mesh, cells: int) -> np.ndarray:
    """The cells that the surface passes through. The mesh is in cell units, within the grid."""
    count = min(int(_POINTS_PER_CELL * surface_area(mesh)) + 1, _MOST_POINTS)
    grid = np.zeros((cells,) * 3, bool)
    for points in (sample_surface(mesh, count)[0], mesh.vertices):
        x, y, z = points.T.astype(np.int32).clip(0, cells - 1)
        grid.reshape(-1)[(x * cells + y) * cells + z] = True
    return grid


def dilate(grid: np.ndarray) -> np.ndarray:
    """Grow by one cell, diagonals included. Twenty times faster than scipy's general version."""
    for axis in range(3):
        before, grid = grid.swapaxes(0, axis), grid.copy()
        after = grid.swapaxes(0, axis)
        after[1:] |= before[:-1]
        after[:-1] |= before[1:]
    return grid


def erode(grid: np.ndarray) -> np.ndarray:
    """Shrink by one cell. The grid's own walls do not erode."""
    return ~dilate(~grid)


def fill(surface: np.ndarray, views: Sequence[Direction] = ALL_VIEWS) -> np.ndarray:
    """The surface cells, and those that it hides from nearly every view.

    A flood fill leaks through the smallest hole and leaves a hollow shell. Light through a hole
    reaches only a line of cells, so a cell counts as outside when two views see it, or one that
    looks along an axis (into a shelf).
    """
    clear = ~dilate(np.pad(surface, 2))
    turned = [np.ascontiguousarray(clear.swapaxes(0, axis)) for axis in range(3)]
    seen = np.zeros((3, *clear.shape), np.uint8)
    for view in views:
        axis = int(np.flatnonzero(view)[0])
        step = list(view)
        step[0], step[axis] = step[axis], step[0]
        lit = _light(turned[axis], step).view(np.uint8)
        seen[axis] += lit * np.uint8(2) if np.count_nonzero(view) == 1 else lit
    outside = sum(seen[axis].swapaxes(0, axis) for axis in range(3)) >= 2
    return ~dilate(np.asarray(outside))[2:-2, 2:-2, 2:-2]


def _light(clear: np.ndarray, step: list[int]) -> np.ndarray:
    """The cells reached by parallel rays that advance by `step`, whose first entry is not 0."""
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
    """A mesh as a solid that fills the grid on every axis. At `CELLS`, no member is under three cells."""
    extents = np.maximum(mesh.extents, 1e-6 * mesh.extents.max())
    stretched = Mesh((mesh.vertices - mesh.bounds[0]) / extents * cells, mesh.faces)
    # Many sofas and dressers are modelled with no underside, so nothing looks up from the floor.
    solid = fill(shell(stretched, cells), VIEWS_FROM_ABOVE_FLOOR)
    return thicken(solid) if cells >= CELLS else solid


def main_piece(solid: np.ndarray) -> np.ndarray:
    """The largest set of cells that are joined by their faces."""
    pieces, count = ndimage.label(solid)
    return solid if count < 2 else pieces == np.bincount(pieces[solid]).argmax()


def symmetric(solid: np.ndarray) -> bool:
    """Whether one half describes the solid well enough."""
    return bool(np.count_nonzero(solid & ~dilate(solid)[::-1]) < _MOST_ASYMMETRY * np.count_nonzero(solid))


def enclosed(mesh: Mesh, cells: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What a mesh encloses, its surface included; and the grid's origin and steps."""
    step = np.maximum(mesh.extents, 0.05 * mesh.extents.max()) / (cells - 3)
    origin = mesh.bounds[0] - 1.5 * step
    return fill(shell(Mesh((mesh.vertices - origin) / step, mesh.faces), cells)), origin, step
