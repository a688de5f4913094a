"""Points with normals, as the geometric network sees a shape.

They are taken from the solid on a grid. Winding, doubled and hidden faces and tessellation then
leave no trace by which to tell a modelled shape from a generated one.
"""

import itertools

import numpy as np

from ...geometry.voxels import main_piece

SURFELS, CHANNELS = 3072, 8
_REACH = 2
_AROUND = np.array(
    [step for step in itertools.product(range(-_REACH, _REACH + 1), repeat=3) if np.dot(step, step) < 7]
)
_PLAIN_WEIGHT = 0.25
"""How often the middle of a board is drawn, against an edge, a rod or a lump."""


def surfels(
    solid: np.ndarray, size: np.ndarray, count: int = SURFELS, marked: np.ndarray | None = None
) -> np.ndarray:
    """`(count, CHANNELS) float32`, in random order. The shape is centred, with a longest side of 1.

    Each has its place, its normal, how full its surroundings are, and whether it is off the largest
    piece. For training, a grid of `marked` cells is read into one more column.
    """
    random, padded = np.random.default_rng(0), np.pad(solid, _REACH + 1)
    step = np.maximum(size / size.max(), 0.02) / solid.shape
    cells, strides = padded.ravel(), np.array(padded.strides)
    walls = [np.flatnonzero(cells[stride:] != cells[:-stride]) for stride in strides]
    axis = np.repeat(np.arange(3), [len(each) for each in walls])
    picked = _spread(1 / step[axis], 3 * count)
    axis, low = axis[picked], np.concatenate(walls)[picked]
    outward = np.where(cells[low], 1, -1)
    inner = low + strides[axis] * (outward < 0)
    around = cells[inner[:, None] + _AROUND @ strides].astype(np.float32)
    normals = np.eye(3)[axis] * 8 * outward[:, None] - around @ _AROUND
    plain = (np.count_nonzero(normals, axis=1) == 1) & (around.mean(axis=1) > 0.55)
    kept = random.permutation(_spread(np.where(plain, _PLAIN_WEIGHT, 1), count))
    points = np.column_stack(np.unravel_index(low[kept], padded.shape)) + 0.5 + np.eye(3)[axis[kept]] / 2
    normals = normals[kept] / step
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    cell = tuple(np.array(np.unravel_index(inner[kept], padded.shape)) - _REACH - 1)
    columns = [
        (points - np.array(padded.shape) / 2) * step,
        normals,
        6 * (around[kept].mean(axis=1) - 0.6),
        3.0 * ~main_piece(solid)[cell],
    ]
    return np.column_stack(columns if marked is None else [*columns, marked[cell]]).astype(np.float32)


def _spread(weights: np.ndarray, count: int) -> np.ndarray:
    """Indices as frequent as their weights, one from each of `count` equal stretches."""
    total = weights.cumsum()
    return np.searchsorted(
        total, (np.arange(count) + np.random.default_rng(0).random(count)) / count * total[-1]
    )
