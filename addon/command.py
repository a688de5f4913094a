"""`blender -c shapewright ...`: the command line, run in the worker's Python."""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy

from . import api, preferences
from .errors import ShapewrightError
from .install import environment
from .jobs import runner
from .scene import building
from .ui import device_panel, install_operators

# The working directory stays the user's, so that relative paths mean what they typed.
_START = "import sys; sys.path[0] = sys.argv.pop(1); import backend.__main__"
_handles: list[Any] = []


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        if arguments[:1] == ["set-up"]:
            return _set_up(arguments[1:])
        if arguments[:1] == ["export"] and (options := _export_options(arguments[1:])).format == "blend":
            return _export_blends(options.shapes, options.out)
        return subprocess.call(
            [environment.require_python(), "-E", "-s", "-c", _START, preferences.ROOT, *arguments]
        )
    except (ShapewrightError, OSError) as error:
        print(f"shapewright: {error}", file=sys.stderr)
        return 1


def _set_up(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("shapewright set-up", description="Do what the Set Up button does.")
    parser.add_argument("--build", choices=("auto", "cpu", "cuda"), default="auto")
    runner.run(install_operators.start_set_up(parser.parse_args(arguments).build))
    print(device_panel.status())
    return 0


def _export_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--format")
    parser.add_argument("--out", type=Path, default=Path())
    options, shapes = parser.parse_known_args(arguments)
    options.shapes = shapes
    return options


def _export_blends(shapes: list[str], out: Path) -> int:
    """Write each shape file as a .blend. This runs here because only Blender can write that format."""
    for shape in map(Path, shapes):
        root = api.load(shape.absolute())
        api.export(root, path := out / f"{shape.stem}.blend")
        building.remove([root])
        print(path)
    return 0


def register() -> None:
    """Add the command."""
    _handles.append(bpy.utils.register_cli_command("shapewright", run))


def unregister() -> None:
    """Remove the command."""
    bpy.utils.unregister_cli_command(_handles.pop())
