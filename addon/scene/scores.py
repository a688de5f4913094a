"""Scores as they are kept on an object, and marking them stale when what they describe is edited."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from . import meshes, ownership, storage
from .storage import Children

if TYPE_CHECKING:
    from backend.records import Scores

STALE = storage.PREFIX + "stale"
_BODY = storage.PREFIX + "body"
"""Holds, as JSON, the scores' names, the other objects that they cover, the culprits and a fingerprint."""
_UNMOVED = 2e-4
_object_count = [0]


def store(score_owner: Object, scores: Scores, children: Children | None = None, **body: Any) -> None:
    """Replace an object's scores, with one custom property for each. `body` is kept in `_BODY`."""
    for name in _body(score_owner).get("scores", ()):
        score_owner.pop(storage.PREFIX + name, None)
    values = {name: value for name, value in scores.items() if value is not None}
    storage.store_values(score_owner, values)
    score_owner[_BODY] = json.dumps(body)
    if "fingerprint" not in body:
        body["fingerprint"] = fingerprint(score_owner, list(members(score_owner, children).values()))
    score_owner[_BODY], score_owner[STALE] = json.dumps(body | {"scores": list(values)}), False


def score_owner_of(obj: Object | None) -> Object | None:
    """Return the object that holds the scores which cover this one, if there is one."""
    if root := storage.root_of(obj):
        return root
    if obj is None or storage.PREFIX + "pieces" in obj:
        return obj
    return next(
        (
            other
            for other in bpy.data.objects
            if _BODY in other and obj.name in _body(other).get("members", ())
        ),
        None,
    )


def members(score_owner: Object, children: Children | None = None) -> dict[str, Object]:
    """Return what the scores cover: a shape's parts by path, or objects by name with "" for the owner."""
    if storage.SHAPE in score_owner:
        return ownership.body_of(score_owner, children)
    objects = bpy.data.objects
    return {"": score_owner} | {
        name: objects[name] for name in _body(score_owner).get("members", ()) if name in objects
    }


def culprits(score_owner: Object, kind: str) -> list[Object]:
    """Return the `weakest` or the `loose` objects that the last check found."""
    present = members(score_owner)
    return [present[key] for key in _body(score_owner).get(kind, ()) if key in present]


def fingerprint(score_owner: Object, objects: list[Object]) -> list[float]:
    """Return numbers that change with any edit that could change a score.

    Sliding or turning the whole body on the floor leaves them alone, and so does opening it.
    """
    checksum, pose = 0, storage.in_metres(storage.world(score_owner))[:3, :3]
    places, inverse = np.zeros((3, 4)), np.linalg.pinv(storage.world(score_owner))
    found = meshes.evaluated(objects)
    for number, (_, matrix, vertices, faces) in enumerate(found):
        checksum = zlib.crc32(faces.data, zlib.crc32(vertices.data, checksum))
        places += (inverse @ matrix)[:3] * (1 + number % 7) / len(found) ** 0.5
    return [
        len(objects),
        checksum,
        *places.ravel().tolist(),
        *(pose.T @ pose).ravel().tolist(),
        *pose[2].tolist(),
    ]


def same(first: list[float], second: list[float]) -> bool:
    """Say whether two fingerprints agree."""
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=_UNMOVED)


def outdate(score_owner: Object) -> None:
    """Mark the scores as stale until the next check, whatever is edited or undone in between."""
    score_owner[_BODY], score_owner[STALE] = json.dumps(_body(score_owner) | {"fingerprint": []}), True


def _body(score_owner: Object) -> dict[str, Any]:
    try:
        return dict(json.loads(score_owner[_BODY]))
    except (KeyError, TypeError, ValueError):
        return {}


def refresh(score_owners: Iterable[Object], children: Children | None = None) -> None:
    """Mark these objects' scores as stale if their fingerprint has changed, and as fresh if it has not."""
    for score_owner in score_owners:
        objects, then = (
            list(members(score_owner, children).values()),
            _body(score_owner).get("fingerprint", []),
        )
        if then and not score_owner.library and all(obj.mode != "EDIT" for obj in objects):
            stale = not same(fingerprint(score_owner, objects), then)
            if score_owner.get(STALE) != stale:
                score_owner[STALE] = stale


@bpy.app.handlers.persistent
def _on_update(_: Scene, depsgraph: Depsgraph) -> None:
    edited = {
        update.id.original
        for update in depsgraph.updates
        if isinstance(update.id, Object) and (update.is_updated_geometry or update.is_updated_transform)
    }
    deleted, _object_count[0] = len(bpy.data.objects) < _object_count[0], len(bpy.data.objects)
    scored = [obj for obj in bpy.data.objects if _BODY in obj] if edited or deleted else []
    if not scored or (bpy.context.screen and bpy.context.screen.is_animation_playing):
        return
    children, names, touched = (
        storage.children_by_parent(),
        {obj.name for obj in edited},
        edited | set(map(storage.root_of, edited)),
    )
    # A part that was given another parent is missed by a shape that did not itself change.
    deleted = deleted or any(map(ownership.has_left_its_parent, edited))
    refresh(
        (
            score_owner
            for score_owner in scored
            if score_owner in touched
            or (
                storage.SHAPE not in score_owner
                and not names.isdisjoint(_body(score_owner).get("members", ()))
            )
            or (
                deleted
                and [len(members(score_owner, children))] != _body(score_owner).get("fingerprint", [])[:1]
            )
        ),
        children,
    )


def register() -> None:
    """Watch for edits that make scores stale."""
    bpy.app.handlers.depsgraph_update_post.append(_on_update)


def unregister() -> None:
    """Stop watching."""
    bpy.app.handlers.depsgraph_update_post.remove(_on_update)
