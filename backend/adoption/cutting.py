"""Cutting a fused piece into members, along the planes where one member meets another."""

from collections.abc import Iterator
from itertools import pairwise

import manifold3d
import numpy as np
from scipy.spatial import ConvexHull

from ..geometry import shells
from ..geometry.mesh import Mesh
from .pieces import Piece

_BINS = 48
_MAX_PLANES = 6
_MAX_MEMBERS = 40
_CLEARANCE = 0.0004
"""How far from a face the cut along it is made, in metres."""
_SLIVER = 0.003

Plane = tuple[np.ndarray, float]
"""A unit normal, and the distance from the origin along it."""


def cut_apart(piece: Piece, may_halve: bool) -> list[Piece]:
    """Return the members from the most promising cut, or nothing if there is none.

    Halving follows no joint, and is the last resort for rings and hoops.
    """
    options = [(_sliced(piece.mesh, planes), 0.0) for planes in _shoulders(piece)]
    options += [(sectors, 0.5) for sectors in _sectors(piece)]
    if may_halve:
        longest = piece.box.axes[:, piece.box.size.argmax()]
        options.append((_sliced(piece.mesh, [(longest, piece.box.centre @ longest + _CLEARANCE)]), -0.25))
    whole = _waste(piece)
    best, best_score = [], -np.inf
    for option, bonus in options:
        members = [Piece(shell) for mesh in option if len(mesh.faces) for shell in shells.split(mesh)]
        members = [each for each in members if np.sort(each.mesh.extents)[1] > _SLIVER and each.area > 1e-6]
        if not 1 < len(members) <= _MAX_MEMBERS:
            continue
        areas, wastes = np.array([(member.area, _waste(member)) for member in members]).T
        # A first cut into a frame saves no empty space, but it does free a whole member.
        freed = areas[wastes < 0.1 * areas * whole / piece.area].sum() / areas.sum()
        opened = areas.sum() / piece.area - 1
        score = bonus - wastes.sum() / (whole + 1e-12) + 0.5 * freed - 0.6 * opened - 0.01 * len(members)
        if score > best_score:
            best, best_score = members, score
    return best


def _waste(piece: Piece) -> float:
    """Return about the volume of empty space within the piece's convex hull."""
    hull = ConvexHull(piece.samples[0][::4], qhull_options="QJ")
    wrapping = Piece(Mesh(hull.points, hull.simplices))
    return float(piece.distances(wrapping.probes[::2]).mean() * hull.area)


def _shoulders(piece: Piece) -> list[list[Plane]]:
    """Return cuts along the largest faces that look into the piece's box, in pairs where it is symmetric."""
    box, (points, normals) = piece.box, piece.samples
    found, combs = [], []
    for axis, direction in enumerate(box.axes.T):
        half, middle = box.size[axis] / 2, box.centre @ direction
        along, slope = points @ direction - middle, normals @ direction
        rising = _faces(along, slope, half)
        falling = [(weight, -at) for weight, at in _faces(-along, -slope, half)]
        if len(rising + falling) > 4:  # Shelves or slats, which are best freed all at once.
            combs.append([(direction, middle + at) for at in sorted(at for _, at in rising + falling)])
        for weight, at in rising + falling:
            mirrored = [
                other
                for size, other in (falling if (weight, at) in rising else rising)
                if abs(at + other) < 0.03 * half and 0.5 < size / weight < 2
            ]
            if not mirrored or abs(at) < 0.1 * half:
                found.append((weight, [(direction, middle + at)]))
            elif at > 0:
                found.append((2 * weight, [(direction, middle + mirrored[0]), (direction, middle + at)]))
    found.sort(key=lambda each: -each[0])
    return [*(planes for _, planes in found[:_MAX_PLANES]), *combs]


def _faces(along: np.ndarray, slope: np.ndarray, half: float) -> list[tuple[float, float]]:
    """Return the weight of each large face that looks forward along an axis, and a place just past it."""
    facing = slope > 0.6
    along, weights = along[facing], slope[facing] ** 2
    bins = ((along / half + 1) * _BINS / 2).astype(int).clip(0, _BINS - 1)
    density, found = np.bincount(bins, weights, _BINS), []
    for _ in range(7):
        first = last = peak = int(density.argmax())
        if density[peak] < 4:
            break
        while last + 1 < _BINS and density[last + 1] > 0.3 * density[peak]:
            last += 1
        while first > 0 and density[first - 1] > 0.3 * density[peak]:
            first -= 1
        at = float(np.quantile(along[(bins >= first) & (bins <= last)], 0.95)) + _CLEARANCE
        if 0.5 * _SLIVER - half < at < min(0.94 * half, half - 2 * _SLIVER):
            found.append((float(density[first : last + 1].sum() / (last + 1 - first) ** 0.5), at))
        density[first : last + 1] = 0
    return found


