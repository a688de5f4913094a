"""Helpers for the tests that run in bpy."""

import importlib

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
