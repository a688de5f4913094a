"""The `shapewright` command. Heavy imports wait until a command needs them."""

import json
import logging
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from .errors import ShapewrightError
from .requests import Generate, Resample

if TYPE_CHECKING:
    from .shape import Shape

app = typer.Typer(
    help="Generate furniture that is editable, real-sized and stands up.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Out = Annotated[Path, Option(help="The folder to write to.")]
Count = Annotated[int, Option(min=1, help="How many; number i uses the seed plus i.")]
Seed = Annotated[int, Option(help="The first seed.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
PackFolder = Annotated[Path | None, Option(help="A model pack's folder, in place of the bundled one.")]
Raw = Annotated[bool, Option("--raw", help="The model's first sample, neither redrawn nor repaired.")]
Points = Annotated[int, Option(min=0, max=10_000_000, help="Also write this many surface points as PLY.")]
Data = Annotated[Path | None, Option(help="The source data. Needed until --work holds it prepared.")]
Work = Annotated[Path, Option(help="The folder for prepared data and checkpoints.")]


@app.command()
def generate(
    category: Annotated[str, Argument(help="Such as chair, table or night_stand; `doctor` lists them.")],
    out: Out,
    generator: Annotated[str, Option(help="parts or surface; auto prefers parts.")] = Generate.generator,
    count: Count = 1,
    seed: Seed = 0,
    size: Annotated[tuple[float, float, float] | None, Option(metavar="W D H", help="In metres.")] = None,
    look: Annotated[str, Option(help="For parts: shaped or boxes.")] = Generate.look,
    detail: Annotated[float, Option(help="For parts: how finely curves are meshed.")] = Generate.detail,
    faces: Annotated[int, Option(help="For a surface: the most triangles; 0 is no limit.")] = Generate.faces,
    raw: Raw = False,
    points: Points = 0,
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Make new shapes, each as a GLB and a JSON file."""
    request = Generate(category, generator, seed + count - 1, size, raw, look, detail, faces)
    from .engine import Engine

    engine = Engine(pack, device)
    shapes = (engine.generate(replace(request, seed=number)) for number in range(seed, seed + count))
    _write(((shape, out / f"{category}_{shape.generator}_{shape.seed:04}") for shape in shapes), points)


@app.command()
def resample(
    shape: Annotated[Path, Argument(help="A JSON file that this program wrote.")],
    out: Out,
    part: Annotated[list[str] | None, Option(help="A path such as chair/back. May be repeated.")] = None,
    lock: Annotated[list[str] | None, Option(help="A path to keep. Alone, all else is resampled.")] = None,
    below_depth: Annotated[int | None, Option(help="Resample everything below this depth.")] = None,
    strength: Annotated[float, Option(help="From 0, a slight variation, to 1, anything.")] = 1.0,
    shape_only: Annotated[
        bool, Option("--shape-only", help="Keep the boxes, and reshape the leaves.")
    ] = False,
    count: Count = 1,
    seed: Seed = 0,
    raw: Raw = False,
    points: Points = 0,
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Draw some parts of a shape again, and keep the rest."""
    from .engine import Engine
    from .files import shape_json

    original, engine = shape_json.read(shape), Engine(pack, device)
    paths = part or ([original.root.name] if lock and below_depth is None else [])
    results = (
        engine.resample(original, Resample(paths, number, strength, lock or [], below_depth, shape_only, raw))
        for number in range(seed, seed + count)
    )
    word = "".join(filter(str.isalnum, paths[0].rpartition("/")[2])) if len(paths) == 1 else "resampled"
    _write(
        ((new, out / f"{shape.stem}_{word}_{number:04}") for number, new in enumerate(results, seed)), points
    )


@app.command()
def blend(
    first: Path,
    second: Path,
    out: Out,
    share: Annotated[float, Option(help="0 is like the first shape, and 1 like the second.")] = 0.5,
    seed: Seed = 0,
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Make a shape between two part shapes of one category, given as JSON files."""
    from .engine import Engine
    from .files.shape_json import read

    shape = Engine(pack, device).blend(read(first), read(second), share, seed)
    _write([(shape, out / f"{first.stem}_{second.stem}_{round(100 * share):03}_{seed:04}")], 0)


@app.command()
def check(
    files: Annotated[list[str], Argument(help="GLB, OBJ, OFF, PLY or STL meshes, or shapes' JSON files.")],
    material: Annotated[str, Option(help="pine, oak, steel or pla.")] = "pine",
    up: Annotated[str | None, Option(help="y or z. By default y for GLB, and z for the rest.")] = None,
    unit: Annotated[str, Option(help="m, cm, mm or in.")] = "m",
    as_json: Annotated[bool, Option("--json", help="One JSON object per line.")] = False,
) -> None:
    """Score mesh files: pieces, stance and mass."""
    from .checks.scores import score
    from .files import shape_json
    from .files.reading import read_meshes

    failed = False
    for file in files:
        path = Path(file)
        try:
            meshes = (
                shape_json.read(path).meshes()
                if path.suffix.lower() == ".json"
                else read_meshes(path, up, unit)
            )
            result = score(meshes, material)
        except (ShapewrightError, OSError) as error:
            result, failed = {"error": str(error)}, True
        print(json.dumps({"file": file} | result) if as_json else f"{file}: {_verdict(result)}", flush=True)
    raise typer.Exit(failed)


@app.command()
def train(
    out: Annotated[Path, Option(help="The model pack's folder.")] = Path("runs/pack"),
    data: Data = None,
    work: Work = Path("runs"),
    recipe: Annotated[str | None, Option(help="cpu, cuda or rehearsal. By default, the device's.")] = None,
    stage: Annotated[list[str] | None, Option(help="Train only this network. May be repeated.")] = None,
    minutes: Annotated[
        float | None, Option(min=0.001, help="The time for all stages, earlier runs included.")
    ] = None,
    prepare_only: Annotated[bool, Option("--prepare-only", help="Stop once the data is prepared.")] = False,
    fuse: Annotated[bool, Option("--compile", help="Use torch.compile; needs a C++ compiler.")] = False,
    device: Device = "auto",
) -> None:
    """Train a model pack. The same command goes on from its last checkpoint."""
    from . import devices
    from .training import run

    workspace, chosen = run.Workspace(work, data), devices.choose(device)
    if prepare_only:
        print(
            f"{work} holds {len(workspace.solids.solids)} solids and {len(workspace.trees.category)} trees."
        )
    else:
        run.train(workspace, out, recipe or chosen.type, stage or [], chosen, minutes, fuse)


@app.command()
def evaluate(
    generator: Annotated[str, Option(help="parts or surface.")],
    category: Annotated[list[str] | None, Option(help="By default, all. May be repeated.")] = None,
    count: Annotated[int | None, Option(min=2, help="How many seeds: 200, or 8 with --resampling.")] = None,
    resampling: Annotated[
        bool, Option("--resampling", help="Measure the diversity of resampling instead.")
    ] = False,
    out: Annotated[Path | None, Option(help="A folder for contact sheets.")] = None,
    data: Data = None,
    work: Work = Path("runs"),
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Measure a generator against the test split. Prints one JSON object per category."""
    from .engine import Engine
    from .training import evaluation
    from .training.run import Workspace

    engine, workspace = Engine(pack, device), Workspace(work, data)
    count = count or (8 if resampling else 200)
    for figures in evaluation.evaluate(engine, workspace, generator, category or [], count, resampling, out):
        print(json.dumps(figures), flush=True)


@app.command()
def doctor(device: Device = "auto", pack: PackFolder = None) -> None:
    """Say what is installed, and prove that it works by making a shape with each generator."""
    import torch

    from . import devices
    from .engine import Engine

    print(f"Python {sys.version.split()[0]} at {sys.executable}\ntorch {torch.__version__}")
    print(f"CUDA: {devices.cuda_problem() or 'works'}")
    engine = Engine(pack, device)
    print(f"Device: {devices.describe(engine.device)}")
    print(f"Model pack: {engine.pack.folder}\nTerms: {engine.pack.terms}")
    for generator, categories in engine.pack.categories.items():
        scores = engine.generate(Generate(categories[0], generator)).scores
        print(f"{generator}: {', '.join(categories)}\n  a trial {categories[0]}: {_verdict(scores)}")


def _write(shapes: Iterable[tuple["Shape", Path]], points: int) -> None:
    from .files.writing import write

    for shape, stem in shapes:
        note = (
            "; the model found no other version of that part"
            if shape.provenance.get("changed") is False
            else ""
        )
        print(f"{write(shape, stem, points)}: {_verdict(shape.scores)}{note}", flush=True)


def _verdict(scores: dict[str, Any]) -> str:
    if "error" in scores:
        return scores["error"]
    pieces = "one piece" if scores["pieces"] == 1 else f"{scores['pieces']} pieces"
    stance = f"stands, tips at {scores['tip_angle_deg']:.0f} degrees" if scores["stands"] else "falls over"
    return f"{pieces}, {stance}, {scores['mass_kg']:.3g} kg"


def main() -> None:
    """Run the command line, and report a refusal as a message with no traceback."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        app(prog_name="shapewright")
    except (ShapewrightError, OSError) as error:
        sys.exit(f"shapewright: {error}")
