"""The command that checks meshes."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..errors import ShapewrightError
from ..materials.library import MATERIALS
from ..pack import Pack
from ..records import Scores
from ..requests import Check
from .options import Device, PackFolder, Unit, Up


def check(
    files: Annotated[
        list[str],
        Argument(help="GLB, glTF, OBJ, STL, PLY, OFF, FBX, DAE or 3MF meshes, or shapes' JSON files."),
    ],
    material: Annotated[str, Option(help=f"One of: {', '.join(MATERIALS)}.")] = Check.material,
    load: Annotated[float, Option(help="Kilograms on the seat or the top.")] = Check.load,
    accurate: Annotated[
        bool, Option("--accurate", help="Solve for the worst loads, on a finer grid.")
    ] = False,
    up: Up = None,
    unit: Unit = None,
    as_json: Annotated[bool, Option("--json", help="One JSON object per line.")] = False,
    device: Device = "cpu",
    pack: PackFolder = None,
) -> None:
    """Will it stand, will it hold, and where will it break?"""
    request, opened = Check(material, load, accurate), Pack.open(pack)
    opened.material(material)
    from ..checks.checker import Checker
    from ..files import shape_json
    from ..files.meshes import reading
    from ..runtime import devices

    reading.require_frame(up, unit)
    checker, failed = Checker(devices.choose(device), opened), False
    for file in files:
        path = Path(file)
        try:
            if path.suffix.lower() == ".json":
                shape = shape_json.read(path)
                source = reading.Imported(
                    list(zip(shape.mesh_paths(), shape.meshes(), strict=True)), "z", "m"
                )
            else:
                source = reading.read(path, up, unit)
            names, meshes = zip(*source.named, strict=True)
            scores = checker.check(meshes, request).named(names).scores
            result = {**scores, "up": source.up, "unit": source.unit}
            words = f"{verdict(scores)}; {source.read_as}"
        except (ShapewrightError, OSError) as error:
            result, words, failed = {"error": str(error)}, str(error), True
        print(json.dumps({"file": file} | result) if as_json else f"{file}: {words}", flush=True)
    raise typer.Exit(failed)


def verdict(scores: Scores) -> str:
    """Return the scores as one line."""
    pieces = "one piece" if scores["pieces"] == 1 else f"{scores['pieces']} pieces"
    stance = f"stands, tips at {scores['tip_angle_deg']:.0f} degrees" if scores["stands"] else "falls over"
    quality = f"quality {'about ' * scores['estimated']}{scores['quality']:.2f}"
    words = f"{pieces}, {stance}, {scores['mass_kg']:.3g} kg, {quality}"
    if "safety_factor" in scores:
        words += (
            f"; under {scores['load_kg']:g} kg it sags {scores['deflection_mm']:g} mm, "
            f"with a safety factor of {scores['safety_factor']:g}; weakest: {scores['weakest']}"
        )
    if "settled_deg" in scores:
        words += f"; it first settled by {scores['settled_deg']:g} degrees"
    if "floor" in scores:
        words += f"; the floor in {scores['floor']} was not counted"
    return words
