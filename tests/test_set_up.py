"""Set Up, with the real pip and a stand-in for the included wheels."""

import sys
import zipfile
from pathlib import Path

import pytest
from scene import module


@pytest.fixture
def environment(api, tmp_path, monkeypatch):
    own, tag = module("environment"), f"cp{sys.version_info.major}{sys.version_info.minor}-none-any"
    with zipfile.ZipFile(tmp_path / f"torch-2.13.0-{tag}.whl", "w") as wheel:
        wheel.writestr("torch.py", "")
        wheel.writestr(
            "torch-2.13.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: torch\nVersion: 2.13.0\n"
        )
        wheel.writestr(
            "torch-2.13.0.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        wheel.writestr("torch-2.13.0.dist-info/RECORD", "")
    (tmp_path / "pins.txt").write_text("torch==2.13.0")
    monkeypatch.setattr(own, "_WHEELS", tmp_path)
    monkeypatch.setattr(own, "_PINS", tmp_path / "pins.txt")
    monkeypatch.setattr(own, "_folder", lambda: tmp_path / "моя папка")
    monkeypatch.setattr(own, "_running_python_will_do", lambda: False)
    return own


def test_an_interrupted_offline_set_up_can_be_run_again(environment, bpy):
    assert environment.download() == "they are included" and not bpy.app.online_access
    with pytest.raises(RuntimeError, match="Press Set Up"):
        bpy.ops.shapewright.generate()
    work = environment.set_up()
    work.advance(0.5)
    work.cancel()
    assert environment.find_python() is None
    bpy.ops.shapewright.set_up()
    assert any(Path(environment.find_python()).parents[1].rglob("torch.py"))
    environment._PINS.write_text("torch==9")
    assert environment.find_python() is None
    with pytest.raises(RuntimeError, match=r"Set Up failed: .*set-up\.log"):
        bpy.ops.shapewright.set_up()


@pytest.mark.parametrize(
    ("platform", "nvidia", "build"),
    [
        ("linux", "", "cpu"),
        ("win32", "No devices were found", ""),
        ("darwin", "", ""),
        ("win32", "581.29, 12.0\r\n581.29, 8.6\r\n", "cu130"),
        ("linux", "550.54.14, 8.9\n", "cu126"),
        ("linux", "580.65.06, 6.1\n", "cu126"),
    ],
)
def test_the_torch_for_each_machine(api, platform, nvidia, build):
    assert module("torch_builds").build_for(platform, nvidia) == build
