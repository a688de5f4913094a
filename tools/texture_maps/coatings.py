"""Manufactured finishes: paint, metal, plastic, glaze and polish. Their colour maps are neutral."""

import numpy as np

from .tile import Surface, Tile, neutral, smoothstep


def paint(seed: int) -> Surface:
    """Return eggshell paint with faint brush marks along V."""
    tile = Tile(seed, (200, 400), (512, 256))
    marks = tile.fractal(1.2, 35, 3, 0.7) * (1 + 0.3 * tile.noise(12, 50))
    return Surface(tile, neutral(0.008 * marks, 0.92), 0.48 + 0.015 * marks, 0.012 * marks)


def brushed(seed: int) -> Surface:
    """Return metal with fine scratches along V."""
    tile = Tile(seed, (100, 300), (512, 256))
    lines, bands = tile.noise(0.1, 12), tile.fractal(2, 60, 3, 0.9)
    colour = neutral(0.03 * lines + 0.012 * bands, 0.92)
    return Surface(tile, colour, 0.36 + 0.018 * lines + 0.008 * bands, 0.003 * lines)


def stipple(seed: int) -> Surface:
    """Return the fine orange peel of powder coating and moulded plastic."""
    tile = Tile(seed, (50, 50), (256, 256))
    peel = tile.noise(0.3)
    return Surface(tile, neutral(0.008 * peel, 0.92), 0.5 + 0.02 * peel, 0.014 * peel)


def glaze(seed: int) -> Surface:
    """Return a gently rippled glaze with a few iron specks."""
    tile = Tile(seed, (160, 160), (512, 512))
    specks, ripples = smoothstep(2.8, 3.7, tile.noise(0.4)), tile.noise(6)
    return Surface(tile, neutral(0.6 * specks + 0.012 * ripples, 0.9), 0.14 + 0.2 * specks, 0.08 * ripples)


def polished(seed: int) -> Surface:
    """Return a flat, white surface whose gloss varies slightly, for chrome and glass."""
    tile = Tile(seed, (300, 300), (64, 64))
    flat = np.zeros(tile.shape)
    return Surface(tile, neutral(flat, 1), 0.2 + 0.012 * tile.noise(16), flat)
