"""What can be asked of the engine. Each request checks its own limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from .errors import ShapewrightError, require_among, require_within
from .records import Provenance

DEFAULT_PACK = "research"
GENERATORS = ("auto", "parts", "surface")
FORMATS = ("glb", "obj", "stl", "urdf", "structurenet")
LOOKS = ("shaped", "boxes")
MAX_SEED = 2**31 - 1
"""The largest integer that Blender stores."""
SIZES = (0.05, 10.0)
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
DETAILS = (0.25, 4.0)
MIN_FACES = 500
CELLS = (32, 256)
PROMPT_STRENGTHS = (0.0, 4.0)
MAX_PROMPT_LENGTH = 1000


def require_export(kind: str, longest: float | None) -> None:
    """Refuse an export's options."""
    if kind == "blend":
        raise ShapewrightError("Only Blender writes .blend. Run this as: blender -c shapewright export ...")
    require_among("format", kind, FORMATS)
    require_within("longest side in millimetres", 1 if longest is None else longest, (1, 100_000))


def _require_prompt(prompt: str, strength: float) -> None:
    require_within("prompt's strength", strength, PROMPT_STRENGTHS)
    require_within("prompt's length", len(prompt), (0, MAX_PROMPT_LENGTH))


@dataclass(frozen=True)
class Generate:
    """One new shape."""

    category: str
    """`auto` lets the prompt or the image choose, or the shape that is varied."""
    generator: str = "auto"
    """`auto` is `parts` for the categories that it has, and `surface` for the rest."""
    seed: int = 0
    size: Sequence[float] | None = None
    """Width, depth and height in metres. The model chooses any that is 0."""
    raw: bool = False
    """The model's first sample, neither redrawn nor repaired."""
    look: str = "shaped"
    detail: float = 1.0
    """For parts: how finely curves are meshed."""
    faces: int = 20_000
    """The most triangles, or 0 for no limit."""
    cells: int = 128
    """For a surface: how finely its field is meshed, along each side."""
    prior: str = "regularized"
    """Or `base`, which was trained as long on data alone."""
    prompt: str = ""
    image: str | None = None
    """A picture's path."""
    prompt_strength: float = 1.0
    """From 0, which leaves the prompt only the category and materials, to 4."""

    def __post_init__(self) -> None:
        _require_prompt(self.prompt, self.prompt_strength)
        require_within("number of cells", self.cells, CELLS)
        require_among("generator", self.generator, GENERATORS)
        require_among("look", self.look, LOOKS)
        require_within("seed", self.seed, (0, MAX_SEED))
        require_within("detail", self.detail, DETAILS)
        if self.faces and self.faces < MIN_FACES:
            raise ShapewrightError(f"The face budget must be at least {MIN_FACES}, or 0 for none.")
        if self.size is not None:
            if len(self.size) != 3:
                raise ShapewrightError("A size is three numbers: width, depth and height.")
            for length in filter(None, self.size):
                require_within("size in metres", length, SIZES)
            object.__setattr__(self, "size", tuple(map(float, self.size)) if any(self.size) else None)

    @property
    def provenance(self) -> Provenance:
        """What a shape records of the request, whichever generator makes it."""
        return {
            "prior": self.prior,
            "raw": self.raw,
            "size": None if self.size is None else list(self.size),
            "faces": self.faces,
        }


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
    prompt: str = ""
    prompt_strength: float = 1.0

    def __post_init__(self) -> None:
        _require_prompt(self.prompt, self.prompt_strength)
        require_within("seed", self.seed, (0, MAX_SEED))
        require_within("strength", self.strength, (0, 1))


@dataclass(frozen=True)
class Check:
    """How to check a shape."""

    material: str = "pine"
    load: float = 100.0
    """Kilograms on the seat or the top."""
    accurate: bool = False
    """Solve for the worst loads, on a finer grid, in place of estimating their stress."""

    def __post_init__(self) -> None:
        require_within("load in kilograms", self.load, (0, 100_000))
