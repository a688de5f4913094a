"""Set Up, with the real pip and stand-ins for torch's wheels."""

import json
import os
import sys
import sysconfig
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch
from helpers import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from scene import module

from backend.prompts import download
from tools import windows_paths

RTX_40, RTX_50_ON_OLD_DRIVER = "581.29, 8.9\n", "570.133.07, 12.0\n"


def write_wheel(folder, version, files=()):
    """A `torch` that only points at this Python's libraries, so that the trial makes real shapes."""
    tag = f"cp{sys.version_info.major}{sys.version_info.minor}-none-any"
    folder.mkdir(parents=True, exist_ok=True)
    name, info = f"torch-{version}-{tag}.whl", f"torch-{version}.dist-info"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path, text in dict(files, **{"real.pth": sysconfig.get_path("purelib")}).items():
            wheel.writestr(path, text)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr(f"{info}/RECORD", "")
    (folder / "index.html").write_text(f'<a href="{name}">{name}</a>')


@pytest.fixture
def gpu(api, monkeypatch):
    """What nvidia-smi says is this mock's `return_value`."""
    monkeypatch.setattr(module("install.torch_builds"), "nvidia_report", report := MagicMock(return_value=""))
    return report


@pytest.fixture
def environment(bpy, gpu, tmp_path, monkeypatch):
    own, worker = module("install.environment"), module("jobs.runner").WORKER
    (tmp_path / "pins.txt").write_text("torch==1.0")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setattr(module("install.torch_builds"), "_INDEX", f"{tmp_path.as_uri()}/")
    monkeypatch.setattr(own, "_WHEELS", tmp_path / "included")
    monkeypatch.setattr(own, "_PINS", tmp_path / "pins.txt")
    monkeypatch.setattr(own, "_folder", lambda: tmp_path / "моя папка")
    monkeypatch.setattr(own, "_running_python_will_do", lambda: False)
    monkeypatch.setattr(worker, "device", "")
    monkeypatch.setattr(worker, "cuda_problem", None)
    monkeypatch.setattr(worker, "has_encoder", False)
    yield own
    worker.stop()
    bpy.context.preferences.system.use_online_access = False


def buttons(bpy, panel):
    """The operators that a panel draws, each with its text."""
    layout, context = MagicMock(), MagicMock(scene=bpy.context.scene, view_layer=bpy.context.view_layer)
    context.region.width, context.preferences.system.ui_scale = 300, 1
    panel.draw(SimpleNamespace(layout=layout), context)
    drawn = [call for call in layout.mock_calls if call[0].endswith("operator")]
    return [(call.args[0].partition(".")[2], call.kwargs.get("text")) for call in drawn]


def test_set_up_survives_interruption_and_switches_build_without_losing_the_last(
    environment, bpy, gpu, tmp_path
):
    status, panel = module("ui.device_panel").status, module("ui.device_panel").Device
    write_wheel(tmp_path / "included", "1.0")
    assert environment.download() == "they are included" and not bpy.app.online_access
    with pytest.raises(RuntimeError, match="Press Set Up"):
        bpy.ops.shapewright.generate()
    work = environment.set_up()
    work.advance(0.5)
    work.cancel()
    assert environment.find_python() is None
    assert module("command").run(["set-up"]) == 0
    first = environment.find_python()
    assert "a trial chair: one piece" in (module("preferences").user_folder() / "set-up.log").read_text(
        "utf-8"
    )
    assert "No NVIDIA GPU" in status() and buttons(bpy, panel) == [("set_up", "Set Up Again")]

    bpy.context.preferences.system.use_online_access = True
    gpu.return_value = RTX_50_ON_OLD_DRIVER
    assert "driver 580" in status()
    with pytest.raises(RuntimeError, match="driver 580"):
        bpy.ops.shapewright.set_up(build="cuda")
    gpu.return_value = RTX_40
    assert "torch has no CUDA" in status() and ("set_up", "Switch to CUDA") in buttons(bpy, panel)
    write_wheel(tmp_path / "cu130/torch", "1.0+cpu")
    with pytest.raises(RuntimeError, match=r"Set Up failed: .*cu130.*set-up\.log"):
        bpy.ops.shapewright.set_up(build="cuda")
    assert (environment.find_python(), environment.installed_build()) == (first, "cpu")

    write_wheel(tmp_path / "cu130/torch", "1.0+cu130")
    bpy.ops.shapewright.set_up(build="cuda")
    assert environment.installed_build() == "cuda" and not Path(first).parents[1].exists()
    assert ("Running on CUDA" if torch.cuda.is_available() else "CUDA cannot be used: ") in status()
    assert ("set_up", "Switch to CPU") in buttons(bpy, panel)


def test_a_torch_that_cannot_be_imported_is_not_ready(environment, bpy, tmp_path):
    write_wheel(tmp_path / "included", "1.0", {"torch.py": "raise OSError('[WinError 1114] c10.dll')"})
    with pytest.raises(RuntimeError, match=r"Set Up failed: .*Visual C\+\+"):
        bpy.ops.shapewright.set_up()
    assert environment.find_python() is None and not environment._folder().exists()


