"""Turning the worker's shapes into objects and collections."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix, Vector

from . import materials, meshes, overlay, scores, stored
from .errors import ShapewrightError

_GROUP = "shapewright_group"
"""Marks the collections that are ours to remove."""


class _Builder:
    """Makes the objects of one shape, or of some of its sub-trees."""

    def __init__(self, shape: dict[str, Any]) -> None:
        self.shape = shape
        self.parts = {part["path"]: part for part in shape["parts"]}
        self.materials: dict[str, bpy.types.Material] = {}
        """By label: materials to use in place of the role's own."""
        self._meshes: dict[int, bpy.types.Mesh] = {}

    def data(self, part: dict[str, Any]) -> bpy.types.Mesh | None:
        if "mesh" not in part:
            return None
        if part["mesh"] not in self._meshes:
            mesh = self._meshes[part["mesh"]] = meshes.create(
                part["label"], self.shape["meshes"][part["mesh"]]
            )
            mesh.materials.append(self.materials.get(part["label"]) or materials.material(part["material"]))
        return self._meshes[part["mesh"]]

    def add(self, path: str, collection: Collection) -> Object:
        """A new object for one part; a group gets a collection too."""
        part, name = self.parts[path], path.rpartition("/")[2]
        obj = bpy.data.objects.new(name, self.data(part))
        if obj.data is None:
            obj.empty_display_size = 0.04
            own = bpy.data.collections.new(name)
            own[_GROUP] = True
            collection.children.link(own)
            collection = own
        collection.objects.link(obj)
        return obj

    def fill(self, path: str, obj: Object, root: Object, order: int = 0) -> None:
        """Describe and place a part's object, and add all that is below it."""
        stored.store_part(obj, self.parts[path], order)
        if obj != root:
            obj.matrix_parent_inverse = stored.matrix_within(obj.parent, root).inverted()
            matrix = self.parts[path]["matrix"]
            obj.matrix_basis = Matrix([matrix[row : row + 4] for row in range(0, 16, 4)])
        collection = obj.users_collection[0]
        for number, below in enumerate(other for other in self.parts if other.rpartition("/")[0] == path):
            child = self.add(below, collection)
            child.parent = obj
            self.fill(below, child, root, number)


def add_shape(shape: dict[str, Any], place: Vector) -> Object:
    """The root of a new shape, which has no scores yet."""
    builder, path = _Builder(shape), shape["parts"][0]["path"]
    root = builder.add(path, bpy.context.collection)
    root.location, root.scale = place, (1 / bpy.context.scene.unit_settings.scale_length,) * 3
    root.empty_display_type, root.empty_display_size = "PLAIN_AXES", 0.4
    builder.fill(path, root, root)
    stored.store_shape(root, shape)
    return root


def store_scores(roots: dict[Object, dict[str, Any]]) -> None:
    """For new shapes, all at once, since it takes an update of the whole scene."""
    if roots:
        bpy.context.view_layer.update()
        children = stored.children_by_parent()
        for root, own in roots.items():
            scores.store(root, own, children)


def collection_of(root: Object) -> Collection | None:
    """The one that was made for a shape of parts, unless that has left it."""
    return next((each for each in root.users_collection if _GROUP in each and root.type == "EMPTY"), None)


def remove(roots: list[Object]) -> None:
    """Delete shapes. The user's own objects that hang on them stay where they are."""
    children = stored.children_by_parent()
    parts = [obj for root in roots for obj in stored.parts_of(root, children).values()]
    for guest in {child for obj in parts for child in children[obj]} - set(parts):
        guest.parent, guest.matrix_world = None, guest.matrix_world.copy()
    with _tidied(parts):
        bpy.data.batch_remove(parts)


@contextmanager
def _tidied(objects: list[Object]) -> Iterator[None]:
    """Afterwards, remove the meshes and our collections that these had, if nothing else uses them."""
    old_meshes = {obj.data for obj in objects if obj.type == "MESH"}
    old_collections = dict.fromkeys(collection for obj in objects for collection in obj.users_collection)
    yield
    bpy.data.batch_remove([mesh for mesh in old_meshes if not mesh.users])
    for collection in reversed(old_collections):
        if not collection.objects and not collection.children and _GROUP in collection:
            bpy.data.collections.remove(collection)


def targets_of(root: Object, shape: dict[str, Any]) -> dict[str, list[Object]]:
    """For each path that a resampled shape replaces: its object, then those below it."""
    present = stored.parts_of(root)
    if missing := [path for path in shape["provenance"]["resampled"] if path not in present]:
        raise ShapewrightError(f"The part {missing[0]} has been deleted. The scene is unchanged.")
    return {
        path: [obj for other, obj in present.items() if f"{other}/".startswith(f"{path}/")]
        for path in shape["provenance"]["resampled"]
    }


def replace_parts(root: Object, shape: dict[str, Any]) -> list[Object]:
    """Swap in the resampled sub-trees. No other object is touched, and the user's own are never deleted."""
    targets, builder, children = targets_of(root, shape), _Builder(shape), stored.children_by_parent()
    everyone = [obj for objects in targets.values() for obj in objects]
    builder.materials = {obj[stored.LABEL]: obj.active_material for obj in everyone if _has_own_material(obj)}
    with _tidied(everyone):
        results = [_replace(builder, root, path, members, children) for path, members in targets.items()]
    stored.store_shape(root, shape)
    bpy.context.view_layer.update()
    overlay.forget(root.session_uid)
    weakest = [shape["scores"]["weakest_part"]] if "weakest_part" in shape["scores"] else []
    scores.store(root, shape["scores"], weakest=weakest)
    return results


def _replace(
    builder: _Builder, root: Object, path: str, members: list[Object], children: dict[Object, list[Object]]
) -> Object:
    """The target's object survives, with its modifiers, unless it turns from leaf to group or back."""
    old = new = members[0]
    name, order = old.name, stored.order_of(old)
    guests = {
        child: stored.matrix_within(obj, root) @ child.matrix_parent_inverse
        for obj in members
        for child in children[obj]
        if child not in members
    }
    if old.type != ("MESH" if "mesh" in builder.parts[path] else "EMPTY"):
        new = builder.add(path, old.parent.users_collection[0])
        new.parent = old.parent
    elif old.type == "MESH":
        old.data = builder.data(builder.parts[path])
    bpy.data.batch_remove([obj for obj in members if obj != new])
    new.name = name
    builder.fill(path, new, root, order)
    for guest, above in guests.items():
        guest.parent = new
        guest.matrix_parent_inverse = stored.matrix_within(new, root).inverted() @ above
    return new


def _has_own_material(obj: Object) -> bool:
    return obj.active_material is not None and materials.ROLE not in obj.active_material


def select(objects: list[Object]) -> None:
    """Select these alone, and make the first active."""
    layer = bpy.context.view_layer
    layer.update()
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    shown = [obj for obj in objects if obj.visible_get()]
    for obj in shown:
        obj.select_set(True)
    layer.objects.active = shown[0] if shown else None
