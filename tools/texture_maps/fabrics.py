"""Woven and pile fabrics, and leather. Their colour maps are light and nearly neutral."""

from typing import NamedTuple

import numpy as np

from .tile import Surface, Tile, neutral, smoothstep, tinted


class Cloth(NamedTuple):
    """A weave's relief from 0 to 1, its yarns' shade at unit variance, and where the warp is on top."""

    relief: np.ndarray
    shade: np.ndarray
    warp_on_top: np.ndarray


def woven(tile: Tile, threads: int, slub_length: float, unevenness: float) -> Cloth:
    """Weave `threads` yarns each way, over and under, whose thickness and shade vary along their length."""
    pitch = tile.width / threads
    u, v = (axis / pitch + 0.5 + 0.5 * unevenness * tile.noise(4 * pitch) for axis in (tile.u, tile.v))
    heights, shades = [], []
    for side, (across, along) in enumerate([(u, v), (v, u)]):
        yarn = np.floor(across).astype(int)
        place = (along / threads * tile.shape[0]).astype(int) % tile.shape[0]
        centres = ((np.arange(threads) + 0.5) / threads * tile.shape[1]).astype(int)
        slubs, dye = (
            tile.noise(pitch / 4, length)[place, centres[yarn % threads]]
            for length in (slub_length, slub_length / 3)
        )
        half_width = (0.46 + 0.3 * unevenness * slubs).clip(0.25, 0.7)
        section = np.sqrt((1 - ((across % 1 - 0.5) / half_width) ** 2).clip(0))
        crimp = np.sin(np.pi * (along + yarn + side))
        heights.append(section * (0.68 + 0.32 * crimp) * (1 + 0.5 * unevenness * slubs))
        shades.append(-0.75 * slubs + 0.65 * dye)
    on_top = heights[0] > heights[1]
    return Cloth(np.maximum(*heights), np.where(on_top, shades[0], shades[1]), on_top)


def _matte(tile: Tile, relief: np.ndarray) -> np.ndarray:
    return 0.95 - 0.12 * tile.blur(relief, 0.4)


def plain_weave(seed: int) -> Surface:
    """Return a coarse upholstery wool of heathered yarns."""
    tile = Tile(seed, (112, 112), (1024, 1024))
    cloth = woven(tile, 64, 3.5, 0.14)
    darkness = -0.5 * cloth.relief + 0.12 * cloth.shade + 0.1 * cloth.warp_on_top + 0.05 * tile.noise(0.15)
    return Surface(tile, neutral(darkness, 0.66), _matte(tile, cloth.relief), 0.4 * cloth.relief)


def linen(seed: int) -> Surface:
    """Return a fine weave with long slubs."""
    tile = Tile(seed, (128, 128), (1024, 1024))
    cloth = woven(tile, 128, 9, 0.24)
    darkness = -0.3 * cloth.relief + 0.07 * cloth.shade
    height = 0.14 * cloth.relief + 0.05 * tile.noise(3, 7)
    return Surface(tile, neutral(darkness), _matte(tile, cloth.relief), height)


def ticking(seed: int) -> Surface:
    """Return mattress cotton, with a broad grey stripe between two pinstripes every 16 mm."""
    tile = Tile(seed, (64, 64), (512, 512))
    cloth = woven(tile, 96, 5, 0.1)
    offset = abs(tile.u % 16 - 8)
    stripes = smoothstep(1.5, 1.2, offset) + smoothstep(0.5, 0.25, abs(offset - 2.67))
    darkness = stripes * (0.5 + 0.55 * cloth.warp_on_top) - 0.18 * cloth.relief + 0.025 * cloth.shade
    colour = tinted(np.array([0.7, 0.705, 0.71]), darkness, (1.08, 1, 0.88))
    return Surface(tile, colour, _matte(tile, cloth.relief), 0.12 * cloth.relief)


def boucle(seed: int) -> Surface:
    """Return a dense pile of small, leaning loops of yarn."""
    tile = Tile(seed, (128, 128), (768, 768))
    relief, offsets = np.zeros(tile.shape), np.arange(-20, 21)
    x, y = np.meshgrid(offsets * tile.step[0], offsets * tile.step[1])
    for row, column in np.ndindex(64, 64):
        centre = 12 * np.array([row, column]) + tile.random.integers(-8, 9, 2)
        patch = np.ix_(*((centre[:, None] + offsets) % tile.shape[0]))
        angle, radius, lift = tile.random.uniform((0, 0.9, 0), (2 * np.pi, 1.9, 0.5))
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        yarn = np.exp(-(((np.hypot(along, 1.25 * across) - radius) / 0.85) ** 2))
        relief[patch] = np.maximum(relief[patch], yarn * (0.6 + lift + 0.17 * along))
    relief = tile.blur(relief, 0.15) - 0.5 * tile.blur(relief, 4) + 0.09 * tile.noise(1.5)
    darkness = -0.45 * relief + 0.03 * tile.noise(0.2)
    return Surface(tile, neutral(darkness), _matte(tile, relief), 1.1 * tile.blur(relief, 0.2))


def velvet(seed: int) -> Surface:
    """Return a short pile, brushed this way and that in soft patches."""
    tile = Tile(seed, (420, 420), (512, 512))
    nap = np.tanh(0.8 * tile.fractal(14, 22, 6, 0.8))
    darkness = 0.125 * nap + 0.06 * tile.noise(0.4)
    return Surface(tile, neutral(darkness, 0.72), 0.74 + 0.08 * nap, 0.5 * tile.blur(nap, 4))


def felt(seed: int) -> Surface:
    """Return a mat of light and dark fibres."""
    tile = Tile(seed, (110, 110), (512, 512))
    fibres = sum(smoothstep(0.16, 0, abs(tile.noise(1))) * tile.noise(1.2) for _ in range(5))
    tufts = tile.fractal(1.8, 1.8, 4, 1.2)
    return Surface(tile, neutral(0.13 * fibres + 0.08 * tufts, 0.7), 0.95 + 0.01 * tufts, -0.04 * tufts)


def leather(seed: int) -> Surface:
    """Return a pebbled hide with fine creases and a slightly clouded dye."""
    tile = Tile(seed, (240, 240), (1024, 1024))
    first, second, lift = tile.cells(2.7, 0.1)
    pebbles = smoothstep(0, 0.45, second - first) * (1 + 0.15 * lift)
    first, second, _ = tile.cells(17, 0.12)
    creases = smoothstep(0.07, 0, second - first) * smoothstep(-0.5, 1.5, tile.noise(5))
    clouds = tile.fractal(11, 11, 4, 0.8)
    darkness = -0.17 * pebbles + 0.16 * creases + 0.05 * clouds
    height = 0.11 * pebbles - 0.12 * creases + 0.16 * tile.noise(4, 9)
    return Surface(tile, neutral(darkness, 0.78), 0.51 - 0.07 * pebbles + 0.012 * clouds, height)
