"""A weight on the seat or the top, with the feet on a slippery floor."""

from dataclasses import dataclass

import numpy as np

from ..stance import FLOOR
from .elasticity import ElasticBody, stress, von_mises

_COLUMNS = 32
_LEVEL = 0.05
_PATCH = 0.15
_BETWEEN_FEET = 0.14
"""Contacts nearer than this count as one, so that a foot can pivot."""


@dataclass(frozen=True)
class LoadResponse:
    """The response of a body with a longest side, a Young's modulus and a density of 1."""

    deflection: float
    """How far the load sinks."""
    stress: np.ndarray
    """Von Mises, at the body's probes."""


def load(elastic: ElasticBody, force: float, gravity: float) -> LoadResponse:
    """Under its own weight too."""
    mesh = elastic.mesh
    patch = _seat(mesh.surface_points.points, mesh.normals)
    pressed = np.kron(mesh.interpolation_matrix(patch).mean(axis=0), [0, 0, -1])
    weight = elastic.apply_mass(np.tile([0, 0, -gravity], len(pressed) // 3)[:, None])[:, 0]
    soles, shares = _feet(mesh.surface_points.points)
    feet = shares @ mesh.interpolation_matrix(soles)
    # Nothing pushes sideways, so holding the mean of the feet restrains no foot.
    supports = np.concatenate([np.kron(feet, [0, 0, 1]), np.kron(feet.mean(axis=0), np.eye(3)[:2])]).T
    moved = elastic.supported(force * pressed + weight, supports)
    stresses = von_mises(stress(elastic.slopes(elastic.probes), moved[:, None]))[:, 0]
    return LoadResponse(abs(float(pressed @ moved)), stresses)


def _seat(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The rows of a patch in the middle of the largest level area that is open to the sky."""
    column = ((points[:, :2] + 0.5) * _COLUMNS).astype(int).clip(0, _COLUMNS - 1) @ [_COLUMNS, 1]
    tops = np.full(_COLUMNS**2, -np.inf)
    np.maximum.at(tops, column, points[:, 2])
    rows = np.flatnonzero(points[:, 2] > tops[column] - 0.02)
    level = (normals[rows, 2] > 0.85) & (points[rows, 2] > 0.15 * points[:, 2].max())
    rows = rows[level] if level.any() else rows
    heights = np.sort(points[rows, 2])
    commonest = heights[(np.searchsorted(heights, heights + 2 * _LEVEL) - np.arange(len(heights))).argmax()]
    rows = rows[np.abs(points[rows, 2] - commonest - _LEVEL) <= _LEVEL + 1e-9]
    middle = points[rows[np.linalg.norm(points[rows] - points[rows].mean(axis=0), axis=1).argmin()]]
    return rows[np.linalg.norm(points[rows] - middle, axis=1) < _PATCH]


def _feet(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the points on the floor, and the matrix that averages those of each foot."""
    rows = np.flatnonzero(points[:, 2] < points[:, 2].min() + 2 * FLOOR)
    plan = points[rows, :2]
    chosen = [np.linalg.norm(plan - plan.mean(axis=0), axis=1).argmax()]
    apart = np.linalg.norm(plan - plan[chosen[0]], axis=1)
    while apart.max() > min(_BETWEEN_FEET, np.ptp(plan, axis=0).min() / 2 + 0.02):
        chosen.append(apart.argmax())
        apart = np.minimum(apart, np.linalg.norm(plan - plan[chosen[-1]], axis=1))
    nearest = np.linalg.norm(plan - plan[chosen, None], axis=2).argmin(axis=0)
    members = nearest == np.arange(len(chosen))[:, None]
    return rows, members / members.sum(axis=1, keepdims=True)
