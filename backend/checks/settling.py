"""Letting a body that is tilted a little rock onto its feet."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..geometry.box import rotation_matrix
from ..geometry.mesh import Mesh
from .body import Body
from .stance import Stance

_MAX_TILT = 15.0
"""The largest rotation, in degrees, for a body that comes to rest more level than it was."""
_MAX_LEAN = 3.0
"""The largest rotation, in degrees, for a body that comes to rest less level, as on a short leg."""
_CELLS = 128
_DOWN = np.array([0.0, 0, -1])


def settled(body: Body) -> tuple[Body, Stance, float]:
    """Return the body at rest, its stance, and the degrees that it turned.

    A body that stands level already, or that would topple, is returned as it is.
    """
    stance = Stance.of(body.surface, body.centre)
    down = _resting_direction(body)
    sine = np.linalg.norm(axis := np.cross(down, _DOWN))
    angle = float(np.degrees(np.arctan2(sine, down @ _DOWN)))
    if not 0.01 < angle <= _MAX_TILT:
        return body, stance, 0.0
    more_level = _levelness(body.surface, down, angle) - _levelness(body.surface, _DOWN, angle) > 0.05
    if not more_level and angle > _MAX_LEAN:
        return body, stance, 0.0
    rotation = np.eye(4)
    rotation[:3, :3] = rotation_matrix(axis / sine * np.radians(angle))
    rested = body.turned(rotation)
    at_rest = Stance.of(rested.surface, rested.centre)
    steadier = stance.tip_angle <= 0 < at_rest.tip_angle or at_rest.tip_angle > stance.tip_angle + angle + 1
    return (rested, at_rest, angle) if more_level or steadier else (body, stance, 0.0)


def _resting_direction(body: Body) -> np.ndarray:
    """Return the normal of the convex hull's face on which the body comes to rest."""
    points = body.surface.vertices
    column = ((points[:, :2] + 0.5) * _CELLS).astype(int).clip(0, _CELLS - 1) @ [_CELLS, 1]
    lowest = np.full(_CELLS**2, np.inf)
    np.minimum.at(lowest, column, points[:, 2])
    underside = points[points[:, 2] == lowest[column]] - body.centre
    try:
        faces = ConvexHull(np.vstack([underside, -_DOWN])).equations
    except QhullError:  # It is flat.
        return _DOWN
    if faces[:, 3].max() >= 0:
        return _DOWN
    # The body falls onto the face that its plumb line passes through. Each such step lowers its centre.
    down = _DOWN
    for _ in range(len(faces)):
        before, down = down, faces[(faces[:, :3] @ down / -faces[:, 3]).argmax(), :3]
        if before @ down > 1 - 1e-12:
            break
    return down


def _levelness(mesh: Mesh, down: np.ndarray, degrees: float) -> float:
    """Return the fraction of the surface that is level or plumb, to well within this many degrees."""
    cosines = np.abs(mesh.area_vectors @ down / mesh.areas.clip(1e-300)).clip(0, 1)
    slopes = np.degrees(np.arccos(cosines))
    off = np.minimum(slopes, 90 - slopes)
    return float(np.average(np.exp(-np.square(2 * off / degrees)), weights=mesh.areas))
