"""Furnishing a room, files and menus, in the real bpy."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import trimesh
from helpers import damaged_copies
from scene import census, module, points

from backend.files.writing import write
from backend.training.sources.user_folder import UserFolder


def size(api, root):
    return np.ptp(points(api.parts_of(root).values()), axis=0)


def test_furnishing_a_room(api, bpy):
    bpy.ops.shapewright.generate(category="table", count=12)
    roots = sorted(bpy.context.selected_objects, key=lambda root: root["shapewright_seed"])
    bounds = np.array(
        [[each.min(0), each.max(0)] for root in roots for each in [points(api.parts_of(root).values())]]
    )
    assert (np.minimum(bounds[:, None, 1], bounds[:, 1]) > np.maximum(bounds[:, None, 0], bounds[:, 0])).all(
        2
    ).sum() == 12
    vase = bpy.data.objects.new("Vase", None)
    bpy.context.scene.collection.objects.link(vase)
    vase.parent, place, kept = roots[7], roots[7].location.copy(), roots[5]
    module("scene.building").select([kept])
    bpy.ops.shapewright.keep_selected()
    assert set(bpy.data.objects) == {vase, *api.parts_of(kept).values()} and vase.location == place
    assert all(mesh.users for mesh in bpy.data.meshes) and all(
        each.all_objects for each in bpy.data.collections
    )
    bpy.ops.shapewright.fit(size=(1.6, 0.8, 0.75))
    assert size(api, kept) == pytest.approx([1.6, 0.8, 0.75], abs=1e-4) and kept["shapewright_stale"]
    api.resample([api.parts_of(kept)["table/base"]])
    assert size(api, kept)[2] == pytest.approx(0.75, abs=2e-3) and kept["shapewright_stands"]
    bpy.ops.shapewright.mark_asset()
    (asset,) = (each for each in bpy.data.collections if each.asset_data)
    assert (
        set(asset.all_objects) == set(api.parts_of(kept).values()) and asset.instance_offset == kept.location
    )
    assert "table" in asset.asset_data.tags and "Non-commercial" in asset.asset_data.license
    before = size(api, kept)
    assert size(api, api.fit(kept, (0, 0, 2 * before[2]))) == pytest.approx(2 * before, rel=1e-4)


def test_from_the_panel_shapes_arrive_one_by_one_and_wait_for_object_mode(api, bpy):
    bpy.ops.mesh.primitive_cube_add()
    job, seen = module("jobs.actions").generate(20, category="chair"), set()
    bpy.ops.object.mode_set(mode="EDIT")
    while len(job.results) < 20:
        assert not job.advance(0)
    assert len(bpy.data.objects) == 1 and job.progress[1] == "Waiting for Object Mode"
    bpy.ops.object.mode_set(mode="OBJECT")
    while not job.advance(0):
        seen.add(len(bpy.data.objects))
    assert len(seen) > 1 and [root["shapewright_seed"] for root in job.finish()] == list(range(20))


@pytest.mark.parametrize("mishap", ["undo", "open"])
def test_a_job_whose_shape_has_gone_changes_nothing(api, bpy, mishap, tmp_path):
    bpy.ops.ed.undo_push()
    bpy.ops.shapewright.generate("EXEC_DEFAULT", True, category="chair")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"), copy=True)
    job = module("jobs.actions").resample([bpy.context.object])
    bpy.ops.ed.undo() if mishap == "undo" else bpy.ops.wm.open_mainfile(
        filepath=str(tmp_path / "other.blend")
    )
    before = census(bpy)
    with pytest.raises(api.ShapewrightError, match="deleted while the worker ran"):
        module("jobs.runner").run(job)
    assert census(bpy) == before and api.generate("table")


def test_cycles_of_generate_resample_and_undo_leak_nothing(api, bpy):
    """SHAPEWRIGHT_CYCLES=1000 is the long version."""

    def state():
        blocks = [
            len(getattr(bpy.data, kind))
            for kind in ("objects", "meshes", "collections", "materials", "images")
        ]
        processes = (os.getpid(), module("jobs.runner").WORKER.process.pid)
        return blocks, np.array(
            [int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in processes]
        ) / 256

    bpy.ops.ed.undo_push()
    cycles, states = int(os.environ.get("SHAPEWRIGHT_CYCLES", 40)), []
    for seed in range(cycles):
        bpy.ops.shapewright.generate("EXEC_DEFAULT", True, category="chair", seed=seed)
        bpy.ops.shapewright.resample("EXEC_DEFAULT", True, seed=seed, below_depth=1)
        bpy.ops.ed.undo()
        bpy.ops.ed.undo()
        states.append(state())
    growth = states[-1][1] - states[cycles // 4][1]
    print(f"Blender and the worker grew by {growth} MB")
    assert not any(any(blocks) for blocks, _ in states) and growth.max() < 40


def test_tampered_variants_and_properties_are_refused(api, bpy, root):
    api.resample([api.parts_of(root)["chair/back"]], variants=2)
    variants, refused = json.loads(root["shapewright_variants"]), 0
    for copy in damaged_copies(variants["shapes"][0], 60):
        root["shapewright_variants"], before = json.dumps({"shapes": [copy]}), census(bpy)
        try:
            api.show_variant(root, 0)
        except api.ShapewrightError as error:
            refused += 1
            assert census(bpy) == before and "worker failed" not in str(error)
    assert refused > 10


def test_exports_have_the_shapes_scale_and_replace_nothing(api, bpy, root, tmp_path):
    api.fit(root, (0.4, 0.5, 1))
    root.rotation_euler.z = 1
    for ending in ("STL", "urdf", "json"):
        bpy.ops.shapewright.export(filepath=str(tmp_path / f"стул.{ending}"))
    solid = trimesh.load(tmp_path / "стул.STL")
    assert solid.is_volume and solid.extents == pytest.approx([400, 500, 1000], abs=6)
    assert (tmp_path / "стул_visual.stl").exists() and json.loads((tmp_path / "стул.json").read_text())[
        "children"
    ]
    (tmp_path / "mine.blend").write_text("mine")
    for name in ("стул.STL", "mine.blend"):
        with pytest.raises(api.ShapewrightError, match="exists"):
            api.export(root, tmp_path / name, longest=50)


def test_an_exported_blend_opens_whole_without_the_extension(api, bpy, chair, tmp_path):
    shape = write(chair, tmp_path / "one").with_suffix(".json")
    assert module("command").run(["export", str(shape), "--format", "blend", "--out", str(tmp_path)]) == 0
    assert not bpy.data.objects and len(bpy.data.scenes) == 1
    script = f"""
