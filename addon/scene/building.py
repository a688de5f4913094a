"""Turning the worker's shapes into objects and collections."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix, Vector

from ..errors import ShapewrightError
from . import joints, landmarks, materials, meshes, ownership, placement, scores, storage
from .ownership import GROUP
from .styling import Style, Styles

if TYPE_CHECKING:
    from backend.files.shape_record import ShapeRecord
    from backend.records import Scores


class Builder:
    """Makes the objects of one shape, or of some of its sub-trees."""

    def __init__(self, shape: ShapeRecord, frame: np.ndarray) -> None:
        self.shape, self.frame = shape, frame
        """`frame` is the matrix from the shape's coordinates to the world's."""
        self.parts = {part["path"]: part for part in shape["parts"]}
        self.styles = Styles([])
        """What the new leaves inherit from those that they replace."""
        self._meshes: dict[object, bpy.types.Mesh] = {}

    def children_of(self, path: str) -> list[str]:
        """Return the paths directly below this one."""
        return [other for other in self.parts if other.rpartition("/")[0] == path]

    def matrix(self, path: str) -> np.ndarray:
        """Return the matrix from a part's coordinates to the shape's."""
        return np.reshape(self.parts[path]["matrix"], (4, 4))

    def mesh(self, path: str, style: Style, within: np.ndarray | None = None) -> bpy.types.Mesh:
        """Return a leaf's mesh, perhaps moved within its object. Twins that look alike share one."""
        part = self.parts[path]
        slots = [each or materials.material(part["material"]) for each in style.mesh_materials]
        key = (part["mesh"], *slots, None if within is None else (within.round(5) + 0).tobytes())
        if key not in self._meshes:
            mesh = self._meshes[key] = meshes.create(part["label"], self.shape["meshes"][part["mesh"]])
            for material in slots:
                mesh.materials.append(material)
            if within is not None:
                mesh.transform(Matrix(within))
                if np.linalg.det(within) < 0:
                    mesh.flip_normals()
        return self._meshes[key]

    def add(self, path: str, collections: Sequence[Collection]) -> Object:
        """Return a new object for one part. A group gets a collection too."""
        part, name = self.parts[path], path.rpartition("/")[2]
        if "mesh" in part:
            style = self.styles.heir(path, part["label"])
            obj = bpy.data.objects.new(name, self.mesh(path, style))
            style.dress(obj)
        else:
            obj = bpy.data.objects.new(name, None)
            obj.empty_display_size = 0.04
            own = bpy.data.collections.new(name)
            own[GROUP] = True
            for collection in collections:
                collection.children.link(own)
            collections = [own]
        for collection in collections:
            collection.objects.link(obj)
        return obj

    def place(self, path: str, obj: Object) -> None:
        """Put an object that has its parent where the part belongs."""
        obj.matrix_parent_inverse = Matrix(np.linalg.solve(storage.world(obj.parent), self.frame))
        obj.matrix_basis = Matrix(self.matrix(path))

    def fill(self, path: str, obj: Object, **extras: Any) -> None:
        """Add all that is below a part's object, and store on it what resampling needs."""
        below = self.children_of(path)
        collections, children = editable_collections(obj) if below else [], []
        for order, each in enumerate(below):
            child = self.add(each, collections)
            child.parent = obj
            self.place(each, child)
            self.fill(each, child, order=order)
            children.append(child)
        part = self.parts[path]
        record = {key: value for key, value in part.items() if key not in ("path", "mesh")} | extras
        record |= {"id": ownership.new_id(obj), "name": obj.name, "vertices": 0}
        record["children"] = [ownership.new_id(child) for child in children]
        if "mesh" in part:
            vertices = meshes.decode(self.shape["meshes"][part["mesh"]]["vertices"], "<f4").reshape(-1, 3)
            record |= landmarks.record(landmarks.transformed(vertices, self.matrix(path)))
            record["role"] = part["material"]["name"]
        if path.count("/") == 1:
            siblings = self.children_of(path.partition("/")[0])
            record["made_beside"] = {each: self.parts[each]["room"] for each in siblings if each != path}
        obj[storage.PATH], obj[storage.LABEL], obj[storage.PART] = path, part["label"], json.dumps(record)
        if "joint" in part and obj.parent:
            joints.rig(obj, part["joint"], self.frame, children)


def editable_collections(obj: Object) -> list[Collection]:
    """Return the object's collections that can take new objects, or else the scene's own."""
    own = [each for each in obj.users_collection if not each.library and not each.override_library]
    return own or [bpy.context.scene.collection]


