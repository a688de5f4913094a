"""Each action as a job: what to ask the worker, and what to do to the scene with its answer."""

import json
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from . import building, meshes, stored
from .errors import ShapewrightError
from .runner import Job, Objects

MOST_SHAPES = 1000
MOST_VARIANTS = 32


def generate(count: int = 1, seed: int = 0, **options: Any) -> Job:
    """New shapes at the 3D cursor."""
    requests = [
        {"action": "generate", "options": options | {"seed": each}}
        for each in _seeds(seed, count, MOST_SHAPES)
    ]
    return Job("Generating", requests, building.add_shapes)


def resample(objects: Iterable[Object], seed: int = 0, variants: int = 1, **options: Any) -> Job:
    """New versions of these parts. Of several variants the first is shown, and all are kept on the root."""
    chosen = list(objects)
    bpy.context.view_layer.update()
    roots = _roots(chosen)
    if not roots:
        raise ShapewrightError("Select a part of a generated shape first.")
    requests = []
    for root in roots:
        if root.library or root.override_library:
            raise ShapewrightError(f"{root.name} is linked from another file. Append it, or make it local.")
        parts, shape = stored.parts_of(root), stored.read_shape(root)
        paths = (
            []
            if options.get("below_depth") is not None
            else [path for path, obj in parts.items() if obj in chosen]
        )
        asked = options | {
            "paths": paths,
            "locked": [path for path, obj in parts.items() if obj.get(stored.LOCKED)],
        }
        common = {"action": "resample", "shape": shape, "pose": stored.flat(stored.to_metres(root))}
        requests += [
            common | {"options": asked | {"seed": each}} for each in _seeds(seed, variants, MOST_VARIANTS)
        ]
    identities = [root.session_uid for root in roots]

    def apply(results: list[dict[str, Any]]) -> Objects:
        batches = {
            _find(uid): results[index * variants : (index + 1) * variants]
            for index, uid in enumerate(identities)
        }
        for root, shapes in batches.items():
            building.targets_of(root, shapes[0])  # Refuse before anything has changed.
        replaced = []
        for root, shapes in batches.items():
            replaced += building.replace_parts(root, shapes[0])
            keep_variant(root)
            if variants > 1:
                root[stored.VARIANTS], root[stored.VARIANT] = json.dumps({"shapes": shapes}), [0, variants]
        building.select(replaced)
        return replaced

    return Job("Resampling", requests, apply)


def show_variant(root: Object, index: int) -> Objects:
    """Swap in one of the variants from the last resampling. The index wraps around."""
    if stored.VARIANTS not in root:
        raise ShapewrightError(f"{root.name} has no variants. Resample it with more than one.")
    shapes = stored.load(root, stored.VARIANTS)["shapes"]
    replaced = building.replace_parts(root, shapes[index % len(shapes)])
    root[stored.VARIANT] = [index % len(shapes), len(shapes)]
    building.select(replaced)
    return replaced


def keep_variant(root: Object) -> None:
    """Keep the variant that is shown, and forget the others."""
    for key in (stored.VARIANTS, stored.VARIANT):
        root.pop(key, None)


def blend(objects: Iterable[Object], share: float = 0.5, seed: int = 0) -> Job:
    """A new shape between the two that these objects belong to."""
    roots = _roots(objects)
    if len(roots) != 2:
        raise ShapewrightError(f"Select two part shapes to blend, not {len(roots)}.")
    request = {
        "action": "blend",
        "shapes": [stored.read_shape(root) for root in roots],
        "options": {"share": share, "seed": seed},
    }
    return Job("Blending", [request], building.add_shapes)


def check(objects: Iterable[Object], material: str = "pine") -> Job:
    """Score each generated shape among the objects, and all the other objects as one body, on the first."""
    objects = list(objects)
    bodies = {root: list(stored.parts_of(root).values()) for root in _roots(objects)}
    if others := [obj for obj in objects if stored.root_of(obj) is None]:
        bodies[others[0]] = others
    bpy.context.view_layer.update()
    arrays = {
        holder.session_uid: [mesh for obj in body if (mesh := meshes.read(obj, stored.to_metres(obj)))]
        for holder, body in bodies.items()
    }
    arrays = {uid: found for uid, found in arrays.items() if found}
    if not arrays:
        raise ShapewrightError("Select a shape, or any objects with faces.")

    def apply(results: list[dict[str, Any]]) -> Objects:
        holders = [_find(uid) for uid in arrays]
        for holder, scores in zip(holders, results, strict=True):
            stored.store_values(holder, scores)
        return holders

    return Job(
        "Checking",
        [
            {"action": "check", "meshes": found, "options": {"material": material}}
            for found in arrays.values()
        ],
        apply,
    )


def _seeds(first: int, count: int, most: int) -> range:
    if not 1 <= count <= most:
        raise ShapewrightError(f"The count must be from 1 to {most}, not {count}.")
    return range(first, first + count)


def _roots(objects: Iterable[Object]) -> list[Object]:
    return list(dict.fromkeys(root for obj in objects if (root := stored.root_of(obj))))


def _find(session_uid: int) -> Object:
    """An object held across a job may have been undone or deleted since."""
    for obj in bpy.data.objects:
        if obj.session_uid == session_uid:
            return obj
    raise ShapewrightError("The object was deleted while the worker ran. The scene is unchanged.")
