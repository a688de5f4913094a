"""The separate pieces of a mesh, and the distances between surfaces by which fits are judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..geometry import shells
from ..geometry.box import Box
from ..geometry.mesh import Mesh, concatenate, sample_surface, surface_area
from ..geometry.solids import signed_volume
from .boxes import oriented_box

MAX_PIECES = 120
_SAMPLES, _NEIGHBOURS = 1500, 4
_PROBES = np.linspace(0, _SAMPLES - 1, 200).astype(int)
_SPECK = 0.012
"""Metres. A shorter piece is trim, and so is one that stays this near to a much larger one."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A surface, with points spread evenly over it."""

    mesh: Mesh

    @cached_property
    def area(self) -> float:
        """Square metres."""
        return surface_area(self.mesh)

    @cached_property
    def centroid(self) -> np.ndarray:
        """The mean point of the surface."""
        return self.mesh.areas @ self.mesh.vertices[self.mesh.triangles].mean(axis=1) / self.area

    @cached_property
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """Points and their unit normals, both `(n, 3)`."""
        points, triangle = sample_surface(self.mesh, _SAMPLES)
        return points.astype(float), self.mesh.area_vectors[triangle] / self.mesh.areas[triangle, None]

    @cached_property
    def probes(self) -> np.ndarray:
        """A few of the points, from which distances to other surfaces are taken."""
        return self.samples[0][_PROBES]

    @cached_property
    def box(self) -> Box:
        """The oriented box around the piece."""
        return oriented_box(self.mesh)

    @cached_property
    def _search(self) -> KDTree:
        return KDTree(self.samples[0], balanced_tree=False, compact_nodes=False)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """Return about how far `(n, 3)` points are from the surface, taking each sample as a small disc."""
        apart, nearest = self._search.query(points, _NEIGHBOURS)
        centres, normals = (each[nearest] for each in self.samples)
        above = np.einsum("nkx,nkx->nk", points[:, None] - centres, normals) ** 2
        beside = np.sqrt(np.maximum(apart**2 - above, 0)) - np.sqrt(self.area / _SAMPLES)
        return np.sqrt((above + np.maximum(beside, 0) ** 2).min(axis=1))

    def error(self, other: "Piece") -> float:
        """Return the root mean square distance between two surfaces, both ways.

        Artists leave out faces that nobody sees, so an open piece may lack the other's underside or back.
        """
        _, backward, upward = other.samples[1][_PROBES].T
        seen = self.mesh.closed | ((backward < 0.8) & (upward > -0.8))
        both = np.append(self.distances(other.probes) * seen, other.distances(self.probes))
        return float(np.sqrt(np.mean(both**2)))


def merged(pieces: Sequence[Piece]) -> Piece:
    """Return several pieces as one."""
    return Piece(concatenate([piece.mesh for piece in pieces]))


def rejoined(first: Piece, second: Piece) -> Piece:
    """Return two pieces that a cut parted as one, without the faces at which they meet."""
    meshes = []
    for mesh, other in ((first.mesh, second), (second.mesh, first)):
        outer = other.distances(mesh.vertices[mesh.triangles].mean(axis=1)) > 1e-5
        meshes.append(Mesh(mesh.vertices, mesh.triangles[outer] if outer.any() else mesh.triangles))
    return Piece(shells.weld(concatenate(meshes)))


def split(meshes: Sequence[Mesh]) -> tuple[list[Piece], list[Piece]]:
    """Return the members that the meshes consist of, largest first, and their trim.

    Trim is screws, buttons, piping and whatever exceeds `MAX_PIECES`, merged by the member that it is on.
    """
    pieces = sorted(map(Piece, _solids(meshes)), key=lambda piece: -piece.area)
    members: list[Piece] = []
    trim: dict[Piece, list[Piece]] = {}
    bounds = np.zeros((0, 2, 3))
    for piece in pieces:
        low, high = own = piece.mesh.bounds
        outside = np.maximum(bounds[:, 0] - low, high - bounds[:, 1]).max(axis=1)
        if members and (len(members) == MAX_PIECES or (high - low).max() < _SPECK):
            host: Piece | None = members[outside.argmin()]
        else:
            around = (members[index] for index in np.flatnonzero(outside < _SPECK))
            host = next((member for member in around if _lies_on(piece, member)), None)
        if host:
            trim.setdefault(host, []).append(piece)
        else:
            members.append(piece)
            bounds = np.concatenate([bounds, [own]])
    return members, [merged(each) for each in trim.values()]


def _lies_on(piece: Piece, host: Piece) -> bool:
    slender = piece.area < min(0.08 * host.area, 0.12 * piece.mesh.extents.max())
    return slender and host.distances(piece.probes[::3]).max() < 0.8 * _SPECK


def _solids(meshes: Sequence[Mesh]) -> list[Mesh]:
    """Return the shells, facing outward. Open ones are joined across the meshes, and their holes capped."""
    # A mesh whose faces hardly share vertices has no shells until it is welded.
    found = [
        shell
        for mesh in meshes
        for shell in ([mesh] if len(mesh.vertices) > len(mesh.triangles) else shells.split(mesh))
    ]
    solids = [shell for shell in found if shell.closed and len(shell.faces) > 3]
    fragments = [shell for shell in found if not (shell.closed and len(shell.faces) > 3)]
    if fragments and (loose := concatenate(fragments)).areas.any():
        solids += [shells.oriented(shells.capped(each)) for each in shells.split(shells.weld(loose), True)]
    distinct = {
        (len(solid.faces), *solid.bounds.round(5).flat, round(surface_area(solid), 6)): solid
        for solid in solids
        if surface_area(solid) > 1e-10
    }
    return [
        solid if signed_volume(solid) >= 0 else Mesh(solid.vertices, solid.faces[:, ::-1])
        for solid in distinct.values()
    ]
