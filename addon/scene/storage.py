"""Shapes as they are kept in a .blend: custom properties on a hierarchy of objects."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.types import Object

from ..errors import ShapewrightError
from . import drivers

if TYPE_CHECKING:
    from backend.files.shape_record import ShapeRecord

PREFIX = "shapewright_"
SHAPE, PART = PREFIX + "shape", PREFIX + "part"
PATH, LABEL, LOCKED = PREFIX + "path", PREFIX + "label", PREFIX + "locked"
VARIANTS, VARIANT, UNCHANGED = PREFIX + "variants", PREFIX + "variant", PREFIX + "unchanged"
Children = dict[Object, list[Object]]


def root_of(obj: Object | None) -> Object | None:
    """Return the root of the shape that this object is a part of. The user's objects may lie between them."""
    if obj is None or PART not in obj:
        return None
    while obj is not None and SHAPE not in obj:
        obj = obj.parent
    return obj


def require_root(obj: Object | None) -> Object:
    """Return `root_of` the object, and refuse one that belongs to no shape."""
    if (root := root_of(obj)) is None:
        raise ShapewrightError("Select a part of a generated shape first.")
    return root


def roots_of(objects: Iterable[Object]) -> list[Object]:
    """Return the roots of the shapes that these objects are parts of, each once."""
    return list(dict.fromkeys(root for obj in objects if (root := root_of(obj))))


def find(session_uid: int) -> Object:
    """Return the object with a session uid, and refuse if it has been deleted or undone since."""
    for obj in bpy.data.objects:
        if obj.session_uid == session_uid:
            return obj
    raise ShapewrightError("The object was deleted while the worker ran. The scene is unchanged.")


def children_by_parent() -> Children:
    """Return every object's children from one scan of the file. `Object.children` scans it on each use."""
    children = defaultdict(list)
    for obj in bpy.data.objects:
        children[obj.parent].append(obj)
    return children


def world(obj: Object | None) -> np.ndarray:
    """Return the object's world matrix as it is with its shape closed, wherever the Open slider stands.

    Blender's own `matrix_world` is also out of date while the object is disabled or excluded.
    """
    if obj is None:
        return np.eye(4)
    if obj.constraints or obj.rigid_body or (obj.parent and obj.parent_type != "OBJECT"):
        return closing(obj) @ np.array(obj.matrix_world)
    return parent_space(obj) @ drivers.closed_basis(obj)


def parent_space(obj: Object) -> np.ndarray:
    """Return the matrix from the space of an object's own transform to the world, with its shape closed."""
    return world(obj.parent) @ np.array(obj.matrix_parent_inverse) if obj.parent else np.eye(4)


def closing(obj: Object | None) -> np.ndarray:
    """Return the matrix that takes an object from where the Open slider has it to where it is when closed."""
    while obj and not drivers.own(obj):
        obj = obj.parent
    if obj is None:
        return np.eye(4)
    space = parent_space(obj)
    return space @ drivers.closed_basis(obj) @ np.linalg.pinv(space @ obj.matrix_basis) @ closing(obj.parent)


def in_metres(matrix: np.ndarray) -> np.ndarray:
    """Turn a matrix that ends in the scene's units into one that ends in metres."""
    return np.diag([*[bpy.context.scene.unit_settings.scale_length] * 3, 1]) @ matrix


def load(obj: Object, key: str) -> dict[str, Any]:
    """Return the JSON object in a custom property, and refuse one that is missing or damaged."""
    try:
        return dict(json.loads(obj[key]))
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ShapewrightError(f"The property {key} of {obj.name} is missing or damaged.") from error


def store_shape(root: Object, shape: ShapeRecord) -> None:
    """Keep the shape's provenance on its root."""
    header = {key: value for key, value in shape.items() if key not in ("parts", "meshes", "scores")}
    root[SHAPE] = json.dumps(header)
    store_values(root, {key: header[key] for key in ("category", "generator", "seed")})
    root[UNCHANGED] = shape["provenance"].get("changed") is False


def store_values(obj: Object, values: dict[str, Any]) -> None:
    """Store each value as a custom property with our prefix, such as `shapewright_stands`."""
    for name, value in values.items():
        obj[PREFIX + name] = value
