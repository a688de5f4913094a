"""Points with normals, as the geometric network sees a shape.

They are taken from the solid on a grid. Winding, doubled and hidden faces and tessellation then
leave no trace by which to tell a modelled shape from a generated one.
"""

import itertools

import numpy as np

from ...geometry.voxels import main_piece

SURFELS, CHANNELS = 3072, 8
_RADIUS = 2
_NEIGHBOURHOOD = np.array(
    [step for step in itertools.product(range(-_RADIUS, _RADIUS + 1), repeat=3) if np.dot(step, step) < 7]
)
_FLAT_WEIGHT = 0.25
"""The sampling weight of the middle of a board, relative to an edge, a rod or a lump."""


def surfels(
    solid: np.ndarray, size: np.ndarray, count: int = SURFELS, marked: np.ndarray | None = None
) -> np.ndarray:
    """Return `(count, CHANNELS) float32` surfels in random order, centred, with a longest side of 1.

    The columns are the position (3), the normal (3), the local occupancy, and a flag for being outside the
    largest piece. For training, a grid of `marked` cells is read into one more column.
    """
    random, padded = np.random.default_rng(0), np.pad(solid, _RADIUS + 1)
    step = np.maximum(size / size.max(), 0.02) / solid.shape
    cells, strides = padded.ravel(), np.array(padded.strides)
    walls = [np.flatnonzero(cells[stride:] != cells[:-stride]) for stride in strides]
    axis = np.repeat(np.arange(3), [len(each) for each in walls])
    picked = _stratified_indices(1 / step[axis], 3 * count)
    axis, low = axis[picked], np.concatenate(walls)[picked]
    outward = np.where(cells[low], 1, -1)
    inner = low + strides[axis] * (outward < 0)
    around = cells[inner[:, None] + _NEIGHBOURHOOD @ strides].astype(np.float32)
    normals = np.eye(3)[axis] * 8 * outward[:, None] - around @ _NEIGHBOURHOOD
    flat = (np.count_nonzero(normals, axis=1) == 1) & (around.mean(axis=1) > 0.55)
    kept = random.permutation(_stratified_indices(np.where(flat, _FLAT_WEIGHT, 1), count))
    points = np.column_stack(np.unravel_index(low[kept], padded.shape)) + 0.5 + np.eye(3)[axis[kept]] / 2
    normals = normals[kept] / step
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    cell = tuple(np.array(np.unravel_index(inner[kept], padded.shape)) - _RADIUS - 1)
    columns = [
        (points - np.array(padded.shape) / 2) * step,
        normals,
        6 * (around[kept].mean(axis=1) - 0.6),
        3.0 * ~main_piece(solid)[cell],
    ]
    return np.column_stack(columns if marked is None else [*columns, marked[cell]]).astype(np.float32)


def _stratified_indices(weights: np.ndarray, count: int) -> np.ndarray:
    """Sample `count` indices in proportion to their weights, by stratified sampling."""
    total = weights.cumsum()
    return np.searchsorted(
        total, (np.arange(count) + np.random.default_rng(0).random(count)) / count * total[-1]
    )
