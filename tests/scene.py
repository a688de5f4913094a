"""Helpers for the tests that run in bpy."""

import importlib
import json
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

from tools.blender import PACKAGE


def module(name):
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def points(objects):
    importlib.import_module("bpy").context.view_layer.update()
    return np.array(
        [obj.matrix_world @ vertex.co for obj in objects if obj.data for vertex in obj.data.vertices]
    )


def fingerprint(objects):
    return [
        (
            obj.name,
            obj.parent and obj.parent.name,
            points([obj]).round(5).tolist(),
            [each.name for each in (*obj.modifiers, *obj.material_slots)],
        )
        for obj in objects
    ]


def census(bpy):
    return fingerprint(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.collections)


def below(api, root, path):
    return [obj for other, obj in api.parts_of(root).items() if f"{other}/".startswith(f"{path}/")]


def bounds(objects):
    cloud = points(objects)
    return np.array([cloud.min(axis=0), cloud.max(axis=0)])


def select(objects):
    module("scene.building").select(list(objects))


def duplicate(bpy, objects, linked=False):
    """Shift+D, or Alt+D. Returns the copies, parents first."""
    select(objects)
    bpy.ops.object.duplicate(linked=linked)
    return sorted(bpy.context.selected_objects, key=lambda obj: (obj.get("shapewright_path", ""), obj.name))


def apply_transforms(bpy, objects):
    select(objects)
    bpy.ops.object.make_single_user(type="SELECTED_OBJECTS", obdata=True)
    if bpy.context.selected_objects:
        bpy.ops.object.transform_apply()


def parent(bpy, child, new_parent):
    """Ctrl+P, keeping the transform."""
    bpy.context.view_layer.update()
    above = child.parent.matrix_world @ child.matrix_parent_inverse if child.parent else None
    child.parent = new_parent
    inverse = new_parent.matrix_world.inverted()
    child.matrix_parent_inverse = inverse @ above if above else inverse


def cube(bpy, size, location):
    bpy.ops.mesh.primitive_cube_add(size=size, location=location)
    return bpy.context.object


def keyframe(obj, rise=0.3):
    """It is where it stands on frame 1, and higher on frame 10."""
    obj.location.z += rise
    obj.keyframe_insert("location", frame=10)
    obj.location.z -= rise
    obj.keyframe_insert("location", frame=1)


def as_released(bpy):
    """Strip what files from version 0.1.0 lack."""
    for obj in bpy.data.objects:
        if "shapewright_part" in obj:
            record = json.loads(obj["shapewright_part"])
            old = ("label", "box", "mirrored", "room", "twins", "matrix", "order")
            old += ("code",) * (record.get("kind") == "loft")
            obj["shapewright_part"] = json.dumps({key: record[key] for key in old if key in record})
    for material in bpy.data.materials:
        material.pop("shapewright_name", None)


def drawn_labels(panel):
    """The texts of the labels that a panel draws."""
    bpy = importlib.import_module("bpy")
    layout, context = MagicMock(), MagicMock(scene=bpy.context.scene, view_layer=bpy.context.view_layer)
    context.region.width, context.preferences.system.ui_scale = 1000, 1
    panel.draw(SimpleNamespace(layout=layout), context)
    return [call.kwargs["text"] for call in layout.mock_calls if call[0].endswith("label")]
