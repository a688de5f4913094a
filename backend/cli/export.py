"""The commands that hand shapes on to other programs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import require_within
from ..pack import Pack
from ..requests import FORMATS, MAX_SEED, Check, Generate, require_export
from .options import Count, Device, Faces, Out, PackFolder, Points, Raw, Seed


def export(
    shapes: Annotated[list[Path], Argument(help="JSON files that this program wrote.")],
    out: Out,
    kind: Annotated[str, Option("--format", help=f"One of: {', '.join(FORMATS)}; and in Blender, blend.")],
    longest: Annotated[
        float | None, Option(help="For STL: the longest side in millimetres. By default, real size.")
    ] = None,
    material: Annotated[str, Option(help="For URDF: what its mass is that of.")] = Check.material,
    pack: PackFolder = None,
) -> None:
    """Write shapes in another format."""
    require_export(kind, longest)
    substance = Pack.open(pack).material(material)
    from ..files import exporting, shape_json, writing

    for path in shapes:
        shape, name = shape_json.read(path), path.stem
        files = exporting.files(shape, kind, name, longest, substance)
        paths = {out / f"{name}{ending}": data for ending, data in files.items()}
        writing.write_new(paths)
        print(next(iter(paths)), flush=True)


def dataset(
    categories: Annotated[list[str], Argument(help="They take turns.")],
    out: Out,
    count: Count = 1000,
    seed: Seed = 0,
    generator: Annotated[str, Option(help="parts or surface; auto prefers parts.")] = Generate.generator,
    faces: Faces = Generate.faces,
    raw: Raw = False,
    points: Points = 0,
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Make a data set, with a manifest and contact sheets. The same command goes on where it stopped."""
    request = Generate(categories[0], generator, seed, raw=raw, faces=faces)
    require_within("last seed", seed + count - 1, (0, MAX_SEED))
    from ..dataset import build
    from ..engine import Engine

    if build(Engine(pack, device), categories, request, count, points, out):
        print(out / "manifest.csv")
