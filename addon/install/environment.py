"""Finding, or building, the Python in which the worker runs.

Set Up has two folders. It builds in the one that is not in use, and changes over only once a shape has been
made there, so a Set Up that fails or is cancelled leaves the last one working.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import bpy

from .. import preferences
from ..errors import ShapewrightError
from . import platforms, torch_builds
from .installation import Installation, Step, pip_command, python_command
from .processes import output_of

_PINS, _WHEELS = preferences.ROOT / "pins.txt", preferences.ROOT / "libraries"
_ENCODER_PINS = preferences.ROOT / "pins-encoder.txt"
ENCODER_DOWNLOAD = "813 MB"


def _folder() -> Path:
    """Return the first environment folder. On Windows, the extension's own is too deep for torch's files."""
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "Shapewright", "{}.{}".format(*bpy.app.version))
    return preferences.user_folder() / "environment"


def _both_folders() -> tuple[Path, Path]:
    return _folder(), _folder().with_name(f"{_folder().name}b")


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _finished() -> Path | None:
    """Return the folder of the last Set Up that succeeded, whether or not it still works."""
    return next((folder for folder in _both_folders() if (folder / "ready").exists()), None)


def _version_in(folder: Path | None, library: str) -> str | None:
    found = (
        folder.glob(f"{'Lib' if os.name == 'nt' else 'lib/*'}/site-packages/{library}-*.dist-info")
        if folder
        else []
    )
    return next((path.stem.partition("-")[2] for path in found), None)


def _base_python_remains(folder: Path) -> bool:
    """Say whether an environment's base Python still exists. It goes if Blender is moved or upgraded."""
    try:
        config = dict(re.findall(r"(?m)^(\w+) = (.*)", (folder / "pyvenv.cfg").read_text("utf-8")))
        same_version = config["version"].startswith("{}.{}.".format(*sys.version_info))
        return same_version and Path(config["executable"]).exists() and _python_in(folder).exists()
    except (OSError, KeyError):
        return False


def _own_python() -> str | None:
    folder = _finished()
    if folder and (folder / "ready").read_text("utf-8") == _pins() and _base_python_remains(folder):
        return str(_python_in(folder))
    return None


