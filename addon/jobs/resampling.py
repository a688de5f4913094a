"""Resampling one shape in the scene: what to ask for, what must stay, and its variants."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Object

from ..errors import ShapewrightError
from ..scene import joints, overlay, ownership, placement, provenance, replacing, scores, storage
from ..scene.ownership import ScenePart, Scope
from ..scene.snapshots import Snapshot
from .runner import Objects

if TYPE_CHECKING:
    from backend.files.shape_record import ShapeRecord
    from backend.service import protocol

_MAX_NAMED = 4


class Resampling:
    """One resampling of a shape's chosen objects, or of all its parts at a depth.

    It keeps session uids and not objects, because an undo during the job would invalidate those.
    """

    def __init__(
        self, root: Object, chosen: Objects, depth: int | None = None, replace_edited: bool = False
    ) -> None:
        self._root, self._chosen, self._depth = root.session_uid, {obj.session_uid for obj in chosen}, depth
        self._replaceable = [ownership.RESHAPED] if depth is None or replace_edited else []
        self._replaceable += [ownership.REBUILT] if replace_edited else []
        self._before: list[float] = []
        self._complete = True
        """Whether the worker sees all of the shape, so that its scores are those of the scene."""

    def _scope(self, parts: dict[str, ScenePart]) -> tuple[list[ScenePart], Scope]:
        if self._depth is None:
            chosen = [part for part in parts.values() if part.obj.session_uid in self._chosen]
            owners = dict.fromkeys(map(ownership.owner_of, chosen))
            tops = [part.parent or part if replacing.is_wrapped(parts, part) else part for part in owners]
            # Of a whole hierarchy that is selected, only the top was asked for by name.
            tops = [top for top in tops if top.parent not in _below(parts, tops)]
        else:
            tops = [part for path, part in parts.items() if path.count("/") == self._depth and part.native]
        return tops, ownership.scope(parts, tops, self._depth is None, self._replaceable)

    def resample_requests(
        self, seeds: Iterable[int], options: protocol.ResampleOptions
    ) -> list[protocol.Request]:
        """Return the worker's request for each variant."""
        common, paths = self._read_scene(fixing=False)
        return [
            {**common, "action": "resample", "seed": seed, "paths": paths, "options": options}
            for seed in seeds
        ]

    def fix_request(self, seed: int, options: protocol.CheckOptions) -> protocol.FixRequest:
        """Return the worker's request to strengthen the shape."""
        common, _ = self._read_scene(fixing=True)
        return {**common, "action": "fix", "seed": seed, "options": options}

    def _read_scene(self, fixing: bool) -> tuple[protocol.PartsRequest, list[str]]:
        """Return the shape as it is now with the paths that must stay, and the paths that were chosen."""
        root = storage.find(self._root)
        ownership.require_local(root)
        snapshot = Snapshot(root)
        tops, scope = self._scope(snapshot.parts)
        ownership.require_local(*(part.obj for part in scope.free))
        added = [part for part in snapshot.parts.values() if part.added]
        needed = {each for top in tops for each in top.lineage()}
        # What the user added inside a part does not stop that part from changing its structure.
        inside = {part for part in added if part.parent in scope.free and not fixing}
        without = (snapshot.strays() | inside) - needed
        record = snapshot.record(without, () if fixing else scope.free, scope.parted)
        sent = {part["path"] for part in record["parts"]}
        held = [*scope.held, *(part for part in added if part not in needed)]
        locked = [part.path for part in held if part.path in sent]
        paths = [] if self._depth is not None else [part.path for part in tops]
        self._before, self._complete = _fingerprint(root, snapshot.parts), not without
        common: protocol.PartsRequest = {
            "pack": str(provenance.pack_for(root)),
            "shape": record,
            "pose": snapshot.pose,
            "locked": locked,
            "kept": _kept(scope, False),
        }
        return common, paths

    def require_applicable(self, shapes: list[ShapeRecord]) -> None:
        """Refuse a result whose parts have been deleted, locked or taken over while the worker ran."""
        parts = Snapshot(storage.find(self._root)).parts
        paths = [path for shape in _changed(shapes) for path in shape["provenance"]["resampled"]]
        _require_present(parts, paths)
        free = self._scope(parts)[1].free
        if taken := sorted(part.obj.name for part in _below(parts, [parts[path] for path in paths]) - free):
            raise ShapewrightError(f"{taken[0]} changed while the worker ran. The scene is unchanged.")

    def apply(self, shapes: list[ShapeRecord], notes: list[str]) -> Objects:
        """Show the first of the shapes that differ from the present one, and keep them all as variants."""
        root = storage.find(self._root)
        snapshot = Snapshot(root)
        tops, scope = self._scope(snapshot.parts)
        if kept := _kept(scope, False):
            notes.append(kept)
        several = len(shapes) > 1
        if not (shapes := _changed(shapes)):
            root[storage.UNCHANGED] = True
            notes.append(f"The model found no other sound version, so {root.name} is as it was.")
            return [part.obj for part in tops]
        fresh = self._complete and scores.same(_fingerprint(root, snapshot.parts), self._before)
        paths = shapes[0]["provenance"]["resampled"]
        replaced = _swap(snapshot, shapes[0], dict.fromkeys(paths, snapshot.frame), fresh)
        keep_variant(root)
        if several:
            context = _fingerprint(root, ownership.tree(root), paths) if fresh else []
            root[storage.VARIANTS] = json.dumps({"shapes": shapes, "context": context})
            root[storage.VARIANT] = [0, len(shapes)]
        return replaced


