"""The Open slider, on a hand-made cabinet whose motions are known exactly."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import block, box, group
from scene import apply_transforms, below, cube, duplicate, module, parent, points, select
from scipy.spatial.transform import Rotation

from backend.files.shape_json import to_json
from backend.requests import Generate
from backend.shape import Joint, Part, Shape

JOINTS = {
    "storage/front/door_1": Joint("hinge", (0, 0, -1), (-0.4, -0.22, 0.7), (0, 1.6)),
    "storage/front/door_2": Joint("hinge", (0, 0, 1), (0.4, -0.22, 0.7), (0, 1.6)),
    "storage/front/drawer": Joint("slide", (0, -1, 0), (0, -0.21, 0.2), (0, 0.3)),
    "storage/tray": Joint("swivel", (0, 0.6, 0.8), (0.1, 0, 1), (0, 2)),
}


def board(label, centre, size, origin=None, mirrored=False, children=()):
    matrix = np.diag([-1.0 if mirrored else 1.0, 1, 1, 1])
    matrix[:3, 3] = centre if origin is None else origin
    mesh = block(centre, size).transformed(np.linalg.inv(matrix))
    return Part(label, box(centre, size), list(children), mesh=mesh, matrix=matrix)


@pytest.fixture(scope="module")
def cabinet_file(tmp_path_factory, chair):
    """Two doors with handles, a drawer that is a group, and a tray that turns about a slanted axis."""
    doors = [
        board(
            "door",
            (0.2 * side, -0.21, 0.7),
            (0.4, 0.02, 0.6),
            (0.4 * side, -0.22, 0.7),
            side > 0,
            [board("handle", (0.05 * side, -0.23, 0.7), (0.02, 0.03, 0.1))],
        )
        for side in (-1, 1)
    ]
    drawer = [
        board("face", (0, -0.21, 0.2), (0.8, 0.02, 0.4)),
        board("box", (0, -0.05, 0.2), (0.7, 0.3, 0.3)),
    ]
    frame = [board("side_panel", (x, 0, 0.5), (0.02, 0.4, 1)) for x in (-0.39, 0.39)]
    frame += [
        board("back_panel", (0, 0.19, 0.5), (0.8, 0.02, 1)),
        board("top_panel", (0, 0, 0.99), (0.8, 0.4, 0.02)),
    ]
    front, tray = (
        group("front", [*doors, group("drawer", drawer)]),
        board("tray", (0, 0, 1.01), (0.3, 0.2, 0.03)),
    )
    root = group("storage", [group("frame", frame), front, tray])
    for part in root.walk():
        part.name_children()
    for path, joint in JOINTS.items():
        root.paths()[path].joint = joint
    shape = Shape("storage", "parts", 0, root, {"pack": "research"}, chair.style, chair.scores)
    file = tmp_path_factory.mktemp("joints") / "cabinet.json"
    file.write_text(json.dumps(to_json(shape)))
    return file


@pytest.fixture
def cabinet(api, cabinet_file):
    return api.load(cabinet_file)


def clouds(api, root):
    return {path: points([obj]) for path, obj in api.parts_of(root).items() if obj.data}


def expected(made, amount, frame=None):
    """Where the vertices belong, by the joints' own definition, when the whole shape is in this frame."""
    frame, found = np.eye(4) if frame is None else np.array(frame), {}
    for path, cloud in made.items():
        for joint in (joint for top, joint in JOINTS.items() if f"{path}/".startswith(f"{top}/")):
            step = amount * joint.limits[1] * np.array(joint.axis)
            turned = Rotation.from_rotvec(step).apply(cloud - joint.origin) + joint.origin
            cloud = cloud + step if joint.type == "slide" else turned
        found[path] = cloud @ frame[:3, :3].T + frame[:3, 3]
    return found


def assert_opens(api, root, made, frame=None, amounts=(0, 1, 0.4)):
    for amount in amounts:
        if amount is not None:
            api.set_open(root, amount)
        wanted = expected(made, root["shapewright_open"], frame)
        for path, cloud in clouds(api, root).items():
            assert cloud == pytest.approx(wanted[path], abs=2e-4), (path, amount)


def place(bpy, root, scale=1.5):
    root.location, root.rotation_euler, root.scale = (2, -1, 0.5), (0.2, 0, 1), (scale,) * 3
    bpy.context.view_layer.update()
    return root.matrix_world.copy()


@pytest.mark.parametrize("scale", [1.5, -1])
def test_the_slider_moves_every_joint_wherever_the_shape_is(api, bpy, cabinet, scale):
    made = clouds(api, cabinet)
    assert_opens(api, cabinet, made)
    assert_opens(api, cabinet, made, place(bpy, cabinet, scale))


def test_a_shape_without_joints_has_no_slider(api, root):
    with pytest.raises(api.ShapewrightError, match="no doors"):
        api.set_open(root, 1)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_has_its_own_slider(api, bpy, cabinet, linked):
    made = clouds(api, cabinet)
    api.set_open(cabinet, 0.7)
    copy = duplicate(bpy, api.parts_of(cabinet).values(), linked)[0]
    assert_opens(api, copy, made, place(bpy, copy))
    assert_opens(api, cabinet, made, amounts=[None])
    assert cabinet["shapewright_open"] == pytest.approx(0.7)


