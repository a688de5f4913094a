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
"""As fractions of the longest side: shells nearer than TOUCH always touch, and beyond GAP never do."""
_CELLS = 192


@dataclass(frozen=True)
class Body:
    """The rigid body that the checks analyse. It is in its `canonical_frame`, with a longest side of 1."""

    to_world: np.ndarray
    """The `(4, 4)` matrix back to the input's position and scale, in metres."""
    surface: Mesh
    pieces: list[Mesh]
    """The connected pieces, largest first."""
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
        """All the pieces as one mesh, with holes capped where that was possible."""
        return concatenate(self.pieces)

    def in_world(self, points: np.ndarray) -> np.ndarray:
        """Convert `(..., 3)` points from the body's frame to the input's."""
        return points @ self.to_world[:3, :3].T + self.to_world[:3, 3]

    def turned(self, rotation: np.ndarray) -> "Body":
        """Return the body rotated by a `(4, 4)` matrix, in a new canonical frame. `to_world` undoes both."""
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
        """Make a body from meshes. Its volume is exact if they can be closed, and otherwise from voxels."""
        require_face_limit(sum(len(mesh.triangles) for mesh in meshes))
        meshes = [shells.compact(mesh.vertices, mesh.triangles) for mesh in meshes if len(mesh.faces)]
        if not all(np.isfinite(mesh.vertices).all() for mesh in meshes):
            raise ShapewrightError("The mesh has a coordinate that is not a number.")
        found = shells.repaired([mesh for mesh in meshes if surface_area(mesh) > 0])
        if not found:
            raise ShapewrightError("There are no faces to check.")
        parts, repaired = zip(*found, strict=True)
        frame = canonical_frame(surface := concatenate(parts))
        to_world, surface = np.linalg.inv(frame), surface.transformed(frame)
        # The union comes first, since rotating would separate faces that coincide exactly.
        if joined := solids.union(repaired):
            volume, centre = solids.volume_and_centre(concatenate(joined))
            closed = [shell.transformed(frame) for shell in joined]
            pieces = _group_pieces(closed, contact.pieces(closed, touch, gap))
            return cls(to_world, surface, pieces, True, volume * frame[2, 2] ** 3, frame[:3] @ [*centre, 1])
        capped = [part.transformed(frame) for part in repaired]
        piece = contact.pieces([part.transformed(frame) for part in parts], touch, gap)
        volume, centre, exposed = _voxel_properties(capped)
        kept = np.flatnonzero(np.isin(piece, piece[exposed]))
        return cls(
            to_world,
            surface,
            _group_pieces([capped[index] for index in kept], piece[kept]),
            False,
            volume,
            centre,
        )


def require_face_limit(triangles: int) -> None:
    """Raise `ShapewrightError` if there are more than `MAX_FACES` triangles."""
    if triangles > MAX_FACES:
        raise ShapewrightError(
            f"{triangles:,} triangles is over the limit of {MAX_FACES:,}. Decimate the mesh first."
        )


def _group_pieces(parts: list[Mesh], piece: np.ndarray) -> list[Mesh]:
    groups: dict[int, list[Mesh]] = {}
    for part, number in zip(parts, piece.tolist(), strict=True):
        groups.setdefault(number, []).append(part)
    pieces = [concatenate(group) for group in groups.values()]
    return pieces if len(pieces) == 1 else sorted(pieces, key=surface_area, reverse=True)


def _voxel_properties(parts: list[Mesh]) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the volume, the centroid, and a mask of the parts that are visible from outside."""
    solid, origin, step = voxels.enclosed(concatenate(parts), _CELLS)
    inner = voxels.erode(solid)
    twice_occupancy = solid.view(np.uint8) + inner  # The surface runs through the outer cells.
    profiles = np.array([twice_occupancy.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))])
    centre = origin + step * (profiles @ (np.arange(_CELLS) + 0.5)) / profiles[0].sum()
    exposed = [not inner[*((part.vertices - origin) / step).astype(int).T].all() for part in parts]
    return float(profiles[0].sum() * step.prod() / 2), centre, np.array(exposed)
