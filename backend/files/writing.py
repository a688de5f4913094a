"""Writing a shape as GLB, JSON and a point cloud."""

import json
import struct
from pathlib import Path

import numpy as np
import trimesh

from ..errors import ShapewrightError
from ..geometry.mesh import Mesh, concatenate, sample_surface, surface_area
from ..geometry.solids import volume_and_centre
from ..runtime.atomic import write_atomically
from ..shape import Shape, differs
from . import shape_json
from .glb import glb
from .meshes import gltf

_SAME_SURFACE = 0.005


def write(shape: Shape, stem: Path, points: int = 0) -> Path:
    """Write `STEM.glb`, `STEM.json` and, with `points`, `STEM.ply`. Returns the GLB's path.

    Files of another shape are never replaced; the same shape again is harmless, and adds whichever
    files an interrupted run did not write. The JSON comes first, since it tells best which shape is there.
    """
    makers = {".json": lambda: json.dumps(shape_json.to_json(shape)).encode(), ".glb": lambda: glb(shape)}
    if points:
        makers[".ply"] = lambda: point_cloud(shape, points)
    if _holds(Path(f"{stem}.json"), shape):
        del makers[".json"]
        if Path(f"{stem}.glb").exists():
            del makers[".glb"]
        if points and _has_points(Path(f"{stem}.ply"), points):
            del makers[".ply"]
    elif _shows(Path(f"{stem}.glb"), shape):
        del makers[".glb"]
    write_new({Path(f"{stem}{suffix}"): make() for suffix, make in makers.items()})
    return Path(f"{stem}.glb")


def _holds(path: Path, shape: Shape) -> bool:
    """To rounding, which differs with the size of the batch that a shape was made in."""
    try:
        old = shape_json.read(path)
    except (OSError, ShapewrightError):
        return False
    if (old.provenance, old.name) != (shape.provenance, shape.name):
        return False
    if shape.root.children or shape.provenance.keys() & {"varied", "blend"} or not old.meshes():
        return not differs(old.root, shape.root)
    # Simplifying a surface turns the least difference into other triangles.
    return _alike(concatenate(old.meshes()), concatenate(shape.meshes()))


def _shows(path: Path, shape: Shape) -> bool:
    """Return whether a GLB file has this shape's seed, materials and parts, to rounding."""

    def contents(data: bytes) -> tuple[object, list[Mesh]]:
        document, named = gltf.unpack(data)[0], gltf.read(data, path.parent).meshes
        seed = document["scenes"][0]["extras"]["shapewright"]["seed"]
        return (seed, document["materials"], [name for name, _ in named]), [mesh for _, mesh in named]

    try:
        (old, old_meshes), (new, new_meshes) = contents(path.read_bytes()), contents(glb(shape))
    except (OSError, ShapewrightError, LookupError, TypeError, ValueError, struct.error):
        return False
    near = _SAME_SURFACE * shape.root.box.size.max()
    return old == new and all(
        _alike(one, other) and np.allclose(one.bounds, other.bounds, rtol=0, atol=near)
        for one, other in zip(old_meshes, new_meshes, strict=True)
    )


def _has_points(path: Path, points: int) -> bool:
    """Return whether a file is one of our point clouds, with this many points."""
    header = path.read_bytes().partition(b"end_header")[0] if path.exists() else b""
    return b"element vertex %d\n" % points in header and b" part\n" in header


def _alike(one: Mesh, other: Mesh) -> bool:
    return np.allclose(_measures(one), _measures(other), rtol=_SAME_SURFACE, atol=0)


def _measures(mesh: Mesh) -> list[float]:
    volume, centre = volume_and_centre(mesh)
    return [volume, surface_area(mesh), *mesh.extents, *(centre - mesh.bounds[0])]


def write_new(paths: dict[Path, bytes]) -> None:
    """Write all the files, or none if one would replace something different."""
    for path, data in paths.items():
        if path.exists() and path.read_bytes() != data:
            raise ShapewrightError(f"{path} exists, and holds something else. Choose another folder or seed.")
    new = [path for path in paths if not path.exists()]
    try:
        for path in new:
            write_atomically(path, paths[path])
    except OSError:
        for path in new:
            path.unlink(missing_ok=True)
        raise


def point_cloud(shape: Shape, points: int) -> bytes:
    """PLY points on the surface, Z up. Each has the index of its part in the JSON's list."""
    numbered = [
        (index, part.mesh.transformed(part.matrix))
        for index, part in enumerate(shape.root.walk())
        if part.mesh
    ]
    samples, triangle = sample_surface(concatenate([mesh for _, mesh in numbered]), points)
    owner = np.repeat([index for index, _ in numbered], [len(mesh.triangles) for _, mesh in numbered])
    cloud = trimesh.Trimesh(
        samples, vertex_attributes={"part": owner[triangle].astype(np.int32)}, process=False
    )
    return trimesh.exchange.ply.export_ply(cloud)
