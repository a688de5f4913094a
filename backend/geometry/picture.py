"""Quick contact sheets, drawn without Blender or a graphics driver."""

import colorsys
import zlib
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from .mesh import Mesh, area_vectors, concatenate, sample_surface, surface_area

_TURN, _TILT = np.radians(32), np.radians(22)
_RIGHT = np.array([np.cos(_TURN), np.sin(_TURN), 0])
_BACK = np.array([np.sin(_TURN) * np.cos(_TILT), -np.cos(_TURN) * np.cos(_TILT), np.sin(_TILT)])
_CAMERA = np.array([_RIGHT, -np.cross(_BACK, _RIGHT), _BACK])
_LIGHT = np.array([-0.35, -0.7, 0.62])


def label_colour(label: str) -> tuple[float, float, float]:
    """A pastel that is the same for a label everywhere."""
    code = zlib.crc32(label.encode())
    return colorsys.hsv_to_rgb(code % 360 / 360, 0.35 + (code >> 12) % 4 / 8, 0.95)


def draw(parts: Sequence[tuple[str, Mesh]], pixels: int) -> Image.Image:
    """Labelled meshes from the front right, coloured by label."""
    mesh = concatenate([part for _, part in parts])
    points = mesh.vertices @ _CAMERA.T
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    points = (points - middle) * (0.92 * pixels / np.ptp(points[:, :2], axis=0).max()) + pixels / 2
    mesh = Mesh(points, mesh.faces)

    normals = area_vectors(mesh)
    normals *= np.sign(normals[:, 2:]) / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
    colours = np.concatenate([[label_colour(name)] * len(part.triangles) for name, part in parts])
    colours *= 0.3 + 0.7 * (normals @ _LIGHT).clip(0, 1)[:, None]

    samples, triangle = sample_surface(mesh, min(int(6 * surface_area(mesh)), 1_000_000))
    pixel = samples[:, 1].astype(int) * pixels + samples[:, 0].astype(int)
    nearest = np.zeros(pixels**2, np.float32) - np.inf
    np.maximum.at(nearest, pixel, samples[:, 2])
    front = samples[:, 2] == nearest[pixel]
    image = np.full((pixels**2, 3), 255, np.uint8)
    image[pixel[front]] = 255 * colours[triangle[front]]
    return Image.fromarray(image.reshape(pixels, pixels, 3))


def contact_sheet(
    shapes: Sequence[tuple[str, Sequence[tuple[str, Mesh]]]], columns: int = 8, pixels: int = 190
) -> Image.Image:
    """A grid of captioned shapes."""
    sheet = Image.new("RGB", (columns * pixels, -(-len(shapes) // columns) * pixels), "white")
    for index, (caption, parts) in enumerate(shapes):
        corner = (index % columns * pixels, index // columns * pixels)
        sheet.paste(draw(parts, pixels), corner)
        ImageDraw.Draw(sheet).text(corner, caption, fill="black")
    return sheet
