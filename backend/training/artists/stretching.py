"""Resizing a tree so that its members keep their thickness, and stay in touch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...adoption.tree import finished
from ...geometry.box import Box
from ...shape import Part

_THICKEST = 0.1
"""A side of up to this many metres is a thickness, and so is a thin side of upholstery."""
_SMALL = 0.2
"""A shorter member, such as a handle, keeps its whole size."""
_FAR = 100.0


@dataclass(frozen=True)
class Stretch:
    """A rising, piecewise linear map of one axis, which only shifts what lies beyond its knots."""

    old: np.ndarray
    new: np.ndarray

    @classmethod
    def between(cls, old: Sequence[float], new: Sequence[float], leaves: list[Part], axis: int) -> "Stretch":
        """Return the map from knots to knots that stretches the space between the leaves' thicknesses."""
        slabs = np.array(
            [(leaf.box.low[axis], leaf.box.high[axis]) for leaf in leaves if _is_thin(leaf.box, axis)]
        )
        slabs = slabs.reshape(-1, 2)
        olds, news = [[old[0] - _FAR, old[0]]], [[new[0] - _FAR, new[0]]]
        for at in range(len(old) - 1):
            knots = np.unique(np.append(slabs.clip(old[at], old[at + 1]), old[at : at + 2]))
            lengths, middles = np.diff(knots), (knots[1:] + knots[:-1])[:, None] / 2
            free = lengths * ~((slabs[:, 0] < middles) & (middles < slabs[:, 1])).any(axis=1)
            change = new[at + 1] - new[at] - lengths.sum()
            # Where there is too little space to give, everything gives.
            shares = free if free.sum() > max(-1.6 * change, 0.15 * lengths.sum()) else lengths
            olds.append(knots[1:].tolist())
            news.append((new[at] + np.cumsum(lengths + change * shares / shares.sum())).tolist())
        return cls(np.concatenate([*olds, [old[-1] + _FAR]]), np.concatenate([*news, [new[-1] + _FAR]]))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, self.old, self.new)


def _fixed_sides(size: np.ndarray) -> np.ndarray:
    thickest = np.where(size == size.min(), 3 * _THICKEST, _THICKEST)
    return (size < np.minimum(thickest, 0.5 * size.max())) | (size.max() < _SMALL)


def _is_thin(box: Box, axis: int) -> bool:
    own = np.abs(box.axes[axis]).argmax()
    upright = box.extents[axis] < 1.5 * box.size[own]
    return bool(upright and _fixed_sides(box.size)[own] and box.size.max() >= _SMALL)


def stretch_leaves(leaves: list[Part], stretches: Sequence[Stretch]) -> None:
    """Move the faces of each leaf's box by a stretch along each axis, but keep its thickness."""
    for leaf in leaves:
        box = leaf.box
        faces = box.centre + np.array([-0.5, 0.5])[:, None, None] * (box.axes * box.size).T
        moved = np.stack([stretch(faces[..., axis]) for axis, stretch in enumerate(stretches)], axis=2)
        edges = (moved[1] - moved[0]).T
        left, _, right = np.linalg.svd(edges * box.size)
        size = np.where(_fixed_sides(box.size), box.size, np.linalg.norm(edges, axis=0))
        # Along each of its axes, the box is centred between the two faces on that axis.
        axes = left @ right
        leaf.box = Box(axes @ np.einsum("ax,xa->a", moved.mean(axis=0), axes), size, axes)


def resized(root: Part, size: np.ndarray) -> Part:
    """Return a copy of a tree with no meshes at a new width, depth and height, which is not checked."""
    root = root.copy()
    leaves, low = root.leaves(), np.append(-size[:2] / 2, 0)
    stretches = [
        Stretch.between(
            (root.box.low[axis], root.box.high[axis]), (low[axis], low[axis] + size[axis]), leaves, axis
        )
        for axis in range(3)
    ]
    stretch_leaves(leaves, stretches)
    root = finished(match_twins(root))
    root.box = Box(low + size / 2, size)
    return root


def match_twins(root: Part) -> Part:
    """Give twins one size again where they still nearly have it, and part those that do not."""
    sets: list[list[Part]] = []
    for leaf in root.leaves():
        for twins in sets if leaf.twins is not None else []:
            if twins[0].twins == leaf.twins and np.abs(twins[0].box.size - leaf.box.size).max() < 0.004:
                twins.append(leaf)
                break
        else:
            sets.append([leaf])
    for number, twins in enumerate(sets):
        size = np.max([leaf.box.size for leaf in twins], axis=0)
        for leaf in twins:
            leaf.box, leaf.twins = Box(leaf.box.centre, size, leaf.box.axes), number if twins[1:] else None
            leaf.matrix = leaf.box.frame
    return root
