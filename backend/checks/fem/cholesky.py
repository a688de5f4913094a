"""Cholesky factorization by nested dissection of the elements.

Furniture can be cut at thin sections, so the dense frontal matrices stay small. LAPACK factorizes them.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

_MAX_LEAF_ELEMENTS = 10


class _Front(NamedTuple):
    own: np.ndarray
    """The unknowns that are eliminated here."""
    rest: np.ndarray
    factor: np.ndarray
    coupling: np.ndarray


class CholeskyFactor:
    """The Cholesky factor of a stiffness matrix that is given element by element.

    `blocks` are the `(e, n, n, 3, 3)` element matrices, `nodes` their `(e, n)` node indices, and `cells`
    their `(e, 3)` grid cells. It raises `LinAlgError` unless the sum is positive definite.
    """

    def __init__(self, blocks: np.ndarray, nodes: np.ndarray, cells: np.ndarray) -> None:
        self._blocks, self._nodes, self._cells = blocks, nodes, cells
        self._uses, self._position = np.bincount(nodes.ravel()), np.empty(nodes.max() + 1, int)
        self._fronts: list[_Front] = []
        self._eliminate(np.arange(len(nodes)))

    def solve(self, columns: np.ndarray) -> np.ndarray:
        """Solve the system for `(3 * nodes, cases)` right-hand sides."""
        values = np.array(columns, order="C")
        for own, rest, factor, coupling in self._fronts:
            values[own] = solved = blas.dtrsm(1, factor, values[own].T, side=1, lower=1, trans_a=1).T
            values[rest] -= coupling @ solved
        for own, rest, factor, coupling in reversed(self._fronts):
            values[own] = blas.dtrsm(
                1, factor, (values[own] - coupling.T @ values[rest]).T, side=1, lower=1
            ).T
        return values

    def _eliminate(self, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Eliminate these elements' interior nodes, and return the other nodes and their Schur complement."""
        halves = [self._eliminate(half) for half in self._bisect(elements)]
        present, uses = np.unique(self._nodes[elements], return_counts=True)
        shared = present[uses < self._uses[present]]
        if halves:
            present = np.union1d(halves[0][0], halves[1][0])
        order = np.concatenate([np.setdiff1d(present, shared, assume_unique=True), shared])
        self._position[order] = np.arange(len(order))
        size, own = 3 * len(order), 3 * (len(order) - len(shared))
        matrix: np.ndarray
        if halves:
            matrix = np.zeros((size, size))
            for nodes, stiffness in halves:
                rows = _unknowns(self._position[nodes])
                matrix.ravel()[(size * rows[:, None] + rows).ravel()] += stiffness.ravel()
        else:
            rows = _unknowns(self._position[self._nodes[elements]]).reshape(len(elements), -1, 3)
            entries = size * rows[:, :, None, :, None] + rows[:, None, :, None, :]
            matrix = np.bincount(entries.ravel(), self._blocks[elements].ravel(), size**2).reshape(size, size)
        if not own:
            return shared, matrix
        factor, failed = lapack.dpotrf(matrix[:own, :own].T, lower=1)
        if failed:
            raise np.linalg.LinAlgError("not positive definite")
        coupling = blas.dtrsm(1, factor, matrix[:own, own:].T, side=1, lower=1, trans_a=1)
        unknowns = _unknowns(order)
        self._fronts.append(_Front(unknowns[:own], unknowns[own:], factor, coupling))
        return shared, matrix[own:, own:] - coupling @ coupling.T

    def _bisect(self, elements: np.ndarray) -> list[np.ndarray]:
        """Split the elements at the grid plane with the smallest balanced cut. Return [] for a leaf."""
        best, halves = np.inf, []
        for along in self._cells[elements].T if len(elements) > _MAX_LEAF_ELEMENTS else ():
            layers = np.bincount(along - along.min())
            if len(layers) > 1:
                before = layers.cumsum()[:-1]
                costs = (np.minimum(layers[:-1], layers[1:]) + 1) / (before * (len(elements) - before))
                if costs.min() < best:
                    best, low = costs.min(), along - along.min() <= costs.argmin()
                    halves = [elements[low], elements[~low]]
        return halves


def _unknowns(nodes: np.ndarray) -> np.ndarray:
    return (3 * nodes[..., None] + np.arange(3)).ravel()
