"""Checking what is in the scene. No geometry or material is ever changed."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..errors import ShapewrightError
from ..scene import meshes, overlay, ownership, scores, storage
from .runner import Job, Objects


def bodies(objects: Iterable[Object]) -> dict[Object, dict[str, Object]]:
    """Each generated shape among the objects, and all the others as one body: their `scores.members`.

    An empty stands for its visible children, as the root of an imported model does.
    """
    objects = list(objects)
    found = {root: ownership.body_of(root) for root in storage.roots_of(objects)}
    others = [obj for obj in objects if storage.root_of(obj) is None and obj.type not in ("CAMERA", "LIGHT")]
    others += ownership.shown(
        child for obj in others if obj.type == "EMPTY" for child in obj.children_recursive
    )
    parts = [obj for body in found.values() for obj in body.values()]
    solid = set(ownership.without_cutters(others + parts))
    others = [obj for obj in others if obj in solid]
    if others:
        found[others[0]] = {"" if obj == others[0] else obj.name: obj for obj in others}
    return found


def in_metres(members: dict[str, Object]) -> tuple[list[str], list[dict[str, Any]]]:
    """Every mesh of a body, placed as in the scene, and the member that each belongs to."""
    keys = {obj: key for key, obj in members.items()}
    with meshes.revealed(keys):
        found = meshes.evaluated(list(keys))
    return [keys[obj] for obj, *_ in found], [
        meshes.encode(vertices, faces, storage.in_metres(matrix)) for _, matrix, vertices, faces in found
    ]


def contents(collection: bpy.types.Collection) -> list[Object]:
    """Return what checking a collection covers: its shapes, and its other objects that are visible."""
    objects = list(collection.all_objects)
    visible = set(ownership.shown(objects))
    return [obj for obj in objects if obj in visible or storage.root_of(obj)]


def check(objects: Iterable[Object], **options: Any) -> Job:
    """Score each of `bodies`, on its holder."""
    bpy.context.view_layer.update()
    requests, pending = [], []
    for score_owner, members in bodies(objects).items():
        keys, arrays = in_metres(members)
        if arrays:
            requests.append(
                {
                    "action": "check",
                    "meshes": arrays,
                    "names": [key or score_owner.name for key in keys],
                    "options": options,
                }
            )
            body: dict[str, Any] = {"fingerprint": scores.fingerprint(score_owner, list(members.values()))}
            others = [] if storage.SHAPE in score_owner else list(filter(None, members))
            pending.append(
                (
                    score_owner.session_uid,
                    keys,
                    body | {"members": others},
                    np.linalg.pinv(storage.in_metres(storage.world(score_owner))),
                )
            )
    if not requests:
        raise ShapewrightError("Select a shape, or any objects with faces.")

    def apply(reports: list[dict[str, Any]]) -> Objects:
        score_owners = [storage.find(uid) for uid, *_ in pending]
        for score_owner, report, (_, keys, body, to_local) in zip(
            score_owners, reports, pending, strict=True
        ):
            culprits: dict[str, Any] = {
                "weakest": [keys[report["weakest"]]],
                "loose": [keys[index] for index in report["loose"]],
            }
            scores.store(score_owner, report["scores"], None, **body, **culprits)
            overlay.show(score_owner, report["marks"], to_local, report["scores"]["stands"])
        scores.refresh(score_owners)  # They may have been edited while the worker ran.
        return score_owners

    return Job("Checking", requests, apply)
