"""The command that checks meshes."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..checks.materials import MATERIALS
from ..errors import ShapewrightError
from ..requests import Check
from .options import (
    Device,
    Unit,
    Up,
)


def check(
    files: Annotated[list[str], Argument(help="GLB, OBJ, OFF, PLY or STL meshes, or shapes' JSON files.")],
    material: Annotated[str, Option(help=f"One of: {', '.join(MATERIALS)}.")] = Check.material,
    load: Annotated[float, Option(help="Kilograms on the seat or the top.")] = Check.load,
    accurate: Annotated[
        bool, Option("--accurate", help="Solve for the worst loads, on a finer grid.")
    ] = False,
    up: Up = None,
    unit: Unit = "m",
    as_json: Annotated[bool, Option("--json", help="One JSON object per line.")] = False,
    device: Device = "cpu",
) -> None:
    """Will it stand, will it hold, and where will it break?"""
    request = Check(material, load, accurate)
    from .. import devices
    from ..checks.checker import Checker
    from ..files import shape_json
    from ..files.reading import read_meshes

    checker, failed = Checker(devices.choose(device)), False
    for file in files:
        path = Path(file)
        try:
            if path.suffix.lower() == ".json":
                shape = shape_json.read(path)
                named = list(zip(shape.mesh_paths(), shape.meshes(), strict=True))
            else:
                named = read_meshes(path, up, unit)
            result = (
                checker.check([mesh for _, mesh in named], request).named([name for name, _ in named]).scores
            )
        except (ShapewrightError, OSError) as error:
            result, failed = {"error": str(error)}, True
        print(json.dumps({"file": file} | result) if as_json else f"{file}: {verdict(result)}", flush=True)
    raise typer.Exit(failed)


def verdict(scores: dict[str, Any]) -> str:
    """Scores, or an error, as one line."""
    if "error" in scores:
        return scores["error"]
    pieces = "one piece" if scores["pieces"] == 1 else f"{scores['pieces']} pieces"
    stance = f"stands, tips at {scores['tip_angle_deg']:.0f} degrees" if scores["stands"] else "falls over"
    quality = f"quality {'about ' * scores['estimated']}{scores['quality']:.2f}"
    words = f"{pieces}, {stance}, {scores['mass_kg']:.3g} kg, {quality}"
    if "safety_factor" in scores:
        words += (
            f"; under {scores['load_kg']:g} kg it sags {scores['deflection_mm']:g} mm, "
            f"with a safety factor of {scores['safety_factor']:g}; weakest: {scores['weakest']}"
        )
    return words
