"""A few points that follow a mesh through any affine map, and so show where it has gone.

Each is a fixed weighted mean of all the vertices. Applying a transform or setting the origin moves them as
it moves the mesh. After any other edit, no matrix takes the stored points to the present ones.
"""

import itertools
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

SAME_PLACE = 0.003
"""Points that are within this many metres of each other count as being in the same place."""
_COUNT = 8
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_ROUNDING = 3e-6
"""The error of Blender's single-precision vertices, as a fraction of the largest coordinate."""


@lru_cache(maxsize=64)
def _weights(vertices: int) -> np.ndarray:
    weights = np.random.RandomState(0).uniform(-1, 1, (_COUNT, vertices))  # Its stream never changes.
    return (weights - weights.mean(axis=1, keepdims=True)) * (3 / vertices) ** 0.5 + 1 / vertices


def of(vertices: np.ndarray) -> np.ndarray:
    """Return the `(8, 3)` landmarks of `(n, 3)` vertices."""
    return _weights(len(vertices)) @ vertices


def record(vertices: np.ndarray) -> dict[str, Any]:
    """Return what a part stores about its vertices, which are given in the shape's coordinates."""
    return {"vertices": len(vertices), "landmarks": of(vertices).round(8).tolist()}


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply a `(4, 4)` matrix to `(n, 3)` points."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def fit(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the `(4, 4)` matrix that takes the first points nearest to the second."""
    matrix = np.eye(4)
    matrix[:3] = np.linalg.lstsq(np.column_stack([before, np.ones(len(before))]), after, rcond=None)[0].T
    return matrix


def box_of(part: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre of a part's stored box, its size, and its axes as rows."""
    centre, size, first, second = np.reshape(part["box"], (4, 3))
    return centre, size, np.array([first, second, np.cross(first, second)])


def corners_of(part: dict[str, Any]) -> np.ndarray:
    """Return the `(8, 3)` corners of a part's stored box."""
    centre, size, axes = box_of(part)
    return centre + (_CORNERS * size) @ axes


def fills_box(part: dict[str, Any], vertices: np.ndarray) -> bool:
    """Say whether the stored matrix makes these vertices fill the stored box, as an untouched mesh does."""
    centre, size, axes = box_of(part)
    local = (transformed(vertices, np.reshape(part["matrix"], (4, 4))) - centre) @ axes.T
    return bool(len(local)) and np.allclose(
        [-local.min(axis=0), local.max(axis=0)], size / 2, rtol=0, atol=SAME_PLACE
    )


def matching(part: dict[str, Any], vertices: np.ndarray) -> np.ndarray | None:
    """Return a part's stored landmarks if these vertices are an affine image of its mesh, or else None."""
    if not len(vertices) or part.get("vertices") != len(vertices) or "landmarks" not in part:
        return None
    before, after = np.array(part["landmarks"]), of(vertices)
    error = np.abs(transformed(before, fit(before, after)) - after).max()
    return before if error < _ROUNDING * max(np.abs(vertices).max(), 10 * np.ptp(after)) else None
