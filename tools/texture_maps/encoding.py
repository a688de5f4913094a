"""Turning a surface into JPEG colour, roughness and normal maps of a limited size."""

import io
from bisect import bisect_left

import numpy as np
from PIL import Image

from .tile import Surface


def colour_map(surface: Surface, pixels: tuple[int, int]) -> np.ndarray:
    """Return the sRGB colours, from 0 to 1."""
    values = _reduced(surface.colour, pixels).clip(0, 1)
    return np.where(values < 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)


def roughness_map(surface: Surface, pixels: tuple[int, int]) -> np.ndarray:
    """Return glTF's layout: roughness in green, and 1 in red (occlusion) and blue (metalness)."""
    green = _reduced(surface.roughness, pixels)
    return np.dstack([np.ones_like(green), green, np.ones_like(green)])


def normal_map(surface: Surface, pixels: tuple[int, int]) -> np.ndarray:
    """Return OpenGL tangent-space normals, from 0 to 1, in which green points to the top of the picture."""
    rightward, downward = (
        _reduced((np.roll(surface.height, -1, axis) - np.roll(surface.height, 1, axis)) / (2 * step), pixels)
        for axis, step in zip((1, 0), surface.tile.step, strict=True)
    )
    normals = np.dstack([-rightward, downward, np.ones_like(downward)])
    return 0.5 + 0.5 * normals / np.linalg.norm(normals, axis=-1, keepdims=True)


def jpeg(values: np.ndarray, limit: int, is_colour: bool) -> bytes:
    """Return the finest JPEG of these values, from 0 to 1, that takes at most `limit` bytes.

    Maps that hold data need their chroma as much as their luma, so both are quantised alike.
    """
    picture = Image.fromarray((255 * values.clip(0, 1)).round().astype(np.uint8))
    ramp = 1 + np.add.outer(np.arange(8), np.arange(8)).ravel() / 7
    ramp[0] = 0.3

    def encoded(step: float) -> bytes:
        luma, chroma = (
            (scale * ramp).round().clip(1, 255).astype(int).tolist() for scale in (step, step / 2)
        )
        file = io.BytesIO()
        tables = [luma, chroma if is_colour else luma]
        picture.save(file, "JPEG", qtables=tables, subsampling=2 if is_colour else 0, optimize=True)
        return file.getvalue()

    steps = np.geomspace(1, 100, 64).tolist()
    return encoded(steps[bisect_left(steps, True, key=lambda step: len(encoded(step)) <= limit)])


def _reduced(values: np.ndarray, pixels: tuple[int, int]) -> np.ndarray:
    """Average whole blocks of values, which keeps a tile seamless, down to this many columns and rows."""
    columns, rows = pixels
    blocks = values.reshape(rows, len(values) // rows, columns, -1, *values.shape[2:])
    return blocks.mean(axis=(1, 3))
