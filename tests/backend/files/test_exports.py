"""Exports, read back by the programs that they are for; and data sets."""

import csv
import io
import json
import resource
import subprocess
import sys
import time
from copy import deepcopy
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh
from helpers import ROOT, command

from backend.dataset import BLOCK
from backend.files import exporting
from backend.files.glb import glb
from backend.files.writing import write, write_new
from backend.geometry.mesh import Mesh
from backend.materials.library import MATERIALS
from backend.requests import Generate


@pytest.fixture(scope="module", params=["parts", "surface"])
def shape(engine, request):
    return engine.generate(Generate("chair", request.param, 3))


def test_a_glb_carries_the_scores(shape):
    assert trimesh.load_scene(io.BytesIO(glb(shape)), "glb").metadata["shapewright"]["scores"] == shape.scores


@pytest.mark.parametrize("category", ["chair", "table", "storage", "sofa", "bed", "toilet"])
def test_an_stl_is_one_watertight_solid_of_the_chosen_size(engine, category):
    for seed in range(1 if category == "toilet" else 6):
        solid = trimesh.load(
            io.BytesIO(exporting.stl(engine.generate(Generate(category, seed=seed)), 120)[".stl"]), "stl"
        )
        assert solid.is_volume and solid.body_count == 1
        assert (solid.extents.max(), solid.bounds[0, 2]) == pytest.approx((120, 0), abs=1e-3)


def test_meshes_with_split_vertices_export_as_the_same_solid(chair):
    split = deepcopy(chair)
    for leaf in split.root.leaves():
        corners = leaf.mesh.vertices[leaf.mesh.triangles].reshape(-1, 3)
        leaf.mesh = Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    for kind, ending in (("stl", ".stl"), ("urdf", "_visual.stl")):
        one, other = (
            trimesh.load(io.BytesIO(exporting.files(each, kind, "a", None, MATERIALS["pine"])[ending]), "stl")
            for each in (chair, split)
        )
        assert other.volume == pytest.approx(one.volume, rel=0.01)


def test_mujoco_loads_the_urdf_and_it_stands(shape, tmp_path):
    path = tmp_path / "my chair.urdf"
    write_new(
        {
            tmp_path / f"my chair{ending}": data
            for ending, data in exporting.urdf(shape, "my chair", MATERIALS["pine"]).items()
        }
    )
    spec = mujoco.MjSpec.from_file(str(path))
    spec.body("chair").add_freejoint()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[9, 9, 1])
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 500)
    assert model.body_mass[1] == pytest.approx(shape.scores["mass_kg"], rel=0.01)
    assert data.qpos[:4] == pytest.approx([0, 0, 0, 1], abs=0.01)


def test_blender_reads_the_obj(shape, bpy, tmp_path):
    command(
        "export", write(shape, tmp_path / "стул 1").with_suffix(".json"), "--format", "obj", "--out", tmp_path
    )
    bpy.ops.wm.obj_import(filepath=str(tmp_path / "стул 1.obj"))
    assert sorted(obj.name for obj in bpy.data.objects) == sorted(shape.mesh_paths())
    assert all(obj.data.uv_layers and obj.active_material.diffuse_color[0] < 0.79 for obj in bpy.data.objects)
    assert max(
        (obj.matrix_world @ v.co).z for obj in bpy.data.objects for v in obj.data.vertices
    ) == pytest.approx(shape.root.box.size[2], abs=1e-4)


def test_structurenet_json_is_y_up_with_adjacency(chair):
    root = json.loads(exporting.structurenet(chair)[".structurenet.json"])
    index = {child["label"]: place for place, child in enumerate(root["children"])}

    def ids(node):
        return [node["id"], *(number for child in node.get("children", []) for number in ids(child))]

    assert ids(root) == list(range(len(chair.root.paths())))
    assert root["box"][3:6] == pytest.approx(chair.root.box.size[[0, 2, 1]])
    assert {"part_a": index["base"], "part_b": index["seat"], "type": "ADJ", "params": []} in root["edges"]


def test_a_data_set_is_the_same_after_a_kill_and_from_two_ranks(tmp_path):
    count = 2 * BLOCK + 3
    asked = ["-m", "backend", "dataset", "chair", "table", "--raw", "--count", str(count), "--out"]
    one, two = tmp_path / "one", tmp_path / "two"
    with subprocess.Popen([sys.executable, *asked, one], cwd=ROOT) as process:
        while not any(one.glob("*/*.json")):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert not (one / "manifest.csv").exists()
    subprocess.run([sys.executable, *asked, one], cwd=ROOT, check=True)
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", *asked, two],
        cwd=ROOT,
        check=True,
    )
    first, second = (
        {path.relative_to(each): path.read_bytes() for path in each.rglob("*.*")} for each in (one, two)
    )
    assert first == second
    rows = list(csv.DictReader(io.StringIO((one / "manifest.csv").read_text())))
    assert np.array_equal([int(row["seed"]) for row in rows], range(count)) and all(
        (one / row["file"]).exists() for row in rows
    )
    assert "holds something else" in command(*asked[2:], one, "--seed", 1, status=1).stderr
    assert "holds other files" in command(*asked[2:], tmp_path, status=1).stderr


VALIDATOR = Path(sys.prefix) / "node_modules/gltf-validator"


@pytest.mark.skipif(not VALIDATOR.exists(), reason="needs npm's gltf-validator, which .ci/run installs")
def test_glbs_pass_the_khronos_validator(engine, shape, tmp_path):
    others = engine.generate_many(
        Generate(name, seed=seed) for name in engine.pack.able("parts") for seed in range(3)
    )
    script = """
const [validator, ...files] = process.argv.slice(1);
for (const file of files)
  require(validator).validateBytes(require("fs").readFileSync(file))
    .then((report) => console.log(JSON.stringify(report.issues)));
"""
    files = [write(each, tmp_path / each.name) for each in (shape, *others)]
    lines = subprocess.check_output(["node", "-e", script, VALIDATOR, *files], text=True).splitlines()
    assert len(lines) == len(files)
    assert not [each for line in lines for each in json.loads(line)["messages"] if each["severity"] < 2]


def test_a_full_disk_is_named_and_leaves_no_half_of_a_shape(chair, tmp_path):
    sizes = [len(glb(chair)), write(chair, tmp_path / "whole/a").with_suffix(".json").stat().st_size]
    asked = [
        sys.executable,
        "-m",
        "backend",
        "generate",
        "chair",
        "--seed",
        "3",
        "--points",
        "100000",
        "--out",
        tmp_path / "out",
    ]
    limit = (2 * max(sizes),) * 2
    result = subprocess.run(
        asked,
        cwd=ROOT,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert result.returncode == 1 and "File too large" in result.stderr and "0003.ply" in result.stderr
    assert "Traceback" not in result.stderr and not any((tmp_path / "out").iterdir())