def _sectors(piece: Piece) -> Iterator[list[Mesh]]:
    """Yield the wedges of a star with three to six arms about an upright axis, if the piece is one."""
    plan = (piece.samples[0] - piece.centroid)[:, :2] @ [1, 1j]
    far = plan[np.abs(plan) > 0.55 * np.abs(plan).max()]
    harmonics = np.exp(1j * np.angle(far) * np.arange(1, 7)[:, None]).mean(axis=1)
    arms = int(np.argmax(np.abs(harmonics) > 0.75)) + 1
    upright = np.ptp(piece.samples[0][np.abs(plan) > 0.55 * np.abs(plan).max(), 2]) > 0.6 * np.abs(plan).max()
    if arms < 3 or upright or np.mean(np.abs(plan) < 0.3 * np.abs(plan).max()) < 0.1:
        return
    borders = (np.angle(harmonics[arms - 1]) + np.pi * (2 * np.arange(arms + 1) + 1)) / arms
    normals = np.column_stack([-np.sin(borders), np.cos(borders), np.zeros(arms + 1)])
    yield [
        halves(halves(piece.mesh, (start, start @ piece.centroid))[1], (end, end @ piece.centroid))[0]
        for start, end in pairwise(normals)
    ]


def _sliced(mesh: Mesh, planes: list[Plane]) -> list[Mesh]:
    slices = []
    for plane in planes:
        below, mesh = halves(mesh, plane)
        slices.append(below)
    return [*slices, mesh]


def halves(mesh: Mesh, plane: Plane) -> tuple[Mesh, Mesh]:
    """Return what lies behind a plane and before it, capped wherever the section is a closed loop."""
    normal, offset = plane
    heights, faces = mesh.vertices @ normal - offset, mesh.triangles
    above = (heights > 0)[faces]
    counts = above.sum(axis=1)
    crossing = counts % 3 > 0
    lone_above = counts[crossing] == 1
    lone = (above[crossing] == lone_above[:, None]).argmax(axis=1)
    a, b, c = np.take_along_axis(faces[crossing], (lone[:, None] + np.arange(3)) % 3, axis=1).T

    count = len(heights)
    ends = np.sort([np.append(a, a), np.append(b, c)], axis=0)
    keys, index = np.unique(ends[0] * count + ends[1], return_inverse=True)
    start, end = np.divmod(keys, count)
    share = (heights[start] / (heights[start] - heights[end]))[:, None]
    vertices = np.concatenate(
        [mesh.vertices, (1 - share) * mesh.vertices[start] + share * mesh.vertices[end]]
    )
    ab, ac = index.reshape(2, -1) + count

    cut = np.concatenate([np.column_stack(each) for each in ((a, ab, ac), (ab, b, c), (ab, c, ac))])
    cut_above = np.concatenate([lone_above, ~lone_above, ~lone_above])
    cap = _cap(vertices, np.where(lone_above, [ab, ac], [ac, ab]), normal)
    return (
        shells.compact(vertices, np.concatenate([faces[counts == 0], cut[~cut_above], cap])),
        shells.compact(vertices, np.concatenate([faces[counts == 3], cut[cut_above], cap[:, ::-1]])),
    )


def _cap(vertices: np.ndarray, edges: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Return triangles that fill the loops of `(2, n)` edges, which run counter-clockwise about a normal."""
    following, loops = dict(edges.T.tolist()), []
    while following:
        loop = [next(iter(following))]
        while loop[-1] in following:
            loop.append(following.pop(loop[-1]))
        if loop[0] == loop[-1] and len(loop) > 3:
            loops.append(loop[:-1])
    if not loops:
        return np.zeros((0, 3), int)
    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
    basis = np.column_stack([across, np.cross(normal, across)])
    triangles = manifold3d.triangulate([vertices[loop] @ basis for loop in loops])
    return np.concatenate(loops)[np.asarray(triangles, int).reshape(-1, 3)]
