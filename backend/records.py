"""What a shape records of how it was made. docs/reference/files.md describes the keys."""

from typing import Annotated, TypedDict

from msgspec import Meta

from .materials.library import Colour


class MaterialRule(TypedDict, total=False):
    """A material or a colour that a prompt asked for, and the parts that it is for."""

    finish: str
    """A material's name."""
    colour: Colour
    shade: Annotated[float, Meta(ge=0, le=100)]
    """A factor that lightens or darkens the colour."""
    role: str
    """The label of the parts that it is for."""
    paths: list[str]
    """Or else their paths."""


class Provenance(TypedDict, total=False):
    """The request, the model pack, and what was redrawn, repaired or resampled."""

    pack: str
    commercial_use: bool
    prior: str
    raw: bool
    size: list[float] | None
    detail: float
    faces: int
    cells: int
    draws: int
    crumbs_removed: int
    prompt: str
    image: str
    finishes: list[MaterialRule]
    traits_missed: list[str]
    resampled: list[str]
    resample_seed: int
    changed: bool
    blend: tuple[int, int, float]
    varied: float
