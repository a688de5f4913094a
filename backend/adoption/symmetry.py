"""Which pieces are copies of each other, and how the copies are arranged."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..geometry.box import Box, rotation_matrix
from .pieces import Piece

_REFLECTIONS = [np.diag([x, y, 1.0]) for y in (1, -1) for x in (1, -1)]
_SLACK = 0.01
"""How far, in metres, a copy may be from its place in an arrangement."""

Arrangement = Literal["mirror", "row", "radial"]


def congruence(model: Piece, piece: Piece, middle: np.ndarray) -> np.ndarray | None:
    """Return the `(4, 4)` matrix that lays the model on the piece, or None if they differ.

    It is a translation, a reflection in X or Y, or a turn about the upright axis through `middle`.
    """
    extents = model.mesh.extents
    slack = 0.0006 + 0.02 * np.sort(extents)[1] ** 0.5 * np.sort(extents)[0] ** 0.5
    if abs(piece.area / model.area - 1) > 0.04 or abs(piece.mesh.extents[2] - extents[2]) > 2 * slack:
        return None
    start, end = ((each.centroid - middle)[:2] @ [1, 1j] for each in (model, piece))
    turns = [np.angle(end * start.conjugate()), np.pi / 2, -np.pi / 2]
    best, least = None, slack
    for linear in [*_REFLECTIONS, *(rotation_matrix(np.array([0, 0, turn])) for turn in turns)]:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = linear, piece.centroid - linear @ model.centroid
        if np.abs(model.mesh.transformed(matrix).bounds - piece.mesh.bounds).max() > 3 * slack:
            continue
        error = np.sqrt(np.mean(model.distances((piece.probes - matrix[:3, 3]) @ linear) ** 2))
        if error < least:
            best, least = matrix, 0.6 * error - 0.0001
        if least <= 0:
            break
    return best


def arrangement(boxes: Sequence[Box], middle: np.ndarray) -> Arrangement | None:
    """Say how twins lie about the middle of the furniture. Four in a square count as mirrored."""
    centres = np.array([box.centre for box in boxes]) - middle
    if len(boxes) < 2:
        return None
    line = centres[np.argsort(centres[:, np.ptp(centres, axis=0).argmax()])]
    if len(boxes) > 2 and np.abs(line - np.linspace(line[0], line[-1], len(line))).max() < _SLACK:
        return "row"
    plan = centres[:, :2] @ [1, 1j]
    plan -= plan.mean()
    turned = plan * np.exp(2j * np.pi / len(plan))
    level = np.ptp(centres[:, 2]) < _SLACK
    if len(boxes) not in (2, 4) and level and np.abs(turned[:, None] - plan).min(axis=1).max() < _SLACK:
        return "radial"
    for reflection in _REFLECTIONS[1:3]:
        gaps = np.abs((centres @ reflection)[:, None] - centres).max(axis=2)
        if gaps.min(axis=1).max() < _SLACK < gaps.diagonal().max():
            return "mirror"
    return "row" if len(boxes) == 2 else None