@pytest.mark.parametrize("amount", [0, 0.6])
@pytest.mark.parametrize("edit", ["all", "root", "groups", "meshes", "rotation", "location", "origins"])
def test_applying_transforms_loses_nothing(api, bpy, cabinet, amount, edit):
    made, frame = clouds(api, cabinet), place(bpy, cabinet)
    objects = list(api.parts_of(cabinet).values())
    api.set_open(cabinet, amount)
    select(objects)
    if edit == "origins":
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    elif edit in ("rotation", "location"):
        bpy.ops.object.transform_apply(location=edit == "location", rotation=edit == "rotation", scale=False)
    else:
        kinds = {"groups": ["EMPTY"], "meshes": ["MESH"], "all": ["EMPTY", "MESH"]}
        apply_transforms(
            bpy, [cabinet] if edit == "root" else [obj for obj in objects if obj.type in kinds[edit]]
        )
    assert_opens(api, cabinet, made, frame, [None, 0, 1])
    assert not module("scene.ownership").takeovers(module("scene.ownership").tree(cabinet).values())


def test_a_closed_shape_whose_transforms_were_applied_without_the_extension_recovers(api, bpy, cabinet):
    made, frame = clouds(api, cabinet), place(bpy, cabinet)
    module("scene.joints").unregister()
    try:
        apply_transforms(bpy, api.parts_of(cabinet).values())
        assert_opens(api, cabinet, made, frame, [0])
    finally:
        module("scene.joints").register()
    assert_opens(api, cabinet, made, frame, [0.7, 0])


def test_a_door_that_was_moved_takes_its_hinge_along(api, bpy, cabinet):
    made, door = clouds(api, cabinet), "storage/front/door_1"
    api.parts_of(cabinet)[door].location.x -= 0.5
    api.set_open(cabinet, 0.5)
    apply_transforms(bpy, api.parts_of(cabinet).values())
    for amount in (0.5, 0, 1):
        api.set_open(cabinet, amount)
        assert clouds(api, cabinet)[door] == pytest.approx(
            expected(made, amount)[door] - [0.5, 0, 0], abs=2e-4
        )


def test_a_part_that_was_moved_on_a_swivel_still_turns_about_its_axis(api, cabinet):
    api.parts_of(cabinet)["storage/tray"].location.x += 0.2
    assert_opens(api, cabinet, clouds(api, cabinet))


def test_the_doors_of_a_stretched_cabinet_keep_their_shape_as_they_turn(api, cabinet):
    api.set_open(cabinet, 0.5)
    api.fit(cabinet, (1.6, 0.3, 1))
    ajar = clouds(api, cabinet)
    api.set_open(cabinet, 0)
    assert np.ptp(points(api.parts_of(cabinet).values()), axis=0) == pytest.approx([1.6, 0.3, 1], abs=1e-4)
    for door in ("storage/front/door_1", "storage/front/door_2"):
        closed, opened = (cloud[door] - cloud[door][0] for cloud in (clouds(api, cabinet), ajar))
        assert np.linalg.norm(opened, axis=1) == pytest.approx(np.linalg.norm(closed, axis=1), abs=1e-4)
        assert np.ptp(opened[:, 1]) > 0.5


def test_an_open_shape_is_checked_and_exported_as_closed(api, bpy, cabinet, tmp_path):
    def verdict(name):
        api.check([cabinet])
        api.export(cabinet, tmp_path / f"{name}.json")
        keys = [f"shapewright_{key}" for key in ("pieces", "tip_angle_deg", "mass_kg", "safety_factor")]
        boxes = [each["box"] for each in json.loads((tmp_path / f"{name}.json").read_bytes())["children"]]
        return [*(cabinet[key] for key in keys), *module("scene.assets").size_of(cabinet), *np.ravel(boxes)]

    api.parts_of(cabinet)["storage/front/door_1/handle"].constraints.new("LIMIT_SCALE")
    closed = verdict("closed")
    api.set_open(cabinet, 1)
    assert not cabinet["shapewright_stale"]
    assert verdict("open") == pytest.approx(closed, rel=1e-3, abs=1e-4) and cabinet["shapewright_open"] == 1


def test_what_hangs_in_a_deleted_open_shape_stays_where_it_is_seen(api, bpy, cabinet):
    book, drawer = cube(bpy, 0.1, (0, 0, 0.2)), api.parts_of(cabinet)["storage/front/drawer"]
    parent(bpy, book, drawer)
    spare = duplicate(bpy, below(api, cabinet, "storage/front/door_1"))
    api.set_open(cabinet, 1)
    seen = points([book, *spare])
    module("scene.building").remove([cabinet])
    assert points([book, *spare]) == pytest.approx(seen, abs=1e-5) and seen[:8, 1].mean() == pytest.approx(
        -0.3
    )


