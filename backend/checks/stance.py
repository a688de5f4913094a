"""Whether a rigid body stands on a level floor, and how far it can be tilted."""

import numpy as np
from scipy.spatial import ConvexHull

from ..geometry.mesh import Mesh


def floor_contacts(mesh: Mesh, slack: float) -> np.ndarray:
    """`(n, 2)` points that outline whatever is within `slack` of the lowest point."""
    level = mesh.vertices[:, 2].min() + slack
    below = mesh.vertices[:, 2] <= level
    edges = mesh.edges
    # Where edges cross the level counts too, or the answer would depend on the tessellation.
    start, end = mesh.vertices[edges[below[edges[:, 0]] != below[edges[:, 1]]].T]
    crossings = start + (end - start) * ((level - start[:, 2]) / (end[:, 2] - start[:, 2]))[:, None]
    return np.concatenate([mesh.vertices[below], crossings])[:, :2]


def tip_angle(mesh: Mesh, centre_of_mass: np.ndarray, slack: float) -> float:
    """The least tilt that topples the body, in degrees. Zero or less if it falls by itself."""
    contacts = floor_contacts(mesh, slack) - centre_of_mass[:2]
    # A speck around each contact gives a point or a line of them a hull too.
    speck = 1e-4 * slack * np.array([[1, 0], [-1, 1], [-1, -1]])
    margin = -ConvexHull((contacts[:, None] + speck).reshape(-1, 2)).equations[:, 2].max()
    return float(np.degrees(np.arctan2(margin, centre_of_mass[2] - mesh.vertices[:, 2].min())))
