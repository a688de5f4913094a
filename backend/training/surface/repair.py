"""Pairs of broken and sound solids, made by repairing a sample or by cutting a sound shape."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...geometry.voxels import dilate, erode

_MAX_FRAGMENT, _RADIUS, _MAX_FOOT_GAP = 120, 3.0, 6
"""In cells: the largest fragment to drop, a bridging rod's radius, and how far a foot may be extended."""
_MAX_PIECES, _CUT_TRIES, _MAX_CUT_FRACTION = 8, 8, 0.12
_AXIS_WEIGHTS = np.array([1, 1, 0.7])
"""Most missing members are posts, so a vertical gap counts for less."""


def bridge_components(values: np.ndarray, threshold: float) -> np.ndarray | None:
    """Return a field's solid, with each component above `threshold` joined to the rest by a rod.

    Returns None if the field has no component, or too many.
    """
    labels, count = ndimage.label(values > threshold)
    cells = np.argwhere(labels)
    owner = labels[*cells.T]
    sizes = np.bincount(owner, minlength=2)
    loose = [label for label in np.argsort(-sizes)[1:count] if sizes[label] > _MAX_FRAGMENT]
    if not count or len(loose) > _MAX_PIECES:
        return None
    solid, joined = values > 0, cells[owner == sizes.argmax()]
    pieces = [cells[owner == label][::3] for label in loose]
    joined = joined[:: 1 + len(joined) // 40_000]
    while pieces:
        search = KDTree(joined * _AXIS_WEIGHTS, balanced_tree=False)
        pieces = [piece[:: 1 + len(piece) // 1500] for piece in pieces]
        gaps = [search.query(piece * _AXIS_WEIGHTS) for piece in pieces]
        nearest = int(np.argmin([gap.min() for gap, _ in gaps]))
        piece, (gap, across) = pieces.pop(nearest), gaps[nearest]
        ends = _middle(piece, piece[gap.argmin()]), _middle(joined, joined[across[gap.argmin()]])
        _add_rod(solid, *ends)
        joined = np.concatenate([joined, piece])
    labels, _ = ndimage.label(solid)
    return labels == labels[*joined[0]]


def grounded(solid: np.ndarray) -> np.ndarray:
    """Return the solid with whatever ends just above the floor extended down to it."""
    solid = solid.copy()
    solid[..., :_MAX_FOOT_GAP] = np.logical_or.accumulate(solid[..., _MAX_FOOT_GAP - 1 :: -1], axis=2)[
        ..., ::-1
    ]
    return solid


def cut(solid: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """Return a mask of thin members without which a coarse solid falls apart or loses a foot.

    Returns None if a few tries find none. A harmless cut would teach that every chair has stretchers.
    """
    padded, pieces = np.pad(solid, [(0, 0), (3, 3), (3, 3)]), ndimage.label(solid)[1]
    for _ in range(_CUT_TRIES):
        core, rounds = padded, random.integers(1, 4)
        for step in [erode] * rounds + [dilate] * rounds:
            core = step(core)
        thin = np.argwhere(solid & ~core[:, 3:-3, 3:-3])
        if not len(thin):
            continue
        # Each height is as likely as any other, or boards would be cut and never legs.
        weights = 1 / np.bincount(thin[:, 2])[thin[:, 2]]
        centre = random.choice(thin, p=weights / weights.sum())
        extent = np.exp(random.uniform(np.log([4, 4, 0.8]), np.log([24, 24, 14])))
        removed = np.zeros_like(solid)
        removed[*thin[(np.abs(thin - centre) < extent).all(axis=1)].T] = True
        kept = solid & ~removed
        if removed.sum() < _MAX_CUT_FRACTION * solid.sum() and (
            ndimage.label(kept)[1] > pieces or _footprint(kept) < 0.5 * _footprint(solid)
        ):
            return dilate(removed) & ~kept
    return None


def _footprint(solid: np.ndarray) -> float:
    feet = np.argwhere(solid[..., 0])
    return float((1 + feet[:, 0].max()) * (1 + np.ptp(feet[:, 1]))) if len(feet) else 0


def _middle(piece: np.ndarray, tip: np.ndarray) -> np.ndarray:
    """Return the centre of a piece's cells near its tip, so that a rod starts inside the member."""
    return piece[np.abs(piece - tip).max(axis=1) < 2 * _RADIUS].mean(axis=0)


def _add_rod(solid: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
    extent = np.arange(-int(_RADIUS) - 1, int(_RADIUS) + 2)
    around = np.stack(np.meshgrid(extent, extent, extent), axis=-1).reshape(-1, 3)
    spine = np.linspace(start, end, int(np.linalg.norm(end - start)) + 2)[:, None]
    cells = spine.round().astype(int) + around
    cells = cells[np.linalg.norm(cells - spine, axis=2) < _RADIUS]
    solid[*cells.clip(0, np.array(solid.shape) - 1).T] = True
