"""Any meshes as one rigid body: its pieces, its volume and its centre."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import ShapewrightError
from ..geometry import shells, solids, voxels
from ..geometry.mesh import Mesh, concatenate, surface_area
from . import contact

MOST_FACES = 1_000_000
TOUCH, GAP = 0.002, 0.004
"""Shares of the longest side: nearer than TOUCH always touches, and further than GAP never does."""
_CELLS = 192


@dataclass(frozen=True)
class Body:
    """What the verdicts are drawn from."""

    surface: Mesh
    pieces: int
    volume: float
    centre: np.ndarray

    @classmethod
    def of(cls, meshes: Sequence[Mesh], touch: float = TOUCH, gap: float = GAP) -> "Body":
        """Exact for closed meshes. If any is open, the volume is estimated on a grid."""
        meshes = [mesh for mesh in meshes if len(mesh.faces)]
        if (faces := sum(len(mesh.triangles) for mesh in meshes)) > MOST_FACES:
            raise ShapewrightError(
                f"{faces:,} triangles is over the limit of {MOST_FACES:,}. Decimate the mesh first."
            )
        if not all(np.isfinite(mesh.vertices).all() for mesh in meshes):
            raise ShapewrightError("The mesh has a coordinate that is not a number.")
        parts = [shell for mesh in meshes if surface_area(mesh) > 0 for shell in _shells(mesh)]
        if not parts:
            raise ShapewrightError("There are no faces to check.")
        surface = concatenate(parts)
        touch, gap = surface.extents.max() * np.array([touch, gap])
        if closed := solids.union(parts):
            whole = concatenate(closed)
            count = len(set(contact.pieces(closed, touch, gap)))
            return cls(surface, count, solids.signed_volume(whole), solids.centroid(whole))
        volume, centre, exposed = _on_grid(parts)
        return cls(surface, len(set(contact.pieces(parts, touch, gap)[exposed])), volume, centre)


def _shells(mesh: Mesh) -> list[Mesh]:
    """Welding a mesh that is already closed could only pinch it."""
    mesh = mesh if solids.to_manifold(mesh) else shells.weld(mesh)
    return shells.split(mesh) if len(mesh.faces) else []


def _on_grid(parts: list[Mesh]) -> tuple[float, np.ndarray, np.ndarray]:
    """The volume, its centre, and which parts can be seen from outside."""
    surface = concatenate([shells.capped(part) for part in parts])
    step = np.maximum(surface.extents, 0.05 * surface.extents.max()) / (_CELLS - 3)
    origin = surface.bounds[0] - 1.5 * step
    solid = voxels.fill(voxels.shell(Mesh((surface.vertices - origin) / step, surface.faces), _CELLS))
    inner = voxels.erode(solid)
    halves = solid.view(np.uint8) + inner  # The surface runs through the outer cells.
    profiles = np.array([halves.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))])
    centre = origin + step * (profiles @ (np.arange(_CELLS) + 0.5)) / profiles[0].sum()
    exposed = [not inner[*((part.vertices - origin) / step).astype(int).T].all() for part in parts]
    return float(profiles[0].sum() * step.prod() / 2), centre, np.array(exposed)
