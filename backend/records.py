"""What a shape records: its scores, and how it was made. These keys are stored in files."""

from typing import Annotated, TypedDict

from msgspec import Meta

from .materials.library import Colour


class Scores(TypedDict, total=False):
    """The checker's verdict. docs/reference/checks.md defines each score."""

    pieces: Annotated[int, Meta(ge=0, lt=2**31)]
    stands: bool
    tip_angle_deg: float
    tip_force_n: float
    mass_kg: float
    first_frequency_hz: float | None
    physical: float
    geometric: float
    quality: float
    estimated: bool
    load_kg: float
    deflection_mm: float
    safety_factor: float
    settled_deg: float
    floor: str
    weakest: str
    weakest_part: str
    weakest_at: list[float]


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
    palette: str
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
    finishing_seed: Annotated[int, Meta(ge=0)]
    blend: tuple[int, int, float]
    varied: float
