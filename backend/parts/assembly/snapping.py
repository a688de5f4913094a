"""Snapping decoded boxes together: they meet, stand on one floor, and neither hide nor z-fight.

Only `free` leaves change. Every step treats all of them at once, so symmetry survives. An array of amounts is
`(leaves, 3 axes, 2 sides)`, and says how many metres each face moves outward.
"""

import itertools
from collections.abc import Collection

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...geometry.box import Box, is_rod
from ...geometry.obb import SIDES, OrientedBoxes
from ...shape import Part
from ...vocabulary import Category

_REACH = 0.025
"""How far an end grows to meet a neighbour, as a fraction of the shape's longest side."""
_PREDICTED_REACH = 0.07
"""The same for parts predicted to be adjacent, and for a part that touches nothing."""
_DEEPEST_TENON = 0.045
_SET_BACK = 0.001
_REVEAL, _WIDEST_SLIT = 0.006, 0.09
_FINE_LATTICE = np.array(list(itertools.product(np.linspace(-0.97, 0.97, 5), repeat=3)))


def remove_buried(root: Part, within: Collection[Part], fraction: float = 0.85) -> None:
    """Below these parts, drop the leaves of which over `fraction` lies inside larger ones."""
    leaves = root.leaves()
    boxes = OrientedBoxes([leaf.box for leaf in leaves])
    rank = np.argsort(np.argsort(boxes.half.prod(axis=1).round(9), kind="stable"))
    points = boxes.centre[:, None] + (_FINE_LATTICE * boxes.half[:, None]) @ boxes.axes.swapaxes(1, 2)
    hidden = (boxes.holds(points) & (rank[:, None] < rank)[..., None]).any(axis=1).mean(axis=1) > fraction
    gone = {leaf for leaf, buried in zip(leaves, hidden, strict=True) if buried}
    for part in within:
        part.prune(gone.__contains__)


def join(
    root: Part, category: Category, free: Collection[Part], adjacent: Collection[tuple[Part, Part]] = ()
) -> bool:
    """Grow the free leaves into their neighbours, and return whether all the leaves now hold together."""
    leaves = root.leaves()
    index = {leaf: number for number, leaf in enumerate(leaves)}
    boxes = OrientedBoxes([leaf.box for leaf in leaves])
    movable = np.array([leaf in free for leaf in leaves])
    loose = np.array([category.label(leaf.label).loose_fitting for leaf in leaves])
    twins = np.array([-1 - number if leaf.twins is None else leaf.twins for leaf, number in index.items()])
    longest = root.slot_box.size.max()
    reach = np.full((len(leaves),) * 2, _REACH * longest)
    for first, second in adjacent:
        rows, columns = ([index[leaf] for leaf in part.leaves() if leaf in index] for part in (first, second))
        reach[np.ix_(rows, columns)] = reach[np.ix_(columns, rows)] = _PREDICTED_REACH * longest
    reach[(twins[:, None] == twins) | np.outer(loose, loose)] = -np.inf

    def grow(amounts: np.ndarray) -> None:
        boxes.grow(_shared_by_twins(boxes, twins, amounts) * movable[:, None, None])

    if loose.any():
        grow(_reveals(boxes, loose))
    grow(_to_floor(boxes, root.slot_box))
    grow(_tenons(boxes, reach))
    for _ in leaves:
        pieces, piece = connected_components(boxes.overlapping())
        apart = (piece[:, None] != piece) & movable[:, None]
        # Loose parts keep their reveal if anything else will hold them.
        options = (apart & ~np.outer(loose, loose), apart & (twins[:, None] != twins))
        bridges = (_bridge(boxes, pairs, _PREDICTED_REACH * longest) for pairs in options if pairs.any())
        bridge = next((each for each in bridges if each is not None), None)
        if bridge is None:
            break
        grow(bridge)
    for _ in range(5):
        flush = flush_faces(boxes, movable, root.slot_box.low[2])
        if not flush.any():
            break
        grow(-_SET_BACK * flush)
    for leaf in leaves:
        if leaf in free:
            leaf.predicted_box, leaf.box = leaf.box, boxes.box(index[leaf])
    return bool(pieces == 1)


