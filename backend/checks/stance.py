"""Whether a rigid body stands on a level floor, and how far it can be tilted."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from ..geometry.mesh import Mesh

FLOOR = 0.005
"""Whatever is within this fraction of the longest side from the lowest point touches the floor."""


@dataclass(frozen=True)
class Stance:
    """The support polygon and the stability of a body on the floor."""

    support: np.ndarray
    """The `(n, 2)` corners of the polygon around its contacts."""
    margin: float
    """How far the centre of mass is within that polygon. Zero or less if the body falls by itself."""
    tip_angle: float
    """The smallest tilt that topples it, in degrees."""

    @classmethod
    def of(cls, mesh: Mesh, centre_of_mass: np.ndarray, slack: float = FLOOR) -> "Stance":
        """Find a mesh's stance. Whatever is within `slack` of its lowest point touches the floor."""
        # A tiny triangle around each contact gives a hull even to one point, or a line of them.
        speck = 1e-4 * slack * np.array([[1, 0], [-1, 1], [-1, -1]])
        hull = ConvexHull((floor_contacts(mesh, slack)[:, None] - centre_of_mass[:2] + speck).reshape(-1, 2))
        margin, height = -hull.equations[:, 2].max(), centre_of_mass[2] - mesh.vertices[:, 2].min()
        corners = hull.points[hull.vertices] + centre_of_mass[:2]
        return cls(corners, float(margin), float(np.degrees(np.arctan2(margin, height))))


def floor_contacts(mesh: Mesh, slack: float) -> np.ndarray:
    """Return `(n, 2)` points that outline whatever is within `slack` of the lowest point."""
    level = mesh.vertices[:, 2].min() + slack
    below = mesh.vertices[:, 2] <= level
    edges = Mesh(mesh.vertices, mesh.triangles[below[mesh.triangles.T].any(axis=0)]).edges
    # Where edges cross the level counts too, or the answer would depend on the tessellation.
    start, end = mesh.vertices[edges[below[edges[:, 0]] != below[edges[:, 1]]].T]
    crossings = start + (end - start) * ((level - start[:, 2]) / (end[:, 2] - start[:, 2]))[:, None]
    return np.concatenate([mesh.vertices[below], crossings])[:, :2]
