"""The engine's requests, and their limits and defaults. Each request refuses values outside its limits."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import ShapewrightError, require_among, require_within
from .materials.palettes import PALETTES
from .records import Provenance

_SETTINGS = tomllib.loads(Path(__file__).with_name("settings.toml").read_text("utf-8"))
LIMITS: dict[str, tuple[Any, Any]] = {
    name: (each["min"], each["max"]) for name, each in _SETTINGS["numbers"].items()
}
"""The smallest and the largest value of each numeric option."""
DEFAULTS: dict[str, Any] = _SETTINGS["defaults"] | {
    name: each["default"] for name, each in _SETTINGS["numbers"].items()
}
DEFAULT_PACK: str = _SETTINGS["packs"]["default"]
RENAMED_PACKS: dict[str, str] = _SETTINGS["packs"]["renamed"]
SHARP_DEGREES: float = _SETTINGS["sharp_degrees"]
MAX_SEED: int = LIMITS["seed"][1]
SIZES, DETAILS = LIMITS["size"], LIMITS["detail"]
GENERATORS = ("auto", "parts", "surface")
FORMATS = ("glb", "obj", "stl", "urdf", "structurenet")
LOOKS = ("shaped", "boxes")
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}


def require_export(kind: str, longest: float | None) -> None:
    """Refuse an unknown export format, or a longest side that is outside its limits."""
    if kind == "blend":
        raise ShapewrightError("Only Blender writes .blend. Run this as: blender -c shapewright export ...")
    require_among("format", kind, FORMATS)
    if longest is not None:
        require_within("longest side in millimetres", longest, LIMITS["longest"])


def _require_prompt(prompt: str, strength: float) -> None:
    require_within("prompt's strength", strength, LIMITS["prompt_strength"])
    require_within("prompt's length", len(prompt), LIMITS["prompt_length"])


@dataclass(frozen=True)
class Generate:
    """A request for one new shape."""

    category: str
    """`auto` lets the prompt or the image choose, or the shape that is varied."""
    generator: str = DEFAULTS["generator"]
    """`auto` is `parts` for the categories that it has, and `surface` for the rest."""
    seed: int = DEFAULTS["seed"]
    size: Sequence[float] | None = None
    """Width, depth and height in metres. The model chooses any that is 0."""
    raw: bool = False
    """Whether to take the model's first sample, with no rejection sampling and no repair."""
    look: str = DEFAULTS["look"]
    detail: float = DEFAULTS["detail"]
    """How finely the curves of parts are meshed."""
    faces: int = DEFAULTS["faces"]
    """The largest number of triangles, or 0 for no limit."""
    cells: int = DEFAULTS["cells"]
    """The cells along each side of the grid on which a surface is meshed."""
    prior: str = DEFAULTS["prior"]
    """`regularized` was also taught by the checker, and `base` was trained as long on the data alone."""
    prompt: str = ""
    image: str | None = None
    """A picture's path."""
    prompt_strength: float = DEFAULTS["prompt_strength"]
    """At 0, the prompt chooses only the category and the materials."""
    palette: str = DEFAULTS["palette"]
    """The name of a set of materials. With `auto`, the seed chooses it."""

    def __post_init__(self) -> None:
        _require_prompt(self.prompt, self.prompt_strength)
        require_within("number of cells", self.cells, LIMITS["cells"])
        require_among("generator", self.generator, GENERATORS)
        require_among("palette", self.palette, ["auto", *PALETTES])
        require_among("look", self.look, LOOKS)
        require_within("seed", self.seed, LIMITS["seed"])
        require_within("detail", self.detail, DETAILS)
        if self.faces and self.faces < (fewest := LIMITS["faces"][0]):
            raise ShapewrightError(f"The face budget must be at least {fewest}, or 0 for none.")
        if self.size is not None:
            if len(self.size) != 3:
                raise ShapewrightError("A size is three numbers: width, depth and height.")
            for length in filter(None, self.size):
                require_within("size in metres", length, SIZES)
            object.__setattr__(self, "size", tuple(map(float, self.size)) if any(self.size) else None)

    @property
    def provenance(self) -> Provenance:
        """What a shape records of the request, whichever generator makes it."""
        size = None if self.size is None else list(self.size)
        recorded = Provenance(prior=self.prior, raw=self.raw, size=size, faces=self.faces)
        return recorded if self.palette == "auto" else recorded | {"palette": self.palette}


@dataclass(frozen=True)
class Resample:
    """A request for new versions of some parts of a shape."""

    paths: Sequence[str] = ()
    seed: int = DEFAULTS["seed"]
    strength: float = DEFAULTS["resample_strength"]
    """Near 0 the parts vary slightly, and at 1 they are sampled afresh."""
    locked: Sequence[str] = ()
    below_depth: int | None = None
    """Everything below this depth is resampled too. At 1, only the top-level parts' boxes are kept."""
    shape_only: bool = False
    """Keep the tree and its boxes, and give the leaves new shapes."""
    raw: bool = False
    prompt: str = ""
    prompt_strength: float = DEFAULTS["prompt_strength"]

    def __post_init__(self) -> None:
        _require_prompt(self.prompt, self.prompt_strength)
        require_within("seed", self.seed, LIMITS["seed"])
        require_within("strength", self.strength, LIMITS["resample_strength"])


@dataclass(frozen=True)
class Check:
    """The material, the load and the accuracy with which to check a shape."""

    material: str = DEFAULTS["material"]
    load: float = DEFAULTS["load"]
    """Kilograms on the seat or the top."""
    accurate: bool = False
    """Solve for the worst loads, on a finer grid, in place of estimating their stress."""

    def __post_init__(self) -> None:
        require_within("load in kilograms", self.load, LIMITS["load"])
