"""Shapes as they are kept in a .blend: custom properties on a hierarchy of objects.

The hierarchy alone says what belongs to a shape, so renaming, duplicating and appending are safe.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from . import meshes
from .errors import ShapewrightError

PREFIX = "shapewright_"
SHAPE, PART = PREFIX + "shape", PREFIX + "part"
PATH, LABEL, LOCKED = PREFIX + "path", PREFIX + "label", PREFIX + "locked"
VARIANTS, VARIANT, UNCHANGED = PREFIX + "variants", PREFIX + "variant", PREFIX + "unchanged"


def root_of(obj: Object | None) -> Object | None:
    """The root of the shape that this object is a part of."""
    while obj is not None and PART in obj:
        if SHAPE in obj:
            return obj
        obj = obj.parent
    return None


def require_root(obj: Object | None) -> Object:
    """`root_of`, or a message."""
    if (root := root_of(obj)) is None:
        raise ShapewrightError("Select a part of a generated shape first.")
    return root


def roots_of(objects: Iterable[Object]) -> list[Object]:
    """The shapes that these objects are parts of, each once."""
    return list(dict.fromkeys(root for obj in objects if (root := root_of(obj))))


def find(session_uid: int) -> Object:
    """An object held across a job may have been undone or deleted since."""
    for obj in bpy.data.objects:
        if obj.session_uid == session_uid:
            return obj
    raise ShapewrightError("The object was deleted while the worker ran. The scene is unchanged.")


def children_by_parent() -> dict[Object, list[Object]]:
    """`Object.children` scans the whole file on every use; this scans it once."""
    children = defaultdict(list)
    for obj in bpy.data.objects:
        children[obj.parent].append(obj)
    return children


def parts_of(root: Object, children: dict[Object, list[Object]] | None = None) -> dict[str, Object]:
    """The shape's objects by path, parents first. A duplicated part gets a path of its own."""
    family, found = children or children_by_parent(), {}

    def visit(obj: Object, above: str) -> None:
        path = above + str(obj.get(PATH, "part")).rpartition("/")[2]
        while path in found:
            path += "_copy"
        found[path] = obj
        below = [child for child in family[obj] if PART in child and SHAPE not in child]
        for child in sorted(below, key=order_of):
            visit(child, f"{path}/")

    visit(root, "")
    return found


def order_of(obj: Object) -> int:
    """A part's place among its siblings."""
    order = load(obj, PART).get("order")
    return order if isinstance(order, int) else 0


def matrix_within(obj: Object, root: Object) -> Matrix:
    """From the object's coordinates to the root's, even when it is hidden or not yet evaluated."""
    if obj == root:
        return Matrix()
    return matrix_within(obj.parent, root) @ obj.matrix_parent_inverse @ obj.matrix_basis


def to_metres(obj: Object) -> Matrix:
    """From the object's coordinates to the world's, in metres."""
    return Matrix.Scale(bpy.context.scene.unit_settings.scale_length, 4) @ obj.matrix_world


def flat(matrix: Matrix) -> list[float]:
    """Row by row."""
    return [value for row in matrix for value in row]


def load(obj: Object, key: str) -> dict[str, Any]:
    """A property that holds a JSON object."""
    try:
        return dict(json.loads(obj[key]))
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ShapewrightError(f"The property {key} of {obj.name} is missing or damaged.") from error


def read_shape(root: Object) -> dict[str, Any]:
    """The shape as stored, with each part's present matrix and mesh."""
    parts = []
    arrays: list[dict[str, Any]] = []
    for path, obj in parts_of(root).items():
        part = load(obj, PART) | {"path": path, "now": flat(matrix_within(obj, root))}
        if mesh := meshes.read(obj):
            part["mesh"] = len(arrays)
            arrays.append(mesh)
        parts.append(part)
    return load(root, SHAPE) | {"scores": {}, "parts": parts, "meshes": arrays}


def store_part(obj: Object, part: dict[str, Any], order: int) -> None:
    """Keep what resampling needs on a part's object."""
    obj[PATH], obj[LABEL] = part["path"], part["label"]
    obj[PART] = json.dumps(
        {key: part[key] for key in part if key not in ("path", "mesh", "material")} | {"order": order}
    )


def store_shape(root: Object, shape: dict[str, Any]) -> None:
    """Keep the shape's provenance on its root."""
    root[SHAPE] = json.dumps({key: shape[key] for key in shape if key not in ("parts", "meshes", "scores")})
    store_values(root, {key: shape[key] for key in ("category", "generator", "seed")})
    root[UNCHANGED] = shape["provenance"].get("changed") is False


def store_values(obj: Object, values: dict[str, Any]) -> None:
    """One custom property each, such as `shapewright_stands`."""
    for name, value in values.items():
        obj[PREFIX + name] = value
