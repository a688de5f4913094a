"""Any meshes as one rigid body: its pieces, its volume and its centre."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import ShapewrightError
from ..geometry import shells, solids, voxels
from ..geometry.heading import canonical_frame
from ..geometry.mesh import Mesh, concatenate, surface_area
from . import contact

MAX_FACES = 2_000_000
TOUCH, GAP = 0.002, 0.004
"""Shares of the longest side: nearer than TOUCH always touches, and further than GAP never does."""
_CELLS = 192


@dataclass(frozen=True)
class Body:
    """What the verdicts are drawn from. Its geometry is squared up, with a longest side of 1."""

    to_world: np.ndarray
    """`(4, 4)`: back to the metres and the place that it came in."""
    surface: Mesh
    pieces: list[Mesh]
    """The largest first."""
    closed: bool
    """Whether the pieces are exact solids."""
    volume: float
    centre: np.ndarray

    @property
    def length(self) -> float:
        """The longest side in metres."""
        return float(np.linalg.norm(self.to_world[:3, 2]))

    @cached_property
    def watertight(self) -> Mesh:
        """All the pieces."""
        return concatenate(self.pieces)

    def in_world(self, points: np.ndarray) -> np.ndarray:
        """`(..., 3)` points of the body, where they are in the scene."""
        return points @ self.to_world[:3, :3].T + self.to_world[:3, 3]

    def turned(self, rotation: np.ndarray) -> "Body":
        """Return the body turned by a `(4, 4)` matrix and squared up again. `to_world` undoes the turn."""
        frame = canonical_frame(self.surface.transformed(rotation)) @ rotation
        return Body(
            self.to_world @ np.linalg.inv(frame),
            self.surface.transformed(frame),
            [piece.transformed(frame) for piece in self.pieces],
            self.closed,
            self.volume * np.linalg.det(frame),
            frame[:3] @ [*self.centre, 1],
        )

    @classmethod
    def of(cls, meshes: Sequence[Mesh], touch: float = TOUCH, gap: float = GAP) -> "Body":
        """Exact for meshes that are closed or can be mended. Otherwise the volume is from a grid."""
        require_face_limit(sum(len(mesh.triangles) for mesh in meshes))
        meshes = [shells.compact(mesh.vertices, mesh.triangles) for mesh in meshes if len(mesh.faces)]
        if not all(np.isfinite(mesh.vertices).all() for mesh in meshes):
            raise ShapewrightError("The mesh has a coordinate that is not a number.")
        found = shells.repaired([mesh for mesh in meshes if surface_area(mesh) > 0])
        if not found:
            raise ShapewrightError("There are no faces to check.")
        parts, mended = zip(*found, strict=True)
        frame = canonical_frame(surface := concatenate(parts))
        to_world, surface = np.linalg.inv(frame), surface.transformed(frame)
        # The union comes first, since turning would part faces that coincide exactly.
        if joined := solids.union(mended):
            volume, centre = solids.volume_and_centre(concatenate(joined))
            closed = [shell.transformed(frame) for shell in joined]
            pieces = _gather(closed, contact.pieces(closed, touch, gap))
            return cls(to_world, surface, pieces, True, volume * frame[2, 2] ** 3, frame[:3] @ [*centre, 1])
        capped = [part.transformed(frame) for part in mended]
        piece = contact.pieces([part.transformed(frame) for part in parts], touch, gap)
        volume, centre, exposed = _on_grid(capped)
        kept = np.flatnonzero(np.isin(piece, piece[exposed]))
        return cls(
            to_world, surface, _gather([capped[index] for index in kept], piece[kept]), False, volume, centre
        )


def require_face_limit(triangles: int) -> None:
    """Refuse what is past the limit."""
    if triangles > MAX_FACES:
        raise ShapewrightError(
            f"{triangles:,} triangles is over the limit of {MAX_FACES:,}. Decimate the mesh first."
        )


def _gather(parts: list[Mesh], piece: np.ndarray) -> list[Mesh]:
    groups: dict[int, list[Mesh]] = {}
    for part, number in zip(parts, piece.tolist(), strict=True):
        groups.setdefault(number, []).append(part)
    pieces = [concatenate(group) for group in groups.values()]
    return pieces if len(pieces) == 1 else sorted(pieces, key=surface_area, reverse=True)


def _on_grid(parts: list[Mesh]) -> tuple[float, np.ndarray, np.ndarray]:
    """The volume, its centre, and which parts can be seen from outside."""
    solid, origin, step = voxels.enclosed(concatenate(parts), _CELLS)
    inner = voxels.erode(solid)
    halves = solid.view(np.uint8) + inner  # The surface runs through the outer cells.
    profiles = np.array([halves.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))])
    centre = origin + step * (profiles @ (np.arange(_CELLS) + 0.5)) / profiles[0].sum()
    exposed = [not inner[*((part.vertices - origin) / step).astype(int).T].all() for part in parts]
    return float(profiles[0].sum() * step.prod() / 2), centre, np.array(exposed)
