"""A shape as it is in the scene now, in the form that the worker reads."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, cast

import numpy as np
from bpy.types import Object

from ..errors import ShapewrightError
from . import landmarks, meshes, ownership, placement, storage
from .ownership import ScenePart

if TYPE_CHECKING:
    from backend.files.shape_record import MeshRecord, ShapeRecord

_TOUCHING = 0.02


class Snapshot:
    """A shape's parts and its frame, which is the matrix from its coordinates to the world's."""

    def __init__(self, root: Object) -> None:
        self.root, self.parts = root, ownership.tree(root)
        for part in self.parts.values():
            _require_readable(part)
        with meshes.revealed(part.obj for part in self.parts.values()):
            for path, part in self.parts.items():
                if abs(np.linalg.det(storage.in_metres(storage.world(part.obj)))) < 1e-15:
                    raise ShapewrightError(f"The part {path} is scaled to nothing.")
            self.frame = placement.frame_of(self.parts)

    @property
    def pose(self) -> list[float]:
        """The frame in metres, row by row."""
        return storage.in_metres(self.frame).ravel().tolist()

    def strays(self) -> set[ScenePart]:
        """Return the parts that the user added, and that lie clear of the shape."""

        def points(parts: Collection[ScenePart]) -> np.ndarray:
            return np.concatenate(
                [landmarks.transformed(meshes.vertices_of(each.obj), self._within(each)) for each in parts]
            )

        own, found = points([part for part in self.parts.values() if part.native]), set()
        for part in self.parts.values():
            if part.added and len(own) and len(added := points(ownership.made_with(self.parts, part))):
                gaps = np.maximum(added.min(axis=0) - own.max(axis=0), own.min(axis=0) - added.max(axis=0))
                if gaps.max() > _TOUCHING:
                    found.add(part)
        return found

    def record(
        self,
        without: Collection[ScenePart] = (),
        unmodified: Collection[ScenePart] = (),
        parted: Collection[ScenePart] = (),
    ) -> ShapeRecord:
        """Return the shape file's JSON, with what the worker needs to bring it up to date.

        It leaves out the parts `without` and all below them, and the modifiers of the `unmodified`. The
        `parted` are no longer the twins of any others.
        """
        parts = [part for part in self.parts.values() if not any(each in without for each in part.lineage())]
        body, records = ownership.without_cutters(part.obj for part in parts), []
        arrays: list[MeshRecord] = []
        unused = 1 + max(part.twins or 0 for part in parts)
        with meshes.revealed(body):
            pieces = meshes.evaluated(body)
            for part in parts:
                record = part.record | {
                    "path": part.path,
                    "now": self._within(part).ravel().tolist(),
                    "added": part.added,
                    "twins": part.twins and part.twins + unused * (part in parted),
                }
                base = meshes.triangles_of(part.obj) if part.obj in body else None
                shown = base if part in unmodified else _joined(part.obj, pieces)
                if shown:
                    record["mesh"] = len(arrays)
                    arrays.append(meshes.encode(*shown))
                if (moved := placement.movement(part, self.frame)) is not None:
                    record["moved"] = moved.ravel().tolist()
                elif base:
                    record["unmodified"] = meshes.encode(*base)
                records.append(record)
        header = storage.load(self.root, storage.SHAPE)
        return cast("ShapeRecord", header | {"scores": {}, "parts": records, "meshes": arrays})

    def _within(self, part: ScenePart) -> np.ndarray:
        return np.linalg.solve(self.frame, storage.world(part.obj))


def _require_readable(part: ScenePart) -> None:
    try:
        for key, shape in (("box", (12,)), ("matrix", (16,)), ("landmarks", (8, 3))):
            if key in part.record or key != "landmarks":
                numbers = np.array(part.record[key])
                if numbers.shape != shape or not np.isfinite(numbers).all():
                    raise ValueError(key)
    except (KeyError, TypeError, ValueError) as error:
        raise ShapewrightError(
            f"The selected object is not a Shapewright shape: the record on {part.obj.name} is damaged."
        ) from error


def _joined(
    obj: Object, pieces: list[tuple[Object, np.ndarray, np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return an object's evaluated mesh and its instances as one mesh, in its own coordinates."""
    vertices, faces, count = [], [], 0
    for owner, matrix, points, triangles in pieces:
        if owner == obj:
            within = np.linalg.solve(storage.world(obj), matrix)
            vertices.append(landmarks.transformed(points.reshape(-1, 3), within))
            faces.append(triangles.reshape(-1, 3)[:, :: 1 if np.linalg.det(within) > 0 else -1] + count)
            count += len(vertices[-1])
    return (np.concatenate(vertices).astype("<f4"), np.concatenate(faces).astype("<i4")) if count else None