@pytest.mark.parametrize("change", ["pins", "link", "moved", "upgraded"])
def test_set_up_shows_again_when_its_environment_no_longer_fits(environment, bpy, tmp_path, change):
    folder, base = environment._folder(), tmp_path / "blender's python"
    python = environment._python_in(folder)
    python.parent.mkdir(parents=True)
    base.touch()
    python.touch()
    config = f"version = {sys.version.split()[0]}\nexecutable = {base}\n"
    (folder / "pyvenv.cfg").write_text(config, "utf-8")
    (folder / "ready").write_text("torch==1.0")
    assert environment.find_python() == str(python)
    {
        "pins": lambda: environment._PINS.write_text("torch==9"),
        "link": python.unlink,
        "moved": base.unlink,
        "upgraded": lambda: (folder / "pyvenv.cfg").write_text(config.replace("= 3.", "= 2."), "utf-8"),
    }[change]()
    assert buttons(bpy, module("ui.panels").Main) == [("set_up", None)]
    assert "has changed" in module("ui.device_panel").set_up_notice()


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (("macosx", "x86_64", "15.1"), "Intel Macs"),
        (("macosx", "arm64", "13.6.9"), "macOS 14"),
        (("win", "arm64", ""), "Windows on Arm"),
        (("linux", "x86_64", "2.17"), "glibc 2.28"),
        (("linux", "x86_64", ""), "glibc 2.28"),
        (("linux", "ppc64le", "2.36"), "ppc64le"),
        (("macosx", "arm64", "14.0"), None),
        (("macosx", "arm64", "26.1"), None),
        (("win", "amd64", ""), None),
        (("linux", "aarch64", "2.28"), None),
    ],
)
def test_a_machine_with_no_wheel_is_refused_before_anything_runs(
    environment, bpy, monkeypatch, machine, words
):
    platforms = module("install.platforms")
    monkeypatch.setattr(platforms, "problem", lambda: platforms.problem_for(*machine))
    with pytest.raises(RuntimeError, match=words or "Allow Online Access"):
        bpy.ops.shapewright.set_up()
    assert (words or "a download of") in module("ui.device_panel").set_up_notice()
    assert not environment._folder().exists()


def test_windows_needs_its_c_runtime(api, tmp_path, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_platform", lambda: "win-amd64")
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    assert "Visual C++" in module("install.platforms").problem()
    (tmp_path / "System32").mkdir()
    for name in ("msvcp140.dll", "vcruntime140_1.dll"):
        (tmp_path / "System32" / name).touch()
    assert module("install.platforms").problem() is None


def test_the_longest_windows_path_fits_for_the_longest_user_name(api, monkeypatch):
    table, platforms = json.loads(windows_paths.TABLE.read_bytes()), module("install.platforms")
    assert table.keys() == windows_paths.all_pins().keys(), "Run `python -m tools.windows_paths`."
    assert max(table.values()) + len("+cu130") <= platforms.LONGEST_WHEEL_PATH
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setenv("LOCALAPPDATA", rf"C:\Users\{'n' * 20}\AppData\Local")
        folders = [PureWindowsPath(each) for each in module("install.environment")._both_folders()]
    assert all(map(platforms.fits_windows, folders))
    own = (
        r"C:\Users\n\AppData\Roaming\Blender Foundation\Blender\4.5\extensions\.user\user_default\shapewright"
    )
    assert not platforms.fits_windows(PureWindowsPath(own))


@pytest.mark.parametrize(
    ("platform", "nvidia", "build", "reason"),
    [
        ("linux", "", "cpu", "No NVIDIA GPU"),
        ("win32", "No devices were found", "", "No NVIDIA GPU"),
        ("darwin", "", "", "Mac"),
        ("win32", "581.29, 6.1\r\n581.29, 12.0\r\n", "cu130", None),
        ("linux", "550.54.14, 8.9\n", "cu126", None),
        ("linux", "580.65.06, 6.1\n", "cu126", None),
        ("linux", RTX_50_ON_OLD_DRIVER, "cpu", "driver 580"),
        ("win32", "516.94, 8.6\r\n", "", "driver 525"),
        ("linux", "535.1, 3.7\n", "cpu", "no kernels"),
    ],
)
def test_the_torch_for_each_machine(api, platform, nvidia, build, reason):
    builds = module("install.torch_builds")
    assert builds.build_for(platform, nvidia) == build
    assert builds.build_for(platform, nvidia, "cpu") == ("cpu" if platform == "linux" else "")
    problem = builds.gpu_problem(platform, nvidia)
    assert reason in problem if reason else problem is None


def test_the_download_button_shows_only_while_the_encoder_is_missing(bpy, preferences, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(module("jobs.runner").WORKER, "has_encoder", False)
    bpy.context.scene.shapewright.prompt = "a chair"

    def offered():
        module("install.environment")._encoder_found.cache_clear()
        return "get_encoder" in dict(buttons(bpy, module("ui.panels").Main))

    snapshot = tmp_path / f"models--{download.MODEL.replace('/', '--')}/snapshots/{download.REVISION}"
    snapshot.mkdir(parents=True)
    for name in ("config.json", "spiece.model"):
        (snapshot / name).touch()
    assert offered()
    (snapshot / "model.safetensors").touch()
    assert not offered()


def test_every_library_of_the_encoder_is_pinned():
    pinned = {pin.partition("==")[0] for pin in windows_paths.all_pins()}
    waiting = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"][
        "prompts"
    ]
    needed = set()
    while waiting:
        wanted = Requirement(waiting.pop())
        name = canonicalize_name(wanted.name)
        if name not in needed and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            needed.add(name)
            waiting += metadata.requires(name) or []
    assert "tokenizers" in needed and needed <= pinned
