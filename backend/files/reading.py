"""Reading users' mesh files."""

import io
import re
from pathlib import Path

import numpy as np
import trimesh

from ..checks.body import require_few
from ..errors import ShapewrightError
from ..geometry.mesh import Mesh
from ..requests import UNITS, require_among

SUFFIXES = (".glb", ".obj", ".off", ".ply", ".stl")
Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_STATED_FACES = {".ply": rb"element face (\d+)", ".off": rb"OFF\s+\d+\s+(\d+)"}


def read_meshes(path: Path, up: str | None = None, unit: str = "m") -> list[tuple[str, Mesh]]:
    """Each mesh and its name, placed, in metres with Z up. By default GLB is Y up, and the rest Z up."""
    suffix = path.suffix.lower()
    require_among("mesh format", suffix, SUFFIXES)
    require_among("unit", unit, list(UNITS))
    up = (up or ("y" if suffix == ".glb" else "z")).lower()
    require_among("up axis", up, ("y", "z"))
    to_metres = np.diag([UNITS[unit]] * 3 + [1]) @ (Y_UP_TO_Z_UP if up == "y" else np.eye(4))
    data = path.read_bytes()
    require_few(_faces_at_least(data, suffix))
    try:
        scene = trimesh.load_scene(io.BytesIO(data), file_type=suffix[1:], process=False, skip_materials=True)
        placed = [(node, *scene.graph[node]) for node in scene.graph.nodes_geometry]
        meshes = [(str(node), scene.geometry[name], matrix) for node, matrix, name in placed]
        return [
            (node, _checked(mesh).transformed(to_metres @ matrix))
            for node, mesh, matrix in meshes
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)
        ]
    except Exception as error:  # trimesh's readers raise whatever the damage happens to trip.
        raise ShapewrightError(f"It is not a readable {suffix[1:].upper()} file ({error}).") from error


def _faces_at_least(data: bytes, suffix: str) -> int:
    """Counted without parsing, which for text takes many seconds a million."""
    if suffix in _STATED_FACES:
        stated = re.search(_STATED_FACES[suffix], data[:4096])
        return int(stated[1]) if stated else 0
    binary = int.from_bytes(data[80:84], "little") if suffix == ".stl" else 0
    return (
        binary if len(data) == 84 + 50 * binary else data.count(b"\nf " if suffix == ".obj" else b"endfacet")
    )


def _checked(mesh: trimesh.Trimesh) -> Mesh:
    if mesh.faces.max() >= len(mesh.vertices) or mesh.faces.min() < 0:
        raise ValueError("a face uses a vertex that does not exist")
    return Mesh(np.array(mesh.vertices), np.array(mesh.faces))
