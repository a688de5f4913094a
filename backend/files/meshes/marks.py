"""What a file's format, and the mark of the program that wrote it, say about its up axis and its unit."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from ...geometry import shells
from ...requests import UNITS
from .mesh_file import MeshFile

_MARK = re.compile(rb"(?:# )?Shapewright: ([YZ]) up, in (mm|m)\b")
_UNMARKED_OBJ = re.compile(
    rb"mtllib [^\n]+\.mtl\r?\no \w+(?:/\S+)?\r?\nusemtl \S+\r?\n(?:v(?: -?\d+\.\d{6}){3}\r?\n)++"
    rb"vt(?: -?\d\.\d{5}){2}\r?\n"
)
"""How version 0.1.0 starts an OBJ file."""
_BLENDER = re.compile(rb"(?:# |comment Created (?:in|by) |(?:solid )?Exported from )Blender")
_MARKED_ODDS = 3.0
_MAX_UNMARKED_FACES = 200_000
"""A larger STL file is not welded only to learn whether Shapewright wrote it."""


class Trust(Enum):
    """How far a convention is believed."""

    CERTAIN = auto()
    """We wrote the file."""
    STATED = auto()
    """The format defines it, or the file declares it."""
    DEFAULT = auto()
    """It is the default of the exporter, which the user may have changed."""
    HABIT = auto()
    """It is merely the commonest in this format."""


@dataclass(frozen=True)
class Convention:
    """The up axis and the unit that a file probably has, whatever shape it holds."""

    trust: Trust
    up: str
    metres_per_unit: float = 1.0
    printable: bool = False
    """Whether the format is used for 3D printing, so that the shape may be a miniature."""
    odds: float = 0.0
    """The log odds that the axis is `up`, before the shape is looked at. Only a mark gives any."""


def mark(up: str, unit: str) -> str:
    """Return the words with which our own exports start."""
    return f"Shapewright: {up.upper()} up, in {unit}"


def convention(path: Path, data: bytes, file: MeshFile) -> Convention:
    """Return the convention of the file at `path`, whose bytes and contents are given."""
    suffix, head = path.suffix.lower(), data[:400].removeprefix(b"\xef\xbb\xbf")
    if file.up and file.metres_per_unit:
        return Convention(Trust.STATED, file.up, file.metres_per_unit, printable=suffix == ".3mf")
    if ours := _MARK.match(head):
        return Convention(Trust.CERTAIN, ours[1].decode().lower(), UNITS[ours[2].decode()])
    if suffix == ".obj" and _UNMARKED_OBJ.match(data):
        return Convention(Trust.DEFAULT, "y", odds=_MARKED_ODDS)
    # Blender and version 0.1.0 both leave a binary STL's header empty.
    blank = suffix == ".stl" and not any(head[:80])
    if blank and (scale := _unmarked_stl_unit(path, file)):
        return Convention(Trust.CERTAIN, "z", scale)
    up, printable = "y" if suffix == ".obj" else "z", suffix == ".stl"
    if _BLENDER.search(head):
        return Convention(Trust.DEFAULT, up, printable=printable, odds=_MARKED_ODDS)
    nameless = blank or re.match(rb"solid \r?\nfacet normal", head)
    return Convention(Trust.DEFAULT if nameless else Trust.HABIT, up, printable=printable)


def _unmarked_stl_unit(path: Path, file: MeshFile) -> float | None:
    """Return the unit of an STL file if it is as version 0.1.0 wrote them, for a URDF or for printing."""
    urdf = path.with_name(path.stem.rpartition("_")[0] + ".urdf")
    named = escape(path.name, {'"': "&quot;"})
    if urdf.is_file() and f'<mesh filename="{named}" />'.encode() in urdf.read_bytes():
        return UNITS["m"]
    ((_, mesh),) = file.meshes
    (low, high), extents = mesh.bounds, np.sort(mesh.extents)
    on_origin = low[2] == 0 and np.abs(low + high)[:2].max() < 0.02 * extents[2]
    # With --longest, one side is a round number of millimetres and the others are not.
    rounded = np.abs(10 * extents - np.rint(10 * extents)) < 2e-3
    shorter = extents < extents[2] - 1e-3
    scaled = extents[2] >= 10 and rounded[2] and shorter.any() and not rounded[shorter].any()
    full_size = 500 <= extents[2] <= 10_000
    if not (on_origin and (scaled or full_size)) or len(mesh.faces) > _MAX_UNMARKED_FACES:
        return None
    solid = shells.weld(mesh)
    return UNITS["mm"] if solid.closed and len(shells.split(solid)) == 1 else None
