"""Chair cane and wicker. The gaps are painted as shadow, because the materials have no alpha."""

import numpy as np

from .tile import Surface, Tile, linear, smoothstep, tinted

_ABSORPTION = (0.85, 1.05, 1.35)


def cane(seed: int) -> Surface:
    """Return the six-way pattern: paired strands each way and two diagonals, around octagonal holes."""
    holes = 8
    tile = Tile(seed, (104, 104), (768, 768))
    u, v = (axis / tile.width * holes + 0.5 + 0.01 * tile.noise(6) for axis in (tile.u, tile.v))
    strands = [
        *((u + side, 0.072, np.sin(2 * np.pi * v) * np.sign(side)) for side in (-0.1, 0.1)),
        *((v + side, 0.072, -np.sin(2 * np.pi * u) * np.sign(side)) for side in (-0.1, 0.1)),
        (u + v + 0.5, 0.1, 1.5 * np.sin(np.pi * (u - v)) * np.cos(np.pi * np.round(u + v + 0.5))),
        (u - v + 0.5, 0.1, -1.5 * np.sin(np.pi * (u + v)) * np.cos(np.pi * np.round(u - v + 0.5))),
    ]
    height, darkness = np.zeros(tile.shape), np.full(tile.shape, 2.3)
    for across, half_width, crimp in strands:
        strand = np.round(across).astype(int)
        section = np.sqrt((1 - ((across - strand) / half_width) ** 2).clip(0))
        top = (section > 0) * (0.6 + 0.2 * crimp + 0.25 * section)
        tone = 0.07 * tile.random.standard_normal(holes)[strand % holes]
        darkness = np.where(top > height, tone + 0.35 * (1 - section), darkness)
        height = np.maximum(height, top)
    darkness += 1.2 * (tile.blur(height, 0.5) - height).clip(0) + 0.03 * tile.noise(0.6)
    colour = tinted(linear((180, 152, 112)), darkness, (1, 1.05, 1.1))
    return Surface(tile, colour, np.where(height > 0, 0.42, 1.0), 0.6 * tile.blur(height, 0.15))


def wicker(seed: int) -> Surface:
    """Return round reeds, woven closely in front of and behind upright stakes."""
    reeds, stakes = 32, 6
    tile = Tile(seed, (128, 128), (768, 768))
    across = tile.v / tile.length * reeds + 0.5 + 0.06 * tile.noise(12, 5)
    reed = np.floor(across).astype(int)
    phase = np.pi * (tile.u / tile.width * stakes + reed)
    section = np.sqrt((1 - (2 * (across % 1) - 1) ** 2).clip(0))
    tone = 0.09 * tile.random.standard_normal(reeds)[reed % reeds] + 0.05 * tile.noise(7, 0.25)
    darkness = tone + 0.8 * (1 - section) + 0.9 * smoothstep(0.2, -1.1, np.sin(phase))
    height = tile.blur(1.1 * section + 1.0 * np.sin(phase) * section, 0.2)
    return Surface(tile, tinted(linear((178, 143, 98)), darkness, _ABSORPTION), 0.7 - 0.22 * section, height)
