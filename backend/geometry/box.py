"""Oriented boxes."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_ORDERS = np.array(list(itertools.permutations(range(3))))


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box: a centre, a full size, and three unit axes as columns, which may be left-handed."""

    centre: np.ndarray
    size: np.ndarray
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))

    @classmethod
    def around(cls, points: np.ndarray, axes: np.ndarray | None = None) -> "Box":
        """Return the smallest box with these axes that contains the `(n, 3)` points."""
        axes = np.eye(3) if axes is None else axes
        local = axes.T @ points.T
        low, high = local.min(axis=1), local.max(axis=1)
        return cls(axes @ (low + high) / 2, high - low, axes)

    @classmethod
    def enclosing(cls, boxes: Iterable["Box"], axes: np.ndarray | None = None) -> "Box":
        """Return the smallest box with these axes that contains all the boxes."""
        return cls.around(np.concatenate([box.corners for box in boxes]), axes)

    @classmethod
    def from_numbers(cls, numbers: Sequence[float], mirrored: bool = False) -> "Box":
        """Make a box from StructureNet's twelve numbers: centre, size, first axis and second axis."""
        centre, size, first, second = np.array(numbers, float).reshape(4, 3)
        third = np.cross(second, first) if mirrored else np.cross(first, second)
        return cls(centre, size, np.stack([first, second, third], axis=1))

    @property
    def numbers(self) -> list[float]:
        """StructureNet's twelve numbers."""
        return np.concatenate([self.centre, self.size, self.axes[:, 0], self.axes[:, 1]]).tolist()

    @property
    def mirrored(self) -> bool:
        """Whether the axes are left-handed."""
        return bool(np.linalg.det(self.axes) < 0)

    @property
    def frame(self) -> np.ndarray:
        """The `(4, 4)` matrix from the box's local coordinates (metres from its centre) to the world."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.axes, self.centre
        return matrix

    @property
    def corners(self) -> np.ndarray:
        """The `(8, 3)` corners."""
        return self.centre + (CORNERS * self.size) @ self.axes.T

    @property
    def extents(self) -> np.ndarray:
        """Width, depth and height along the world's axes."""
        return np.abs(self.axes) @ self.size

    @property
    def low(self) -> np.ndarray:
        """The minimum corner of the axis-aligned bounding box."""
        return self.centre - self.extents / 2

    @property
    def high(self) -> np.ndarray:
        """The maximum corner of the axis-aligned bounding box."""
        return self.centre + self.extents / 2

    @property
    def volume(self) -> float:
        """The volume in cubic metres."""
        return float(self.size.prod())

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        """Convert `(..., 3)` points to coordinates that run from -1 to 1 across the box."""
        return (points - self.centre) @ self.axes / (self.size / 2)

    def placed_in(self, parent: "Box") -> "Box":
        """Convert this box from the parent's local coordinates to the world's."""
        return Box(parent.centre + parent.axes @ self.centre, self.size, parent.axes @ self.axes)

    def relative_to(self, parent: "Box") -> "Box":
        """Convert this box from the world's coordinates to the parent's local ones."""
        return Box((self.centre - parent.centre) @ parent.axes, self.size, parent.axes.T @ self.axes)

    def transformed(self, matrix: np.ndarray) -> "Box":
        """Apply a `(4, 4)` matrix. Where it shears, the result is the nearest true box."""
        edges = matrix[:3, :3] @ self.axes
        stretch = np.linalg.norm(edges, axis=0)
        left, _, right = np.linalg.svd(edges * self.size)
        return Box(matrix[:3, :3] @ self.centre + matrix[:3, 3], self.size * stretch, left @ right)

    def upright(self) -> "Box":
        """Return the same solid, with its axes reordered and flipped to lie nearest to x, y and z."""
        order = _ORDERS[np.abs(self.axes)[np.arange(3), _ORDERS].sum(axis=1).argmax()]
        axes = self.axes[:, order]
        return Box(self.centre, self.size[order], axes * np.where(axes.diagonal() < 0, -1, 1))


def is_rod(size: np.ndarray, max_ratio: float = 0.4) -> np.ndarray:
    """Return whether each `(..., 3)` size has a middle side under `max_ratio` of its longest."""
    ordered = np.sort(size, axis=-1)
    return ordered[..., 1] < max_ratio * ordered[..., 2]


def rotation_matrix(vector: np.ndarray) -> np.ndarray:
    """Return the `(3, 3)` rotation by `|vector|` radians about `vector` (Rodrigues' formula)."""
    angle = float(np.linalg.norm(vector))
    if angle == 0:
        return np.eye(3)
    x, y, z = vector / angle
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def rotation_vector(matrix: np.ndarray) -> np.ndarray:
    """Invert `rotation_matrix`, for rotations well under half a turn, such as an upright box's axes."""
    sine = (matrix - matrix.T)[[2, 0, 1], [1, 2, 0]] / 2
    return sine / np.sinc(np.arctan2(np.linalg.norm(sine), (matrix.trace() - 1) / 2) / np.pi)