def require_editable_collection() -> Collection:
    """Return the active collection, unless it comes from another file."""
    collection = bpy.context.collection
    if collection.library or collection.override_library:
        raise ShapewrightError(
            f"The collection {collection.name} is linked from another file. Make another one active."
        )
    return collection


def add_shape(shape: ShapeRecord, place: Vector) -> Object:
    """Build a new shape at a location, and return its root, which has no scores yet."""
    builder, path = Builder(shape, np.eye(4)), shape["parts"][0]["path"]
    root = builder.add(path, [require_editable_collection()])
    root.location, root.scale = place, (1 / bpy.context.scene.unit_settings.scale_length,) * 3
    root.empty_display_type, root.empty_display_size = "PLAIN_AXES", 0.4
    builder.frame = storage.world(root)
    storage.store_shape(root, shape)
    builder.fill(path, root)
    return root


def store_scores(roots: dict[Object, Scores]) -> None:
    """Store the scores of new shapes. They are done together, since it takes an update of the whole scene."""
    if roots:
        bpy.context.view_layer.update()
        children = storage.children_by_parent()
        for root, own in roots.items():
            scores.store(root, own, children)


def family_of(root: Object) -> list[Object]:
    """Return a shape's objects and the user's own that hang on them, but no other shape."""
    return _with_descendants(root, storage.children_by_parent())


def _with_descendants(top: Object, children: storage.Children) -> list[Object]:
    found = [top]
    for obj in found:
        found += [child for child in children[obj] if storage.SHAPE not in child and child.users]
    return found


def collection_of(root: Object) -> Collection | None:
    """Return a collection that was made for a shape, if it still holds all of that and nothing else."""
    parts, family = set(ownership.parts_of(root).values()), set(family_of(root))
    return next(
        (
            each
            for each in root.users_collection
            if GROUP in each and parts <= set(each.all_objects) <= family
        ),
        None,
    )


def gather(root: Object) -> Collection:
    """Return a new collection, outside the scene, of the shape alone. Its objects stay in their others."""
    collection = bpy.data.collections.new(root.name)
    collection[GROUP] = True
    body = set(ownership.body_of(root).values())
    for obj in family_of(root):
        if obj in body or obj.visible_get():
            collection.objects.link(obj)
    return collection


def remove(roots: list[Object]) -> None:
    """Delete shapes. The user's own objects and copies that hang on them stay where they are."""
    children = storage.children_by_parent()
    parts = [part.obj for root in roots for part in ownership.tree(root, children).values() if part.native]
    for guest in {child for obj in parts for child in children[obj]} - set(parts):
        for obj in _with_descendants(guest, children) if storage.SHAPE not in guest else ():
            joints.unrig(obj, close=False)
        _release(guest)
    with tidied(parts):
        bpy.data.batch_remove(parts)


def _release(obj: Object) -> None:
    """Take an object from its parent. Animation and shear need one, so those get an empty in its place."""
    opening = np.linalg.pinv(storage.closing(obj))
    place, above = opening @ storage.world(obj), opening @ storage.parent_space(obj)
    if placement.is_sheared(place) or ownership.is_animated(obj):
        anchor = bpy.data.objects.new(f"{obj.name} anchor", None)
        for collection in editable_collections(obj):
            collection.objects.link(anchor)
        obj.parent, obj.matrix_parent_inverse = anchor, Matrix(above)
    else:
        obj.parent, obj.matrix_basis = None, Matrix(place)


@contextmanager
def tidied(objects: list[Object]) -> Iterator[None]:
    """Afterwards, remove the meshes and our collections that these had, if nothing else uses them."""
    old_meshes = {obj.data for obj in objects if obj.type == "MESH"}
    old_materials = {slot.material for obj in objects for slot in obj.material_slots} - {None}
    leaving = set(objects)  # `Object.users_collection` would scan every collection for every object.
    groups = [each for each in bpy.data.collections if GROUP in each and not leaving.isdisjoint(each.objects)]
    yield
    bpy.data.batch_remove([mesh for mesh in old_meshes if not mesh.users])
    for material in old_materials:
        if not material.users and not material.library and not materials.role_of(material):
            material.use_fake_user = True  # Or the user's material would not be saved.
    unused = set(groups) - ownership.collections_in_use()
    bpy.data.batch_remove(
        [each for each in unused if not each.all_objects and unused.issuperset(each.children_recursive)]
    )


def select(objects: list[Object]) -> None:
    """Select these objects alone, and make the first one active."""
    layer = bpy.context.view_layer
    layer.update()
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    shown = [obj for obj in objects if obj.visible_get()]
    for obj in shown:
        obj.select_set(True)
    layer.objects.active = shown[0] if shown else None
