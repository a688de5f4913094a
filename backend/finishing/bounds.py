"""Axis-aligned boxes as `(2, 3)` arrays of the lowest and the highest corner, in metres."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..geometry.box import Box

X, Y, Z = range(3)
LOW, HIGH = range(2)
OUTWARD = np.array([[-1.0], [1.0]])
"""Adding a multiple of this to bounds grows them on every side."""


def bounds_of(box: Box) -> np.ndarray:
    """Return the bounds around a box."""
    return np.array([box.low, box.high])


def box_of(bounds: np.ndarray, like: Box | None = None) -> Box:
    """Return the box that fills the bounds, mirrored in the same way as `like`."""
    signs = np.ones(3) if like is None else np.where(like.axes.diagonal() < 0, -1.0, 1.0)
    return Box(bounds.mean(axis=0), size_of(bounds).clip(1e-4), np.diag(signs))


def size_of(bounds: np.ndarray) -> np.ndarray:
    """Return the width, the depth and the height."""
    return bounds[HIGH] - bounds[LOW]


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the length that two bounds have in common on each axis, which is negative across a gap."""
    return np.minimum(first[HIGH], second[HIGH]) - np.maximum(first[LOW], second[LOW])


def remapped(bounds: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return the bounds under the stretch that takes `old` to `new`."""
    return new[LOW] + (bounds - old[LOW]) * size_of(new) / size_of(old)


def clear_of(
    bounds: np.ndarray, obstacles: Iterable[np.ndarray], gap: float, axes: Sequence[int] = (X, Y, Z)
) -> np.ndarray:
    """Return the bounds cut back to `gap` from each obstacle, on whichever of `axes` loses the least.

    The result has a negative size if nothing is left.
    """
    bounds = bounds.copy()
    for obstacle in obstacles:
        grown = obstacle + gap * OUTWARD
        if overlap(bounds, grown).min() > 1e-6:
            kept = np.array([bounds[HIGH] - grown[HIGH], grown[LOW] - bounds[LOW]]) / size_of(bounds)
            side, place = np.unravel_index(kept[:, axes].argmax(), (2, len(axes)))
            bounds[side, axes[place]] = grown[1 - side, axes[place]]
    return bounds
