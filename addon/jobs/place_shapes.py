"""New shapes, placed in a grid as the worker makes them."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Object
from mathutils import Vector

from ..errors import ShapewrightError
from ..scene import building, landmarks, ownership, storage, styling
from .runner import Job, Objects

if TYPE_CHECKING:
    from backend.service import protocol

_AISLE = 0.3
"""The metres between neighbours in the grid."""
_READING_SECONDS = 0.003
_BUILDING_FRACTION = 0.1
"""Each step ends in an update of the whole scene, so it builds for this fraction of the last step's time."""

_candidates: list[int] = []
"""The `session_uid` of each root of the last batch."""


class PlaceShapesJob(Job):
    """A job that adds new shapes to the scene.

    From the panel they appear one by one, and stay if the job is cancelled. A script gets all or none.
    """

    def __init__(self, title: str, request: protocol.Request, count: int = 1) -> None:
        building.require_editable_collection()
        super().__init__(title, [request], self._select_all, count)
        self._placed: list[int] = []
        self._origin, self._columns = bpy.context.scene.cursor.location.copy(), math.ceil(math.sqrt(count))
        self._cell, self._right, self._front, self._back = Vector((0, 0)), 0.0, 0.0, 0.0
        self._stepped, self._step_seconds = 0.0, 0.0
        """When the last step ended, and what it took. The user has Blender for as long again."""

    @property
    def changed_scene(self) -> bool:
        """Whether any shape has been placed yet."""
        return bool(self._placed)

    def advance(self, seconds: float) -> bool:
        """Wait for results. With no time to wait, as from the panel, also place those that have come."""
        if seconds:
            return super().advance(seconds)
        started, known = time.monotonic(), len(self.results)
        while not (received := super().advance(0)) and known < len(self.results):
            if time.monotonic() > started + _READING_SECONDS:
                break
            known = len(self.results)
        if len(self._placed) == len(self.results):
            return received
        if bpy.context.mode == "OBJECT" and started > self._stepped + self._step_seconds:
            self._place(time.monotonic() + _BUILDING_FRACTION * self._step_seconds)
            self._stepped = time.monotonic()
            self._step_seconds = self._stepped - started
        return False

    def _select_all(self, _: list[Any]) -> Objects:
        self._place(math.inf)
        _candidates[:] = self._placed
        present = {obj.session_uid: obj for obj in bpy.data.objects}
        roots = [present[uid] for uid in self._placed if uid in present]
        building.select(roots)
        return roots

    def _place(self, deadline: float) -> None:
        shapes, added = self.results[len(self._placed) :], {}
        for shape in shapes:
            _, (width, depth, _), _ = landmarks.box_of(shape["parts"][0])
            self._cell = Vector(map(max, self._cell, (width, depth)))
        for shape in shapes:
            root = building.add_shape(shape, self._next_place())
            added[root], self.results[len(self._placed)] = shape["scores"], None
            self._placed.append(root.session_uid)
            if time.monotonic() > deadline:
                break
        building.store_scores(added)

    def _next_place(self) -> Vector:
        """Return the location of the next cell of the grid, which fits the largest shape so far."""
        (width, depth), number = self._cell, len(self._placed)
        if not number % self._columns:
            self._right, self._front = -width / 2 - _AISLE, self._back + _AISLE if number else -depth / 2
        place = Vector((self._right + _AISLE + width / 2, self._front + depth / 2, 0))
        self._right, self._back = place.x + width / 2, place.y + depth / 2
        return self._origin + place / bpy.context.scene.unit_settings.scale_length


def is_candidate(root: Object | None) -> bool:
    """Say whether a shape is one of several that were just generated."""
    if root is None or root.session_uid not in _candidates:
        return False
    return any(
        obj != root and storage.SHAPE in obj and obj.session_uid in _candidates for obj in bpy.data.objects
    )


def keep_only(kept: list[Object]) -> list[Object]:
    """Delete the other shapes of the last batch, but spare and return those that the user has worked on."""
    if not any(map(is_candidate, kept)):
        raise ShapewrightError("Select the shapes to keep, of those that were generated last.")
    children = storage.children_by_parent()
    others = [
        obj
        for obj in bpy.data.objects
        if obj.session_uid in _candidates and obj not in kept and storage.root_of(obj) == obj
    ]
    parts = [part for root in others for part in ownership.tree(root, children).values() if part.native]
    worked_on = {*ownership.takeovers(parts), *filter(styling.has_own_materials, parts)}
    spared = {storage.root_of(part.obj) for part in worked_on} | _put_aside(others, kept)
    building.remove([root for root in others if root not in spared])
    return [root for root in others if root in spared]


def _put_aside(roots: list[Object], kept: list[Object]) -> set[Object]:
    """Return the shapes that are in another scene, or in an asset or instance apart from the kept ones."""
    holders = [each for each in ownership.collections_in_use() if set(each.all_objects).isdisjoint(kept)]
    holders += [scene for scene in bpy.data.scenes if scene != bpy.context.scene]
    elsewhere = {obj for holder in holders for obj in holder.objects}
    return set(roots) - (set(bpy.context.scene.objects) - elsewhere)
