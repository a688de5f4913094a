"""Finding, or building, the Python in which the worker runs."""

import os
import re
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
_MODULES = ("torch", "scipy", "skimage", "trimesh", "manifold3d", "safetensors", "cholespy")
ENCODER_DOWNLOAD = "813 MB"


def _folder() -> Path:
    return Path(bpy.utils.extension_path_user(preferences.PACKAGE)) / "environment"


def _own_python() -> Path:
    return _folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


@cache
def _running_python_will_do() -> bool:
    return all(find_spec(name) for name in _MODULES)


@cache
def _libraries(extra: str = "") -> list[str]:
    project = tomllib.loads((preferences.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    return extras[extra] if extra else project["dependencies"] + extras["pinned"]


def has_encoder() -> bool:
    """As far as Blender knows."""
    return bool(preferences.current().encoder) or (_folder().parent / "encoder-ready").exists()


def find_python() -> str | None:
    """The preference, else what Set Up built, else the running Python if it has the libraries."""
    if chosen := preferences.current().python:
        return bpy.path.abspath(chosen)
    if (ready := _folder() / "ready").exists() and ready.read_text("utf-8") == " ".join(_libraries()):
        return str(_own_python())
    return sys.executable if _running_python_will_do() else None


def require_python() -> str:
    """`find_python`, or a message that says what to do."""
    if (python := find_python()) is None:
        raise ShapewrightError(
            "Torch is not installed. Press Set Up in the panel, or name a Python in the preferences."
        )
    return python


def set_up() -> "Installation":
    """Build the environment in the user's folder, or bring it up to date."""
    steps = [[sys.executable, "-m", "venv", str(_folder())], _pip(str(_own_python()), _libraries())]
    if not (_folder() / "ready").exists():
        steps[0].insert(-1, "--clear")
    return Installation(steps, _folder() / "ready", " ".join(_libraries()))


def get_encoder() -> "Installation":
    """Add the encoder's libraries to the worker's Python, and fetch its weights unless a folder is named."""
    python = require_python()
    steps = [_pip(python, _libraries("prompts")), [python, "-E", "-s", "-m", "backend", "get-encoder"]]
    return Installation(
        steps[: 1 if preferences.current().encoder else 2], _folder().parent / "encoder-ready", ""
    )


def _pip(python: str, libraries: list[str]) -> list[str]:
    return [python, "-E", "-s", "-m", "pip", "install", "--only-binary", ":all:", *libraries]


class Installation:
    """Runs commands that download, one at a time, and then writes a mark. Safe to interrupt and repeat."""

    def __init__(self, steps: list[list[str]], mark: Path, words: str) -> None:
        if not bpy.app.online_access:
            raise ShapewrightError(
                "This has to download. Turn on Allow Online Access, in Preferences > System."
            )
        self._log = Path(bpy.utils.extension_path_user(preferences.PACKAGE, create=True)) / "set-up.log"
        self._log.write_bytes(b"")
        mark.unlink(missing_ok=True)
        self._steps, self._mark, self._words = steps, mark, words
        self._start_next()

    def _start_next(self) -> None:
        with self._log.open("ab") as log:
            self._process = launch(
                self._steps.pop(0), cwd=preferences.ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @property
    def progress(self) -> tuple[float, str]:
        """The share done, as far as is known, and the log's last line."""
        words = last_words(self._log.read_bytes()) or "Setting up"
        counted = re.match(r"(\d+) of (\d+) MB", words)
        return int(counted[1]) / int(counted[2]) if counted else 0.1 if self._steps else 0.5, words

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
        """Write the mark."""
        self._mark.write_text(self._words, "utf-8")
        return []

    def cancel(self) -> None:
        """Stop the step that is running."""
        self._process.kill()
        self._process.wait()
