"""Each action as a job: what to ask the worker, and what to do to the scene with its answer."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

import bpy
from bpy.types import Object

from .. import packs, settings
from ..errors import ShapewrightError
from ..scene import building, images, provenance, storage
from ..scene.snapshots import Snapshot
from . import checking
from .place_shapes import PlaceShapesJob
from .resampling import Resampling, show
from .runner import Job, Objects, run

if TYPE_CHECKING:
    from backend.files.shape_record import ShapeRecord
    from backend.service import protocol


def generate(count: int = 1, seed: int = 0, pack: str | Path | None = None, **options: Any) -> Job:
    """Return the job that puts new shapes at the 3D cursor."""
    request: protocol.GenerateRequest = {
        "action": "generate",
        "pack": str(packs.folder(pack)),
        "seeds": _seeds(seed, count, "count"),
        "options": _with_image_file(options),
    }
    return PlaceShapesJob("Generating", request, count)


def vary(
    objects: Iterable[Object],
    count: int,
    seed: int,
    strength: float,
    pack: str | Path | None = None,
    **options: Any,
) -> Job:
    """Return the job that makes new surfaces like one shape, or like any other objects that face -Y."""
    bpy.context.view_layer.update()
    found = checking.bodies(objects)
    if len(found) != 1:
        raise ShapewrightError("Select one shape to vary, or the objects of one piece of furniture.")
    ((score_owner, members),) = found.items()
    is_shape = storage.SHAPE in score_owner
    request: protocol.VaryRequest = {
        "action": "vary",
        "pack": str(packs.folder(pack)),
        "seeds": _seeds(seed, count, "count"),
        "options": _with_image_file({"category": "auto"} | options),
        "strength": strength,
        "source": Snapshot(score_owner).record() if is_shape else checking.in_metres(members)[1],
    }
    return PlaceShapesJob("Varying", request, count)


def _with_image_file(options: dict[str, Any]) -> protocol.GenerateOptions:
    return cast("protocol.GenerateOptions", options | {"image": images.path_of(options.get("image"))})


def resample(
    objects: Iterable[Object],
    seed: int = 0,
    variants: int = 1,
    replace_edited: bool = False,
    **options: Unpack[protocol.ResampleOptions],
) -> Job:
    """Return the job that resamples these parts. It shows the first variant, and stores all on the root."""
    chosen, seeds = list(objects), _seeds(seed, variants, "variants")
    plans = [Resampling(root, chosen, options.get("below_depth"), replace_edited) for root in _roots(chosen)]
    requests = [request for plan in plans for request in plan.resample_requests(seeds, options)]
    return _new_parts("Resampling", plans, requests)


def fix(objects: Iterable[Object], seed: int = 0, **options: Unpack[protocol.CheckOptions]) -> Job:
    """Return the job that resamples the weakest part of each of these shapes until its score improves."""
    plans = [Resampling(root, [], depth=1) for root in _roots(objects)]
    return _new_parts("Fixing", plans, [plan.fix_request(seed, options) for plan in plans])


def _roots(objects: Iterable[Object]) -> Objects:
    if not (roots := storage.roots_of(objects)):
        raise ShapewrightError("Select a part of a generated shape first.")
    return roots


def _new_parts(title: str, plans: list[Resampling], requests: list[protocol.Request]) -> Job:
    notes: list[str] = []

    def apply(results: list[ShapeRecord]) -> Objects:
        count = len(requests) // len(plans)
        batches = {plan: results[index * count : (index + 1) * count] for index, plan in enumerate(plans)}
        for plan, shapes in batches.items():
            plan.require_applicable(shapes)  # Refuse before anything has changed.
        replaced = [obj for plan, shapes in batches.items() for obj in plan.apply(shapes, notes)]
        building.select(replaced)
        return replaced

    return Job(title, requests, apply, notes=notes)


def variant(root: Object, index: int) -> Job:
    """Return the job that swaps in a variant from the last resampling. The index wraps around."""
    if storage.VARIANTS not in root:
        raise ShapewrightError(f"{root.name} has no variants. Resample it with more than one.")
    shapes = storage.load(root, storage.VARIANTS).get("shapes")
    if not shapes or not isinstance(shapes, list):
        raise ShapewrightError(f"The variants of {root.name} are damaged.")
    notes: list[str] = []

    def apply(results: list[ShapeRecord]) -> Objects:
        if replaced := show(root, results[0], notes):
            root[storage.VARIANT] = [index % len(shapes), len(shapes)]
            building.select(replaced)
        return replaced

    # The worker refuses a damaged variant, such as one with a mesh that would crash Blender.
    request: protocol.VerifyRequest = {"action": "verify", "shape": shapes[index % len(shapes)]}
    return Job("Showing", [request], apply, notes=notes)


def show_variant(root: Object, index: int) -> Objects:
    """Show a variant, and return its objects. Parts that have been locked or taken over since then stay."""
    return run(variant(root, index))


def blend(objects: Iterable[Object], share: float, seed: int) -> Job:
    """Return the job that makes a new shape between the two that these objects belong to."""
    roots = storage.roots_of(objects)
    if len(roots) != 2:
        raise ShapewrightError(f"Select two shapes to blend, not {len(roots)}.")
    request: protocol.BlendRequest = {
        "action": "blend",
        "pack": str(provenance.pack_for(*roots)),
        "shapes": [Snapshot(root).record() for root in roots],
        "share": share,
        "seed": seed,
    }
    return PlaceShapesJob("Blending", request)


def _seeds(first: int, count: int, option: str) -> list[int]:
    """Return consecutive seeds, and refuse a count that is outside the limits of this option."""
    low, high = (settings.NUMBERS[option][end] for end in ("min", "max"))
    if not low <= count <= high:
        raise ShapewrightError(f"The count must be from {low} to {high}, not {count}.")
    return list(range(first, first + count))
