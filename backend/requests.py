"""What can be asked of the engine. Each request checks its own limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from .errors import ShapewrightError

GENERATORS = ("auto", "parts", "surface")
LOOKS = ("shaped", "boxes")
LAST_SEED = 2**31 - 1
"""The largest integer that Blender stores."""
SIZES = (0.05, 10.0)
DETAILS = (0.25, 4.0)
FEWEST_FACES = 500


def require_within(name: str, value: float, limits: tuple[float, float]) -> None:
    """Refuse a number that is outside its limits, or is no number."""
    if not limits[0] <= value <= limits[1]:
        raise ShapewrightError(f"The {name} must be from {limits[0]} to {limits[1]}, not {value}.")


def require_among(name: str, value: str, choices: Sequence[str]) -> None:
    """Refuse an unknown name."""
    if value not in choices:
        raise ShapewrightError(f"There is no {name} {value!r}. Choose from: {', '.join(choices)}.")


@dataclass(frozen=True)
class Generate:
    """One new shape."""

    category: str
    generator: str = "auto"
    """`auto` is `parts` for the categories that it has, and `surface` for the rest."""
    seed: int = 0
    size: Sequence[float] | None = None
    """Width, depth and height in metres."""
    raw: bool = False
    """The model's first sample, neither redrawn nor repaired."""
    look: str = "shaped"
    detail: float = 1.0
    """For parts: how finely curves are meshed."""
    faces: int = 20_000
    """For a surface: the most triangles, or 0 for no limit."""

    def __post_init__(self) -> None:
        require_among("generator", self.generator, GENERATORS)
        require_among("look", self.look, LOOKS)
        require_within("seed", self.seed, (0, LAST_SEED))
        require_within("detail", self.detail, DETAILS)
        if self.faces and self.faces < FEWEST_FACES:
            raise ShapewrightError(f"The face budget must be at least {FEWEST_FACES}, or 0 for none.")
        if self.size is not None and len(self.size) != 3:
            raise ShapewrightError("A size is three numbers: width, depth and height.")
        for length in () if self.size is None else self.size:
            require_within("size in metres", length, SIZES)


@dataclass(frozen=True)
class Resample:
    """New versions of some parts of a shape."""

    paths: Sequence[str] = ()
    seed: int = 0
    strength: float = 1.0
    """From a slight variation, near 0, to anything, at 1."""
    locked: Sequence[str] = ()
    below_depth: int | None = None
    """Also everything below this depth: 1 keeps only the top-level parts' boxes."""
    shape_only: bool = False
    """Keep the tree and its boxes, and give the leaves new shapes."""
    raw: bool = False

    def __post_init__(self) -> None:
        require_within("seed", self.seed, (0, LAST_SEED))
        require_within("strength", self.strength, (0, 1))
