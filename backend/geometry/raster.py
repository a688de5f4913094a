"""A small software renderer for contact sheets, which needs neither Blender nor a graphics driver."""

import colorsys
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from .mesh import Mesh, concatenate, sample_surface, surface_area


@dataclass(frozen=True)
class View:
    """A camera and a light. Angles are in degrees; the default is orthographic, from the front right."""

    turn: float = 32
    tilt: float = 22
    perspective: float = 0
    """The shape's longest side divided by its distance from the camera."""
    light: tuple[float, ...] = (-0.35, -0.7, 0.62)
    ambient: float = 0.3

    @property
    def camera(self) -> np.ndarray:
        """The `(3, 3)` matrix whose rows point right, down and towards the viewer."""
        turn, tilt = np.radians([self.turn, self.tilt])
        right = np.array([np.cos(turn), np.sin(turn), 0])
        back = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
        return np.array([right, -np.cross(back, right), back])


def label_colour(label: str) -> tuple[float, float, float]:
    """Return a pastel RGB colour that depends only on the label."""
    code = zlib.crc32(label.encode())
    return colorsys.hsv_to_rgb(code % 360 / 360, 0.35 + (code >> 12) % 4 / 8, 0.95)


def draw(mesh: Mesh, colours: np.ndarray, pixels: int, view: View) -> Image.Image:
    """Render a mesh with `(t, 3)` triangle colours as a square RGBA image with a transparent background."""
    points = (mesh.vertices - mesh.bounds.mean(axis=0)) @ view.camera.T / mesh.extents.max()
    points /= 1 - view.perspective * points[:, 2:]
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    points = (points - middle) * (0.92 * pixels / np.ptp(points[:, :2], axis=0).max()) + pixels / 2
    mesh = Mesh(points, mesh.faces)

    normals = mesh.area_vectors * (np.sign(mesh.area_vectors[:, 2]) / (mesh.areas + 1e-12))[:, None]
    colours = colours * (view.ambient + (1 - view.ambient) * (normals @ view.light).clip(0, 1)[:, None])

    samples, triangle = sample_surface(mesh, min(int(8 * surface_area(mesh)), 1_500_000))
    pixel = samples[:, 1].astype(int) * pixels + samples[:, 0].astype(int)
    nearest = np.full(pixels**2, -pixels, np.float32)
    np.maximum.at(nearest, pixel, samples[:, 2])
    front = samples[:, 2] == nearest[pixel]
    image = np.zeros((pixels**2, 4))
    image[pixel[front], :3], image[pixel[front], 3] = colours[triangle[front]], 1
    depth = nearest.reshape(pixels, pixels).clip(samples[:, 2].min())
    recessed = ndimage.uniform_filter(depth, 1 + 2 * (pixels // 50)) - depth
    image[:, :3] *= 1 - 0.35 * (recessed.reshape(-1, 1) * 40 / pixels).clip(0, 1)
    return Image.fromarray((255 * image).astype(np.uint8).reshape(pixels, pixels, 4))


def contact_sheet(
    shapes: Sequence[tuple[str, Sequence[tuple[str, Mesh]]]], columns: int = 8, pixels: int = 190
) -> Image.Image:
    """Render a grid of shapes, each given as a caption and its `(label, mesh)` parts."""
    sheet = Image.new("RGB", (columns * pixels, -(-len(shapes) // columns) * pixels), "white")
    for index, (caption, parts) in enumerate(shapes):
        corner = (index % columns * pixels, index // columns * pixels)
        colours = np.concatenate([[label_colour(name)] * len(part.triangles) for name, part in parts])
        picture = draw(concatenate([part for _, part in parts]), colours, pixels, View())
        sheet.paste(picture, corner, picture)
        ImageDraw.Draw(sheet).text(corner, caption, fill="black")
    return sheet
