"""Broken solids and their sound versions: mending what a sample lacks, and cutting what is whole."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...geometry.voxels import dilate, erode

_SPECK, _RADIUS, _HIGHEST_FOOT = 120, 3.0, 6
"""In cells: the most that is dropped and not joined, a joint's thickness, and how far a foot is let down."""
_MOST_PIECES, _CUTS, _MOST_CUT = 8, 8, 0.12
_UPRIGHT = np.array([1, 1, 0.7])
"""Most missing members are posts, so a vertical gap counts for less."""


def bridge_components(values: np.ndarray, firm: float) -> np.ndarray | None:
    """The solid of a field, with every piece of what is above `firm` joined to the rest by a rod.

    None if it is past mending.
    """
    labels, count = ndimage.label(values > firm)
    cells = np.argwhere(labels)
    owner = labels[*cells.T]
    sizes = np.bincount(owner, minlength=2)
    loose = [label for label in np.argsort(-sizes)[1:count] if sizes[label] > _SPECK]
    if not count or len(loose) > _MOST_PIECES:
        return None
    solid, joined = values > 0, cells[owner == sizes.argmax()]
    pieces = [cells[owner == label][::3] for label in loose]
    joined = joined[:: 1 + len(joined) // 40_000]
    while pieces:
        search = KDTree(joined * _UPRIGHT, balanced_tree=False)
        pieces = [piece[:: 1 + len(piece) // 1500] for piece in pieces]
        gaps = [search.query(piece * _UPRIGHT) for piece in pieces]
        nearest = int(np.argmin([gap.min() for gap, _ in gaps]))
        piece, (gap, across) = pieces.pop(nearest), gaps[nearest]
        ends = _middle(piece, piece[gap.argmin()]), _middle(joined, joined[across[gap.argmin()]])
        _add_rod(solid, *ends)
        joined = np.concatenate([joined, piece])
    labels, _ = ndimage.label(solid)
    return labels == labels[*joined[0]]


def grounded(solid: np.ndarray) -> np.ndarray:
    """With whatever ends just above the floor let down to it."""
    solid = solid.copy()
    solid[..., :_HIGHEST_FOOT] = np.logical_or.accumulate(solid[..., _HIGHEST_FOOT - 1 :: -1], axis=2)[
        ..., ::-1
    ]
    return solid


def cut(solid: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """The cells of some thin members, without which a coarse solid falls apart or loses a foot.

    None if a few tries find none. A cut that does no harm would teach that every chair has stretchers.
    """
    padded, pieces = np.pad(solid, [(0, 0), (3, 3), (3, 3)]), ndimage.label(solid)[1]
    for _ in range(_CUTS):
        core, rounds = padded, random.integers(1, 4)
        for step in [erode] * rounds + [dilate] * rounds:
            core = step(core)
        thin = np.argwhere(solid & ~core[:, 3:-3, 3:-3])
        if not len(thin):
            continue
        # Each height is as likely as any other, or boards would be cut and never legs.
        odds = 1 / np.bincount(thin[:, 2])[thin[:, 2]]
        centre = random.choice(thin, p=odds / odds.sum())
        reach = np.exp(random.uniform(np.log([4, 4, 0.8]), np.log([24, 24, 14])))
        gone = np.zeros_like(solid)
        gone[*thin[(np.abs(thin - centre) < reach).all(axis=1)].T] = True
        left = solid & ~gone
        if gone.sum() < _MOST_CUT * solid.sum() and (
            ndimage.label(left)[1] > pieces or _footprint(left) < 0.5 * _footprint(solid)
        ):
            return dilate(gone) & ~left
    return None


def _footprint(solid: np.ndarray) -> float:
    feet = np.argwhere(solid[..., 0])
    return float((1 + feet[:, 0].max()) * (1 + np.ptp(feet[:, 1]))) if len(feet) else 0


def _middle(piece: np.ndarray, tip: np.ndarray) -> np.ndarray:
    """A rod starts from within the member that it continues, and not from its rim."""
    return piece[np.abs(piece - tip).max(axis=1) < 2 * _RADIUS].mean(axis=0)


def _add_rod(solid: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
    reach = np.arange(-int(_RADIUS) - 1, int(_RADIUS) + 2)
    around = np.stack(np.meshgrid(reach, reach, reach), axis=-1).reshape(-1, 3)
    spine = np.linspace(start, end, int(np.linalg.norm(end - start)) + 2)[:, None]
    cells = spine.round().astype(int) + around
    cells = cells[np.linalg.norm(cells - spine, axis=2) < _RADIUS]
    solid[*cells.clip(0, np.array(solid.shape) - 1).T] = True