import bpy
bpy.ops.wm.open_mainfile(filepath={str(tmp_path / "one.blend")!r})
objects = bpy.context.scene.objects
assert not hasattr(bpy.context.scene, "shapewright") and all(image.packed_file for image in bpy.data.images)
assert sorted(obj["shapewright_path"] for obj in objects) == {sorted(chair.root.paths())}
assert all(obj.active_material and obj.data.polygons for obj in objects if obj.data)
"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}, check=True
    )


def test_collections_become_training_trees(api, bpy, tmp_path):
    stools = bpy.data.collections.new("Stool")
    bpy.context.scene.collection.children.link(stools)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Stool"]
    roots = api.generate("table", count=3)
    bpy.ops.shapewright.save_for_training(directory=str(tmp_path))
    for model, root in zip(UserFolder(tmp_path).trees(), roots, strict=True):
        assert model.category == "stool" and model.tree.top_level() == "base top"
        assert model.mesh.extents == pytest.approx(size(api, root), abs=1e-4)
    with pytest.raises(api.ShapewrightError, match="exists"):
        api.save_for_training(stools, tmp_path)


def test_every_control_has_a_tooltip_and_shift_a_has_our_menu(bpy):
    kinds = [getattr(bpy.ops.shapewright, name).get_rna_type() for name in dir(bpy.ops.shapewright)]
    assert all(kind.description for kind in kinds)
    controls = [each for kind in [*kinds, bpy.context.scene.shapewright.bl_rna] for each in kind.properties]
    assert not [
        each.identifier for each in controls if each.is_runtime and not (each.description or each.is_hidden)
    ]
    assert module("ui.menus")._add in bpy.types.VIEW3D_MT_add.draw._draw_funcs


def test_the_gpu_is_released_when_idle_and_before_a_render(api, bpy, root):
    worker, memory = module("jobs.runner").WORKER, module("jobs.gpu_memory")
    worker.device = "CUDA (as if)"
    memory._tick()
    assert worker.process
    worker.last_used = time.monotonic() - memory.IDLE_SECONDS
    memory._tick()
    assert not worker.process and api.generate("chair")
    scene, worker.device = bpy.context.scene, "CUDA (as if)"
    bpy.ops.object.camera_add()
    scene.camera, scene.render.engine, scene.render.resolution_percentage = bpy.context.object, "CYCLES", 1
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    bpy.ops.render.render()
    assert not worker.process
