"""A static load on the seat or the top, with the feet on a frictionless floor."""

from dataclasses import dataclass

import numpy as np

from ..stance import FLOOR
from .elasticity import ElasticBody, stress, von_mises

_COLUMNS = 32
_LEVEL_TOLERANCE = 0.05
_PATCH_RADIUS = 0.15
_MIN_FOOT_SPACING = 0.14
"""Contacts nearer than this count as one, so that a foot can pivot."""


@dataclass(frozen=True)
class LoadResponse:
    """The response of a body with a longest side, a Young's modulus and a density of 1."""

    deflection: float
    """How far the load sinks."""
    stress: np.ndarray
    """The von Mises stress at the body's probes."""


def load(elastic: ElasticBody, force: float, gravity: float) -> LoadResponse:
    """Return the response to a downward force on the seat or top, together with the body's own weight."""
    mesh = elastic.mesh
    patch = _load_patch(mesh.surface_points.points, mesh.normals)
    unit_load = np.kron(mesh.interpolation_matrix(patch).mean(axis=0), [0, 0, -1])
    weight = elastic.apply_mass(np.tile([0, 0, -gravity], len(unit_load) // 3)[:, None])[:, 0]
    soles, foot_weights = _feet(mesh.surface_points.points)
    feet = foot_weights @ mesh.interpolation_matrix(soles)
    # Nothing pushes sideways, so holding the mean of the feet restrains no foot.
    supports = np.concatenate([np.kron(feet, [0, 0, 1]), np.kron(feet.mean(axis=0), np.eye(3)[:2])]).T
    displacement = elastic.supported(force * unit_load + weight, supports)
    stresses = von_mises(stress(elastic.slopes(elastic.probes), displacement[:, None]))[:, 0]
    return LoadResponse(abs(float(unit_load @ displacement)), stresses)


def _load_patch(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return the indices of the points in the middle of the largest level area with nothing above it."""
    column = ((points[:, :2] + 0.5) * _COLUMNS).astype(int).clip(0, _COLUMNS - 1) @ [_COLUMNS, 1]
    tops = np.full(_COLUMNS**2, -np.inf)
    np.maximum.at(tops, column, points[:, 2])
    rows = np.flatnonzero(points[:, 2] > tops[column] - 0.02)
    level = (normals[rows, 2] > 0.85) & (points[rows, 2] > 0.15 * points[:, 2].max())
    rows = rows[level] if level.any() else rows
    heights = np.sort(points[rows, 2])
    commonest = heights[
        (np.searchsorted(heights, heights + 2 * _LEVEL_TOLERANCE) - np.arange(len(heights))).argmax()
    ]
    rows = rows[np.abs(points[rows, 2] - commonest - _LEVEL_TOLERANCE) <= _LEVEL_TOLERANCE + 1e-9]
    middle = points[rows[np.linalg.norm(points[rows] - points[rows].mean(axis=0), axis=1).argmin()]]
    return rows[np.linalg.norm(points[rows] - middle, axis=1) < _PATCH_RADIUS]


def _feet(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the points on the floor, and the matrix that averages them for each foot."""
    rows = np.flatnonzero(points[:, 2] < points[:, 2].min() + 2 * FLOOR)
    plan = points[rows, :2]
    chosen = [np.linalg.norm(plan - plan.mean(axis=0), axis=1).argmax()]
    apart = np.linalg.norm(plan - plan[chosen[0]], axis=1)
    while apart.max() > min(_MIN_FOOT_SPACING, np.ptp(plan, axis=0).min() / 2 + 0.02):
        chosen.append(apart.argmax())
        apart = np.minimum(apart, np.linalg.norm(plan - plan[chosen[-1]], axis=1))
    nearest = np.linalg.norm(plan - plan[chosen, None], axis=2).argmin(axis=0)
    members = nearest == np.arange(len(chosen))[:, None]
    return rows, members / members.sum(axis=1, keepdims=True)