def _project() -> dict[str, Any]:
    return tomllib.loads((preferences.ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@cache
def _running_python_will_do() -> bool:
    names = (re.split(r"[^\w.-]", requirement)[0] for requirement in _project()["dependencies"])
    return all(any(metadata.distributions(name=name)) for name in names)


def _pins() -> str:
    return _PINS.read_text("utf-8")


def _uses_included_wheels(wanted: str) -> bool:
    """Say whether Set Up can use the CPU libraries that a per-platform zip has for one Python."""
    return wanted != "cuda" and any(_WHEELS.glob("torch-*-cp{}{}-*.whl".format(*sys.version_info)))


def download(wanted: str = "auto") -> str:
    """Describe what Set Up will fetch. `wanted` is auto, cpu or cuda."""
    if _uses_included_wheels(wanted):
        return "they are included"
    for_cuda = wanted == "cuda" or torch_builds.build(wanted).startswith("cu")
    return f"a download of about {'3 GB, for CUDA' if for_cuda else '300 MB'}"


def installed_build() -> str | None:
    """Return cpu or cuda for the torch that Set Up installed, or None if the worker uses another Python."""
    if preferences.current().python or not _own_python():
        return None
    return "cuda" if "+cu" in (_version_in(_finished(), "torch") or "") else "cpu"


def is_out_of_date() -> bool:
    """Say whether an earlier Set Up no longer suits this Blender or this version of the extension."""
    return _finished() is not None and _own_python() is None


def find_python() -> str | None:
    """Return the preference, else what Set Up built, else the running Python if it has the libraries."""
    if chosen := preferences.current().python:
        return bpy.path.abspath(chosen)
    return _own_python() or (sys.executable if _running_python_will_do() else None)


def require_python() -> str:
    """Return `find_python`, or raise a message that says what to do."""
    if (python := find_python()) is None:
        raise ShapewrightError(
            "Torch is not installed. Press Set Up in the panel, or name a Python in the preferences."
        )
    return python


def set_up(wanted: str = "auto", report: Callable[[str], None] = print) -> Installation:
    """Start to build a new environment, for auto, cpu or cuda. `report` is given what `doctor` says of it."""
    new, old = _both_folders()[:: -1 if _finished() == _folder() else 1]
    platforms.require_supported(new)
    torch_builds.nvidia_report.cache_clear()

    def succeed(trial: str) -> None:
        (new / "ready").write_text(_pins(), "utf-8")
        # The last is where earlier versions kept it on Windows.
        for folder in {old, preferences.user_folder() / "environment"} - {new}:
            _remove(folder)
        _encoder_found.cache_clear()
        report(trial)

    steps = _set_up_steps(new, wanted, bool(_version_in(old, "transformers")))
    (new / "ready").unlink(missing_ok=True)
    return Installation(steps, succeed, lambda: _remove(new))


def _remove(folder: Path) -> None:
    (folder / "ready").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)  # Another Blender may hold files; the next Set Up clears them.


def _set_up_steps(folder: Path, wanted: str, with_encoder: bool) -> list[Step]:
    python = _python_in(folder)
    steps = [
        Step(
            "Preparing", python_command(sys.executable, "-m", "venv", "--without-pip", "--clear", str(folder))
        ),
        Step("Preparing", python_command(python, *_adding_pip())),
    ]
    source, build = [], ""
    if _uses_included_wheels(wanted):
        source = ["--no-index", "--find-links", str(_WHEELS)]
    else:
        _require_online()
        build, (version,) = torch_builds.build(wanted), re.findall(r"(?m)^torch==([\w.]+)", _pins())
        command = pip_command(python, "--no-deps", *torch_builds.pip_arguments(build, version))
        advice = f"Check that {'download.pytorch.org' if build else 'PyPI'} can be reached."
        steps.append(Step("Downloading torch", command, advice))
    steps.append(Step("Installing libraries", pip_command(python, *source, "--requirement", str(_PINS))))
    if with_encoder and bpy.app.online_access:
        steps.append(_encoder_libraries(str(python), _PINS, _ENCODER_PINS))
    advice = "Set Up for the CPU is in the preferences." if build.startswith("cu") else ""
    return [*steps, Step("Making a trial shape", python_command(python, "-m", "backend", "doctor"), advice)]


def _adding_pip() -> list[str]:
    wheel = next(_WHEELS.glob("pip-*.whl"), None)
    if wheel is None or find_spec("ensurepip"):
        return ["-m", "ensurepip"]
    return [str(wheel / "pip"), "install", "--no-index", str(wheel)]


def _require_online() -> None:
    if not bpy.app.online_access:
        raise ShapewrightError("This has to download. Turn on Allow Online Access, in Preferences > System.")


def has_encoder() -> bool:
    """Say whether the worker has the encoder's libraries and, unless a folder is named, its files."""
    python = find_python()
    return python is not None and _encoder_found(python, bool(preferences.current().encoder))


@cache
def _encoder_found(python: str, own_folder: bool) -> bool:
    script = f"from backend.prompts.download import is_installed; print(is_installed({own_folder}))"
    with suppress(ShapewrightError, subprocess.TimeoutExpired):
        return output_of(python_command(python, "-c", script), 10, cwd=preferences.ROOT).strip() == "True"
    return False


def get_encoder() -> Installation:
    """Start to add the encoder's libraries to the worker's Python, and its files unless a folder is named."""
    _require_online()
    python = require_python()
    # A Python of the user's own keeps its versions of numpy and the rest.
    steps = [_encoder_libraries(python, _ENCODER_PINS, *([_PINS] if python == _own_python() else []))]
    if not preferences.current().encoder:
        steps.append(Step("Downloading", python_command(python, "-m", "backend", "get-encoder")))
    return Installation(steps, lambda _: _encoder_found.cache_clear())


def _encoder_libraries(python: str, *pins: Path) -> Step:
    constraints = (f"--constraint={path}" for path in pins)
    command = pip_command(python, *constraints, *_project()["optional-dependencies"]["prompts"])
    return Step("Installing the encoder's libraries", command)
