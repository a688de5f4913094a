"""Closing the small gaps in a tree of components, and checking that it is one piece and stands."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...adoption.tree import finished
from ...checks.body import Body
from ...checks.stance import Stance
from ...geometry.box import Box
from ...geometry.mesh import Mesh, sample_surface
from ...shape import Part
from .stretching import match_twins

_ROUNDS = 4
_WIDEST_GAP = 0.05
_BITE = 0.003
_MIN_TIP_ANGLE = 3
"""In degrees."""


def meshed(root: Part, detail: float = 1.0) -> Part:
    """Return a copy of a tree in which every leaf has its component's mesh."""
    root, shared = root.copy(), dict[object, Mesh]()
    for leaf in root.leaves():
        key = leaf if leaf.twins is None else (leaf.twins, *leaf.box.size)
        if leaf.geometry and key not in shared:
            shared[key] = leaf.geometry.mesh(leaf.box.size, detail)
        leaf.mesh, leaf.matrix = shared.get(key), leaf.box.frame
    return root


def made_sound(root: Part) -> Part | None:
    """Return a copy with no meshes that is one piece and stands under the origin, or None if it cannot be."""
    for _ in range(_ROUNDS):
        root = meshed(match_twins(root.copy()))
        body = Body.of([mesh for _, mesh in root.placed_meshes()])
        if len(body.pieces) == 1:
            return _placed(root) if Stance.of(body.surface, body.centre).tip_angle > _MIN_TIP_ANGLE else None
        if not _close_gaps(root, body):
            break
    return None


def _placed(root: Part) -> Part:
    box = finished(root).box
    for part in root.walk():
        part.box = replace(part.box, centre=part.box.centre - np.append(box.centre[:2], box.low[2]))
        part.mesh, part.contacts, part.matrix = None, [], np.eye(4) if part is root else part.box.frame
    return root


def _close_gaps(root: Part, body: Body) -> bool:
    """Lengthen or move the loose pieces until they meet the largest. Return False if none is near it."""
    main = sample_surface(body.pieces[0].transformed(body.to_world), 30_000)[0]
    search, closed = KDTree(main, balanced_tree=False), False
    leaves = {
        leaf: sample_surface(leaf.mesh.transformed(leaf.matrix), 300)[0]
        for leaf in root.leaves()
        if leaf.mesh
    }
    surfaces = [sample_surface(piece.transformed(body.to_world), 3000)[0] for piece in body.pieces[1:]]
    everything = KDTree(np.concatenate([main, *surfaces]), balanced_tree=False)
    piece_of = np.repeat(np.arange(len(body.pieces)), [len(main), *map(len, surfaces)])
    owners = {
        leaf: np.bincount(piece_of[everything.query(points[::10])[1]]).argmax()
        for leaf, points in leaves.items()
    }
    for number in range(1, len(body.pieces)):
        loose = [leaf for leaf, owner in owners.items() if owner == number]
        reaches = {leaf: _reach(leaves[leaf], search) for leaf in loose}
        least = min((float(np.linalg.norm(reach)) for reach in reaches.values()), default=np.inf)
        if least > _WIDEST_GAP:
            continue
        closed = True
        nearest = [leaf for leaf in loose if np.linalg.norm(reaches[leaf]) < least + 2 * _BITE]
        if not any([_lengthen(leaf, reaches[leaf]) for leaf in nearest]):  # noqa: C419, since all must be tried
            reach = min(reaches.values(), key=lambda each: each @ each)
            for leaf in loose:
                leaf.box = replace(leaf.box, centre=leaf.box.centre + reach * (1 + _BITE / (least + 1e-9)))
    return closed


def _reach(points: np.ndarray, search: KDTree) -> np.ndarray:
    """Return the usual step from the nearest few points to a surface."""
    distances, nearest = search.query(points, distance_upper_bound=2 * _WIDEST_GAP)
    few = np.argsort(distances)[:5]
    few = few[np.isfinite(distances[few])]
    return np.median(search.data[nearest[few]] - points[few], axis=0) if len(few) else np.full(3, np.inf)


def _lengthen(leaf: Part, reach: np.ndarray) -> bool:
    """Grow a leaf's box by a step, unless that would thicken it."""
    box, own = leaf.box, reach @ leaf.box.axes
    axis = int(np.abs(own).argmax())
    if axis == box.size.argmin() or box.size[axis] < 0.5 * box.size.max():
        return False
    growth = np.eye(3)[axis] * (np.linalg.norm(reach) + _BITE)
    leaf.box = Box(box.centre + box.axes @ growth * np.sign(own[axis]) / 2, box.size + growth, box.axes)
    return True
