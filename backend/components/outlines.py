"""The plane figures that components are built from: sections, rounded grids and simplified profiles."""

import itertools

import numpy as np

from .surfaces import lengths, unit

_SIGNS = np.array([[1, 1], [1, 1], [-1, 1], [-1, 1], [-1, -1], [-1, -1], [1, -1], [1, -1]])
_CUTS = np.array([[0, 1], [1, 0], [1, 0], [0, 1]] * 2)
_SHARP_COSINE = np.cos(np.radians(41))
CHAMFERS = np.arange(8) % 2 == 0
"""Which sides of a `rectangles` outline are its cut corners."""
SQUARE_BELOW = 0.1
"""A section of less roundness than this is a rectangle."""


def easing(thickness: float) -> float:
    """Return the width of the chamfer on a member this thick: 1.8 mm on 18 mm, and at most 2.5 mm.

    One facet at 45 degrees stays crisp under smooth shading, so that the faces beside it stay true.
    """
    return min(0.0025, 0.001 + 0.045 * thickness, 0.15 * thickness)


def rectangles(half: np.ndarray, cut: np.ndarray | float) -> np.ndarray:
    """Return `(r, 8, 2)` rectangles of `(r, 2)` half sizes, with `cut` metres off each corner."""
    cut = np.minimum(cut, 0.4 * half.min(axis=1))
    return (half[:, None] - cut[:, None, None] * _CUTS) * _SIGNS


def quarter_count(radius: float, detail: float) -> int:
    """Return how many facets a quarter circle needs to look round."""
    return max(3, round(detail * (2 + 21 * radius**0.5)))


def sections(half: np.ndarray, roundness: float, cut: float, detail: float) -> np.ndarray:
    """Return `(r, n, 2)` superellipses of `(r, 2)` half sizes: eased rectangles at 0, ellipses at 1."""
    if roundness < SQUARE_BELOW:
        return rectangles(half, cut)
    count = quarter_count(float(half.prod(axis=1).max()) ** 0.5 * roundness**2, detail)
    angles = (np.arange(4 * count) + 0.5) * np.pi / (2 * count)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    ring = np.sign(circle) * np.abs(circle) ** roundness
    return half[:, None] * (ring / ring.max())


def ticks(inner: np.ndarray, radius: float, steps: int) -> np.ndarray:
    """Extend symmetric grid lines at both ends by those of a rounded corner of `2 * steps` facets."""
    corner = inner[-1] + radius * np.tan(np.arange(1, steps + 1) * np.pi / (4 * steps))
    return np.concatenate([-corner[::-1], inner, corner])


def lattice(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Return the `(len(ys), len(xs), 2)` crossings of grid lines."""
    grid = np.empty((len(ys), len(xs), 2))
    grid[..., 0], grid[..., 1] = xs, ys[:, None]
    return grid


def rounded(points: np.ndarray, core: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bend the corners of `(..., 2)` points into arcs about the corners of a rectangle of half size `core`.

    Returns the points, and the unit direction of each away from that rectangle.
    """
    inside = np.clip(points, -core, core)
    beyond = points - inside
    outward = unit(beyond)
    return inside + outward * np.maximum(np.abs(beyond[..., :1]), np.abs(beyond[..., 1:])), outward


def simplified(along: np.ndarray, values: np.ndarray) -> list[int]:
    """Return the indices needed to follow `(n, k)` values to within 1 (Douglas and Peucker)."""

    def after(first: int, last: int) -> list[int]:
        if last - first < 2:
            return [last]
        t = (along[first : last + 1, None] - along[first]) / (along[last] - along[first])
        chord = values[first] + t * (values[last] - values[first])
        errors = np.abs(values[first : last + 1] - chord).max(axis=1).tolist()
        worst = max(errors)
        if worst <= 1 + 1e-6:
            return [last]
        # Ties split together, so that symmetric values give symmetric indices.
        splits = [first, *(first + at for at, error in enumerate(errors) if error > worst - 1e-6), last]
        return [index for a, b in itertools.pairwise(splits) for index in after(a, b)]

    return [0, *after(0, len(along) - 1)]


def eased_ends(along: np.ndarray, values: np.ndarray, ease: float) -> tuple[np.ndarray, np.ndarray]:
    """Give `(n,)` positions and their `(n, k)` values a station `ease` from each end, and none nearer."""
    inner = along[(along > along[0] + 1.3 * ease) & (along < along[-1] - 1.3 * ease)]
    stations = np.concatenate([[along[0], along[0] + ease], inner, [along[-1] - ease, along[-1]]])
    return stations, np.column_stack([np.interp(stations, along, column) for column in values.T])


def chamfered(half: np.ndarray, ease: float) -> np.ndarray:
    """Draw in the first and last of `(r, k)` half sizes, to at least `ease` less than their neighbours."""
    half, beside = half.copy(), half[[1, -2]]
    half[[0, -1]] = np.minimum(half[[0, -1]], np.maximum(beside - ease, 0.6 * beside))
    return half


def flat_ends(rings: np.ndarray) -> np.ndarray:
    """Mark an end's chamfer as flat if smoothing would bleed it along a long band: `(bands, 1) bool`."""
    chamfer, band = rings[[1, -2]] - rings[[0, -1]], rings[[2, -3]] - rings[[1, -2]]
    short, long = lengths(chamfer), lengths(band)
    smoothed = (chamfer * band).sum(axis=2) > _SHARP_COSINE * short * long
    flat = np.zeros((len(rings) - 1, 1), bool)
    flat[[0, -1], 0] = (smoothed & (long > 2 * short)).any(axis=1)
    return flat
