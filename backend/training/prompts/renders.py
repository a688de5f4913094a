"""Renders of training shapes, with random views, colours and backgrounds."""

import colorsys

import numpy as np
from PIL import Image

from ...geometry import shells
from ...geometry.mesh import Mesh
from ...geometry.raster import View, draw
from ...prompts.images import SIDE

_RENDER_PIXELS = 300


def render(mesh: Mesh, random: np.random.Generator) -> Image.Image:
    """Return one random render. Similar pieces share a colour, as the legs of a real chair do."""
    piece = shells.components(len(mesh.vertices), mesh.edges)
    counts = np.bincount(piece)
    mean_height = np.bincount(piece, mesh.vertices[:, 2]) / counts / mesh.extents[2]
    kind = (counts + (3 * mean_height).astype(int))[piece[mesh.triangles[:, 0]]]
    palette = np.array([_colour(random) for _ in range(random.choice([1, 2, 2, 3]))])
    light = random.normal([0, -0.6, 0.7], 0.3)
    view = View(
        random.choice([-1, 1]) * random.choice([random.uniform(12, 45), random.uniform(0, 75)]),
        random.uniform(4, 34),
        random.uniform(0, 0.5),
        tuple(light / np.linalg.norm(light)),
        random.uniform(0.25, 0.6),
    )
    pixels = np.array(draw(mesh, palette[kind % len(palette)], _RENDER_PIXELS, view), float)
    grain = _noise(random, random.integers(3, 90, 2), _RENDER_PIXELS).mean(axis=2, keepdims=True)
    pixels[..., :3] *= 1 - random.choice([0, 0.3, 0.6]) * grain
    side = round(SIDE * random.uniform(0.68, 1))
    picture = Image.fromarray(pixels.astype(np.uint8)).resize((side, side))
    background = Image.new("RGB", (SIDE, SIDE), "white")
    if random.random() < 0.4:
        tones = 0.4 * _noise(random, random.integers(1, 7, 2), SIDE) + random.uniform(0.1, 0.6)
        background = Image.fromarray((255 * tones).astype(np.uint8))
    left, top = ((SIDE - side) * random.uniform(0.3, 0.7, 2)).astype(int).tolist()
    background.paste(picture, (left, top), picture)
    return background


def _colour(random: np.random.Generator) -> tuple[float, float, float]:
    """Return a random RGB colour: a wood tone, a grey, or any hue."""
    low, high = [
        ((0.04, 0.3, 0.35), (0.12, 0.8, 1)),
        ((0, 0, 0.15), (1, 0.08, 1)),
        ((0, 0.2, 0.3), (1, 0.9, 1)),
    ][random.choice(3, p=[0.42, 0.36, 0.22])]
    return colorsys.hsv_to_rgb(*random.uniform(low, high))


def _noise(random: np.random.Generator, knots: np.ndarray, side: int) -> np.ndarray:
    coarse = Image.fromarray(random.integers(0, 256, (*knots, 3), np.uint8))
    return np.asarray(coarse.resize((side, side), Image.Resampling.BILINEAR)) / 255
