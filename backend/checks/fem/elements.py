"""The 20-node brick, integrated over only the part of its cell that is solid.

A quadratic element bends without locking, so a member much thinner than a cell keeps its stiffness.
Every integral is a sum over the material's moments: the integrals of `x^i y^j z^k`, each power up
to 4, with the cell running from -1 to 1.
"""

import itertools
from functools import cache

import numpy as np

POISSON = 0.3
LAME, SHEAR = POISSON / (1 + POISSON) / (1 - 2 * POISSON), 0.5 / (1 + POISSON)
"""The Lamé parameters, for a Young's modulus of 1."""
NODES = np.array([node for node in itertools.product((-1, 0, 1), repeat=3) if node.count(0) < 2])
_POWERS = np.array([power for power in itertools.product(range(3), repeat=3) if power.count(2) < 2])
_SHAPES = np.linalg.inv((NODES[:, None] ** _POWERS).prod(axis=2))
"""`(power, node)`: each shape function's coefficients."""
_WHOLE = np.array([2, 0, 2 / 3, 0, 2 / 5])
WHOLE_CELL = np.einsum("i,j,k->ijk", _WHOLE, _WHOLE, _WHOLE).ravel()


def _polynomials(axis: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the powers and coefficients of the shape functions, or of their derivatives on an axis."""
    if axis is None:
        return _POWERS, _SHAPES
    return (_POWERS - np.eye(3, dtype=int)[axis]).clip(0), _SHAPES * _POWERS[:, axis, None]


def values(points: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return the `(n, 20)` shape functions at `(n, 3)` points in a cell, or their derivatives on an axis."""
    powers, coefficients = _polynomials(axis)
    x, y, z = np.stack([np.ones_like(points), points, points**2], axis=2).transpose(1, 0, 2)
    return (x[:, powers[:, 0]] * y[:, powers[:, 1]] * z[:, powers[:, 2]]) @ coefficients


@cache
def _products(first: int | None, second: int | None) -> np.ndarray:
    """Return `(125, 20, 20)`: each moment's weight in the integral of two shape functions' product."""
    (powers, coefficients), (others, other_coefficients) = _polynomials(first), _polynomials(second)
    chosen = (powers[:, None] + others) @ [25, 5, 1] == np.arange(125)[:, None, None]
    return coefficients.T @ chosen @ other_coefficients


def moments(points: np.ndarray, weights: np.ndarray, element: np.ndarray, count: int) -> np.ndarray:
    """Return the `(count, 125)` moments of weighted points, each given in its element's coordinates."""
    order = np.argsort(element, kind="stable")
    powers = np.ones((5, 3, len(order)))
    powers[1] = points[order].T
    for power in range(2, 5):
        powers[power] = powers[power - 1] * powers[1]
    powers[:, 2] *= weights[order]
    starts = np.searchsorted(element[order], np.arange(count + 1))
    result = np.empty((count, 5, 5, 5))
    for index, (start, end) in enumerate(itertools.pairwise(starts)):
        x, y, z = powers[..., start:end].transpose(1, 0, 2)
        result[index] = (x[:, None] * y) @ z.T
    # An element with few points would have zero-energy modes, so points are blurred: more when fewer.
    variance = (0.5 / np.diff(starts)) ** 2
    blur = np.tile(np.eye(5), (count, 1, 1))
    blur[:, [2, 3, 4], [0, 1, 2]], blur[:, 4, 0] = variance[:, None] * [1, 3, 6], 3 * variance**2
    for _ in range(3):
        result = np.einsum("eai,eijk->ejka", blur, result)
    return result.reshape(count, 125)


def mass(moments: np.ndarray) -> np.ndarray:
    """Return the `(e, 20, 20)` element mass matrices, for a density of 1."""
    return np.tensordot(moments, _products(None, None), 1)


def stiffness(moments: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the `(e, 20, 20, 3, 3)` element stiffness matrices, for cells of the size `step`."""
    slopes = np.array([[_products(i, j) * 4 / step[i] / step[j] for j in range(3)] for i in range(3)])
    table = (
        LAME * slopes + SHEAR * slopes.swapaxes(0, 1) + SHEAR * np.multiply.outer(np.eye(3), slopes.trace())
    )
    return np.tensordot(moments, table.transpose(2, 3, 4, 0, 1), 1)
