"""Shapewright for scripts. Each call blocks, returns objects, and raises `ShapewrightError` on failure."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from bpy.types import Collection, Object

from .errors import ShapewrightError
from .jobs import actions, checking, files, runner
from .jobs.actions import show_variant
from .jobs.files import save_for_training
from .jobs.resampling import keep_variant
from .scene.assets import fit, mark_asset
from .scene.joints import set_open
from .scene.ownership import parts_of
from .scene.storage import root_of
from .settings import DEFAULTS

__all__ = [
    "ShapewrightError",
    "blend",
    "check",
    "export",
    "fit",
    "fix",
    "generate",
    "keep_variant",
    "load",
    "mark_asset",
    "parts_of",
    "resample",
    "root_of",
    "save_for_training",
    "set_open",
    "show_variant",
    "vary",
]


def generate(
    category: str = "auto",
    *,
    count: int = 1,
    seed: int = 0,
    size: Sequence[float] | None = None,
    pack: str | Path | None = None,
    **options: Any,
) -> list[Object]:
    """Generate shapes at the 3D cursor, and return their roots.

    `pack` is a bundled model pack's name or a pack's folder. By default it is the one chosen in the panel.
    `options` are `generator`, `prompt`, `image`, `prompt_strength`, `look`, `detail`, `faces`, `cells`,
    `prior` and `raw`.
    """
    metres = None if size is None else [float(length) for length in size]
    return runner.run(actions.generate(count, seed, pack, category=category, size=metres, **options))


def resample(
    parts: Iterable[Object],
    *,
    seed: int = 0,
    variants: int = 1,
    replace_edited: bool = False,
    **options: Any,
) -> list[Object]:
    """Resample these parts, and return their new objects.

    `options` are `strength`, `prompt`, `shape_only`, `below_depth` and `raw`.
    """
    return runner.run(actions.resample(parts, seed, variants, replace_edited, **options))


def blend(first: Object, second: Object, share: float = DEFAULTS["share"], *, seed: int = 0) -> Object:
    """Make a new shape that is `share` of the way from the first to the second, and return its root."""
    return runner.run(actions.blend([first, second], share, seed))[0]


def vary(
    objects: Iterable[Object],
    strength: float = DEFAULTS["vary_strength"],
    *,
    count: int = 1,
    seed: int = 0,
    pack: str | Path | None = None,
    **options: Any,
) -> list[Object]:
    """Make new surfaces like a shape or like your own objects, with the options of `generate`."""
    return runner.run(actions.vary(objects, count, seed, strength, pack, **options))


def check(
    objects: Iterable[Object] | Collection, material: str = DEFAULTS["material"], **options: Any
) -> list[Object]:
    """Score these objects, and return those that now hold the scores. `options` are `load` and `accurate`."""
    chosen = checking.contents(objects) if isinstance(objects, Collection) else objects
    return runner.run(checking.check(chosen, material=material, **options))


def fix(shape: Object, *, seed: int = 0, **options: Any) -> list[Object]:
    """Resample a shape's weakest part until it scores better, and return that part's new objects.

    `options` are `material`, `load` and `accurate`, as for `check`.
    """
    return runner.run(actions.fix([shape], seed, **options))


def load(path: str | Path) -> Object:
    """Bring in a shape's JSON file at the 3D cursor, and return its root."""
    return runner.run(files.load(path))[0]


def export(
    shape: Object | Sequence[Object],
    path: str | Path,
    *,
    longest: float | None = None,
    material: str = DEFAULTS["material"],
) -> None:
    """Write .blend, .stl (`longest` side in millimetres), .urdf (of a `material`) or StructureNet's .json.

    For all but .blend, `shape` may also be the user's own objects, which are written as one body.
    """
    objects = [shape] if isinstance(shape, Object) else list(shape)
    if files.ending(path) == "blend":
        files.export_blend(next(iter(objects), None), path)
    else:
        runner.run(files.export(objects, path, longest=longest, material=material))
