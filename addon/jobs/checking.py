"""Checking what is in the scene. No geometry or material is ever changed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Unpack

import bpy
import numpy as np
from bpy.types import Object

from ..errors import ShapewrightError
from ..scene import meshes, overlay, ownership, scores, storage
from .runner import Job, Objects

if TYPE_CHECKING:
    from backend.service import protocol


def bodies(objects: Iterable[Object]) -> dict[Object, dict[str, Object]]:
    """Group objects into bodies: one for each generated shape, and one for all the other objects.

    The result maps the object that will hold each body's scores to the body's `scores.members`. An empty
    stands for its visible children, as the root of an imported model does.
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


def in_metres(members: dict[str, Object]) -> tuple[list[str], list[protocol.PlacedMesh]]:
    """Return the key of each mesh's member, and every mesh of a body as it is placed in the scene."""
    keys = {obj: key for key, obj in members.items()}
    with meshes.revealed(keys):
        found = meshes.evaluated(list(keys))
    return [keys[obj] for obj, *_ in found], [
        {**meshes.encode(vertices, faces), "matrix": storage.in_metres(matrix).ravel().tolist()}
        for _, matrix, vertices, faces in found
    ]


def contents(collection: bpy.types.Collection) -> list[Object]:
    """Return what checking a collection covers: its shapes, and its other objects that are visible."""
    objects = list(collection.all_objects)
    visible = set(ownership.shown(objects))
    return [obj for obj in objects if obj in visible or storage.root_of(obj)]


class _PendingCheck(NamedTuple):
    """What is needed to store the result of one body's check."""

    session_uid: int
    keys: list[str]
    """The member that each of the request's meshes belongs to."""
    others: list[str]
    """The names of the other objects that the scores cover, unless it is a generated shape."""
    fingerprint: list[float]
    to_local: np.ndarray


def check(objects: Iterable[Object], **options: Unpack[protocol.CheckOptions]) -> Job:
    """Return the job that scores each of the objects' `bodies`."""
    bpy.context.view_layer.update()
    requests: list[protocol.CheckRequest] = []
    pending = []
    for score_owner, members in bodies(objects).items():
        keys, placed = in_metres(members)
        if placed:
            names = [key or score_owner.name for key in keys]
            requests.append({"action": "check", "meshes": placed, "names": names, "options": options})
            others = [] if storage.SHAPE in score_owner else list(filter(None, members))
            fingerprint = scores.fingerprint(score_owner, list(members.values()))
            to_local = np.linalg.pinv(storage.in_metres(storage.world(score_owner)))
            pending.append(_PendingCheck(score_owner.session_uid, keys, others, fingerprint, to_local))
    if not requests:
        raise ShapewrightError("Select a shape, or any objects with faces.")

    def apply(results: list[protocol.CheckResult]) -> Objects:
        score_owners = [storage.find(body.session_uid) for body in pending]
        for score_owner, result, body in zip(score_owners, results, pending, strict=True):
            scores.store(
                score_owner,
                result["scores"],
                fingerprint=body.fingerprint,
                members=body.others,
                weakest=[body.keys[result["weakest"]]],
                loose=[body.keys[index] for index in result["loose"]],
            )
            overlay.show(score_owner, result["marks"], body.to_local, result["scores"]["stands"])
        scores.refresh(score_owners)  # They may have been edited while the worker ran.
        return score_owners

    return Job("Checking", requests, apply)
