"""Converting between Blender's meshes and the worker's arrays."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Object

from .. import settings
from . import storage

if TYPE_CHECKING:
    from backend.files.shape_record import MeshRecord

_SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


def decode(text: str, kind: str) -> np.ndarray:
    """Return the flat array of this numpy type that the worker sent as base64."""
    return np.frombuffer(base64.b64decode(text), kind)


def create(name: str, record: MeshRecord) -> bpy.types.Mesh:
    """Return a new mesh for a record, shaded smooth where it is round."""
    mesh = bpy.data.meshes.new(name)
    faces = decode(record["faces"], "<i4").reshape(-1, record["corners"])
    vertices = decode(record["vertices"], "<f4")
    mesh.vertices.add(len(vertices) // 3)
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    # An attribute is copied whole; `vertices` and `loops` would take their values one by one.
    for key, field, values in (("position", "vector", vertices), (".corner_vert", "value", faces.ravel())):
        if len(values):  # An empty mesh lacks the attribute.
            mesh.attributes[key].data.foreach_set(field, values)
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], "i4"))
    mesh.update(calc_edges=True)
    mesh.set_sharp_from_angle(angle=math.radians(settings.SHARP_DEGREES))
    if "flat" in record:
        mesh.polygons.foreach_set("use_smooth", ~decode(record["flat"], "?"))
    if "uvs" in record:
        mesh.uv_layers.new().uv.foreach_set("vector", decode(record["uvs"], "<f4"))
    return mesh


def evaluated(objects: list[Object]) -> list[tuple[Object, np.ndarray, np.ndarray, np.ndarray]]:
    """Return the objects' meshes and instances with modifiers applied.

    Each is its owner, its `(4, 4)` world matrix when closed, and flat arrays of vertices and triangles.
    """
    depsgraph = bpy.context.evaluated_depsgraph_get()
    instancers = {
        obj
        for obj in objects
        if obj.instance_type != "NONE"
        or obj.particle_systems
        or any(each.type == "NODES" for each in obj.modifiers)
    }
    found = [
        (obj, storage.world(obj), *arrays)
        for obj in objects
        if (arrays := triangles_of(obj.evaluated_get(depsgraph)))
    ]
    for instance in depsgraph.object_instances if instancers else ():
        # A curve is listed again as an instance of its own mesh.
        ours = (
            instance.is_instance and instance.parent.original in instancers and instance.object.type == "MESH"
        )
        if ours and (arrays := triangles_of(instance.object)):
            owner = instance.parent.original
            found.append((owner, storage.closing(owner) @ instance.matrix_world, *arrays))
    return found


def triangles_of(obj: Object) -> tuple[np.ndarray, np.ndarray] | None:
    """Return flat arrays of vertices and triangles, or None. Only an evaluated object's has modifiers."""
    mesh = obj.to_mesh() if obj.type in _SOLID_TYPES else None
    if mesh is None:
        return None
    vertices, faces = np.empty(3 * len(mesh.vertices), "<f4"), np.empty(3 * len(mesh.loop_triangles), "<i4")
    mesh.vertices.foreach_get("co", vertices)
    mesh.loop_triangles.foreach_get("vertices", faces)
    obj.to_mesh_clear()
    return (vertices, faces) if len(faces) else None


def encode(vertices: np.ndarray, triangles: np.ndarray) -> MeshRecord:
    """Return arrays of `<f4` vertices and `<i4` triangles in the form that the worker reads."""
    points, faces = (base64.b64encode(array.tobytes()).decode() for array in (vertices, triangles))
    return {"corners": 3, "vertices": points, "faces": faces}


def has_faces(obj: Object) -> bool:
    """Say whether the object has a surface of its own."""
    return bool(obj.data.polygons) if obj.type == "MESH" else obj.type in _SOLID_TYPES


def vertices_of(obj: Object) -> np.ndarray:
    """Return the object's `(n, 3)` vertices in its own coordinates, before any modifier."""
    if obj.type != "MESH":
        arrays = triangles_of(obj)
        return arrays[0].reshape(-1, 3).astype(float) if arrays else np.zeros((0, 3))
    vertices = np.empty(3 * len(obj.data.vertices), "<f4")
    obj.data.vertices.foreach_get("co", vertices)
    return vertices.reshape(-1, 3).astype(float)


@contextmanager
def revealed(objects: Iterable[Object]) -> Iterator[None]:
    """Have Blender evaluate the modifiers and constraints of disabled and excluded objects for a moment."""
    layer, top = bpy.context.view_layer, bpy.context.scene.collection
    layer.update()
    hidden = [
        obj
        for obj in objects
        if (obj.modifiers or obj.constraints or obj.animation_data) and not obj.visible_get()
    ]
    disabled = [obj for obj in hidden if obj.hide_viewport]
    outside = [obj for obj in hidden if top not in obj.users_collection]
    try:
        for obj in outside:
            top.objects.link(obj)
        for obj in disabled:
            obj.hide_viewport = False
        layer.update()
        yield
    finally:
        for obj in disabled:
            obj.hide_viewport = True
        for obj in outside:
            top.objects.unlink(obj)
        layer.update()
