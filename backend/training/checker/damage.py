"""Damaged copies of solids: floaters, holes, lumps, ragged patches and missing members."""

import numpy as np
from scipy import ndimage

from ...geometry import voxels

KINDS = ("floaters", "holes", "lumps", "ragged", "cut", "missing")


def damaged(solid: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a copy of a boolean grid with one kind of obvious damage, often mirrored as a generator's is."""
    surface = solid & ~voxels.erode(np.pad(solid, 1))[1:-1, 1:-1, 1:-1]
    coarse = solid[::2, ::2, ::2]
    # Broad boards count as thick, so that the thin places are the legs and rails.
    fullness = ndimage.uniform_filter(coarse.astype(np.float32), 7, mode="constant")
    candidates = np.argwhere(surface[::2, ::2, ::2])
    weights = (fullness[*candidates.T] + 0.03) ** -3
    result, kind = solid.copy(), KINDS[random.integers(len(KINDS))]
    for _ in range(20):
        probabilities = weights if kind in ("cut", "missing") else np.sqrt(weights)
        position = candidates[random.choice(len(candidates), p=probabilities / probabilities.sum())]
        _damage_at(result, 2 * position, kind, 1 + 2.5 * fullness[*position], random)
        if np.count_nonzero(result != solid) > 0.006 * np.count_nonzero(surface) and random.random() < 0.55:
            break
    if random.random() < 0.6:
        result ^= (result ^ solid)[::-1] & (solid == solid[::-1]) & (result == solid)
    if result.sum() < 0.3 * solid.sum():
        return damaged(solid, random)
    # The checker thickens any mesh's slivers, so those of the damage are thickened too.
    return np.where(voxels.dilate(voxels.dilate(result != solid)), voxels.thicken(result), result)


def _damage_at(
    solid: np.ndarray, position: np.ndarray, kind: str, scale: float, random: np.random.Generator
) -> None:
    radii = {
        "floaters": (2.5, 6),
        "holes": (5, 9),
        "lumps": (3.5, 6),
        "ragged": (10, 18),
        "cut": (3, 7),
        "missing": (14, 30),
    }
    radius = random.uniform(*radii[kind], 3) * (1 if kind == "floaters" else scale)
    if kind == "floaters":
        near = (position + random.normal(0, 16, (30, 3))).astype(int).clip(0, voxels.CELLS - 1)
        position = near[solid[*near.T].argmin()]
        radius[random.integers(3)] *= random.choice([1, 3])
    low, high = (
        (position - 1.5 * radius).astype(int).clip(0),
        (position + 1.5 * radius + 1).astype(int).clip(max=voxels.CELLS),
    )
    box = tuple(map(slice, low, high))
    part = solid[box]
    distance = sum(
        ((axis - centre) / semi_axis) ** 2
        for axis, centre, semi_axis in zip(np.ogrid[box], position, radius, strict=True)
    )
    noise = ndimage.gaussian_filter(
        random.standard_normal(part.shape, np.float32), random.uniform(1.8, 3.5), mode="wrap"
    )
    noise /= noise.std() + 1e-9
    blob = distance + 0.3 * noise < 1
    if kind in ("floaters", "lumps"):
        part |= blob
    elif kind == "ragged":
        blurred = ndimage.gaussian_filter(part.astype(np.float32), 2)
        part[blob] = ((blurred * (1 + 0.75 * noise) > 0.45) & (blurred > 0.04))[blob]
    elif kind == "missing":
        fullness = ndimage.uniform_filter(part.astype(np.float32), 13, mode="constant")
        part &= ~(blob & (fullness < fullness[*(position - low)] + 0.08))
    else:
        part &= ~blob
