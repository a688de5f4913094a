"""Build, test or show Shapewright. Needs only the standard library.

python build.py          writes dist/shapewright-VERSION.zip
python build.py offline PLATFORM [PYTHON]
                         a zip with the CPU libraries in it: windows-x64, macos-arm64 or linux-x64,
                         for Blender's Python, 3.11 (the default) or 3.13
python build.py demo     makes .venv, and writes out/demo.blend and out/demo.png
python build.py test     makes .venv, and runs the tests; further arguments go to pytest
python build.py prompts  adds the optional text and image encoder to .venv (813 MB); test does this too
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BPY_PYTHONS = ("3.11", "3.13")
PIN_FILES = ("pins.txt", "pins-encoder.txt")
EXTENSION = (
    "__init__.py",
    "blender_manifest.toml",
    "pyproject.toml",
    *PIN_FILES,
    "LICENSE",
    "addon/**/*.py",
    "backend/**/*.py",
    "backend/**/*.toml",
    "backend/materials/textures/*",
    "weights/*/*",
)
PLATFORMS = {
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
    "linux-x64": [f"manylinux_2_{minor}_x86_64" for minor in range(28, 16, -1)] + ["manylinux2014_x86_64"],
}


def build_zip(folder: Path = ROOT / "dist") -> Path:
    """Write the extension's zip, as Blender installs it, and return its path."""
    version = re.findall(r'(?m)^version = "(.+)"', (ROOT / "blender_manifest.toml").read_text("utf-8"))[0]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"shapewright-{version}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(file for pattern in EXTENSION for file in ROOT.glob(pattern)):
            archive.write(file, file.relative_to(ROOT))
        # Linux distributions' own Blender packages have no pip.
        for wheel in Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"):
            archive.write(wheel, f"libraries/{wheel.name}")
    return path


def pins_for(python: str, files: tuple[str, ...] = PIN_FILES[:1]) -> list[str]:
    """Return the pins that apply to a Python version. pip would judge them by the Python that it runs in."""
    unwanted = 'python_version != "3.11"' if python == "3.11" else 'python_version == "3.11"'
    lines = [line for name in files for line in (ROOT / name).read_text("utf-8").splitlines()]
    return [line.partition(";")[0] for line in lines if line[:1].isalnum() and unwanted not in line]


def download_options(platform: str, python: str) -> list[str]:
    """Return the options with which `pip download` fetches wheels for another machine."""
    tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
    return ["--no-deps", "--only-binary", ":all:", "--python-version", python, *tags]


def build_offline_zip(platform: str = "", python: str = "3.11", folder: Path = ROOT / "dist") -> Path:
    """Write a zip that also has every wheel that Set Up needs for the CPU, and return its path."""
    if platform not in PLATFORMS or python not in BPY_PYTHONS:
        sys.exit(f"Name one of {', '.join(PLATFORMS)}, then perhaps one of {', '.join(BPY_PYTHONS)}.")
    pins, options = pins_for(python), download_options(platform, python)
    torch = [pins.pop(next(index for index, pin in enumerate(pins) if pin.startswith("torch==")))]
    if platform == "linux-x64":  # PyPI's is for CUDA.
        torch = [f"{torch[0]}+cpu", "--extra-index-url", "https://download.pytorch.org/whl/cpu"]
    with tempfile.TemporaryDirectory() as temporary:
        for wanted in (torch, pins):
            run(sys.executable, "-m", "pip", "download", "--dest", temporary, *options, *wanted)
        plain = build_zip(Path(temporary))
        with zipfile.ZipFile(plain, "a") as archive:
            for wheel in sorted(Path(temporary).glob("*.whl")):
                archive.write(wheel, f"libraries/{wheel.name}")
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(plain, folder / f"{plain.stem}-{platform}-python{python}.zip"))


def find_python() -> list[str]:
    """Return a command that starts a Python for which `bpy` has wheels."""
    commands = [[sys.executable]]
    for version in BPY_PYTHONS:
        commands += [[f"python{version}"], ["py", f"-{version}"]]
    for command in commands:
        if shutil.which(command[0]):
            answer = subprocess.run(
                [*command, "--version"], capture_output=True, text=True, check=False
            ).stdout
            if any(answer.startswith(f"Python {version}.") for version in BPY_PYTHONS):
                return command
    sys.exit(
        f"Blender's bpy module needs Python {' or '.join(BPY_PYTHONS)}. Install one, and run this again."
    )


def install() -> None:
    """Make .venv, unless it was made from these very requirements."""
    stamp = VENV / "installed-from.txt"
    project = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "pins.txt"))
    if stamp.exists() and stamp.read_bytes() == project:
        return
    if not PYTHON.exists():
        run(*find_python(), "-m", "venv", VENV)
    run(PYTHON, "-m", "pip", "install", "--constraint", "pins.txt", "--editable", ".[pinned,blender,dev]")
    stamp.write_bytes(project)


def run(*arguments: str | Path) -> None:
    """Run a program in the checkout, and stop with its status if it fails."""
    if status := subprocess.call(arguments, cwd=ROOT):
        sys.exit(status)


def main() -> None:
    """Build the target that the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "target", nargs="?", default="zip", choices=("zip", "offline", "demo", "test", "prompts")
    )
    parser.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.target in ("zip", "offline"):
        print(build_zip() if arguments.target == "zip" else build_offline_zip(*arguments.rest[:2]))
        return
    install()
    if arguments.target != "demo":
        constraints = [f"--constraint={name}" for name in PIN_FILES]
        run(PYTHON, "-m", "pip", "install", "--quiet", *constraints, "--editable", ".[prompts]")
        run(PYTHON, "-m", "backend", "get-encoder")
    if arguments.target == "test":
        os.environ["OMP_NUM_THREADS"] = "1"  # The tests run in a process for each core.
        run(
            PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", *arguments.rest
        )
    elif arguments.target == "demo":
        run(PYTHON, "-m", "tools.demo", *arguments.rest)


if __name__ == "__main__":
    main()
