"""Marble, travertine and concrete."""

import numpy as np

from .tile import Surface, Tile, linear, smoothstep, tinted


def marble(seed: int) -> Surface:
    """Return polished white marble, with grey veins that run aslant, branch and fade."""
    tile = Tile(seed, (1200, 1200), (1024, 1024))
    darkness = 0.045 * tile.fractal(50, 70, 6, 0.75)
    for across, along, width, strength in [
        (2, 1, 8, 0.42),
        (3, 2, 3, 0.36),
        (5, 6, 2, 0.22),
        (-2, 5, 1.6, 0.14),
    ]:
        spacing = tile.width / np.hypot(across, along)
        phase = (across * tile.u + along * tile.v) / tile.width
        phase += 52 / spacing * tile.fractal(110, 110, 7, 0.47)
        distance = abs(phase % 1 - 0.5) * spacing / (width * np.exp(0.5 * tile.fractal(40, 40, 4)))
        presence = smoothstep(-1.7, 1.3, tile.fractal(90, 90, 3))
        halo = 0.4 * np.exp(-distance / 7) * (1 + 0.5 * tile.fractal(7, 7, 3, 0.8))
        darkness += strength * presence * (np.exp(-(distance**2)) + halo)
    colour = tinted(linear((228, 227, 224)), darkness, (1.03, 1, 0.97))
    return Surface(tile, colour, 0.16 + 0.08 * darkness, np.zeros(tile.shape))


def travertine(seed: int) -> Surface:
    """Return honed beige stone in bands, with rows of small pits."""
    tile = Tile(seed, (700, 700), (1024, 1024))
    bands = tile.fractal(16, 220, 5, 0.8)
    columns = np.arange(tile.shape[1]) + 4 * tile.fractal(45, 45, 5)
    bands = np.take_along_axis(bands, np.round(columns).astype(int) % tile.shape[1], axis=1)
    pits = smoothstep(2.2, 3.0, tile.fractal(1.2, 3.6, 2, 0.7) + 0.55 * bands)
    darkness = 0.075 * bands + 0.03 * tile.fractal(4, 9, 3, 0.9) + 0.45 * pits
    colour = tinted(linear((210, 195, 171)), darkness, (0.85, 1.03, 1.3))
    return Surface(tile, colour, 0.42 + 0.4 * pits, -0.4 * pits)


def concrete(seed: int) -> Surface:
    """Return smooth cast concrete, clouded, with sand and a few air holes."""
    tile = Tile(seed, (800, 800), (1024, 1024))
    clouds, sand = tile.fractal(45, 45, 6, 0.8), tile.noise(0.6)
    holes = smoothstep(3.1, 3.7, tile.noise(1.4) + 0.3 * tile.noise(30))
    colour = tinted(linear((158, 156, 151)), 0.085 * clouds + 0.045 * sand + 0.8 * holes, (1, 1, 1))
    return Surface(tile, colour, 0.72 + 0.04 * clouds + 0.15 * holes, 0.025 * sand - 0.7 * holes)
