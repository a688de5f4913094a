"""Laying shapes out in rows, and rendering them with Cycles."""

import math
from pathlib import Path

import bpy
from bpy.types import Object
from mathutils import Vector

_TILT, _TURN = math.radians(24), math.radians(-30)
_CELL_HEIGHT = 1.05


def arrange(rows: list[list[Object]]) -> None:
    """Give each shape a cell of the picture, one unit wide, and scale it to fit."""
    sizes = {root: size_of(root) for roots in rows for root in roots}
    for row, roots in enumerate(rows):
        for column, root in enumerate(roots):
            x, y, z = sizes[root]
            wide, deep = x * math.cos(_TURN) - y * math.sin(_TURN), y * math.cos(_TURN) - x * math.sin(_TURN)
            root.scale = (0.82 / max(wide, z * math.cos(_TILT) + deep * math.sin(_TILT)),) * 3
            root.location = (column, -row * _CELL_HEIGHT / math.sin(_TILT), 0)
            root.rotation_euler.z = _TURN


def render(path: Path, columns: int, rows: int, cell_pixels: int = 220) -> None:
    """Add a floor, lights and a camera over the cells, and write the picture."""
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=200)
    bpy.context.object.name = "Floor"
    bpy.ops.object.light_add(type="SUN", rotation=(math.radians(42), 0, math.radians(-38)))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 2.1, 0.5
    scene.world = bpy.data.worlds.new("Studio")
    scene.world.color = (0.55, 0.55, 0.57)

    middle = Vector(((columns - 1) / 2, -(rows - 1) * _CELL_HEIGHT / math.sin(_TILT) / 2, 0.3))
    backward = Vector((0, -math.cos(_TILT), math.sin(_TILT)))
    bpy.ops.object.camera_add(location=middle + 40 * backward, rotation=(math.pi / 2 - _TILT, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", max(columns, rows * _CELL_HEIGHT)

    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", 6, 2
    scene.cycles.denoising_prefilter, scene.cycles.denoising_quality = "FAST", "BALANCED"
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = (
        columns * cell_pixels,
        round(rows * _CELL_HEIGHT * cell_pixels),
    )
    scene.render.image_settings.file_format = "PNG" if path.suffix == ".png" else "JPEG"
    scene.render.filepath = str(path.resolve())
    bpy.ops.render.render(write_still=True)


def size_of(root: Object) -> Vector:
    """A new shape's width, depth and height."""
    corners = [
        obj.matrix_world @ Vector(corner)
        for obj in (root, *root.children_recursive)
        if obj.data
        for corner in obj.bound_box
    ]
    return Vector([max(values) - min(values) for values in zip(*corners, strict=True)])
