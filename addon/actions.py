"""Each action as a job: what to ask the worker, and what to do to the scene with its answer."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy.types import Object

from . import building, checking, pictures, stored
from .arrivals import Arrivals
from .errors import ShapewrightError
from .runner import Job, Objects, run

MOST_SHAPES = 1000
MOST_VARIANTS = 32


def generate(count: int = 1, seed: int = 0, **options: Any) -> Job:
    """New shapes at the 3D cursor."""
    return _new_shapes("Generating", {"action": "generate"}, count, seed, options)


def vary(
    objects: Iterable[Object], count: int = 1, seed: int = 0, strength: float = 0.5, **options: Any
) -> Job:
    """New surfaces like one generated shape, or like any other objects, which must face -Y."""
    bpy.context.view_layer.update()
    found = checking.bodies(objects)
    if len(found) != 1:
        raise ShapewrightError("Select one shape to vary, or the objects of one piece of furniture.")
    ((holder, members),) = found.items()
    source = (
        {"shape": stored.read_shape(holder)}
        if stored.SHAPE in holder
        else {"meshes": checking.in_metres(members)[1]}
    )
    return _new_shapes(
        "Varying",
        {"action": "vary", "strength": strength} | source,
        count,
        seed,
        {"category": "auto"} | options,
    )


def _new_shapes(title: str, request: dict[str, Any], count: int, seed: int, options: dict[str, Any]) -> Job:
    options = options | {"image": pictures.path_of(options.get("image"))}
    return Arrivals(
        title, request | {"options": options, "seeds": list(_seeds(seed, count, MOST_SHAPES))}, count
    )


def resample(objects: Iterable[Object], seed: int = 0, variants: int = 1, **options: Any) -> Job:
    """New versions of these parts. Of several variants the first is shown, and all are kept on the root."""
    chosen = list(objects)

    def asked(parts: dict[str, Object]) -> list[dict[str, Any]]:
        paths = (
            []
            if options.get("below_depth") is not None
            else [path for path, obj in parts.items() if obj in chosen]
        )
        return [options | {"paths": paths, "seed": each} for each in _seeds(seed, variants, MOST_VARIANTS)]

    return _new_parts("Resampling", "resample", chosen, variants, asked)


def fix(objects: Iterable[Object], seed: int = 0, **check: Any) -> Job:
    """Resample the weakest part of each of these shapes until its score improves."""
    return _new_parts("Fixing", "fix", list(objects), 1, lambda _: [{"seed": seed, "check": check}])


def _new_parts(
    title: str,
    action: str,
    chosen: list[Object],
    variants: int,
    asked: Callable[[dict[str, Object]], list[dict[str, Any]]],
) -> Job:
    bpy.context.view_layer.update()
    roots = stored.roots_of(chosen)
    if not roots:
        raise ShapewrightError("Select a part of a generated shape first.")
    requests = []
    for root in roots:
        if root.library or root.override_library:
            raise ShapewrightError(f"{root.name} is linked from another file. Append it, or make it local.")
        parts = stored.parts_of(root)
        locked = [path for path, obj in parts.items() if obj.get(stored.LOCKED)]
        common = {
            "action": action,
            "shape": stored.read_shape(root),
            "pose": stored.flat(stored.to_metres(root)),
        }
        requests += [common | {"options": options | {"locked": locked}} for options in asked(parts)]
    identities = [root.session_uid for root in roots]

    def apply(results: list[dict[str, Any]]) -> Objects:
        batches = {
            stored.find(uid): results[index * variants : (index + 1) * variants]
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

    return Job(title, requests, apply)


def show_variant(root: Object, index: int) -> Objects:
    """Swap in one of the variants from the last resampling. The index wraps around."""
    if stored.VARIANTS not in root:
        raise ShapewrightError(f"{root.name} has no variants. Resample it with more than one.")
    shapes = stored.load(root, stored.VARIANTS).get("shapes")
    if not shapes or not isinstance(shapes, list):
        raise ShapewrightError(f"The variants of {root.name} are damaged.")
    # The worker refuses what has been tampered with, such as a mesh that would crash Blender.
    request = {"action": "verify", "shape": shapes[index % len(shapes)], "options": {}}
    replaced = run(Job("Showing", [request], lambda results: building.replace_parts(root, results[0])))
    root[stored.VARIANT] = [index % len(shapes), len(shapes)]
    building.select(replaced)
    return replaced


def keep_variant(root: Object) -> None:
    """Keep the variant that is shown, and forget the others."""
    for key in (stored.VARIANTS, stored.VARIANT):
        root.pop(key, None)


def blend(objects: Iterable[Object], share: float = 0.5, seed: int = 0) -> Job:
    """A new shape between the two that these objects belong to."""
    roots = stored.roots_of(objects)
    if len(roots) != 2:
        raise ShapewrightError(f"Select two shapes to blend, not {len(roots)}.")
    request = {
        "action": "blend",
        "shapes": [stored.read_shape(root) for root in roots],
        "options": {"share": share, "seed": seed},
    }
    return Arrivals("Blending", request)


def _seeds(first: int, count: int, most: int) -> range:
    if not 1 <= count <= most:
        raise ShapewrightError(f"The count must be from 1 to {most}, not {count}.")
    return range(first, first + count)
