"""Finding, or building, the Python in which the worker runs."""

import os
import platform
import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import bpy

from . import preferences, torch_builds
from .errors import ShapewrightError
from .processes import last_words, launch

_MODULES = ("torch", "scipy", "skimage", "trimesh", "manifold3d", "safetensors", "greenlet", "threadpoolctl")
_PINS, _WHEELS = preferences.ROOT / "pins.txt", preferences.ROOT / "libraries"
ENCODER_DOWNLOAD = "813 MB"


def _folder() -> Path:
    return Path(bpy.utils.extension_path_user(preferences.PACKAGE)) / "environment"


def _own_python() -> Path:
    return _folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


@cache
def _running_python_will_do() -> bool:
    return all(find_spec(name) for name in _MODULES)


def _pins() -> str:
    return _PINS.read_text("utf-8")


def _wheels_included() -> bool:
    """Whether this is a per-platform zip for this Python."""
    return any(_WHEELS.glob(f"torch-*-cp{sys.version_info.major}{sys.version_info.minor}-*.whl"))


def download() -> str:
    """What Set Up will fetch."""
    if _wheels_included():
        return "they are included"
    return f"a download of about {'3 GB, for CUDA' if torch_builds.build().startswith('cu') else '300 MB'}"


def has_encoder() -> bool:
    """As far as Blender knows."""
    return bool(preferences.current().encoder) or (_folder().parent / "encoder-ready").exists()


def find_python() -> str | None:
    """The preference, else what Set Up built, else the running Python if it has the libraries."""
    if chosen := preferences.current().python:
        return bpy.path.abspath(chosen)
    if (ready := _folder() / "ready").exists() and ready.read_text("utf-8") == _pins():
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
    source = ["--no-index", "--find-links", str(_WHEELS)] if _wheels_included() else []
    torch_alone = ["--no-deps", "--constraint", str(_PINS), "torch"]
    # It is kept if it was whole and is for this Python, since it may hold gigabytes that are still right.
    config = _folder() / "pyvenv.cfg"
    kept = (_folder() / "ready").exists() and f"version = {platform.python_version()}" in config.read_text(
        "utf-8"
    )
    steps = [
        [sys.executable, "-m", "venv", "--without-pip", *([] if kept else ["--clear"]), str(_folder())],
        [str(_own_python()), "-E", "-s", *_adding_pip()],
        _pip(str(_own_python()), [*(source or torch_builds.pip_options()), *torch_alone]),
        _pip(str(_own_python()), [*source, "--requirement", str(_PINS)]),
    ]
    if not _wheels_included():
        _require_online()
    return Installation(steps, _folder() / "ready", _pins())


def _adding_pip() -> list[str]:
    wheel = next(_WHEELS.glob("pip-*.whl"), None)
    if wheel is None or find_spec("ensurepip"):
        return ["-m", "ensurepip"]
    return [str(wheel / "pip"), "install", "--no-index", str(wheel)]


def _require_online() -> None:
    if not bpy.app.online_access:
        raise ShapewrightError("This has to download. Turn on Allow Online Access, in Preferences > System.")


def get_encoder() -> "Installation":
    """Add the encoder's libraries to the worker's Python, and fetch its weights unless a folder is named."""
    _require_online()
    python, project = (
        require_python(),
        tomllib.loads((preferences.ROOT / "pyproject.toml").read_text("utf-8")),
    )
    steps = [
        _pip(python, project["project"]["optional-dependencies"]["prompts"]),
        [python, "-E", "-s", "-m", "backend", "get-encoder"],
    ]
    return Installation(
        steps[: 1 if preferences.current().encoder else 2], _folder().parent / "encoder-ready", ""
    )


def _pip(python: str, libraries: list[str]) -> list[str]:
    return [
        python,
        "-E",
        "-s",
        "-m",
        "pip",
        "install",
        "--disable-pip-version-check",
        "--only-binary",
        ":all:",
        *libraries,
    ]


class Installation:
    """Runs commands, one at a time, and then writes a mark. Safe to interrupt and repeat."""

    changed_scene = False

    def __init__(self, steps: list[list[str]], mark: Path, words: str) -> None:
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
        log = self._log.read_bytes()
        words = last_words(log) or "Setting up"
        if counted := re.match(r"(\d+) of (\d+) MB", words):
            return int(counted[1]) / int(counted[2]), words
        return min(len(re.findall(rb"(?m)^(?:Collecting|Processing)", log)) / 35, 0.9), words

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