def show(root: Object, shape: ShapeRecord, notes: list[str]) -> Objects:
    """Swap in a stored variant, around whatever has been locked or taken over since it was made."""
    ownership.require_local(root)
    snapshot, paths = Snapshot(root), shape["provenance"]["resampled"]
    parts, offered = snapshot.parts, {part["path"] for part in shape["parts"]}
    _require_present(parts, paths)
    scope = ownership.scope(parts, [parts[path] for path in paths], chosen=True)

    def swappable(top: ScenePart) -> list[ScenePart]:
        members = ownership.made_with(parts, top)
        if scope.free.issuperset(members):
            return [top] if top.path in offered else []
        return [each for child in members if child.parent == top for each in swappable(child)]

    frames = {}
    for top in (each for path in paths for each in swappable(parts[path])):
        frame = placement.agreed_frame(ownership.made_with(parts, top), snapshot.frame)
        frames[top.path] = snapshot.frame if frame is None else frame  # It goes where the user put the last.
    if kept := _kept(scope, True):
        notes.append(kept)
    if not frames:
        return []
    context = storage.load(root, storage.VARIANTS).get("context") or []
    fresh = list(frames) == paths and scores.same(_fingerprint(root, parts, paths), context)
    unmoved = all(
        np.allclose(moved, np.eye(4))
        for part in _below(parts, [parts[path] for path in frames])
        if (moved := placement.movement(part, snapshot.frame)) is not None
    )
    return _swap(snapshot, shape, frames, fresh and unmoved)


def keep_variant(root: Object) -> None:
    """Keep the variant that is shown, and forget the others."""
    for key in (storage.VARIANTS, storage.VARIANT):
        root.pop(key, None)


def _swap(snapshot: Snapshot, shape: ShapeRecord, frames: dict[str, np.ndarray], fresh: bool) -> Objects:
    root = snapshot.root
    replaced = replacing.replace_parts(snapshot.parts, shape, frames)
    storage.store_shape(root, shape)
    parts = ownership.tree(root)
    joints.update_kept(parts, shape, snapshot.frame)
    bpy.context.view_layer.update()
    overlay.forget(root.session_uid)
    weakest = [shape["scores"]["weakest_part"]] if "weakest_part" in shape["scores"] else []
    scores.store(root, shape["scores"], weakest=weakest)
    new = _below(parts, [part for part in parts.values() if part.obj in replaced])
    if not fresh or any(part.obj.modifiers for part in new):  # The worker scored the new parts bare.
        scores.outdate(root)
    return replaced


def _changed(shapes: list[ShapeRecord]) -> list[ShapeRecord]:
    return [shape for shape in shapes if shape["provenance"].get("changed") is not False]


def _below(parts: dict[str, ScenePart], tops: Collection[ScenePart]) -> set[ScenePart]:
    return {part for top in tops for part in ownership.made_with(parts, top)}


def _fingerprint(root: Object, parts: dict[str, ScenePart], without: Collection[str] = ()) -> list[float]:
    replaced = _below(parts, [parts[path] for path in without])
    return scores.fingerprint(root, [part.obj for part in parts.values() if part not in replaced])


def _require_present(parts: dict[str, ScenePart], paths: list[str]) -> None:
    if missing := [path for path in paths if path not in parts]:
        raise ShapewrightError(f"The part {missing[0]} has been deleted. The scene is unchanged.")


def _kept(scope: Scope, with_locks: bool) -> str:
    """Return a sentence that names what is kept for the user, or nothing."""
    held = {part: why for part, why in scope.held.items() if with_locks or why != ownership.LOCKED}
    words = [f"{part.obj.name} {why}" for part, why in held.items()]
    if len(words) > _MAX_NAMED:
        words[_MAX_NAMED:] = [f"and {len(words) - _MAX_NAMED} more"]
    edited = not with_locks and {ownership.RESHAPED, ownership.REBUILT} & set(held.values())
    advice = " Replace Edited resamples edited meshes too." if edited else ""
    return f"Kept as yours: {'; '.join(words)}.{advice}" if words else ""
