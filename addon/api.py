"""Shapewright for scripts. Each call blocks, returns objects, and raises `ShapewrightError` on failure."""

from collections.abc import Iterable, Sequence

from bpy.types import Object

from . import actions, runner
from .actions import keep_variant, show_variant
from .errors import ShapewrightError
from .stored import parts_of, root_of

__all__ = [
    "ShapewrightError",
    "blend",
    "check",
    "generate",
    "keep_variant",
    "parts_of",
    "resample",
    "root_of",
    "show_variant",
]


def generate(
    category: str, *, count: int = 1, seed: int = 0, size: Sequence[float] | None = None, **options: object
) -> list[Object]:
    """The roots of new shapes. `options` are `generator`, `look`, `detail`, `faces` and `raw`."""
    metres = None if size is None else [float(length) for length in size]
    return runner.run(actions.generate(count, seed, category=category, size=metres, **options))


def resample(parts: Iterable[Object], *, seed: int = 0, variants: int = 1, **options: object) -> list[Object]:
    """The parts' new objects. `options` are `strength`, `shape_only`, `below_depth` and `raw`."""
    return runner.run(actions.resample(parts, seed, variants, **options))


def blend(first: Object, second: Object, share: float = 0.5, *, seed: int = 0) -> Object:
    """The root of a new shape, `share` of the way from the first to the second."""
    return runner.run(actions.blend([first, second], share, seed))[0]


def check(objects: Iterable[Object], material: str = "pine") -> list[Object]:
    """The objects that now hold fresh scores."""
    return runner.run(actions.check(objects, material))
