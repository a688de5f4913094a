"""Reading users' mesh files, in metres with Z up."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import ShapewrightError, require_among
from ...geometry.floor import without_floor
from ...geometry.mesh import Mesh
from ...requests import UNITS
from . import formats, frames, gltf, marks, three_mf
from .mesh_file import Y_UP_TO_Z_UP as Y_UP_TO_Z_UP
from .mesh_file import MeshFile

_READERS: dict[str, Callable[[bytes], MeshFile]] = {
    ".3mf": three_mf.read,
    ".dae": formats.read_collada,
    ".fbx": formats.read_fbx,
    ".obj": formats.read_obj,
    ".off": formats.read_off,
    ".ply": formats.read_ply,
    ".stl": formats.read_stl,
}
SUFFIXES = tuple(sorted([*_READERS, ".glb", ".gltf"]))
_BLENDER_ONLY = (".abc", ".blend", ".usd", ".usda", ".usdc", ".usdz")
_PROXY_NAME = re.compile(r"^U(CX|BX|CP|SP)_|(?<![A-Za-z])LOD_?[1-9]")
"""How game engines name collision shapes and lower levels of detail."""


@dataclass(frozen=True)
class Imported:
    """A file's named meshes in metres with Z up, and the axis and the unit that the file was read with."""

    named: list[tuple[str, Mesh]]
    up: str
    unit: str

    @property
    def read_as(self) -> str:
        """The axis and the unit in words, such as `read as Y up, in cm`."""
        return f"read as {self.up.upper()} up, in {self.unit}"

    def without_floor(self) -> list[Mesh]:
        """Return the meshes without any floor that was saved with them."""
        return [mesh for mesh in without_floor([mesh for _, mesh in self.named])[0] if len(mesh.faces)]


def read(path: Path, up: str | None = None, unit: str | None = None) -> Imported:
    """Read a mesh file. An axis or a unit that is not given is found, or the file is refused."""
    require_frame(up, unit)
    file, convention = parse(path)
    meshes = [mesh for _, mesh in file.meshes]
    up, scale = frames.choose(meshes, up and up.lower(), UNITS[unit] if unit else None, convention)
    matrix = np.diag([scale, scale, scale, 1]) @ (Y_UP_TO_Z_UP if up == "y" else np.eye(4))
    same = np.array_equal(matrix, np.eye(4))
    named = [(name, mesh if same else mesh.transformed(matrix)) for name, mesh in file.meshes]
    return Imported(named, up, frames.unit_name(scale))


def read_meshes(path: Path, up: str | None = None, unit: str | None = None) -> list[tuple[str, Mesh]]:
    """Return the named meshes that `read` finds."""
    return read(path, up, unit).named


def require_frame(up: str | None, unit: str | None) -> None:
    """Refuse an unknown up axis or unit."""
    require_among("up axis", str(up or "z").lower(), ("y", "z"))
    require_among("unit", unit or "m", list(UNITS))


def parse(path: Path) -> tuple[MeshFile, marks.Convention]:
    """Return a file's meshes in its own axes and unit, and what its format and its exporter say of those."""
    suffix = path.suffix.lower()
    if suffix in _BLENDER_ONLY:
        raise ShapewrightError(
            f"Only Blender reads {suffix} files. Open it there, or use Blender's importer (File > Import), "
            "and then press Check or export it as GLB."
        )
    require_among("mesh format", suffix, SUFFIXES)
    data = path.read_bytes()
    try:
        file = _READERS[suffix](data) if suffix in _READERS else gltf.read(data, path.parent)
    except (ShapewrightError, OSError):
        raise
    except Exception as error:  # Damaged files raise many kinds of error.
        raise ShapewrightError(f"It is not a readable {suffix[1:].upper()} file ({error}).") from error
    meshes = [(name, mesh) for name, mesh in file.meshes if len(mesh.faces)]
    meshes = [(name, mesh) for name, mesh in meshes if not _PROXY_NAME.search(name)] or meshes
    if not meshes:
        raise ShapewrightError("It has no faces. Points and lines cannot be used.")
    if not all(np.isfinite(mesh.vertices).all() for _, mesh in meshes):
        raise ShapewrightError("The mesh has a coordinate that is not a number.")
    file = MeshFile(meshes, file.up, file.metres_per_unit)
    return file, marks.convention(path, data, file)
