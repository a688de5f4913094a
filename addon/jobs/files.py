"""Reading and writing shapes as files. No file is ever replaced."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Collection, Object

from ..errors import ShapewrightError
from ..scene import building, drivers, ownership, storage
from ..scene.snapshots import Snapshot
from . import checking
from .place_shapes import PlaceShapesJob
from .runner import Job

if TYPE_CHECKING:
    from backend.service import protocol

FORMATS = {
    "blend": ("Blender", "A file with this shape alone"),
    "stl": ("STL", "One watertight solid in millimetres, for printing"),
    "urdf": ("URDF", "With collision shapes and inertia, for simulators"),
    "json": ("StructureNet", "The tree of boxes"),
}
"""The name and the description of each format, by its file extension."""


def load(path: str | Path) -> Job:
    """Return the job that puts the shape in a JSON file at the 3D cursor."""
    return PlaceShapesJob("Reading", {"action": "load", "path": str(_absolute(path))})


def ending(path: str | Path) -> str:
    """Return a file's extension as a key of `FORMATS`: in lower case, and without the dot."""
    return Path(path).suffix[1:].lower()


def export(objects: Iterable[Object], path: str | Path, longest: float | None, material: str) -> Job:
    """Return the job that writes a shape, or the user's objects as one body, as STL, URDF or StructureNet."""
    file = _absolute(path)
    if ending(file) not in FORMATS:
        raise ShapewrightError(f"The file's name must end in one of: .{', .'.join(FORMATS)}.")
    bpy.context.view_layer.update()
    score_owner, members = next(iter(checking.bodies(objects).items()), (None, {}))
    source: protocol.ShapeSource | protocol.ObjectsSource
    if score_owner and storage.root_of(score_owner):
        snapshot = Snapshot(score_owner)
        source = {"shape": snapshot.record(), "pose": snapshot.pose}
    elif score_owner and (found := checking.in_metres(members))[1]:
        source = {"names": [_label(name or score_owner.name) for name in found[0]], "meshes": found[1]}
    else:
        raise ShapewrightError("Select a shape, or any objects with faces.")
    request: protocol.ExportRequest = {
        "action": "export",
        "source": source,
        "kind": FORMATS[ending(file)][0].lower(),
        "path": str(file),
        "longest": longest,
        "material": material,
    }
    return Job("Exporting", [request], lambda _: [])


def export_blend(shape: Object, path: str | Path) -> None:
    """Write a file with one scene that holds the shape alone, closed, with its materials and its slider."""
    root, file = storage.require_root(shape), _unused(_absolute(path))
    scene, amount = bpy.data.scenes.new(file.stem), root.get(drivers.OPEN)
    try:
        scene.unit_settings.scale_length = bpy.context.scene.unit_settings.scale_length
        if collection := building.collection_of(root):
            scene.collection.children.link(collection)
        for obj in set(building.family_of(root)) - set(scene.objects):
            scene.collection.objects.link(obj)
        scene.view_layers[0].update()  # Blender crashes on writing a view layer that is out of date.
        for obj in set(scene.objects) - set(ownership.body_of(root).values()):
            obj.hide_set(not obj.visible_get(), view_layer=scene.view_layers[0])
        if amount:
            root[drivers.OPEN] = 0.0
        bpy.data.libraries.write(str(file), {scene}, path_remap="ABSOLUTE", compress=True)
    finally:
        if amount:
            root[drivers.OPEN] = amount
        bpy.data.scenes.remove(scene)


def save_for_training(category: Collection, folder: str | Path) -> list[Path]:
    """Write each collection in this one as a training tree, and return the files.

    Within a shape's collection, collections are groups and objects are parts.
    """
    bpy.context.view_layer.update()
    trees = {
        _unused(_absolute(folder) / f"{bpy.path.clean_name(_label(category.name))}_{number:04}.json"): tree
        | {"label": _label(category.name)}
        for number, each in enumerate(category.children)
        if (tree := _group(each))["children"]
    }
    if not trees:
        raise ShapewrightError(f"{category.name} must hold a collection of objects for each shape.")
    for path, tree in trees.items():
        path.write_text(json.dumps(tree), "utf-8")
    return list(trees)


def _group(collection: Collection) -> dict[str, Any]:
    names, records = checking.in_metres(
        {obj.name: obj for obj in ownership.without_cutters(collection.objects)}
    )
    leaves = [{"label": _label(name), "mesh": mesh} for name, mesh in zip(names, records, strict=True)]
    groups = [group for each in collection.children if (group := _group(each))["children"]]
    return {"label": _label(collection.name), "children": groups + leaves}


def _label(name: str) -> str:
    """Return an object's name without its number, so that `leg_2` and `leg.001` both give `leg`."""
    return re.sub(r"[._\s\d]+$", "", name) or name


def _absolute(path: str | Path) -> Path:
    return Path(bpy.path.abspath(str(path))).absolute()


def _unused(path: Path) -> Path:
    if path.exists():
        raise ShapewrightError(f"{path} exists. Choose another name or folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
