"""Pictures of meshes in plain clay, rendered with Cycles, and contact sheets of them."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw

from backend.geometry.mesh import Mesh

FRONT_RIGHT = (0.6, -1.0, 0.45)
_SMOOTH_UNDER = np.radians(25)
_WELD_DECIMALS = 5
_CAMERA_DISTANCE = 1.55
_SAMPLES = 16


@contextmanager
def _quiet() -> Iterator[None]:
    """Discard what Cycles prints, which does not go through Python's `sys.stdout`."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)
            os.close(kept)


class Studio:
    """An empty scene with a camera, a sun and a white sky. It replaces whatever Blender had open."""

    def __init__(self, pixels: int = 224, view: Sequence[float] = FRONT_RIGHT) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = scene = bpy.context.scene
        scene.render.engine = "CYCLES"
        scene.render.resolution_x = scene.render.resolution_y = pixels
        scene.render.threads_mode, scene.render.threads = "FIXED", 1
        scene.render.film_transparent = scene.render.use_persistent_data = True
        scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = _SAMPLES, 1, False
        scene.view_settings.view_transform = "Standard"
        scene.world = bpy.data.worlds.new("sky")
        scene.world.use_nodes = True
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.5, 0.5, 0.5, 1)
        scene.world.cycles.sampling_method = "NONE"

        self.clay = bpy.data.materials.new("clay")
        self.clay.use_nodes = True
        nodes = self.clay.node_tree.nodes
        diffuse = nodes.new("ShaderNodeBsdfDiffuse")
        diffuse.inputs["Color"].default_value = (0.45, 0.45, 0.45, 1)
        self.clay.node_tree.links.new(diffuse.outputs[0], nodes["Material Output"].inputs[0])

        toward = Vector(view).normalized()
        scene.camera = self._add(bpy.data.cameras.new("camera"), toward)
        sun = self._add(
            bpy.data.lights.new("sun", "SUN"), toward + Vector((-0.7 * toward.x, 0, 2 * toward.z))
        )
        sun.data.energy, sun.data.angle = 2.2, 0.2

    def _add(self, data: bpy.types.ID, toward: Vector) -> bpy.types.Object:
        added = bpy.data.objects.new(data.name, data)
        added.location = toward * _CAMERA_DISTANCE
        added.rotation_euler = toward.to_track_quat("Z", "Y").to_euler()
        self.scene.collection.objects.link(added)
        return added

    def render(self, mesh: Mesh) -> Image.Image:
        """Return a mesh with Z up on white: scaled by its diagonal, welded, and smooth under 25 degrees."""
        points = (mesh.vertices - mesh.bounds.mean(axis=0)) / np.linalg.norm(mesh.extents)
        points, index = np.unique(points.round(_WELD_DECIMALS), axis=0, return_inverse=True)
        data = bpy.data.meshes.new("shape")
        data.from_pydata(points.tolist(), [], index.ravel()[mesh.triangles].tolist())
        data.validate()
        data.shade_smooth()
        data.set_sharp_from_angle(angle=_SMOOTH_UNDER)
        data.materials.append(self.clay)
        self.scene.collection.objects.link(bpy.data.objects.new("shape", data))
        with tempfile.TemporaryDirectory() as folder, _quiet():
            self.scene.render.filepath = str(Path(folder) / "clay.png")
            bpy.ops.render.render(write_still=True)
            picture = Image.open(self.scene.render.filepath).convert("RGBA")
        bpy.data.meshes.remove(data)
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def contact_sheet(pictures: Sequence[Image.Image], names: Sequence[str], columns: int = 8) -> Image.Image:
    """Return square pictures of one size in rows, each with its name."""
    side = pictures[0].width
    sheet = Image.new("RGB", (side * columns, side * -(-len(pictures) // columns)), "white")
    for at, (picture, name) in enumerate(zip(pictures, names, strict=True)):
        left, top = at % columns * side, at // columns * side
        sheet.paste(picture, (left, top))
        ImageDraw.Draw(sheet).text((left + 2, top), name, "black")
    return sheet
