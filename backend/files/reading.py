"""Reading users' mesh files."""

from pathlib import Path

import numpy as np
import trimesh

from ..errors import ShapewrightError
from ..geometry.mesh import Mesh
from ..requests import require_among

SUFFIXES = (".glb", ".obj", ".off", ".ply", ".stl")
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def read_meshes(path: Path, up: str | None = None, unit: str = "m") -> list[Mesh]:
    """Every mesh in the file, placed, in metres with Z up. By default GLB is Y up, and the rest Z up."""
    suffix = path.suffix.lower()
    require_among("mesh format", suffix, SUFFIXES)
    require_among("unit", unit, list(UNITS))
    up = (up or ("y" if suffix == ".glb" else "z")).lower()
    require_among("up axis", up, ("y", "z"))
    to_metres = np.diag([UNITS[unit]] * 3 + [1]) @ (Y_UP_TO_Z_UP if up == "y" else np.eye(4))
    with path.open("rb") as file:
        try:
            scene = trimesh.load_scene(file, file_type=suffix[1:], process=False, skip_materials=True)
            placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
            meshes = [(scene.geometry[name], matrix) for matrix, name in placed]
            return [
                _checked(mesh).transformed(to_metres @ matrix)
                for mesh, matrix in meshes
                if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)
            ]
        except Exception as error:  # trimesh's readers raise whatever the damage happens to trip.
            raise ShapewrightError(f"It is not a readable {suffix[1:].upper()} file ({error}).") from error


def _checked(mesh: trimesh.Trimesh) -> Mesh:
    if mesh.faces.max() >= len(mesh.vertices) or mesh.faces.min() < 0:
        raise ValueError("a face uses a vertex that does not exist")
    return Mesh(np.array(mesh.vertices), np.array(mesh.faces))
