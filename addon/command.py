"""`blender -c shapewright ...`: the command line, run in the worker's Python."""

import subprocess
import sys
from typing import Any

import bpy

from . import environment, preferences
from .errors import ShapewrightError

# The working directory stays the user's, so that relative paths mean what they typed.
_START = "import sys; sys.path[0] = sys.argv.pop(1); import backend.__main__"
_handles: list[Any] = []


def run(arguments: list[str]) -> int:
    """The exit status."""
    try:
        return subprocess.call(
            [environment.require_python(), "-E", "-s", "-c", _START, preferences.ROOT, *arguments]
        )
    except (ShapewrightError, OSError) as error:
        print(f"shapewright: {error}", file=sys.stderr)
        return 1


def register() -> None:
    """Add the command."""
    _handles.append(bpy.utils.register_cli_command("shapewright", run))


def unregister() -> None:
    """Remove the command."""
    bpy.utils.unregister_cli_command(_handles.pop())
