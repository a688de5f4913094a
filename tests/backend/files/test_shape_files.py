import json
import random

import numpy as np
import pytest
import trimesh
from helpers import ROOT, block

from backend.errors import ShapewrightError
from backend.files import shape_json
from backend.files.meshes import reading
from backend.files.writing import write
from backend.geometry.mesh import concatenate
from backend.pipeline.scoring import standing_scores as score
from backend.requests import Generate, Resample


def read_meshes(*arguments):
    return [mesh for _, mesh in reading.read_meshes(*arguments)]


def test_a_glb_is_y_up_with_a_node_per_path_and_the_same_scores(chair, tmp_path):
    path = write(chair, tmp_path / "a.chair", points=500)
    scene = trimesh.load_scene(path)
    assert set(chair.root.paths()) <= set(scene.graph.nodes)
    assert scene.extents == pytest.approx(chair.root.box.size[[0, 2, 1]], abs=1e-5)
    assert concatenate(read_meshes(path)).bounds == pytest.approx(
        concatenate(chair.meshes()).bounds, abs=1e-5
    )
    assert score(read_meshes(path)) == pytest.approx(score(chair.meshes()), rel=0.002)
    assert len(trimesh.load(tmp_path / "a.chair.ply").vertices) == 500


def test_another_shape_is_never_overwritten(engine, chair, tmp_path):
    before = write(chair, tmp_path / "chair").read_bytes()
    write(chair, tmp_path / "chair")
    with pytest.raises(ShapewrightError, match="holds something else"):
        write(engine.resample(chair, Resample(["chair/back"])), tmp_path / "chair")
    assert (tmp_path / "chair.glb").read_bytes() == before


@pytest.mark.parametrize("lost", [".json", ".glb"])
def test_an_interrupted_run_goes_on_though_another_batch_rounds_otherwise(engine, chair, tmp_path, lost):
    write(chair, tmp_path / "chair", points=50).with_suffix(lost).unlink()
    if lost == ".json":
        (tmp_path / "chair.ply").unlink()
    with pytest.raises(ShapewrightError, match="holds something else"):
        write(engine.resample(chair, Resample(["chair/back"])), tmp_path / "chair")
    write(chair.scaled(np.full(3, 1 + 1e-6)), tmp_path / "chair", points=50)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".glb", ".json", ".ply"]


def test_a_shape_file_survives_a_windows_editor(chair, tmp_path):
    record = shape_json.to_json(chair)
    (tmp_path / "a.json").write_bytes(json.dumps(record, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    assert shape_json.to_json(shape_json.read(tmp_path / "a.json")) == record


def test_a_shape_file_of_format_1_still_resamples(engine):
    shape = shape_json.read(ROOT / "tests/data/format_1.json")
    assert {name: score(shape.meshes())[name] for name in shape.scores} == pytest.approx(
        shape.scores, rel=0.002
    )
    assert engine.resample(shape, Resample(["chair/base"])).sound


def test_a_tampered_shape_is_read_or_refused_but_never_crashes(chair):
    text, chance, refused = json.dumps(shape_json.to_json(chair)), random.Random(0), 0
    for _ in range(300):
        record = json.loads(text)
        holder = chance.choice([record, chance.choice(record["parts"]), chance.choice(record["meshes"])])
        holder[chance.choice(list(holder))] = chance.choice(
            [None, -1, 10**9, "x", [], {}, [0] * 12, float("inf")]
        )
        try:
            shape_json.from_json(record, "it")
        except ShapewrightError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize("suffix", ["obj", "stl", "ply", "off"])
def test_mesh_files_with_units_and_an_up_axis(tmp_path, suffix):
    mesh, path = block((0, 0, 0), (100, 400, 200)), tmp_path / f"my block é.{suffix.upper()}"
    trimesh.Trimesh(mesh.vertices, mesh.triangles).export(path, file_type=suffix)
    assert concatenate(read_meshes(path, "y", "mm")).extents == pytest.approx([0.1, 0.2, 0.4])


def test_an_obj_with_windows_line_ends_and_accents(tmp_path):
    mesh = block((0, 0, 0), (1, 1, 2))
    text = "# chaise à dossier\n" + trimesh.Trimesh(mesh.vertices, mesh.triangles).export(file_type="obj")
    (tmp_path / "a.obj").write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
    assert score(read_meshes(tmp_path / "a.obj", "z")) == score([mesh])


@pytest.mark.parametrize("suffix", ["obj", "stl", "ply", "off", "glb", "gltf", "fbx", "dae", "3mf"])
def test_noise_is_refused(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_bytes(np.random.default_rng(0).bytes(900))
    with pytest.raises(ShapewrightError):
        score(read_meshes(tmp_path / f"a.{suffix}"))


@pytest.mark.parametrize("suffix", ["obj", "stl", "ply", "off"])
def test_too_many_faces_are_refused_before_they_are_parsed(tmp_path, monkeypatch, suffix):
    trimesh.creation.box().export(tmp_path / f"a.{suffix}")
    monkeypatch.setattr("backend.checks.body.MAX_FACES", 11)
    with pytest.raises(ShapewrightError, match="12 triangles is over the limit"):
        read_meshes(tmp_path / f"a.{suffix}")


def test_a_surface_of_the_same_name_and_mass_is_not_taken_for_the_one_on_disk(engine, tmp_path):
    shape = engine.generate(Generate("chair", "surface", faces=2000, cells=64))
    write(shape, tmp_path / "chair")
    shape.root.mesh = shape.root.mesh.transformed(np.diag([1.0, -1, 1, 1]))
    with pytest.raises(ShapewrightError, match="holds something else"):
        write(shape, tmp_path / "chair")
