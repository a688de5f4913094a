"""The oriented box of a piece."""

import numpy as np

from ..geometry.box import Box, rotation_matrix
from ..geometry.mesh import Mesh, sample_surface

THINNEST = 0.002
_ANGLES = np.radians(np.arange(-45, 45, 3))
_GAIN_OF_ONE_TURN, _GAIN_OF_TWO_TURNS = 0.75, 0.62
"""A turned box is taken only if it has less than this share of the upright one's volume."""


def oriented_box(mesh: Mesh) -> Box:
    """Return a box along the world's axes, unless a turned one is much tighter. No side is under 2 mm."""
    samples = sample_surface(mesh, 300)[0]
    points = np.concatenate([samples, mesh.vertices[:: 1 + len(mesh.vertices) // 300]])
    variances, directions = np.linalg.eigh(np.cov(samples.T))
    frames = [(np.eye(3), 1.0)]
    frames += [(_turned(points, np.eye(3), axis), _GAIN_OF_ONE_TURN) for axis in range(3)]
    # A rod leans with its length, and a board with its normal.
    for lean in directions.T[[0, 2] if variances[1] < 0.15 * variances[2] else [0]]:
        axis = int(np.abs(lean).argmax())
        turn = np.cross(np.eye(3)[axis], lean * np.sign(lean[axis]))
        sine = np.linalg.norm(turn) + 1e-9
        leaning = rotation_matrix(turn * np.arcsin(np.minimum(sine, 1)) / sine)
        frames += [(leaning, _GAIN_OF_TWO_TURNS), (_turned(points, leaning, axis), 0.85 * _GAIN_OF_TWO_TURNS)]
    axes, _ = min(frames, key=lambda frame: (Box.around(points, frame[0]).size + THINNEST).prod() / frame[1])
    box = Box.around(mesh.vertices, axes).upright()
    return Box(box.centre, box.size.clip(THINNEST), box.axes)


def protrusion(box: Box, other: Box) -> np.ndarray:
    """Return how far a box sticks out of another along each of the world's axes."""
    return np.maximum(other.low - box.low, box.high - other.high)


def _turned(points: np.ndarray, axes: np.ndarray, axis: int) -> np.ndarray:
    """Return the axes, turned about one of them so that the points' rectangle across it is smallest."""
    local = points @ axes
    plane = (local[:, (axis + 1) % 3] + 1j * local[:, (axis + 2) % 3]).astype(np.complex64)

    def best(angles: np.ndarray) -> float:
        turned = np.exp(-1j * angles).astype(np.complex64)[:, None] * plane
        sides = np.ptp(turned.real, axis=1), np.ptp(turned.imag, axis=1)
        return angles[((sides[0] + THINNEST) * (sides[1] + THINNEST)).argmin()]

    angle = best(best(_ANGLES) + np.radians(np.arange(-8, 9) / 4))
    return axes @ rotation_matrix(np.eye(3)[axis] * angle)
