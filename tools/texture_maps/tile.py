"""A grid that wraps around, measured in millimetres, and the noise that is drawn on it."""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.spatial import KDTree


class Tile:
    """A seeded, periodic grid. `u` runs to the right, and `v` down the rows and along any grain."""

    def __init__(self, seed: int, size: tuple[float, float], pixels: tuple[int, int]) -> None:
        self.random = np.random.default_rng(seed)
        self.width, self.length = size
        self.shape = pixels[::-1]
        self.step = self.width / pixels[0], self.length / pixels[1]
        self.u, self.v = np.meshgrid(
            *((np.arange(count) + 0.5) * step for count, step in zip(pixels, self.step, strict=True))
        )

    def blur(self, values: np.ndarray, across: float, along: float | None = None) -> np.ndarray:
        """Return `values` under a Gaussian blur whose deviations are in millimetres."""
        columns = fft.rfftfreq(self.shape[1], self.step[0]) * across
        rows = fft.fftfreq(self.shape[0], self.step[1]) * (across if along is None else along)
        kernel = np.outer(np.exp(-2 * (np.pi * rows) ** 2), np.exp(-2 * (np.pi * columns) ** 2))
        return fft.irfft2(fft.rfft2(values) * kernel, self.shape)

    def noise(self, across: float, along: float | None = None) -> np.ndarray:
        """Return new smooth noise of zero mean and unit variance, with features of about this radius."""
        white = self.random.standard_normal(self.shape)
        values = self.blur(white - white.mean(), across, along)
        return values / values.std()

    def fractal(self, across: float, along: float, octaves: int, gain: float = 0.55) -> np.ndarray:
        """Return noise of unit variance, in which each octave is half as large and `gain` times as strong."""
        values = np.sum([gain**i * self.noise(across / 2**i, along / 2**i) for i in range(octaves)], axis=0)
        return values / values.std()

    def cells(self, spacing: float, warp: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the distances to the two nearest of some scattered points, and a normal variate per cell.

        Distances are in units of `spacing`, and so is `warp`, which bends the cells' edges.
        """
        size = np.array([self.width, self.length])
        points = self.random.random((round(size.prod() / spacing**2), 2)) * size
        places = np.stack([axis + warp * spacing * self.noise(spacing / 2) for axis in (self.u, self.v)], -1)
        distances, nearest = KDTree(points, boxsize=size).query(places, k=2)
        first, second = np.moveaxis(distances / spacing, -1, 0)
        return first, second, self.random.standard_normal(len(points))[nearest[..., 0]]


class Surface(NamedTuple):
    """A material's appearance at each point of a tile."""

    tile: Tile
    colour: np.ndarray
    """(rows, columns, 3) linear RGB."""
    roughness: np.ndarray
    height: np.ndarray
    """Millimetres."""


def smoothstep(low: float, high: float, values: np.ndarray) -> np.ndarray:
    """Return 0 at `low` and 1 at `high`, eased in between and constant beyond."""
    t = ((values - low) / (high - low)).clip(0, 1)
    return t * t * (3 - 2 * t)


def linear(srgb: np.ndarray | tuple[int, int, int]) -> np.ndarray:
    """Convert sRGB values from 0 to 255 into linear ones from 0 to 1."""
    values = np.asarray(srgb) / 255
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def tinted(mean: np.ndarray, darkness: np.ndarray, absorption: tuple[float, float, float]) -> np.ndarray:
    """Return colours that average `mean`, and lose each channel at its own rate as `darkness` grows."""
    colour = np.exp(-darkness[..., None] * absorption)
    return colour * mean / colour.mean(axis=(0, 1))


def neutral(darkness: np.ndarray, mean: float = 0.75) -> np.ndarray:
    """Return a light grey colour map, for a material that takes its hue from a factor."""
    return tinted(np.full(3, mean), darkness, (1, 1, 1))
