"""Finding, or building, the Python in which the worker runs."""

import os
import subprocess
import sys
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import bpy

from . import preferences
from .errors import ShapewrightError
from .processes import last_words, launch

DOWNLOAD = "about 3 GB" if sys.platform == "linux" else "about 250 MB"
_MODULES = ("torch", "scipy", "skimage", "trimesh", "manifold3d", "safetensors")


def _folder() -> Path:
    return Path(bpy.utils.extension_path_user(preferences.PACKAGE)) / "environment"


def _own_python() -> Path:
    return _folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


@cache
def _running_python_will_do() -> bool:
    return all(find_spec(name) for name in _MODULES)


def find_python() -> str | None:
    """The preference, else what Set Up built, else the running Python if it has the libraries."""
    if chosen := preferences.current().python:
        return bpy.path.abspath(chosen)
    if (_folder() / "ready").exists():
        return str(_own_python())
    return sys.executable if _running_python_will_do() else None


def require_python() -> str:
    """`find_python`, or a message that says what to do."""
    if (python := find_python()) is None:
        raise ShapewrightError(
            "Torch is not installed. Press Set Up in the panel, or name a Python in the preferences."
        )
    return python


class SetUp:
    """Builds the environment in the user's folder, a step at a time. Safe to interrupt and repeat."""

    def __init__(self) -> None:
        if not bpy.app.online_access:
            raise ShapewrightError(
                "Set Up has to download. Turn on Allow Online Access, in Preferences > System."
            )
        project = tomllib.loads((preferences.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        libraries = project["dependencies"] + project["optional-dependencies"]["pinned"]
        self._log = Path(bpy.utils.extension_path_user(preferences.PACKAGE, create=True)) / "set-up.log"
        self._log.write_bytes(b"")
        (_folder() / "ready").unlink(missing_ok=True)
        self._steps = [
            [sys.executable, "-m", "venv", "--clear", str(_folder())],
            [str(_own_python()), "-E", "-s", "-m", "pip", "install", "--only-binary", ":all:", *libraries],
        ]
        self._start_next()

    def _start_next(self) -> None:
        with self._log.open("ab") as log:
            self._process = launch(self._steps.pop(0), stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @property
    def progress(self) -> tuple[float, str]:
        """The share done, as far as is known, and the log's last line."""
        return 0.1 if self._steps else 0.5, last_words(self._log.read_bytes()) or "Setting up"

    def advance(self, seconds: float) -> bool:
        """Wait this long at most, and say whether all is done."""
        try:
            failed = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        if failed:
            raise ShapewrightError(f"Set Up failed: {self.progress[1]} The log is {self._log}.")
        if self._steps:
            self._start_next()
            return False
        return True

    def finish(self) -> list[bpy.types.Object]:
        """Mark the environment as usable."""
        (_folder() / "ready").touch()
        return []

    def cancel(self) -> None:
        """Stop the step that is running."""
        self._process.kill()
        self._process.wait()
