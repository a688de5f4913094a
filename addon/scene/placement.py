"""Where a shape and each of its parts really are, read from their meshes before any modifier.

The objects' own transforms say little: applying them, or setting an origin, changes them and moves nothing.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from mathutils import Matrix

from . import landmarks, meshes, storage
from .landmarks import SAME_PLACE, transformed
from .ownership import ScenePart

_UNMOVED = 1e-4


class Track(NamedTuple):
    """A part's landmarks as they were made, in the shape's coordinates, and as they are, in the world's."""

    made: np.ndarray
    now: np.ndarray

    def error(self, frame: np.ndarray) -> float:
        """Return how far the part is from where this frame would have it, in the shape's metres."""
        return float(np.abs(transformed(self.now, np.linalg.pinv(frame)) - self.made).max())


def track(part: ScenePart) -> Track | None:
    """Return a leaf's landmarks then and now, or None for a group or an edited mesh."""
    vertices = meshes.vertices_of(part.obj)
    if not len(vertices):
        return None
    made = landmarks.matching(part.record, vertices)
    if made is None and landmarks.fills_box(part.record, vertices):
        made = transformed(landmarks.of(vertices), np.reshape(part.record["matrix"], (4, 4)))
    if made is None or np.linalg.matrix_rank(made - made[0], 1e-6) < 3:
        return None
    return Track(made, transformed(landmarks.of(vertices), storage.world(part.obj)))


def movement(part: ScenePart, frame: np.ndarray) -> np.ndarray | None:
    """Return the matrix by which the user has moved a leaf within its shape, or None if it is not known."""
    if (found := track(part)) is None:
        return None
    if found.error(frame) < _UNMOVED:
        return np.eye(4)
    return landmarks.fit(found.made, transformed(found.now, np.linalg.pinv(frame)))


def is_sheared(matrix: np.ndarray) -> bool:
    """Say whether a `(4, 4)` matrix is more than an object's location, rotation and scale can express."""
    axes = Matrix(matrix[:3, :3]).normalized()
    return not np.allclose(axes.transposed() @ axes, np.eye(3), atol=1e-4)


def frame_of(parts: dict[str, ScenePart]) -> np.ndarray:
    """Return the matrix from a shape's coordinates to the world's: its root's, unless its parts disagree."""
    own = storage.world(next(iter(parts.values())).obj)
    leaves = [part for part in parts.values() if part.native and meshes.has_faces(part.obj)]
    frame = agreed_frame(leaves, own)
    return own @ _frame_from_boxes(leaves, own) if frame is None else frame


def agreed_frame(leaves: Iterable[ScenePart], likely: np.ndarray) -> np.ndarray | None:
    """Return `likely` if a top-level part still lies in it, or else the frame in which most of them do."""
    tracks = {part: found for part in leaves if (found := track(part))}
    top_level = {part: tuple(part.path.split("/")[:2]) for part in tracks}
    sizes = Counter(top_level.values())

    def followers(frame: np.ndarray) -> list[ScenePart]:
        return [part for part, found in tracks.items() if found.error(frame) < SAME_PLACE]

    def votes(group: list[ScenePart]) -> int:
        return sum(
            2 * count >= sizes[top] for top, count in Counter(map(top_level.get, group)).items() if top
        )

    if votes(followers(likely)):
        return likely
    groups: list[list[ScenePart]] = []
    for part, found in tracks.items():
        if not any(part in group for group in groups):
            groups.append(followers(landmarks.fit(*found)))
    if not any(groups):
        return None
    # Of groups with equal votes, the lowest is the one that still stands on the floor.
    heights = {part: landmarks.box_of(part.record)[0][2] for part in tracks}
    best = max(filter(None, groups), key=lambda each: (votes(each), -min(heights[part] for part in each)))
    made, now = (np.concatenate(each) for each in zip(*(tracks[part] for part in best), strict=True))
    return landmarks.fit(made, now)


def _frame_from_boxes(leaves: list[ScenePart], root: np.ndarray) -> np.ndarray:
    """With no landmarks, find the turn, stretch and shift in the root that take the boxes to the meshes."""
    if len(leaves) < 2:
        return np.eye(4)
    inverse = np.linalg.pinv(root)
    clouds = [transformed(meshes.vertices_of(part.obj), inverse @ storage.world(part.obj)) for part in leaves]
    made = _bounds(landmarks.corners_of(part.record) for part in leaves)

    def attempt(angle: float) -> tuple[float, float, np.ndarray]:
        turn, stretch = np.eye(4), np.eye(4)
        turn[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        now = _bounds(cloud @ turn[:3, :3] for cloud in clouds)
        for axis in range(3):
            stretch[axis, [axis, 3]] = np.polyfit(made[:, axis], now[:, axis], 1)
        if stretch.diagonal().min() <= 0:
            return np.inf, angle, turn
        return float(np.abs(transformed(now, np.linalg.inv(stretch)) - made).mean()), angle, turn @ stretch

    error, angle, frame = np.inf, 0.0, np.eye(4)
    for reach in np.pi / 18.0 ** np.arange(3):
        tried = map(attempt, angle + np.linspace(-reach, reach, 37))
        error, angle, frame = min(tried, key=lambda each: each[0])
    return frame if error + SAME_PLACE < 0.5 * np.abs(_bounds(clouds) - made).mean() else np.eye(4)


def _bounds(clouds: Iterable[np.ndarray]) -> np.ndarray:
    return np.array([corner for cloud in clouds for corner in (cloud.min(axis=0), cloud.max(axis=0))])