def test_keyframes_play_in_an_appended_export_with_no_extension_and_no_scripts(api, bpy, cabinet, tmp_path):
    made = clouds(api, cabinet)
    for frame, amount in ((1, 0), (10, 1)):
        api.set_open(cabinet, amount)
        cabinet.keyframe_insert('["shapewright_open"]', frame=frame)
    bpy.context.scene.frame_set(10)
    api.export(cabinet, tmp_path / "cabinet.blend")
    assert_opens(api, cabinet, made, amounts=[None])
    assert cabinet["shapewright_open"] == 1
    script = """
import bpy, json, sys
bpy.ops.wm.read_homefile(use_empty=True)
assert not bpy.context.preferences.filepaths.use_scripts_auto_execute
bpy.ops.wm.append(directory=sys.argv[1] + "/cabinet.blend/Collection", filename="storage")
objects = bpy.context.scene.objects
bpy.context.scene.frame_set(10)
curves = [curve for obj in objects if obj.animation_data for curve in obj.animation_data.drivers]
assert curves and all(curve.driver.is_simple_expression and curve.driver.is_valid for curve in curves)
with open(sys.argv[1] + "/seen.json", "w") as file:
    json.dump({obj["shapewright_path"]: [(obj.matrix_world @ vertex.co)[:] for vertex in obj.data.vertices]
               for obj in objects if obj.data}, file)
"""
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script, tmp_path], env=environment, check=True)
    seen = json.loads((tmp_path / "seen.json").read_bytes())
    assert all(np.allclose(seen[path], cloud, atol=2e-4) for path, cloud in expected(made, 1).items())


@pytest.mark.parametrize("kind", ["glb", "fbx", "obj", "usdc"])
def test_blenders_exporters_write_an_open_shape(api, bpy, cabinet, kind, tmp_path):
    api.set_open(cabinet, 1)
    seen, ops, file = points(api.parts_of(cabinet).values()), bpy.ops, str(tmp_path / f"cabinet.{kind}")
    write, read, options = {
        "glb": (ops.export_scene.gltf, ops.import_scene.gltf, {"export_extras": True}),
        "fbx": (ops.export_scene.fbx, ops.import_scene.fbx, {"use_custom_props": True}),
        "obj": (ops.wm.obj_export, ops.wm.obj_import, {}),
        "usdc": (ops.wm.usd_export, ops.wm.usd_import, {}),
    }[kind]
    write(filepath=file, **options)
    bpy.data.batch_remove(list(bpy.data.objects))
    read(filepath=file)
    back = points(obj for obj in bpy.data.objects if obj.type == "MESH")
    assert [*back.min(0), *back.max(0)] == pytest.approx([*seen.min(0), *seen.max(0)], abs=1e-3)


def movers(api, root):
    """The paths of the parts that the slider moves, and of those that have a joint."""
    parts, amount, poses = api.parts_of(root), root["shapewright_open"], []
    for each in (0, 0.4, amount):
        api.set_open(root, each)
        poses.append({path: np.array(obj.matrix_local) for path, obj in parts.items()})
    moving = {path for path in parts if not np.allclose(poses[0][path], poses[1][path], atol=1e-3)}
    return moving, {path for path, obj in parts.items() if "joint" in json.loads(obj["shapewright_part"])}


def first_with(engine, category, kind):
    shapes = (engine.generate(Generate(category, seed=seed)) for seed in range(60))
    return next(
        each for each in shapes if any(part.joint and part.joint.type == kind for part in each.root.walk())
    )


@pytest.mark.parametrize("chosen", ["front", "handle", "whole"])
def test_an_open_cabinet_is_resampled_as_a_closed_one_and_its_new_doors_open(api, bpy, engine, chosen):
    seed, results = first_with(engine, "storage", "hinge").seed, []
    for amount in (0, 1):
        (root,) = api.generate("storage", seed=seed)
        api.set_open(root, amount)
        root.keyframe_insert('["shapewright_open"]', frame=1)
        parts = api.parts_of(root)
        handle = next(obj for path, obj in parts.items() if "door" in path and "handle" in path)
        target = {"front": parts["storage/front"], "handle": handle, "whole": root}[chosen]
        api.resample([target], seed=1, variants=2)
        if "shapewright_variant" in root:
            api.show_variant(root, 1)
        assert root["shapewright_open"] == amount and root.animation_data.action.frame_range[0] == 1
        assert not root["shapewright_stale"] and not root["shapewright_unchanged"]
        root.animation_data_clear()
        moving, jointed = movers(api, root)
        assert moving == jointed and moving
        api.set_open(root, 0)
        results.append(points(api.parts_of(root).values()))
    assert results[1] == pytest.approx(results[0], abs=1e-4)


def test_a_seat_swivels_only_while_it_has_its_column(api, engine):
    (root,) = api.generate("chair", seed=first_with(engine, "chair", "swivel").seed)
    api.set_open(root, 0.2)
    api.resample([api.parts_of(root)["chair/base"]], variants=8)
    swivels = set()
    for index in range(root["shapewright_variant"][1]):
        api.show_variant(root, index)
        moving, jointed = movers(api, root)
        assert moving == jointed and ("chair/seat" in moving) == ("chair/back" in moving)
        swivels.add("chair/seat" in moving)
    assert False in swivels
