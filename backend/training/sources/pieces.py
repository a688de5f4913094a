"""The connected pieces of a mesh that are large enough to be parts."""

from ...geometry import shells
from ...geometry.mesh import Mesh

_SMALLEST, _THINNEST = 0.04, 0.004
_MAX_PIECES = 40


def pieces_of(mesh: Mesh) -> list[Mesh]:
    """The largest connected pieces, less screws, buttons and sheets."""
    pieces = [piece for piece in shells.split(mesh) if solid_enough(piece)]
    return sorted(pieces, key=lambda piece: -piece.extents.prod())[:_MAX_PIECES]


def solid_enough(piece: Mesh) -> bool:
    """Whether a piece is large and thick enough to be a part."""
    return len(piece.faces) > 3 and piece.extents.max() > _SMALLEST and piece.extents.min() > _THINNEST
