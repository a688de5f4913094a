"""Cross-sections of a mesh, and the loft that they give."""

from typing import NamedTuple

import numpy as np

from ..components.loft import STATIONS, Loft
from ..geometry.box import Box, is_rod
from ..geometry.mesh import Mesh, spans

_DIAGONALS = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])


class Sections(NamedTuple):
    """What a mesh covers at each of `n` stations along an axis."""

    ends: np.ndarray
    """`(n, 2, 2)`: the low and the high end along each of the two following axes."""
    roundness: np.ndarray
    """`(n,)`: 0 for a rectangle and 1 for an ellipse."""


def sections(unit: Mesh, axis: int, stations: np.ndarray) -> Sections | None:
    """Cut a mesh that fills the box from -1 to 1 at rising stations. Return None if most of them miss it."""
    vertices = unit.vertices[:, Loft(axis).order]
    edges = unit.edges
    reached = np.searchsorted(stations, vertices[:, 0])[edges]
    station, edge = spans(reached.min(axis=1), np.abs(reached[:, 1] - reached[:, 0]))
    order = np.argsort(station, kind="stable")
    station, (a, b) = station[order], vertices[edges[edge[order]].T]
    met, starts, index = np.unique(station, return_index=True, return_inverse=True)
    if 2 * len(met) <= len(stations):
        return None
    points = (a + (b - a) * ((stations[station, None] - a[:, :1]) / (b[:, :1] - a[:, :1])))[:, 1:]
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    within = (2 * points - (low + high)[index]) / (high - low + 1e-9)[index]
    # A superellipse reaches 2 ** (1 - roundness / 2) along its diagonals.
    diagonal = np.maximum.reduceat(within @ _DIAGONALS, starts).mean(axis=1)
    roundness = np.where((high - low).min(axis=1) > 1e-6, 2 - 2 * np.log2(diagonal.clip(1)), 0)
    nearest = np.searchsorted(met, np.arange(len(stations))).clip(0, len(met) - 1)
    return Sections(np.stack([low, high], axis=2)[nearest], roundness[nearest].clip(0, 1))


def envelope(unit: Mesh, axis: int) -> Loft | None:
    """Return the loft around a mesh that fills the box from -1 to 1, or None if it is flat across `axis`."""
    found = sections(unit, axis, STATIONS.clip(-0.99, 0.99))
    return Loft(axis, float(np.median(found.roundness)), found.ends) if found else None


def tightest_loft(mesh: Mesh, box: Box) -> Loft:
    """Return the loft of least volume around a mesh in its box. A tie goes to a rod's length."""
    unit = Mesh(box.to_unit(mesh.vertices), mesh.faces)
    natural = box.size.argmax() if is_rod(box.size) else box.size.argmin()
    lofts = [Loft.from_code(loft.code) for axis in range(3) if (loft := envelope(unit, axis))]
    return min(lofts, key=lambda loft: loft.fullness * (0.95 if loft.axis == natural else 1), default=Loft())
