"""Finding which shells touch."""

from collections.abc import Sequence

import numpy as np
from trimesh.triangles import closest_point

from ..geometry.box import CORNERS
from ..geometry.mesh import Mesh
from ..geometry.shells import components


def pieces(shells: Sequence[Mesh], touch: float, gap: float) -> np.ndarray:
    """Return each shell's piece number. Shells within `touch` are linked, and those beyond `gap` are not.

    An octree is refined only where triangles of two pieces still share a cell, so the answer does
    not depend on how the surfaces are tessellated, and the work follows the near misses.
    """
    piece = np.arange(len(shells))
    if len(shells) == 1:
        return piece
    corners = np.concatenate([shell.vertices[shell.triangles] for shell in shells])
    owner = np.repeat(piece, [len(shell.triangles) for shell in shells])
    low, high = corners.min(axis=1) - touch / 2, corners.max(axis=1) + touch / 2
    side = float((high.max(axis=0) - low.min(axis=0)).max())
    centres, cell, triangle = low.min(axis=0)[None] + side / 2, np.zeros_like(owner), np.arange(len(owner))

    def contested(cell: np.ndarray, triangle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pieces_here, representative = piece[owner[triangle]], np.zeros(len(centres), int)
        representative[cell] = pieces_here
        mixed = np.bincount(cell, pieces_here != representative[cell], len(centres))[cell] > 0
        return cell[mixed], triangle[mixed]

    while len(cell) and side * np.sqrt(3) > gap - touch:
        side /= 2
        used, cell = np.unique(cell, return_inverse=True)
        centres = centres[used]
        halves = np.stack([low[triangle] <= centres[cell], high[triangle] >= centres[cell]], axis=2)
        reached = halves[:, 0, :, None, None] & halves[:, 1, None, :, None] & halves[:, 2, None, None, :]
        pair, octant = np.nonzero(reached.reshape(-1, 8))
        centres = (centres[:, None] + CORNERS * side).reshape(-1, 3)
        cell, triangle = contested(8 * cell[pair] + octant, triangle[pair])

        points, distances = _nearest(corners[triangle], centres[cell])
        order = np.flatnonzero(distances <= (side * np.sqrt(3) + touch) / 2)
        order = order[np.lexsort((distances[order], cell[order]))]
        cell, triangle, points = cell[order], triangle[order], points[order]
        # In each cell, other pieces are tested against the surface point nearest to the centre.
        first = np.searchsorted(cell, cell)
        links = np.column_stack([piece[owner[triangle]], piece[owner[triangle[first]]]])
        others = np.flatnonzero(links[:, 0] != links[:, 1])
        near = _nearest(corners[triangle[others]], points[first[others]])[1] < gap
        piece = components(len(shells), links[others[near]])[piece]
        cell, triangle = contested(cell, triangle)
    return piece


def _nearest(triangles: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest point of each `(n, 3, 3)` triangle to its own query point, and the distances."""
    if not len(points):
        return points, np.zeros(0)
    # trimesh's tolerances are absolute, and suit triangles of about unit size.
    scale = np.ptp(triangles, axis=1).max(axis=1, keepdims=True) + 1e-30
    with np.errstate(invalid="ignore", divide="ignore"):  # A triangle with no area is near nothing.
        offsets = closest_point((triangles - points[:, None]) / scale[:, None], np.zeros_like(points)) * scale
    return points + offsets, np.linalg.norm(offsets, axis=1)
