"""Worst-case structural analysis (Zhou, Panetta and Zorin 2013).

The low modes point to weak spots. For each, a linear program finds the pressure on the surface
that stresses it most: bounded at each point, 1 in total, and with no net force or torque.
"""

import numpy as np
from scipy.optimize import linprog

from ...errors import ShapewrightError
from .elasticity import ElasticBody, hooke, stress, von_mises
from .rays import FRAME

_PATCHES = 800
_MIN_LOADED_FRACTION = 0.02
"""The load is spread over at least this fraction of the surface."""


def worst_stress(elastic: ElasticBody, rows: np.ndarray) -> np.ndarray:
    """Return the highest von Mises stress at these surface points, over all the worst-case loads."""
    mesh = elastic.mesh
    # Rays cross a face less often the more it slants, so those crossings stand for more area.
    area = (1 / np.abs(mesh.normals @ FRAME[:, 2]).clip(0.2)).cumsum()
    patches = np.searchsorted(area, np.random.default_rng(0).random(_PATCHES) * area[-1])
    interpolation, inward = mesh.interpolation_matrix(patches), -mesh.normals[patches]
    balance = np.column_stack(
        [np.ones(_PATCHES), inward, np.cross(mesh.surface_points.points[patches], inward)]
    ).T

    responses = elastic.displace(_stress_functionals(elastic))
    effects = np.einsum(
        "pic,pi->cp",
        (interpolation @ responses.reshape(interpolation.shape[1], -1)).reshape(_PATCHES, 3, -1),
        inward,
    )
    loads = []
    for effect in np.concatenate([effects, -effects]):
        solution = linprog(
            -effect / np.abs(effect).max(),
            A_eq=balance,
            b_eq=_PATCHES * _MIN_LOADED_FRACTION * np.eye(7)[0],
            bounds=(0, 1),
            options={"presolve": False},
        )
        if solution.success:
            loads.append(solution.x / solution.x.sum())
    if not loads:
        raise ShapewrightError("No pressure on this mesh is in balance.")
    pushes = (inward[:, :, None] * np.transpose(loads)[:, None]).reshape(_PATCHES, -1)
    displacements = elastic.displace((interpolation.T @ pushes).reshape(len(responses), -1))
    return von_mises(stress(elastic.slopes(rows), displacements)).max(axis=1)


def modal_stress(elastic: ElasticBody, rows: np.ndarray) -> np.ndarray:
    """Return a stand-in for `worst_stress`, at an arbitrary scale, from the softest modes' stresses."""
    values, shapes = elastic.modes
    return np.linalg.norm(von_mises(stress(elastic.slopes(rows), shapes / values)), axis=1)


def _stress_functionals(elastic: ElasticBody) -> np.ndarray:
    """Return a column for each mode, which maps displacements to the stress at that mode's peak."""
    slopes = elastic.slopes(elastic.probes)
    stresses = stress(slopes, elastic.modes[1])
    spots = von_mises(stresses).argmax(axis=0)
    tensors = stresses[spots, np.arange(len(spots))]
    weights = hooke(tensors - np.einsum("cii->c", tensors)[:, None, None] * np.eye(3) / 3)
    gradients = np.array([each[spots].toarray() for each in slopes])
    return np.einsum("cij,jcn->nic", weights, gradients).reshape(-1, len(spots))
