"""Each action as a job: what to ask the worker, and what to do to the scene with its answer."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ..errors import ShapewrightError
from ..scene import building, images, storage
from ..scene.snapshots import Snapshot
from . import checking
from .place_shapes import PlaceShapesJob
from .resampling import Resampling, show
from .runner import Job, Objects, run

MAX_SHAPES = 1000
MAX_VARIANTS = 32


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
    ((score_owner, members),) = found.items()
    source = (
        {"shape": Snapshot(score_owner).record()}
        if storage.SHAPE in score_owner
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
    options = options | {"image": images.path_of(options.get("image"))}
    return PlaceShapesJob(
        title, request | {"options": options, "seeds": list(_seeds(seed, count, MAX_SHAPES))}, count
    )


def resample(
    objects: Iterable[Object], seed: int = 0, variants: int = 1, replace_edited: bool = False, **options: Any
) -> Job:
    """New versions of these parts. Of several variants the first is shown, and all are kept on the root."""
    chosen, seeds = list(objects), _seeds(seed, variants, MAX_VARIANTS)
    plans = [Resampling(root, chosen, options.get("below_depth"), replace_edited) for root in _roots(chosen)]
    return _new_parts("Resampling", "resample", plans, [options | {"seed": each} for each in seeds])


def fix(objects: Iterable[Object], seed: int = 0, **check: Any) -> Job:
    """Resample the weakest part of each of these shapes until its score improves."""
    plans = [Resampling(root, [], depth=1) for root in _roots(objects)]
    return _new_parts("Fixing", "fix", plans, [{"seed": seed, "check": check}])


def _roots(objects: Iterable[Object]) -> Objects:
    if not (roots := storage.roots_of(objects)):
        raise ShapewrightError("Select a part of a generated shape first.")
    return roots


def _new_parts(title: str, action: str, plans: list[Resampling], variants: list[dict[str, Any]]) -> Job:
    requests = [request for plan in plans for request in plan.requests(action, variants)]
    notes: list[str] = []

    def apply(results: list[dict[str, Any]]) -> Objects:
        count = len(variants)
        batches = {plan: results[index * count : (index + 1) * count] for index, plan in enumerate(plans)}
        for plan, shapes in batches.items():
            plan.require_applicable(shapes)  # Refuse before anything has changed.
        replaced = [obj for plan, shapes in batches.items() for obj in plan.apply(shapes, notes)]
        building.select(replaced)
        return replaced

    return Job(title, requests, apply, notes=notes)


def variant(root: Object, index: int) -> Job:
    """Swap in one of the variants from the last resampling. The index wraps around."""
    if storage.VARIANTS not in root:
        raise ShapewrightError(f"{root.name} has no variants. Resample it with more than one.")
    shapes = storage.load(root, storage.VARIANTS).get("shapes")
    if not shapes or not isinstance(shapes, list):
        raise ShapewrightError(f"The variants of {root.name} are damaged.")
    notes: list[str] = []

    def apply(results: list[dict[str, Any]]) -> Objects:
        if replaced := show(root, results[0], notes):
            root[storage.VARIANT] = [index % len(shapes), len(shapes)]
            building.select(replaced)
        return replaced

    # The worker refuses what has been tampered with, such as a mesh that would crash Blender.
    request = {"action": "verify", "shape": shapes[index % len(shapes)], "options": {}}
    return Job("Showing", [request], apply, notes=notes)


def show_variant(root: Object, index: int) -> Objects:
    """Show a variant, and return its objects. Parts that have been locked or taken over since then stay."""
    return run(variant(root, index))


def blend(objects: Iterable[Object], share: float = 0.5, seed: int = 0) -> Job:
    """A new shape between the two that these objects belong to."""
    roots = storage.roots_of(objects)
    if len(roots) != 2:
        raise ShapewrightError(f"Select two shapes to blend, not {len(roots)}.")
    request = {
        "action": "blend",
        "shapes": [Snapshot(root).record() for root in roots],
        "options": {"share": share, "seed": seed},
    }
    return PlaceShapesJob("Blending", request)


def _seeds(first: int, count: int, most: int) -> range:
    if not 1 <= count <= most:
        raise ShapewrightError(f"The count must be from 1 to {most}, not {count}.")
    return range(first, first + count)
