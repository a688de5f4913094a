"""Swapping new parts into a shape that is in the scene."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, cast

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from . import building, joints, ownership, storage
from .building import Builder
from .ownership import ScenePart
from .styling import Styles

if TYPE_CHECKING:
    from backend.files.shape_record import PartRecord, ShapeRecord


def replace_parts(
    parts: dict[str, ScenePart], shape: ShapeRecord, frames: dict[str, np.ndarray]
) -> list[Object]:
    """Replace the sub-tree at each path of `frames`, placing it by that frame, and return their objects.

    Nothing else is touched. What the user added or parented below them stays where it is.
    """
    members = {path: ownership.made_with(parts, parts[path]) for path in frames}
    precious = ownership.takeovers([parts[path] for path in frames])
    builder, children, results = Builder(shape, np.eye(4)), storage.children_by_parent(), []
    with building.tidied([part.obj for each in members.values() for part in each]):
        for path, frame in frames.items():
            top = parts[path]
            builder.frame, builder.styles = frame, Styles(members[path])
            _complete_records(parts, top)
            pinned = top in precious or not top.parent or not top.obj.visible_get()
            results.append(_replace(builder, members[path], pinned, children))
    return results


def _complete_records(parts: dict[str, ScenePart], top: ScenePart) -> None:
    """Add the lists of children and neighbours that files from version 0.1.0 lack, while they are known."""
    if top.parent is None or isinstance(top.parent.record.get("children"), list):
        return
    siblings = [part for part in parts.values() if part.parent == top.parent and not part.added]
    top.parent.record["children"] = [ownership.id_of(part) for part in siblings]
    top.parent.obj[storage.PART] = json.dumps(top.parent.record)
    for part in siblings if top.parent.parent is None else ():
        part.record["made_beside"] = {each.path: each.record["room"] for each in siblings if each != part}
        part.obj[storage.PART] = json.dumps(part.record)


def _replace(builder: Builder, members: list[ScenePart], pinned: bool, children: storage.Children) -> Object:
    """Replace one sub-tree, whose top is the first member, and return the top's object.

    A `pinned` object keeps its identity and transform, so that animation and references still hold.
    """
    top, objects = members[0], [part.obj for part in members]
    path, old, name, old_id = top.path, top.obj, top.obj.name, ownership.id_of(top)
    joints.unrig(old)
    guests = {
        child: storage.parent_space(child)
        for obj in objects
        for child in children[obj]
        if child not in objects
    }
    is_leaf = "mesh" in builder.parts[path]
    new = old
    if pinned and old.type == "EMPTY":
        if is_leaf:
            _wrap(builder, path)
    elif old.type == "MESH" and is_leaf:
        within = np.linalg.solve(storage.world(old), builder.frame @ builder.matrix(path)) if pinned else None
        style = builder.styles.heir(path, builder.parts[path]["label"])
        old.data = builder.mesh(path, style, within)
        style.dress(old)
        if not pinned:
            builder.place(path, old)
    elif pinned and old.type == "MESH":
        old.data = bpy.data.meshes.new(name)  # An object cannot change its type, so it heads the group bare.
    elif is_leaf or old.type != "EMPTY":
        own = [each for each in building.editable_collections(old) if ownership.GROUP not in each]
        above = [each for each in building.editable_collections(old.parent) if ownership.GROUP in each]
        new = builder.add(path, own + above or building.editable_collections(old))
        new.parent = old.parent
        builder.place(path, new)
    for guest, above_guest in guests.items():
        if guest.parent != new or (not pinned and new.type != "EMPTY"):
            guest.parent = new
            guest.matrix_parent_inverse = Matrix(np.linalg.solve(storage.world(new), above_guest))
    bpy.data.batch_remove([obj for obj in objects if obj != new])
    new.name = name
    builder.fill(path, new, order=ownership.order_of(top))
    if top.parent and not top.added:
        listed = top.parent.record["children"]
        listed[listed.index(old_id)] = ownership.new_id(new)
        top.parent.obj[storage.PART] = json.dumps(top.parent.record)
    return new


def _wrap(builder: Builder, path: str) -> None:
    """Make a leaf the only child of a group like it, for an empty that has to stay."""
    leaf = builder.parts[path]
    inner = f"{path}/{leaf['label']}"
    for other in [each for each in builder.parts if each.startswith(f"{path}/")]:
        builder.parts[inner + other.removeprefix(path)] = builder.parts.pop(other)
    builder.parts[inner] = {**leaf, "twins": None}
    kept = ("label", "box", "mirrored", "room", "twins", "matrix")
    builder.parts[path] = cast("PartRecord", {key: value for key, value in leaf.items() if key in kept})


def is_wrapped(parts: dict[str, ScenePart], part: ScenePart) -> bool:
    """Say whether this leaf stands for its parent, an empty that stayed when its group became one leaf."""
    parent = part.parent
    return (
        parent is not None
        and parent.record.get("label") == part.record.get("label")
        and [each for each in parts.values() if each.parent == parent and not each.added] == [part]
    )
