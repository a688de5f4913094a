import importlib
import json
import shutil
from dataclasses import replace

import pytest
from helpers import command

from backend.errors import ShapewrightError
from backend.files.shape_json import read
from backend.files.writing import write
from backend.pack import RESEARCH
from backend.shape import differs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("мои shapes")
    command("generate", "chair", "--seed", 2, "--count", 2, "--out", out)
    return out


def test_shape_i_of_a_run_is_the_engines_seed_plus_i(folder, chair):
    assert sorted(path.name for path in folder.iterdir()) == [
        f"chair_parts_000{n}.{kind}" for n in (2, 3) for kind in ("glb", "json")
    ]
    written = read(folder / "chair_parts_0003.json")
    assert written.provenance == chair.provenance and not differs(written.root, chair.root)


def test_resample_and_blend(folder, tmp_path):
    command(
        "resample", folder / "chair_parts_0003.json", "--part", "chair/back", "--count", 2, "--out", tmp_path
    )
    first, second = sorted(tmp_path.glob("*.json"))
    assert json.loads(first.read_bytes())["provenance"]["resampled"] == ["chair/back"]
    assert "one piece, stands" in command("blend", first, second, "--out", tmp_path).stdout


def test_check_goes_on_past_a_bad_file(folder, chair):
    files = [folder / "absent.obj", folder / "chair_parts_0003.glb"]
    bad, good = map(json.loads, command("check", "--json", *files, status=1).stdout.splitlines())
    assert list(bad) == ["file", "error"]
    assert good.pop("file") == str(files[1])
    assert (good["up"], good["unit"]) == ("y", "m")
    for name in ("pieces", "stands", "tip_angle_deg", "mass_kg"):
        assert good[name] == pytest.approx(chair.scores[name], rel=0.002)
    assert (
        set(chair.scores) < set(good) and not good["estimated"] and good["weakest_part"] in chair.mesh_paths()
    )


def test_fix_and_vary(folder, frail_chair, tmp_path):
    source = write(frail_chair, tmp_path / "frail").with_suffix(".json")
    assert "safety factor" in command("fix", source, "--out", tmp_path).stdout
    assert "read as Y up, in m" in command("vary", folder / "chair_parts_0003.glb", "--out", tmp_path).stdout
    varied = json.loads((tmp_path / "chair_parts_0003_varied_0000.json").read_bytes())
    assert (varied["category"], varied["generator"]) == ("chair", "surface")


def test_refusals_name_the_cause_and_write_nothing(folder, tmp_path):
    assert "no category 'dragon'" in command("generate", "dragon", "--out", tmp_path, status=1).stderr
    assert (
        "not JSON" in command("resample", folder / "chair_parts_0003.glb", "--out", tmp_path, status=1).stderr
    )
    assert not list(tmp_path.iterdir())


def test_doctor_tries_both_generators():
    assert command("doctor").stdout.count("one piece, stands") == 2


def test_a_shape_is_resampled_by_the_bundled_pack_that_made_it(chair, tmp_path, monkeypatch):
    commands, studio = importlib.import_module("backend.cli.generate"), tmp_path / "weights/studio"
    shutil.copytree(RESEARCH, studio)
    index = json.loads((studio / "pack.json").read_bytes())
    del index["categories"]["chair"]
    (studio / "pack.json").write_text(json.dumps(index))
    monkeypatch.setattr(commands, "BUNDLED", studio.parent)
    monkeypatch.setattr(commands, "bundled_names", lambda: ["studio"])
    made_there = replace(chair, provenance=chair.provenance | {"pack": "studio"})
    source = write(made_there, tmp_path / "chair").with_suffix(".json")
    with pytest.raises(ShapewrightError, match="no category 'chair'"):
        commands.resample(source, tmp_path, ["chair/back"])
    commands.resample(source, tmp_path, ["chair/back"], pack=RESEARCH)
    assert (tmp_path / "chair_back_0000.json").exists()
