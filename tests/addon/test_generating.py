"""The built zip, installed in the real bpy. It is imported late, once its user folder is set."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from scene import below, census, fingerprint, module, points

from backend.files.shape_json import mesh_to_json
from backend.geometry.mesh import Mesh, concatenate
from backend.pack import RESEARCH
from backend.requests import Resample
from build import build_zip
from tools.blender import PACKAGE, empty_scene


def resample(bpy, obj, **options):
    module("scene.building").select([obj])
    assert bpy.ops.shapewright.resample(**options) == {"FINISHED"}


def test_the_zip_is_valid_and_enabling_loads_no_backend(bpy, tmp_path):
    validator = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    subprocess.run([sys.executable, validator, "validate", build_zip(tmp_path)], check=True)
    assert not [name for name in sys.modules if name.startswith(f"{PACKAGE}.backend")]


@pytest.mark.parametrize("vertices", [0, 2])
def test_a_mesh_with_no_faces_can_be_made(bpy, vertices):
    record = mesh_to_json(Mesh(np.ones((vertices, 3)), np.zeros((0, 3), int)))
    mesh = module("scene.meshes").create("Bare", record)
    assert [tuple(vertex.co) for vertex in mesh.vertices] == [(1, 1, 1)] * vertices
    bpy.data.meshes.remove(mesh)


def test_a_shape_arrives_at_the_cursor_as_the_engine_made_it(api, bpy, legged_chair):
    chair = legged_chair
    bpy.context.scene.cursor.location = (1, 2, 3)
    bpy.ops.shapewright.generate(category="chair", seed=chair.seed)
    root = bpy.context.object
    parts = api.parts_of(root)
    assert [obj["shapewright_path"] for obj in parts.values()] == list(chair.root.paths())
    assert points(parts.values()) - [1, 2, 3] == pytest.approx(concatenate(chair.meshes()).vertices, abs=1e-5)
    assert {name: root.get(f"shapewright_{name}") for name in chair.scores} == chair.scores
    assert parts["chair/base"].users_collection[0].name in root.users_collection[0].children
    meshes = [obj.data for obj in parts.values() if obj.data]
    assert len(set(meshes)) < len(meshes)
    assert all(mesh.uv_layers and mesh.materials[0] and not mesh.validate() for mesh in meshes)


def test_several_surfaces_in_a_scene_of_centimetres(api, bpy):
    bpy.context.scene.unit_settings.scale_length = 0.01
    first, second = api.generate("toilet", count=2, size=np.array([0.4, 0.7, 0.8]))
    assert first.dimensions[:] == pytest.approx([40, 70, 80], rel=1e-4)
    assert points([first])[:, 0].max() < points([second])[:, 0].min()
    mass = first["shapewright_mass_kg"]
    assert api.check([first])[0]["shapewright_mass_kg"] == pytest.approx(mass, rel=0.002)
    with pytest.raises(api.ShapewrightError, match="one surface"):
        api.resample([first])


def test_resampling_gives_what_the_engine_gives(api, bpy, root, engine, chair):
    resample(bpy, api.parts_of(root)["chair/back"], seed=4)
    expected = engine.resample(chair, Resample(["chair/back"], 4))
    assert points(api.parts_of(root).values()) == pytest.approx(
        concatenate(expected.meshes()).vertices, abs=1e-5
    )
    assert bpy.context.object["shapewright_path"] == "chair/back"


def test_the_users_work_survives_resampling(api, bpy, root):
    leg = below(api, root, "chair/base")[-1]
    leg.data.vertices[0].co.x += 0.002
    leg.modifiers.new("Mine", "BEVEL").width = 0.001
    leg.data.materials[0] = bpy.data.materials.new("Brass")
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0, 0.3, 1))
    ornament = bpy.context.object
    ornament.parent = below(api, root, "chair/back")[-1]
    root.location, root.rotation_euler.z, root.scale, root.name = (4, 1, 0), 1, (2, 2, 2), "Throne"
    kept = [obj for obj in api.parts_of(root).values() if obj not in below(api, root, "chair/back")]
    before, place, mass = fingerprint(kept), points([ornament]), root["shapewright_mass_kg"]
    for seed in range(8):
        resample(bpy, api.parts_of(root)["chair/back"], seed=seed)
        assert fingerprint(kept) == before
        assert points([ornament]) == pytest.approx(place, abs=1e-4)
        assert ornament.parent == api.parts_of(root)["chair/back"]
    assert root["shapewright_pieces"] == 1 and root["shapewright_mass_kg"] > 3 * mass
    assert all(mesh.users for mesh in bpy.data.meshes)
    assert all(collection.all_objects for collection in bpy.data.collections)


def test_resampling_follows_moved_duplicated_and_deleted_parts(api, bpy, legged_chair):
    (root,) = api.generate("chair", seed=legged_chair.seed)
    back = api.parts_of(root)["chair/back"]
    lowest = points(below(api, root, "chair/back"))[:, 2].min()
    back.location.z += 0.5
    bpy.data.objects.remove(below(api, root, "chair/base")[-1])
    twin = below(api, root, "chair/base")[-1].copy()
    bpy.context.scene.collection.objects.link(twin)
    api.resample([back])
    assert points(below(api, root, "chair/back"))[:, 2].min() == pytest.approx(lowest + 0.5, abs=0.08)
    bpy.data.batch_remove(below(api, root, "chair/base")[1:])
    api.resample([api.parts_of(root)["chair/seat"]])
    api.resample([api.parts_of(root)["chair/base"]])
    assert points(below(api, root, "chair/base"))[:, 2].min() == pytest.approx(0, abs=1e-5)


def test_a_duplicate_is_resampled_by_itself(api, bpy, root):
    original = list(api.parts_of(root).values())
    module("scene.building").select(original)
    bpy.ops.object.duplicate(linked=True)
    copy, before = api.root_of(bpy.context.selected_objects[0]), fingerprint(original)
    api.resample([copy], seed=1)
    assert fingerprint(original) == before
    assert copy != root and copy["shapewright_stands"]


def test_resampling_works_after_reopening_and_after_appending(api, bpy, root, tmp_path):
    path, name = str(tmp_path / "моя мебель.blend"), root.name
    bpy.ops.wm.save_as_mainfile(filepath=path)
    results = []
    for append in (False, True):
        if append:
            empty_scene()
            bpy.ops.wm.append(directory=f"{path}/Collection", filename="chair")
        else:
            bpy.ops.wm.open_mainfile(filepath=path)
        root = bpy.data.objects[name]
        before = points(api.parts_of(root).values())
        resample(bpy, api.parts_of(root)["chair/base"], seed=1)
        results.append(points(api.parts_of(root).values()))
        assert not np.array_equal(before, results[-1])
    assert results[0] == pytest.approx(results[1])


def test_a_blend_file_of_format_1_still_resamples(api, bpy):
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/data/format_1.blend"))
    root = bpy.data.objects["chair"]
    api.resample([api.parts_of(root)["chair/back"]])
    assert json.loads(root["shapewright_shape"])["provenance"]["resampled"] == ["chair/back"]
    assert root["shapewright_stands"] and root["shapewright_pieces"] == 1


def test_each_action_is_one_undo_step(api, bpy):
    bpy.ops.ed.undo_push()
    bpy.ops.shapewright.generate("EXEC_DEFAULT", True, category="chair", count=2)
    generated = census(bpy)
    bpy.ops.shapewright.resample("EXEC_DEFAULT", True)
    assert census(bpy) != generated
    bpy.ops.ed.undo()
    assert census(bpy) == generated
    assert bpy.ops.shapewright.resample() == {"FINISHED"}
    bpy.ops.ed.undo()
    assert not bpy.data.objects


def test_locks_variants_and_blending(api, bpy, root):
    module("scene.building").select([api.parts_of(root)["chair/back"]])
    bpy.ops.shapewright.lock()
    locked = fingerprint(below(api, root, "chair/back"))
    bpy.ops.shapewright.select_above()
    bpy.ops.shapewright.resample(variants=3)
    seen = []
    for index in range(4):
        bpy.ops.shapewright.show_variant(index=index)
        seen.append(points(api.parts_of(root).values()).round(5).tobytes())
    assert len(set(seen)) == 3 and seen[0] == seen[3]
    assert fingerprint(below(api, root, "chair/back")) == locked
    bpy.ops.shapewright.keep_variant()
    assert "shapewright_variants" not in root
    assert api.blend(root, api.generate("chair", seed=9)[0])["shapewright_stands"]


def test_check_scores_the_users_own_objects_with_their_modifiers(bpy):
    bpy.ops.mesh.primitive_cube_add(size=1)
    cube = bpy.context.object
    cube.modifiers.new("Row", "ARRAY").relative_offset_displace = (2, 0, 0)
    cube.scale.x = -1
    bpy.ops.shapewright.check(material="steel")
    assert (cube["shapewright_pieces"], cube["shapewright_mass_kg"]) == (2, 15700)


def test_failures_name_the_cause_and_leave_the_scene(api, bpy, root, preferences, tmp_path):
    def refused(message, **options):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.shapewright.generate(**options)
        assert census(bpy) == before

    before = census(bpy)
    refused("no category 'dragon'", category="dragon")
    preferences.pack = str(shutil.copytree(RESEARCH, tmp_path / "pack"))
    (tmp_path / "pack/surface_autoencoder.safetensors").unlink()
    refused("surface_autoencoder.safetensors is missing", category="toilet")
    (tmp_path / "pack/part_trees.safetensors").write_bytes(b"oops")
    refused("part_trees.safetensors is damaged", category="chair")
    preferences.python = str(tmp_path / "no python")
    refused("Cannot start .*no python", category="chair")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    preferences.python = str(tmp_path / "bare" / Path(sys.executable).relative_to(sys.prefix))
    refused("worker stopped: .*No module named", category="chair")


@pytest.mark.parametrize("mishap", ["killed", "cancelled", "deleted", "locked", "tampered"])
def test_a_mishap_during_a_job_loses_nothing(api, bpy, root, mishap):
    runner, back = module("jobs.runner"), api.parts_of(root)["chair/back"]
    job = module("jobs.actions").resample([back], variants=8)
    if mishap == "killed":
        runner.WORKER.process.kill()
    elif mishap == "cancelled":
        job.cancel()
    elif mishap == "deleted":
        bpy.data.objects.remove(back)
    elif mishap == "locked":
        back["shapewright_locked"] = True
    else:
        back["shapewright_part"] = '{"label": "__import__(\'os\')"}'
    before = census(bpy)
    message = {
        "killed": "worker stopped",
        "cancelled": "was stopped",
        "deleted": "has been deleted",
        "locked": "changed while the worker ran",
        "tampered": "not a Shapewright shape",
    }
    with pytest.raises(api.ShapewrightError, match=message[mishap]):
        runner.run(job)
    assert census(bpy) == before
    assert api.generate("table")[0]["shapewright_stands"]


def test_the_worker_ends_with_its_input(root):
    process = module("jobs.runner").WORKER.process
    process.stdin.close()
    assert process.wait(30) == 0


def test_the_panels_category_follows_the_generator(bpy):
    chosen = bpy.context.scene.shapewright
    chosen.category = "sofa"
    chosen.generator = "surface"
    assert chosen.category == "sofa"
    chosen.category = "toilet"
    chosen.generator = "parts"
    assert chosen.category == "chair"
    chosen.prompt = "a table"
    assert chosen.category == "auto"
    chosen.category, chosen.prompt = "bed", "a low one"
    assert chosen.category == "bed"


@pytest.mark.parametrize("operator", ["set_up", "get_encoder"])
def test_downloads_respect_offline_mode(bpy, operator):
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        getattr(bpy.ops.shapewright, operator)()


def test_blenders_command_runs_in_the_users_folder(api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert module("command").run(["generate", "table", "--out", "here"]) == 0
    assert (tmp_path / "here/table_parts_0000.glb").exists()
