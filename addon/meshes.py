"""Blender meshes, to and from the worker's arrays."""

import base64
import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

ROLE = "shapewright_role"
_SHARP_DEGREES = 40


def create(name: str, record: dict[str, Any]) -> bpy.types.Mesh:
    """A new mesh, shaded smooth where it is round."""

    def array(key: str, kind: str) -> np.ndarray:
        return np.frombuffer(base64.b64decode(record[key]), kind)

    mesh = bpy.data.meshes.new(name)
    faces = array("faces", "<i4").reshape(-1, record["corners"])
    mesh.from_pydata(array("vertices", "<f4").reshape(-1, 3).tolist(), [], faces.tolist(), shade_flat=False)
    mesh.set_sharp_from_angle(angle=math.radians(_SHARP_DEGREES))
    if "flat" in record:
        mesh.polygons.foreach_set("use_smooth", ~array("flat", "?"))
    if "uvs" in record:
        mesh.uv_layers.new().uv.foreach_set("vector", array("uvs", "<f4"))
    return mesh


def material(record: dict[str, Any]) -> bpy.types.Material:
    """The file's material for a role. It is made once, so that changing it dresses every such part."""
    for existing in bpy.data.materials:
        if existing.get(ROLE) == record["name"]:
            return existing
    new = bpy.data.materials.new(record["name"])
    new[ROLE] = record["name"]
    new.diffuse_color, new.roughness = (*record["colour"], 1), record["roughness"]
    if new.node_tree is None:  # Blender 5 makes the nodes itself.
        new.use_nodes = True
    shader = next(node for node in new.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = new.diffuse_color
    shader.inputs["Roughness"].default_value = new.roughness
    return new


def read(obj: bpy.types.Object, matrix: Matrix | None = None) -> dict[str, Any] | None:
    """The object's triangles with its modifiers applied, moved by `matrix`; None if it has none."""
    if obj.type not in {"MESH", "CURVE", "SURFACE", "FONT", "META"}:
        return None
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = evaluated.to_mesh()
    if mesh is None:
        return None
    vertices, faces = np.empty(3 * len(mesh.vertices), "<f4"), np.empty(3 * len(mesh.loop_triangles), "<i4")
    mesh.vertices.foreach_get("co", vertices)
    mesh.loop_triangles.foreach_get("vertices", faces)
    evaluated.to_mesh_clear()
    if matrix is not None:
        vertices = (vertices.reshape(-1, 3) @ np.array(matrix)[:3, :3].T + matrix.translation).astype("<f4")
    encoded = {
        name: base64.b64encode(array.tobytes()).decode()
        for name, array in (("vertices", vertices), ("faces", faces))
    }
    return {"corners": 3, **encoded} if len(faces) else None
