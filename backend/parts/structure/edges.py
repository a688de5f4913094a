"""Edges between sibling symmetry groups: finding them in a tree, and making predicted ones exact."""

import itertools

import numpy as np

from .symmetry import SymmetryGroup, same_size, slack

ADJACENT, TRANSLATED, ROTATED = range(3)
KINDS = 3


def find(groups: list[SymmetryGroup], parent_size: np.ndarray) -> np.ndarray:
    """Return the `(n, n, KINDS) bool` edges among the groups in a parent of this size."""
    near = slack(parent_size)
    bounds = [np.array([(box.low, box.high) for box in group.boxes()]) for group in groups]
    edges = np.zeros((len(groups), len(groups), KINDS), bool)
    for (i, a), (j, b) in itertools.combinations(enumerate(groups), 2):
        gaps = np.maximum(bounds[i][:, None, 0] - bounds[j][:, 1], bounds[j][:, 0] - bounds[i][:, None, 1])
        edges[i, j, ADJACENT] = (gaps < near).all(axis=-1).any()
        if a.part.label != b.part.label:
            continue
        if same_size(a.size, b.size) and np.abs(a.rotvec - b.rotvec).max() < 0.05:
            edges[i, j, TRANSLATED] = True
        elif same_size(_turned_size(a), _turned_size(b)):
            offsets = abs(_radius(a) - _radius(b)), abs(a.centre[2] - b.centre[2])
            edges[i, j, ROTATED] = offsets[0] < near[0] and offsets[1] < near[2]
    return edges | edges.transpose(1, 0, 2)


def enforce(groups: list[SymmetryGroup], edges: np.ndarray) -> None:
    """Make groups that are predicted to be copies of each other exactly so."""
    for (i, a), (j, b) in itertools.combinations(enumerate(groups), 2):
        if a.part.label != b.part.label or np.abs(np.log(_turned_size(a) / _turned_size(b))).max() > 0.3:
            continue
        if edges[i, j, TRANSLATED]:
            b.size, b.rotvec = a.size.copy(), a.rotvec.copy()
        elif edges[i, j, ROTATED]:
            crossed = (a.size[0] > a.size[1]) != (b.size[0] > b.size[1])
            b.size, b.centre[2] = a.size[[1, 0, 2] if crossed else [0, 1, 2]], a.centre[2]


def _turned_size(group: SymmetryGroup) -> np.ndarray:
    """Return a size that is the same whichever way the part is turned about the vertical."""
    return np.append(np.sort(group.size[:2]), group.size[2])


def _radius(group: SymmetryGroup) -> float:
    return float(np.linalg.norm((group.centre + group.span / 2)[:2]))