def _shared_by_twins(boxes: OrientedBoxes, twins: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Return amounts that are equal for twins, except on the faces along which they form a row."""
    same = twins[:, None] == twins
    middle = same @ boxes.centre / same.sum(axis=1, keepdims=True)
    offset = np.einsum("nasx,nx->nas", boxes.normals, boxes.centre - middle)
    alike = same[..., None, None] & (np.abs(offset[:, None] - offset[None]) < 0.002)
    shared = np.where(alike, amounts[None], 0)
    return np.take_along_axis(shared, np.abs(shared).argmax(axis=1, keepdims=True), axis=1)[:, 0]


def _reveals(boxes: OrientedBoxes, loose: np.ndarray) -> np.ndarray:
    """Return the amounts that leave an even gap between neighbouring doors, drawers or cushions."""
    gaps = boxes.distances() - 2 * boxes.bite[..., None, None]
    near = np.outer(loose, loose)[..., None, None] & (
        np.abs(gaps) < np.minimum(_WIDEST_SLIT, boxes.half[:, None, :, None] / 2)
    )
    nearest = np.where(near, gaps, np.inf).min(axis=1)
    return np.where(np.isfinite(nearest), (nearest - _REVEAL) / 2, 0) * np.array([[1], [0], [1]])


def _to_floor(boxes: OrientedBoxes, whole: Box) -> np.ndarray:
    height = boxes.centre[:, 2] - (np.abs(boxes.axes[:, 2]) * boxes.half).sum(axis=1) - whole.low[2]
    down = -boxes.normals[..., 2]
    lowest = (down == down.max(axis=(1, 2), keepdims=True)) & (height < 0.03 * whole.size[2])[:, None, None]
    return np.where(lowest, height[:, None, None] / down.clip(0.5), 0).clip(-boxes.half[..., None])


def _tenons(boxes: OrientedBoxes, reach: np.ndarray) -> np.ndarray:
    """Return the amounts by which rods' ends and boards' edges enter the neighbours that they point at."""
    ordered = np.sort(boxes.half, axis=1)
    rod = is_rod(boxes.half)
    ends = np.where(rod[:, None], boxes.half == ordered[:, 2:], boxes.half > 1.3 * ordered[:, :1])
    distances, bite = boxes.distances(), 2 * boxes.bite[..., None, None]
    gaps = distances - bite
    widths = 2 * np.einsum("ijab,jb->ija", np.abs(boxes.on_theirs[:, :, :3]), boxes.half)[..., None]
    tips = boxes.centre[:, None, None] + boxes.normals * boxes.half[:, :, None, None]
    inside = boxes.holds(tips.reshape(-1, 6, 3)).reshape(gaps.shape) & np.isfinite(gaps)
    near = gaps < np.minimum(reach[..., None, None], boxes.half[:, None, :, None])
    candidates = near & np.where(inside.any(axis=1, keepdims=True), inside, gaps > -0.6 * widths)
    # A rod goes on to its neighbour's middle, and so still meets it once that is turned or tapered.
    depth = np.where(rod[:, None, None, None], np.minimum(0.45 * widths, _DEEPEST_TENON), 0).clip(bite)
    nearest = np.where(candidates, gaps, np.inf)
    chosen = candidates & (nearest <= nearest.min(axis=1, keepdims=True) + 1e-6)
    amounts = np.where(chosen, gaps + depth, np.inf).min(axis=1)
    return np.where(np.isfinite(amounts) & ends[..., None], amounts, 0).clip(0)


def _bridge(boxes: OrientedBoxes, apart: np.ndarray, reach: float) -> np.ndarray | None:
    """Return the smallest relative growth that joins two pieces, or None if none is within reach."""
    distances = boxes.distances()
    usable = apart[..., None, None] & (distances < reach)
    cost = np.where(usable, distances / boxes.half[:, None, :, None], np.inf)
    if cost.min() < 2:
        return np.where(cost <= cost.min() + 1e-6, distances, 0).max(axis=1)
    # Boxes that meet only at an edge have to grow on two faces.
    first, second = np.nonzero(apart)
    target = np.einsum(
        "px,pxa->pa", boxes.meeting_points(first, second)[:, 13] - boxes.centre[first], boxes.axes[first]
    )
    needed = (
        target[..., None] * SIDES - (boxes.half[first] - 1.2 * boxes.bite[first, second, None])[..., None]
    ).clip(0)
    cost = np.where(
        needed.max(axis=(1, 2)) < reach, (needed / boxes.half[first, :, None]).sum(axis=(1, 2)), np.inf
    )
    if cost.min() > 3:
        return None
    amounts = np.zeros_like(distances[0])
    np.maximum.at(amounts, first[cost <= cost.min() + 1e-6], needed[cost <= cost.min() + 1e-6])
    return amounts


def flush_faces(boxes: OrientedBoxes, movable: np.ndarray, floor: float) -> np.ndarray:
    """Return `(n, 3, 2) bool`: which faces z-fight with a face of a larger, overlapping box."""
    normals, planes = boxes.normals.reshape(-1, 6, 3), boxes.planes.reshape(-1, 6)
    parallel = np.einsum("ifx,jgx->ijfg", normals, normals) > 0.99999
    level = np.abs(planes[:, None, :, None] - planes[None, :, None, :]) < _SET_BACK / 2
    rank = np.argsort(np.lexsort((boxes.half.prod(axis=1).round(9), ~movable)))
    yields = boxes.overlapping(0.01) & (rank[:, None] < rank) & movable[:, None]
    on_floor = (normals[..., 2] < -0.99) & (np.abs(planes + floor) < _SET_BACK)
    flush = ((parallel & level).any(axis=3) & yields[..., None]).any(axis=1) & ~on_floor
    return flush.reshape(-1, 3, 2) & (boxes.half[..., None] > 2 * _SET_BACK)
