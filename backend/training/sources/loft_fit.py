"""Boxes and lofts fitted to the connected pieces of real meshes."""

import numpy as np
from scipy.spatial import KDTree

from ...components.loft import STATIONS, Loft
from ...geometry import shells
from ...geometry.box import Box, is_rod, rotation_matrix
from ...geometry.mesh import Mesh, sample_surface
from ...shape import Part

_SMALLEST, _THINNEST = 0.04, 0.004
_MOST_PIECES = 40
_DIAGONALS = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])


def pieces_of(mesh: Mesh) -> list[Mesh]:
    """The largest connected pieces, less screws, buttons and sheets."""
    pieces = [piece for piece in shells.split(mesh) if solid_enough(piece)]
    return sorted(pieces, key=lambda piece: -piece.extents.prod())[:_MOST_PIECES]


def solid_enough(piece: Mesh) -> bool:
    """Whether a piece is large and thick enough to be a part."""
    return len(piece.faces) > 3 and piece.extents.max() > _SMALLEST and piece.extents.min() > _THINNEST


def box_of(piece: Mesh) -> Box:
    """Along the world's axes, unless leaning with a rod's length or a board's normal fits much better."""
    plain = Box.around(piece.vertices)
    variances, directions = np.linalg.eigh(np.cov(sample_surface(piece, 600)[0].T))
    lean = directions[:, 2 if variances[1] < 0.15 * variances[2] else 0]
    nearest = int(np.abs(lean).argmax())
    turn = np.cross(np.eye(3)[nearest], lean * np.sign(lean[nearest]))
    sine = np.linalg.norm(turn) + 1e-9
    leaning = Box.around(piece.vertices, rotation_matrix(turn * np.arcsin(np.minimum(sine, 1)) / sine))
    return leaning if leaning.volume < 0.62 * plain.volume and leaning.size.min() > _THINNEST else plain


def to_part(piece: Mesh) -> Part:
    """An unnamed leaf with the piece's box, and its code if a loft fits it closely."""
    box = box_of(piece)
    unit = Mesh(box.to_unit(piece.vertices), piece.faces)
    natural = box.size.argmax() if is_rod(box.size) else box.size.argmin()
    lofts = [loft for axis in range(3) if (loft := envelope(unit, axis)) and loft.fullness > 1e-3]
    if not lofts:
        return Part("", box)
    loft = min(lofts, key=lambda loft: loft.fullness * (0.95 if loft.axis == natural else 1))
    probes = sample_surface(Loft.from_code(loft.code).mesh(np.full(3, 2.0)), 150)[0]
    distances, _ = KDTree(sample_surface(unit, 3000)[0], balanced_tree=False).query(
        probes, distance_upper_bound=0.15
    )
    return Part("", box, geometry=loft if np.isfinite(distances).mean() > 0.8 else None)


def envelope(unit: Mesh, axis: int) -> Loft | None:
    """The loft around a mesh that fills the box from -1 to 1; None if a station misses it."""
    vertices = unit.vertices[:, Loft(axis).order]
    start, end = vertices[unit.edges.T]
    sections, roundness = [], []
    for station in STATIONS.clip(-0.99, 0.99):
        crossing = (start[:, 0] < station) != (end[:, 0] < station)
        if not crossing.any():
            return None
        a, b = start[crossing], end[crossing]
        points = (a + (b - a) * ((station - a[:, :1]) / (b[:, :1] - a[:, :1])))[:, 1:]
        low, high = points.min(axis=0), points.max(axis=0)
        sections.append(np.column_stack([low, high]))
        # A superellipse reaches 2 ** (1 - roundness / 2) along its diagonals.
        diagonal = ((2 * points - low - high) / (high - low + 1e-9) @ _DIAGONALS).max(axis=0).mean()
        roundness.append(2 - 2 * np.log2(max(diagonal, 1)))
    return Loft(axis, float(np.clip(np.median(roundness), 0, 1)), np.array(sections))
