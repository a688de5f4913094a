"""Overlaps and gaps among many oriented boxes, by the separating axis theorem."""

import itertools
from collections.abc import Sequence

import numpy as np

from .box import Box

SIDES = np.array([-1.0, 1.0])
LATTICE = np.array(list(itertools.product((-1.0, 0.0, 1.0), repeat=3)))


class OrientedBoxes:
    """`n` boxes as arrays. Per-face arrays are `(n, 3 axes, 2 sides)`; pairwise ones start `(n, n)`."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self.centre = np.array([box.centre for box in boxes])
        self.half = np.array([box.size for box in boxes]) / 2
        self.axes = np.array([box.axes for box in boxes])
        rows = self.axes.transpose(0, 2, 1)
        self.normals = rows[:, :, None] * SIDES[:, None]
        first_axes, second_axes = np.broadcast_arrays(rows[:, None], rows[None])
        crossed = np.cross(first_axes[:, :, :, None], second_axes[:, :, None]).reshape(
            *first_axes.shape[:2], 9, 3
        )
        # Two boxes overlap unless one of these 15 directions separates them.
        directions = np.concatenate([first_axes, second_axes, crossed], axis=2)
        lengths = np.linalg.norm(directions, axis=-1, keepdims=True)
        self.directions = np.where(lengths > 1e-3, directions / lengths.clip(1e-3), first_axes[:, :, :1])
        self.on_mine, self.on_theirs = self.directions @ self.axes[:, None], self.directions @ self.axes[None]
        thinnest = self.half.min(axis=1)
        self.bite = np.minimum(0.5 * np.minimum.outer(thinnest, thinnest), 0.008)
        """Two boxes are joined when they still overlap with this much taken off each face."""

    def box(self, index: int) -> Box:
        """Return the box with this index."""
        return Box(self.centre[index].copy(), 2 * self.half[index], self.axes[index])

    def grow(self, amounts: np.ndarray) -> None:
        """Move the faces outward by `(n, 3, 2)` distances."""
        self.half = self.half + amounts.sum(axis=2) / 2
        self.centre = self.centre + np.einsum("nas,nasx->nx", amounts, self.normals) / 2

    @property
    def planes(self) -> np.ndarray:
        """Each face's distance from the origin, along its normal."""
        return np.einsum("nasx,nx->nas", self.normals, self.centre) + self.half[:, :, None]

    def holds(self, points: np.ndarray) -> np.ndarray:
        """For `(n, m, 3)` points, return `(n, n, m) bool`: whether box j contains each point of row i."""
        local = (points[:, None] - self.centre[None, :, None]) @ self.axes[None]
        return (np.abs(local) <= self.half[None, :, None] + 1e-6).all(axis=-1)

    def projected(self, bite: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the centres' offset and the summed radii along each separating axis, both `(n, n, 15)`.

        Each pair's faces are first moved inward by its entry in the `(n, n)` array `bite`.
        """
        offset = np.einsum("ijdx,ijx->ijd", self.directions, self.centre[None] - self.centre[:, None])
        first_radius = np.einsum("ijda,ija->ijd", np.abs(self.on_mine), self.half[:, None] - bite[..., None])
        return offset, first_radius + np.einsum(
            "ijda,ija->ijd", np.abs(self.on_theirs), self.half[None] - bite[..., None]
        )

    def overlapping(self, bite_fraction: float = 0.8) -> np.ndarray:
        """Return `(n, n) bool`: which pairs overlap when shrunk by this fraction of their `bite`."""
        offset, widths = self.projected(bite_fraction * self.bite)
        return (np.abs(offset) < widths).all(axis=2) & ~np.eye(len(self.half), dtype=bool)

    def distances(self) -> np.ndarray:
        """Return `(n, n, 3, 2)`: how far each face of box i must move to join box j, negative if it has."""
        offset, widths = (each[..., None, None] for each in self.projected(self.bite))
        speed = self.on_mine[..., None] * SIDES
        moving = np.abs(speed) > 0.02
        ahead = np.where(moving, offset * np.sign(speed), -np.abs(offset))
        needed = np.where(moving, (ahead - widths) / np.abs(speed).clip(0.02), -np.inf).max(axis=2)
        distances = np.where((-ahead < widths).all(axis=2), needed, np.inf)
        distances[np.diag_indices(len(distances))] = np.inf
        return distances

    def meeting_points(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return `(pairs, 27, 3)` points spread over each pair's overlap, by alternating projection.

        Where a pair does not overlap, they are the points of the second box that are nearest to the first.
        """
        points = self.centre[first, None] + (LATTICE * self.half[first, None]) @ self.axes[first].swapaxes(
            1, 2
        )
        bite = 0.7 * self.bite[first, second, None, None]
        for index in (first, second) * 8:
            centre, axes, half = self.centre[index, None], self.axes[index], self.half[index, None] - bite
            points = centre + ((points - centre) @ axes).clip(-half, half) @ axes.swapaxes(1, 2)
        return points
