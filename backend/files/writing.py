"""Writing a shape as GLB, JSON and a point cloud."""

import io
import json
import struct
from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.sparse import csr_array

from ..errors import ShapewrightError
from ..geometry.mesh import QUAD_CORNERS, Mesh, concatenate, sample_surface, surface_area
from ..geometry.solids import volume_and_centre
from ..materials.library import TEXTURES, PartMaterial
from ..runtime.atomic import write_atomically
from ..runtime.threads import one_blas_thread
from ..shape import Shape, differs
from . import shape_json
from .meshes import gltf
from .meshes.mesh_file import Y_UP_TO_Z_UP

_SHARP_DEGREES = 40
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


@one_blas_thread()
def glb(shape: Shape) -> bytes:
    """Y up. Each part is a node named by its path, and twins share their mesh."""
    scene, to_y_up = trimesh.Scene(), Y_UP_TO_Z_UP.T
    parts = shape.root.paths()
    names: dict[Mesh, str] = {}
    for path, part in parts.items():
        above = path.rpartition("/")[0]
        local = np.linalg.solve(parts[above].matrix, part.matrix) if above else part.matrix
        geometry = {}
        if part.mesh:
            geometry["geometry"] = names.setdefault(part.mesh, path)
            if names[part.mesh] == path:
                scene.geometry[path] = _shaded(part.mesh.transformed(to_y_up), part.material)
        scene.graph.update(
            path, above or scene.graph.base_frame, matrix=to_y_up @ local @ Y_UP_TO_Z_UP, **geometry
        )
    scene.metadata["shapewright"] = {
        name: getattr(shape, name) for name in ("category", "generator", "seed", "scores")
    }
    return trimesh.exchange.gltf.export_glb(scene, include_normals=True)


def _shaded(mesh: Mesh, look: PartMaterial) -> trimesh.Trimesh:
    """With vertices split where the normals or the UVs are, as glTF needs."""
    corners = mesh.faces.shape[1]
    columns = [mesh.vertices[mesh.faces], _corner_normals(mesh), *([] if mesh.uvs is None else [mesh.uvs])]
    table = np.concatenate(columns, axis=2).astype(np.float32).reshape(mesh.faces.size, -1)
    first, index = trimesh.grouping.unique_rows(np.column_stack([mesh.faces.ravel(), table[:, 3:]]), digits=4)
    faces = index.reshape(-1, corners)
    material = trimesh.visual.material.PBRMaterial(
        look.name,
        baseColorFactor=[*look.colour, 1.0],
        roughnessFactor=look.roughness,
        metallicFactor=look.metallic,
        baseColorTexture=_texture(look.texture) if look.texture and mesh.uvs is not None else None,
    )
    visual = trimesh.visual.TextureVisuals(
        uv=None if mesh.uvs is None else table[first, 6:], material=material
    )
    triangles = faces if corners == 3 else faces[:, QUAD_CORNERS].reshape(-1, 3)
    return trimesh.Trimesh(
        table[first, :3], triangles, vertex_normals=table[first, 3:6], visual=visual, process=False
    )


@cache
def _texture(name: str) -> Image.Image:
    return Image.open(io.BytesIO((TEXTURES / f"{name}.jpg").read_bytes()))


def _corner_normals(mesh: Mesh) -> np.ndarray:
    """At each corner, the area-weighted mean of the faces there that meet its own face smoothly."""
    count, corners = mesh.faces.shape
    areas = mesh.area_vectors.reshape(count, -1, 3).sum(axis=1) + 1e-18
    normals, face = (
        areas / np.linalg.norm(areas, axis=1, keepdims=True),
        np.arange(mesh.faces.size) // corners,
    )
    at_vertex = csr_array((np.ones(len(face)), (np.arange(len(face)), mesh.faces.ravel())))
    mine, other = (at_vertex @ at_vertex.T).nonzero()
    smooth = np.einsum("ij,ij->i", normals[face[mine]], normals[face[other]]) > np.cos(
        np.radians(_SHARP_DEGREES)
    )
    if mesh.flat is not None:
        smooth &= (mine == other) | ~(mesh.flat[face[mine]] | mesh.flat[face[other]])
    sums = csr_array((smooth.astype(float), (mine, face[other]))) @ areas
    return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).reshape(count, corners, 3)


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
