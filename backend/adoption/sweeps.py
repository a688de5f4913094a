"""The path and the section of a bent member, read from its outline in the plane of the bend.

Points in that plane are complex numbers.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay, KDTree

from ..components.sweep import POINTS, Sweep

_STATIONS = 40
_THICKEST = 0.11


def read_sweeps(points: np.ndarray, normals: np.ndarray, axis: int) -> Iterator[Sweep]:
    """Yield sweeps of ever more runs that follow `(n, 3)` surface points, in the plane across `axis`."""
    plane = np.delete(points, axis, axis=1)
    centres, thicknesses = _centre_line(plane)
    thickness = float(np.median(thicknesses))
    if not 0 < thickness < min(_THICKEST, 0.85 * np.ptp(plane, axis=0).min()):
        return
    ends = np.median(thicknesses[1:4]), np.median(thicknesses[-4:-1])
    middle = float(np.median(thicknesses[_STATIONS // 3 : -_STATIONS // 3]))
    # Half of a round section's normals are oblique to the plane, and none of a square one's.
    oblique = float(np.mean((np.abs(normals[:, axis]) > 0.3) & (np.abs(normals[:, axis]) < 0.93)))
    for breaks in _straight_runs(centres):
        corners, bend = _corners(centres, breaks)
        spans = np.ptp(corners.real), np.ptp(corners.imag)
        u, v = (
            2 * (each - each.min()) / (span + 1e-9) - 1
            for each, span in zip((corners.real, corners.imag), spans, strict=True)
        )
        yield Sweep.through(
            *zip(u, v, strict=True),
            axis=axis,
            bend=bend,
            thickness=middle,
            taper=tuple(end / middle if end < 0.88 * middle else 1 for end in ends),
            roundness=1 if oblique > 0.42 else 0 if oblique < 0.12 else 1.6 * oblique,
        )


def _centre_line(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spaced centres along a strip of points, and its thickness at each."""
    few = plane[::3]
    triangles = Delaunay(few, qhull_options="QJ").simplices
    start, end = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    lengths = np.linalg.norm(few[start] - few[end], axis=1) + 1e-9
    # Long edges bridge empty space, so they are dear.
    costs = lengths * (1 + (lengths / (4 * np.median(lengths))) ** 2)
    graph = coo_array((costs, (start, end)), shape=(len(few),) * 2).tocsr()
    first = dijkstra(graph, directed=False, indices=0).argmax()
    reach, before = dijkstra(graph, directed=False, indices=first, return_predecessors=True)
    chain = [reach.argmax()]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    centres, points = few[chain] @ [1, 1j], plane @ [1, 1j]
    for _ in range(3):
        centres = _evenly(centres)
        ways = np.gradient(np.convolve(np.pad(centres, 1, "reflect", reflect_type="odd"), [1, 1, 1], "valid"))
        ways /= np.abs(ways) + 1e-12
        owner = KDTree(np.column_stack([centres.real, centres.imag])).query(plane)[1]
        aside = ((points - centres[owner]) * ways[owner].conj()).imag
        low, high = np.full(_STATIONS, np.inf), np.full(_STATIONS, -np.inf)
        np.minimum.at(low, owner, aside)
        np.maximum.at(high, owner, aside)
        low, high = np.nan_to_num([low, high], posinf=0, neginf=0)
        centres = centres + 1j * ways * (low + high) / 2
    return centres, high - low


def _evenly(path: np.ndarray) -> np.ndarray:
    travelled = np.append(0, np.abs(np.diff(path)).cumsum())
    return np.interp(np.linspace(0, travelled[-1], _STATIONS), travelled, path)


def _straight_runs(centres: np.ndarray) -> Iterator[list[int]]:
    """Yield the stations that best divide a path into 2, 3, 4 and 5 runs of even heading."""
    headings = np.unwrap(np.angle(np.diff(centres)))
    sums, squares = (np.append(0, each.cumsum()) for each in (headings, headings**2))
    counts = np.arange(_STATIONS) - np.arange(_STATIONS)[:, None]
    spread = squares - squares[:, None] - (sums - sums[:, None]) ** 2 / counts.clip(1)
    spread[counts < 2] = np.inf
    best, paths = spread[0], [[0, end] for end in range(_STATIONS)]
    for _ in range(POINTS - 2):
        totals = best[:, None] + spread
        best = totals.min(axis=0)
        paths = [[*paths[start], end] for end, start in enumerate(totals.argmin(axis=0))]
        yield paths[-1]


def _corners(centres: np.ndarray, breaks: list[int]) -> tuple[np.ndarray, float]:
    """Return where the lines along the runs meet, with the path's ends, and the radius of the bends."""
    middles, ways = [], []
    for start, end in pairwise(breaks):
        margin = (end - start + 1) // 4
        run = centres[start + margin : end + 1 - margin]
        middles.append(run.mean())
        ways.append(np.exp(1j * np.angle(run[-1] - run[0])))
    corners = [middles[0] + ways[0] * ((centres[0] - middles[0]) / ways[0]).real]
    fine = np.interp(np.arange(0, _STATIONS - 1, 0.125), np.arange(_STATIONS), centres)
    cut_off, bulge = 0.0, 1e-9
    for at, station in enumerate(breaks[1:-1]):
        turn = ways[at + 1] / ways[at]
        if abs(turn.imag) < 0.05:
            corners.append(centres[station])
            continue
        along = ((middles[at + 1] - middles[at]) / ways[at + 1]).imag / (1 / turn).imag
        corners.append(middles[at] + ways[at] * along)
        # An arc of radius r passes r (1 / cos(turn / 2) - 1) from its corner.
        cut_off += np.abs(fine - corners[-1]).min()
        bulge += 1 / np.cos(np.angle(turn) / 2) - 1
    corners.append(middles[-1] + ways[-1] * ((centres[-1] - middles[-1]) / ways[-1]).real)
    return np.array(corners), cut_off / bulge
