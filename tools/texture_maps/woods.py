"""Glued-up panels of timber. Each board is a slice through the growth rings of its own log."""

from dataclasses import dataclass

import numpy as np

from .tile import Surface, Tile, linear, smoothstep, tinted

_CUTS = (0.0, 1.3, 0.12, -0.9, -0.1, 2.0)
"""For each board, how far the heart of its log is from its middle, in widths. Near 0 it shows cathedrals."""
_WIDTHS = np.array([1.3, 0.7, 1.15, 0.85, 1.3, 0.7])


@dataclass(frozen=True)
class Species:
    """A timber's mean sRGB colour, ring width and pore depth in millimetres, and its features' contrasts."""

    colour: tuple[int, int, int]
    ring_width: float
    latewood: float
    ring_pores: float = 0.0
    scattered_pores: float = 0.1
    streaks: float = 0.05
    boards: float = 0.06
    ribbon: float = 0.0
    knots: int = 0
    pore_depth: float = 0.16
    roughness: float = 0.5
    absorption: tuple[float, float, float] = (0.9, 1.05, 1.2)


OAK = Species((184, 150, 112), 3.6, 0.17, ring_pores=0.45, scattered_pores=0.27, streaks=0.05, boards=0.085)
ASH = Species((212, 191, 164), 5.5, 0.14, ring_pores=0.36, streaks=0.04, boards=0.055, pore_depth=0.42)
BEECH = Species((206, 174, 138), 3.5, 0.15, scattered_pores=0.2, streaks=0.03, boards=0.065)
WALNUT = Species((98, 72, 54), 4.5, 0.48, 0.25, 0.3, streaks=0.15, boards=0.15, roughness=0.44)
TEAK = Species((140, 98, 62), 4.5, 0.34, 0.3, 0.3, streaks=0.11, boards=0.1, roughness=0.46)
CHERRY = Species((148, 98, 68), 4.2, 0.38, streaks=0.075, boards=0.11, ribbon=0.014, roughness=0.4)
PINE = Species((216, 186, 143), 5, 0.3, 0, 0.03, 0.025, 0.04, knots=7, absorption=(0.7, 1.15, 1.75))


def wood(species: Species, seed: int) -> Surface:
    """Return six boards of a species side by side, 600 mm wide and 1400 mm long."""
    tile = Tile(seed, (600, 1400), (2048, 1024))
    knots, swelling = _knots(tile, species.knots)
    rings, board = _rings(tile, species.ring_width, swelling)
    season, year = rings % 1, _per_year(tile, rings, board)

    late = smoothstep(0.25, 0.9, season) ** 2 * smoothstep(1, 0.9, season)
    porous = smoothstep(0.58, 0.78, season) * smoothstep(1, 0.95, season)
    pores = species.ring_pores * porous * smoothstep(-0.4, 0.9, tile.noise(0.18, 3))
    pores += species.scattered_pores * smoothstep(0.7, 2.0, tile.noise(0.2, 2.5))
    # Streaks are cut off at each glue line by taking them from another place along the tile.
    streaks = tile.fractal(14, 230, 4, 0.7) + species.ribbon / species.streaks * tile.noise(14, 9)
    rows = (np.arange(tile.shape[0])[:, None] + board * 389) % tile.shape[0]
    streaks = np.take_along_axis(streaks, rows, axis=0)

    tones = tile.random.permutation(np.linspace(-1.3, 1.3, len(_CUTS)))
    darkness = (
        species.latewood * (late * (1 + 0.3 * year) + 0.16 * year)
        + pores
        + species.streaks * streaks
        + species.boards * tones[board]
        + 0.035 * tile.noise(0.3, 18)
        + knots
    )
    colour = tinted(linear(species.colour), darkness, species.absorption)
    redness = 0.005 * (tile.random.standard_normal(len(_CUTS))[board] + tile.noise(18, 260))
    colour *= np.exp(redness[..., None] * (1, -0.2, -1))
    roughness = species.roughness + 0.4 * pores - 0.02 * late
    return Surface(tile, colour, roughness, -species.pore_depth * pores)


def _rings(tile: Tile, ring_width: float, swelling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the age of the wood in years at each point, and the index of the board in each column."""
    widths = _WIDTHS / _WIDTHS.sum() * tile.width
    ends = widths.cumsum()
    u = (tile.u[0] + 0.8 * widths[0]) % tile.width
    board = np.searchsorted(ends, u)
    rings = np.zeros(tile.shape)
    wander, bumps = tile.noise(45, 170), tile.fractal(16, 110, 3, 0.4)
    fibres = 0.11 * tile.noise(0.5, 9) + 0.16 * tile.noise(1.8, 24)
    for index, cut in enumerate(_CUTS):
        columns, shift = board == index, tile.random.integers(tile.shape[0])
        across = u[columns] - ends[index] + (0.5 - cut) * widths[index]
        across = across + 4 * np.roll(wander[:, columns], shift, axis=0)
        along = tile.v[:, columns] / tile.length
        depth = tile.random.uniform(60, 110) + 4 * np.sin(2 * np.pi * (along + tile.random.random()))
        radius = np.hypot(across, depth) + 1.0 * np.roll(bumps[:, columns], shift, axis=0)
        radius += 1.6 * np.sin(radius / 6.1 + shift) + 0.6 * np.sin(radius / 2.7 + shift)
        radius += fibres[:, columns] + swelling[:, columns]
        # The log tapers by a whole number of rings, so that the ends of the tile meet.
        taper = (-1) ** (index // 2) * 8 if abs(cut) < 0.5 else 0
        rings[:, columns] = radius / (ring_width * tile.random.uniform(0.85, 1.2)) + taper * along
    return rings, board


def _per_year(tile: Tile, rings: np.ndarray, board: np.ndarray) -> np.ndarray:
    """Return a normal variate for each ring, which repeats with the taper of the log."""
    return tile.random.standard_normal((len(_CUTS), 8))[board, np.floor(rings).astype(int) % 8]


def _knots(tile: Tile, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the darkness of some knots, and the millimetres by which the rings swell around them."""
    darkness, swelling = np.zeros(tile.shape), np.zeros(tile.shape)
    ragged = 1 + 0.07 * tile.noise(3)
    for index in range(count):
        across = (tile.u - tile.random.uniform(0, tile.width)) % tile.width - tile.width / 2
        along = (tile.v - (index + tile.random.random()) / count * tile.length) % tile.length
        along -= tile.length / 2
        radius = tile.random.uniform(4, 10)
        distance = np.hypot(across, along / 1.3) / radius * ragged
        darkness += smoothstep(1.15, 0.85, distance) * (0.85 + 0.2 * np.cos(13 * distance))
        darkness += 0.35 * np.exp(-((distance / 2.2) ** 2))
        swelling += 1.3 * radius * np.exp(-np.hypot(across / 2, along / 5.5) / radius)
    return darkness, swelling
