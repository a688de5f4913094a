"""A shape as binary glTF, with normals, tangents and its materials' maps."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
import trimesh
from scipy.sparse import csr_array

from ..geometry.mesh import QUAD_CORNERS, Mesh
from ..materials.library import TEXTURES, PartMaterial
from ..requests import SHARP_DEGREES
from ..runtime.threads import one_blas_thread
from ..shape import Shape
from .meshes.mesh_file import Y_UP_TO_Z_UP

_MAPS = ("colour", "roughness", "normal")
_TRANSMISSION = "KHR_materials_transmission"
Document = dict[str, Any]
"""glTF's JSON."""


@one_blas_thread()
def glb(shape: Shape) -> bytes:
    """Return the file, with Y up. Each part is a node named by its path, and twins share their mesh."""
    scene, to_y_up = trimesh.Scene(), Y_UP_TO_Z_UP.T
    parts = shape.root.paths()
    names: dict[tuple[Mesh, PartMaterial], str] = {}
    for path, part in parts.items():
        above = path.rpartition("/")[0]
        local = np.linalg.solve(parts[above].matrix, part.matrix) if above else part.matrix
        geometry = {}
        if part.mesh:
            geometry["geometry"] = names.setdefault((part.mesh, part.material), path)
            if geometry["geometry"] == path:
                scene.geometry[path] = _shaded(part.mesh.transformed(to_y_up), part.material)
        scene.graph.update(
            path, above or scene.graph.base_frame, matrix=to_y_up @ local @ Y_UP_TO_Z_UP, **geometry
        )
    scene.metadata["shapewright"] = {
        name: getattr(shape, name) for name in ("category", "generator", "seed", "scores")
    }

    def add_materials(buffers: dict[str, bytes], document: Document) -> None:
        used: dict[tuple[PartMaterial, bool], int] = {}
        for mesh in document["meshes"]:
            (primitive,) = mesh["primitives"]
            # trimesh marks every attribute that it does not know as the application's own.
            primitive["attributes"] = {
                key.lstrip("_"): value for key, value in primitive["attributes"].items()
            }
            key = parts[mesh["name"]].material, "TANGENT" in primitive["attributes"]
            primitive["material"] = used.setdefault(key, len(used))
        _add_materials(used, buffers, document)

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, buffer_postprocessor=add_materials)


def _add_materials(
    used: Collection[tuple[PartMaterial, bool]], buffers: dict[str, bytes], document: Document
) -> None:
    """Add each material, with its maps if its flag is set. trimesh would encode every picture anew."""
    textures: dict[str, int] = {}
    document["materials"] = []
    for material, mapped in used:
        colour = material.colour_factor if mapped else material.colour
        shading = {
            "baseColorFactor": [*colour, 1],
            "roughnessFactor": material.roughness_factor if mapped else material.roughness,
            "metallicFactor": material.metallic,
        }
        record: Document = {"name": material.name, "pbrMetallicRoughness": shading}
        if mapped:
            shading["baseColorTexture"], shading["metallicRoughnessTexture"], record["normalTexture"] = (
                {"index": textures.setdefault(f"{material.texture}_{kind}", len(textures))} for kind in _MAPS
            )
        if material.transmission:
            record["extensions"] = {_TRANSMISSION: {"transmissionFactor": material.transmission}}
            document["extensionsUsed"] = [_TRANSMISSION]
        document["materials"].append(record)
    for name, index in textures.items():
        image = {"name": name, "mimeType": "image/jpeg", "bufferView": len(buffers)}
        document.setdefault("images", []).append(image)
        document.setdefault("textures", []).append({"source": index})
        buffers[name] = _padded_picture(name)


@cache
def _padded_picture(name: str) -> bytes:
    data = (TEXTURES / f"{name}.jpg").read_bytes()
    return data + bytes(-len(data) % 4)


def _shaded(mesh: Mesh, material: PartMaterial) -> trimesh.Trimesh:
    """Return triangles whose vertices are split wherever their normals or UVs are, as glTF needs."""
    columns = [_corner_normals(mesh), *([] if mesh.uvs is None else [mesh.uvs])]
    table = np.concatenate(columns, axis=2).astype(np.float32).reshape(mesh.faces.size, -1)
    first, index = trimesh.grouping.unique_rows(np.column_stack([mesh.faces.ravel(), table]), digits=4)
    faces = index.reshape(mesh.faces.shape)
    triangles = faces if faces.shape[1] == 3 else faces[:, QUAD_CORNERS].reshape(-1, 3)
    vertices, (normals, uvs) = mesh.vertices[mesh.faces.ravel()[first]], np.hsplit(table[first], [3])
    attributes = {}
    if mesh.uvs is not None:
        attributes["TEXCOORD_0"] = (uvs / material.tile * [1, -1] + [0, 1]).astype(np.float32)
        if material.texture:
            attributes["TANGENT"] = _tangents(vertices[triangles], uvs[triangles], triangles, normals)
    return trimesh.Trimesh(
        vertices, triangles, vertex_normals=normals, vertex_attributes=attributes, process=False
    )


def _tangents(corners: np.ndarray, uvs: np.ndarray, triangles: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return each vertex's tangent: the unit direction of U, then 1 or -1 for the side that V is on."""
    edges, steps = corners[:, 1:] - corners[:, :1], uvs[:, 1:] - uvs[:, :1]
    handedness = np.sign(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])[:, None]
    along_u = handedness * (edges[:, 0] * steps[:, 1, 1:] - edges[:, 1] * steps[:, 0, 1:])
    *sums, sides = (
        np.bincount(triangles.ravel(), column.repeat(3), len(normals))
        for column in (*along_u.T, *handedness.T)
    )
    across = np.cross(normals, np.transpose(sums))
    # Where the UVs have no area, any direction in the surface will do.
    across += 1e-12 * np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    tangents = np.cross(across, normals)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    return np.column_stack([tangents, np.where(sides < 0, -1, 1)]).astype(np.float32)


def _corner_normals(mesh: Mesh) -> np.ndarray:
    """Return at each corner the area-weighted mean normal of the faces that meet its own smoothly."""
    count, corners = mesh.faces.shape
    areas = mesh.area_vectors.reshape(count, -1, 3).sum(axis=1) + 1e-18
    normals, face = (
        areas / np.linalg.norm(areas, axis=1, keepdims=True),
        np.arange(mesh.faces.size) // corners,
    )
    at_vertex = csr_array((np.ones(len(face)), (np.arange(len(face)), mesh.faces.ravel())))
    mine, other = (at_vertex @ at_vertex.T).nonzero()
    smooth = np.einsum("ij,ij->i", normals[face[mine]], normals[face[other]]) > np.cos(
        np.radians(SHARP_DEGREES)
    )
    if mesh.flat is not None:
        smooth &= (mine == other) | ~(mesh.flat[face[mine]] | mesh.flat[face[other]])
    sums = csr_array((smooth.astype(float), (mine, face[other]))) @ areas
    return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).reshape(count, corners, 3)
