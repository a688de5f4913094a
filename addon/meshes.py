"""Blender meshes, to and from the worker's arrays."""

import base64
import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

_SHARP_DEGREES = 40


def decode(text: str, kind: str) -> np.ndarray:
    """An array as the worker sends it."""
    return np.frombuffer(base64.b64decode(text), kind)


def create(name: str, record: dict[str, Any]) -> bpy.types.Mesh:
    """A new mesh, shaded smooth where it is round."""

    def array(key: str, kind: str) -> np.ndarray:
        return decode(record[key], kind)

    mesh = bpy.data.meshes.new(name)
    faces = array("faces", "<i4").reshape(-1, record["corners"])
    vertices = array("vertices", "<f4")
    mesh.vertices.add(len(vertices) // 3)
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    # An attribute is copied whole; `vertices` and `loops` would take their values one by one.
    for key, field, values in (("position", "vector", vertices), (".corner_vert", "value", faces.ravel())):
        if len(values):  # An empty mesh lacks the attribute.
            mesh.attributes[key].data.foreach_set(field, values)
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], "i4"))
    mesh.update(calc_edges=True)
    mesh.set_sharp_from_angle(angle=math.radians(_SHARP_DEGREES))
    if "flat" in record:
        mesh.polygons.foreach_set("use_smooth", ~array("flat", "?"))
    if "uvs" in record:
        mesh.uv_layers.new().uv.foreach_set("vector", array("uvs", "<f4"))
    return mesh


def evaluated(objects: list[Object]) -> list[tuple[Object, Matrix, np.ndarray, np.ndarray]]:
    """Meshes and instances, with modifiers applied: owner, world matrix, vertices and triangles."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    instancers = {
        obj
        for obj in objects
        if obj.instance_type != "NONE"
        or obj.particle_systems
        or any(each.type == "NODES" for each in obj.modifiers)
    }
    found = [
        (obj, obj.matrix_world.copy(), *arrays)
        for obj in objects
        if (arrays := _arrays(obj.evaluated_get(depsgraph)))
    ]
    for instance in depsgraph.object_instances if instancers else ():
        # A curve is listed again as an instance of its own mesh.
        ours = (
            instance.is_instance and instance.parent.original in instancers and instance.object.type == "MESH"
        )
        if ours and (arrays := _arrays(instance.object)):
            found.append((instance.parent.original, instance.matrix_world.copy(), *arrays))
    return found


def _arrays(obj: Object) -> tuple[np.ndarray, np.ndarray] | None:
    mesh = obj.to_mesh() if obj.type in {"MESH", "CURVE", "SURFACE", "FONT", "META"} else None
    if mesh is None:
        return None
    vertices, faces = np.empty(3 * len(mesh.vertices), "<f4"), np.empty(3 * len(mesh.loop_triangles), "<i4")
    mesh.vertices.foreach_get("co", vertices)
    mesh.loop_triangles.foreach_get("vertices", faces)
    obj.to_mesh_clear()
    return (vertices, faces) if len(faces) else None


def encode(vertices: np.ndarray, faces: np.ndarray, matrix: Matrix | None = None) -> dict[str, Any]:
    """For the worker, which applies the matrix in double precision."""
    encoded = {
        name: base64.b64encode(array.tobytes()).decode()
        for name, array in (("vertices", vertices), ("faces", faces))
    }
    return {"corners": 3, **encoded} | ({} if matrix is None else {"matrix": np.ravel(matrix).tolist()})


def read(obj: Object) -> dict[str, Any] | None:
    """The object's own triangles with its modifiers applied; None if it has none."""
    arrays = _arrays(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    return encode(*arrays) if arrays else None
