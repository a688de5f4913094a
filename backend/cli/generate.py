"""The commands that write shapes."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..pack import BUNDLED, bundled_names
from ..requests import DEFAULTS, Generate, Resample
from .check import verdict
from .options import (
    Cells,
    Count,
    Device,
    EncoderFolder,
    Faces,
    Out,
    PackFolder,
    Points,
    Prompt,
    PromptStrength,
    Raw,
    Seed,
    ShapePack,
    Unit,
    Up,
    span,
)

if TYPE_CHECKING:
    from ..geometry.mesh import Mesh
    from ..shape import Shape


def generate(
    out: Out,
    category: Annotated[
        str,
        Argument(help="Such as chair or night_stand; `doctor` lists them. With auto, the prompt chooses."),
    ] = "auto",
    generator: Annotated[str, Option(help="parts or surface; auto prefers parts.")] = Generate.generator,
    count: Count = 1,
    seed: Seed = 0,
    size: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="W D H", help=f"In metres, {span('size')}. The model chooses any that is 0."),
    ] = None,
    look: Annotated[str, Option(help="For parts: shaped or boxes.")] = Generate.look,
    detail: Annotated[
        float, Option(help=f"For parts: how finely curves are meshed, {span('detail')}.")
    ] = Generate.detail,
    faces: Faces = Generate.faces,
    cells: Cells = Generate.cells,
    prior: Annotated[str, Option(help="regularized, or base for comparison.")] = Generate.prior,
    palette: Annotated[
        str, Option(help="A set of materials, such as nordic_oak. With auto, the seed chooses.")
    ] = Generate.palette,
    prompt: Prompt = "",
    image: Annotated[str | None, Option(help="A picture of it. Needs the encoder.")] = None,
    prompt_strength: PromptStrength = Generate.prompt_strength,
    encoder: EncoderFolder = None,
    raw: Raw = False,
    points: Points = 0,
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Make new shapes, each as a GLB and a JSON file."""
    request = Generate(
        category,
        generator,
        seed + count - 1,
        size,
        raw,
        look,
        detail,
        faces,
        cells,
        prior,
        prompt,
        image,
        prompt_strength,
        palette,
    )
    from ..engine import Engine

    engine = Engine(pack, device, encoder)
    shapes = engine.generate_many(replace(request, seed=number) for number in range(seed, seed + count))
    _write(((shape, out / shape.name) for shape in shapes), points)


def resample(
    shape: Annotated[Path, Argument(help="A JSON file that this program wrote.")],
    out: Out,
    part: Annotated[list[str] | None, Option(help="A path such as chair/back. May be repeated.")] = None,
    lock: Annotated[list[str] | None, Option(help="A path to keep. Alone, all else is resampled.")] = None,
    below_depth: Annotated[int | None, Option(help="Resample everything below this depth.")] = None,
    strength: Annotated[
        float, Option(help="From 0, a slight variation, to 1, anything.")
    ] = Resample.strength,
    shape_only: Annotated[
        bool, Option("--shape-only", help="Keep the boxes, and reshape the leaves.")
    ] = False,
    prompt: Prompt = "",
    prompt_strength: PromptStrength = Generate.prompt_strength,
    encoder: EncoderFolder = None,
    count: Count = 1,
    seed: Seed = 0,
    raw: Raw = False,
    points: Points = 0,
    device: Device = "auto",
    pack: ShapePack = None,
) -> None:
    """Sample some parts of a shape again, and keep the rest."""
    from ..engine import Engine
    from ..files import shape_json

    original = shape_json.read(shape)
    engine = Engine(pack or _bundled_maker(original), device, encoder)
    paths = part or ([original.root.name] if lock and below_depth is None else [])
    options = (strength, lock or [], below_depth, shape_only, raw, prompt, prompt_strength)
    results = engine.resample_many(
        original, (Resample(paths, number, *options) for number in range(seed, seed + count))
    )
    word = "".join(filter(str.isalnum, paths[0].rpartition("/")[2])) if len(paths) == 1 else "resampled"
    _write(
        ((new, out / f"{shape.stem}_{word}_{number:04}") for number, new in enumerate(results, seed)), points
    )


def blend(
    first: Path,
    second: Path,
    out: Out,
    share: Annotated[float, Option(help="0 is like the first shape, and 1 like the second.")] = DEFAULTS[
        "share"
    ],
    seed: Seed = 0,
    device: Device = "auto",
    pack: ShapePack = None,
) -> None:
    """Make a shape between two shapes of one category, given as JSON files."""
    from ..engine import Engine
    from ..files.shape_json import read

    sources = read(first), read(second)
    shape = Engine(pack or _bundled_maker(*sources), device).blend(*sources, share, seed)
    _write([(shape, out / f"{first.stem}_{second.stem}_{round(100 * share):03}_{seed:04}")], 0)


def vary(
    source: Annotated[Path, Argument(help="A shape's JSON file, or a mesh file that faces the front.")],
    out: Out,
    strength: Annotated[float, Option(help="From 0, a near copy, to 1, anything.")] = DEFAULTS[
        "vary_strength"
    ],
    category: Annotated[str, Option(help="By default, what the source looks like.")] = "auto",
    count: Count = 1,
    seed: Seed = 0,
    faces: Faces = Generate.faces,
    cells: Cells = Generate.cells,
    up: Up = None,
    unit: Unit = None,
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Make new surfaces like a shape, or like a mesh of your own."""
    from ..engine import Engine
    from ..files import shape_json
    from ..files.meshes import reading

    original: Shape | list[Mesh]
    if source.suffix.lower() == ".json":
        original, read_as = shape_json.read(source), ""
    else:
        imported = reading.read(source, up, unit)
        original, read_as = imported.without_floor(), f"; {source.name} was {imported.read_as}"
    requests = (
        Generate(category, seed=number, faces=faces, cells=cells) for number in range(seed, seed + count)
    )
    shapes = Engine(pack, device).vary_many(original, requests, strength)
    _write(((shape, out / f"{source.stem}_varied_{shape.seed:04}") for shape in shapes), 0, read_as)


def fix(
    shape: Annotated[Path, Argument(help="A part shape's JSON file.")],
    out: Out,
    lock: Annotated[list[str] | None, Option(help="A path to keep. May be repeated.")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    pack: ShapePack = None,
) -> None:
    """Resample a shape's weakest or loose part until it scores better."""
    from ..engine import Engine
    from ..files.shape_json import read

    original = read(shape)
    fixed = Engine(pack or _bundled_maker(original), device).fix(original, seed, lock or [])
    _write([(fixed, out / f"{shape.stem}_fixed_{seed:04}")], 0)


def _bundled_maker(*shapes: "Shape") -> Path | None:
    """Return the folder of the first bundled pack that made one of these shapes, if any did."""
    names = (shape.provenance.get("pack", "") for shape in shapes)
    return next((BUNDLED / name for name in names if name in bundled_names()), None)


def _write(shapes: Iterable[tuple["Shape", Path]], points: int, ending: str = "") -> None:
    from ..files.writing import write

    for shape, stem in shapes:
        note = (
            "; the model found no other version of that part"
            if shape.provenance.get("changed") is False
            else ""
        )
        if missed := shape.provenance.get("traits_missed"):
            note += f"; no sample matched the prompt in: {', '.join(missed)}"
        print(f"{write(shape, stem, points)}: {verdict(shape.scores)}{note}{ending}", flush=True)
