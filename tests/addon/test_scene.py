"""The scene is the truth: what an artist ordinarily does to a shape, and what the actions then do."""

import numpy as np
import pytest
import trimesh
from scene import (
    apply_transforms,
    as_released,
    below,
    bounds,
    census,
    cube,
    duplicate,
    fingerprint,
    keyframe,
    module,
    parent,
    points,
    select,
)

from backend.files import shape_json
from tools.blender import empty_scene


@pytest.fixture(params=["new", "released"])
def any_root(request, bpy, root):
    if request.param == "released":
        as_released(bpy)
    return root


def part(api, root, path):
    return api.parts_of(root)[f"chair/{path}"]


def size(objects):
    return np.ptp(points(objects), axis=0)


@pytest.mark.parametrize("applied", ["all", "root", "meshes", "origins"])
def test_applied_transforms_and_origins_change_nothing(api, bpy, any_root, applied):
    root = any_root
    root.location, root.rotation_euler.z, root.scale = (3, -2, 0.5), 2.2, (1.5, 1.5, 1.5)
    control = duplicate(bpy, api.parts_of(root).values())[0]
    objects = list(api.parts_of(root).values())
    leaves = [obj for obj in objects if obj.data]
    if applied == "origins":
        select(leaves)
        bpy.ops.object.make_single_user(type="SELECTED_OBJECTS", obdata=True)
        bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    else:
        apply_transforms(bpy, {"all": objects, "root": [root], "meshes": leaves}[applied])
    exact = "landmarks" in leaves[0]["shapewright_part"]
    sizes = [module("scene.assets").size_of(each) for each in (root, control)]
    assert sizes[0] == pytest.approx(sizes[1], abs=1e-4 if exact else 0.01)
    for path in ("back", "base"):
        for each in (root, control):
            api.resample([part(api, each, path)], seed=4)
        got, expected = (below(api, each, f"chair/{path}") for each in (root, control))
        assert bounds(got) == pytest.approx(bounds(expected), abs=1e-3 if exact else 0.05)
    assert api.check([root])[0]["shapewright_pieces"] == 1 and root["shapewright_stands"]
    api.fit(root, (0.4, 0.5, 1))
    assert module("scene.assets").size_of(root) == pytest.approx([0.4, 0.5, 1], abs=0.005)


@pytest.mark.parametrize("linked", [False, True])
def test_copies_and_parts_of_other_shapes_stay(api, bpy, any_root, linked, tmp_path):
    root, room = any_root, bounds(below(api, any_root, "chair/back"))
    (rail,) = duplicate(bpy, [part(api, root, "back/top_rail")], linked)
    rail.name, rail.location.x = "A spare", 2
    second_back = duplicate(bpy, below(api, root, "chair/back")[:3], linked)
    second_back[0].location.y += 0.1
    top = api.parts_of(api.generate("table")[0])["table/top"]
    parent(bpy, top, part(api, root, "seat"))
    names, name = [obj.name for obj in (rail, *second_back, top)], root.name
    before = points(bpy.data.objects[each] for each in names)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    root = bpy.data.objects[name]
    for seed, path in enumerate(["chair/back", "chair/back", "chair/seat", "chair"]):
        api.resample([api.parts_of(root)[path]], seed=seed)
        assert points(bpy.data.objects[each] for each in names) == pytest.approx(before, abs=1e-5)
        if path == "chair/back":
            new = [obj for obj in below(api, root, path) if obj.name not in names]
            assert bounds(new) == pytest.approx(room, abs=0.06)


def test_a_copy_outlives_its_original(api, bpy, root):
    (copy,) = duplicate(bpy, [part(api, root, "back/top_rail")])
    bpy.data.objects.remove(bpy.data.objects["top_rail"])
    before = points([copy])
    api.resample([part(api, root, "back")])
    assert points([copy]) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("kind", ["SUBSURF", "SOLIDIFY", "ARRAY"])
def test_modifiers_do_not_change_a_parts_room(api, bpy, any_root, kind):
    seat = part(api, any_root, "seat")
    seat.modifiers.new("Mine", kind)
    before = bounds([seat])
    for seed in range(5):
        api.resample([seat], seed=seed)
        new = below(api, any_root, "chair/seat")
        assert bounds(new) == pytest.approx(before, abs=0.03)
        assert new[0] == seat and all(obj.modifiers["Mine"].type == kind for obj in new if obj.data)


def test_a_modifier_on_every_leaf_is_inherited_and_one_on_some_holds_them(api, bpy, root):
    nodes = bpy.data.node_groups.new("Pass", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        nodes.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    offset = nodes.interface.new_socket("Offset", socket_type="NodeSocketVector").identifier
    nodes.links.new(
        nodes.nodes.new("NodeGroupInput").outputs[0], nodes.nodes.new("NodeGroupOutput").inputs[0]
    )
    for obj in below(api, root, "chair/back")[1:]:
        obj.modifiers.new("Soft", "BEVEL").width = 0.002
        obj.modifiers.new("Nodes", "NODES").node_group = nodes
        obj.modifiers["Nodes"][offset][2] = 0.5
    leg = part(api, root, "base/leg_1")
    leg.modifiers.new("Other side", "MIRROR").mirror_object = root
    before, old = fingerprint([leg]), points(below(api, root, "chair/back"))
    api.resample([part(api, root, "back"), part(api, root, "base")], seed=4)
    back = [obj for obj in below(api, root, "chair/back") if obj.data]
    assert [obj.modifiers["Soft"].width for obj in back] == pytest.approx([0.002] * len(back))
    assert all(obj.modifiers["Nodes"][offset][2] == 0.5 for obj in back)
    assert not np.array_equal(old, points(back)) and fingerprint([leg]) == before


def test_the_users_materials_carry_over_and_new_shapes_do_not_get_them(api, bpy, any_root):
    leg, seat = part(api, any_root, "base/leg_1"), part(api, any_root, "seat")
    mine, second = leg.active_material.copy(), bpy.data.materials.new("Piping")
    mine.name, leg.data.materials[0] = "A red one", mine
    seat.data.materials.append(second)
    api.resample([part(api, any_root, "base"), seat], shape_only=True)
    api.resample([part(api, any_root, "seat")], seed=1)
    assert part(api, any_root, "base/leg_1").active_material == mine
    assert all(obj.data.materials[1] == second for obj in below(api, any_root, "chair/seat") if obj.data)
    api.resample([part(api, any_root, "base")], strength=0.3)
    legs = [obj for obj in below(api, any_root, "chair/base") if obj["shapewright_label"] == "leg"]
    assert {obj.active_material for obj in legs} == {mine}
    (new,) = api.generate("chair", seed=3)
    assert mine not in {obj.active_material for obj in api.parts_of(new).values()}


def test_new_parts_fit_a_seat_that_was_scaled(api, bpy, any_root):
    root = any_root
    widths = {path: size(below(api, root, f"chair/{path}"))[0] for path in ("back", "base")}
    part(api, root, "seat").scale *= 1.4
    for seed, path in enumerate(["back", "back", "seat", "base", "back"]):
        api.resample([part(api, root, path)], seed=seed)
        if path in widths:
            assert size(below(api, root, f"chair/{path}"))[0] == pytest.approx(1.4 * widths[path], rel=0.1)
    assert api.check([root])[0]["shapewright_pieces"] == 1 and root["shapewright_stands"]


def test_joined_geometry_and_shape_keys_stay_unless_asked(api, bpy, root):
    seat, rail = part(api, root, "seat"), part(api, root, "back/top_rail")
    select([seat, cube(bpy, 0.05, seat.location)])
    bpy.ops.object.join()
    rail.shape_key_add()
    before = fingerprint([seat, rail])
    api.resample([root])
    with pytest.raises(api.ShapewrightError, match="seat has added geometry"):
        api.resample([seat])
    assert fingerprint([seat, rail]) == before
    api.resample([seat], replace_edited=True)
    assert fingerprint([seat]) != before[:1]


def test_keep_only_selected_spares_the_users_work(api, bpy):
    kept, asset, moved, keyed, plain = api.generate("chair", count=5)
    api.mark_asset(asset)
    own = moved.users_collection[0]
    bpy.data.scenes.new("Other").collection.children.link(own)
    bpy.context.scene.collection.children.unlink(own)
    keyframe(part(api, keyed, "seat"))
    vase, (copy,) = cube(bpy, 0.1, (0, 0, 1)), duplicate(bpy, [part(api, plain, "seat")])
    vase.parent = plain
    keyframe(vase)
    expected = {obj for each in (kept, asset, moved, keyed) for obj in api.parts_of(each).values()}

    def path():
        return np.array([bpy.context.scene.frame_set(frame) or points([vase, copy]) for frame in (10, 1)])

    before = path()
    select([kept])
    bpy.ops.shapewright.keep_selected()
    assert set(bpy.data.objects) == expected | {vase, vase.parent, copy}
    assert path() == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("varied", ["chair", "chair/back"])
def test_variants_respect_later_locks_and_edits(api, bpy, root, varied):
    api.resample([api.parts_of(root)[varied]], variants=3)
    api.show_variant(root, 1)
    assert not root["shapewright_stale"]
    part(api, root, "back")["shapewright_locked"] = True
    part(api, root, "base").location.x += 2
    locked = fingerprint(below(api, root, "chair/back"))
    assert api.check([root])[0]["shapewright_pieces"] > 1
    api.show_variant(root, 2)
    assert fingerprint(below(api, root, "chair/back")) == locked
    assert root["shapewright_stale"] or root["shapewright_pieces"] > 1
    part(api, root, "back")["shapewright_locked"] = False
    api.show_variant(root, 0)
    root.location.x += 1
    bpy.context.view_layer.update()
    assert root["shapewright_stale"] and fingerprint(below(api, root, "chair/back")) != locked


@pytest.mark.parametrize("work", ["keyframes", "aimed at"])
def test_an_animated_group_survives_becoming_one_leaf(api, bpy, root, work):
    back, lamp = part(api, root, "back"), cube(bpy, 0.1, (2, 0, 0))
    keyframe(back) if work == "keyframes" else setattr(lamp.constraints.new("TRACK_TO"), "target", back)
    room, place, counts = bounds(below(api, root, "chair/back")), back.matrix_world.copy(), []
    while len(counts) < 2 or counts[-2] != 1:
        assert api.resample([back], seed=len(counts)) == [back] and len(counts) < 40
        bpy.context.scene.frame_set(1)
        counts.append(len(back.children))
        assert back.matrix_world == place
        assert bounds(back.children_recursive) == pytest.approx(room, abs=0.06)
    assert back.animation_data.action if work == "keyframes" else lamp.constraints[0].target == back


def test_an_animated_leaf_stays_when_its_group_is_resampled(api, bpy, root):
    rail = part(api, root, "back/top_rail")
    rail.driver_add("location", 0).driver.expression = "0"
    before = fingerprint([rail])
    job = module("jobs.actions").resample([root])
    module("jobs.runner").run(job)
    assert fingerprint([rail]) == before and "top_rail is animated" in job.notes[0]


def test_our_own_drivers_are_not_the_users(api, bpy, root):
    rail, ownership = part(api, root, "back/top_rail"), module("scene.ownership")
    variable = rail.driver_add("rotation_euler", 2).driver.variables.new()
    variable.name, variable.targets[0].id = "shapewright_open", root
    assert not ownership.takeovers(ownership.tree(root).values())


def test_an_unchanged_result_leaves_the_scene_and_says_so(api, bpy, root):
    objects, job = list(bpy.data.objects), module("jobs.actions").resample([part(api, root, "back")])
    while not job.advance(1):
        pass
    job.results[0]["provenance"]["changed"], before = False, census(bpy)
    job.finish()
    assert census(bpy) == before and list(bpy.data.objects) == objects
    assert root["shapewright_unchanged"] and "as it was" in job.notes[0]


def test_hidden_parts_are_checked_where_they_are_and_with_their_modifiers(api, bpy, root):
    leg = part(api, root, "base/leg_1")
    leg.modifiers.new("Thick", "SOLIDIFY").thickness = -0.01
    mass = api.check([root])[0]["shapewright_mass_kg"]
    bpy.context.view_layer.layer_collection.children["chair"].children["back"].exclude = True
    leg.hide_viewport = True
    root.location.x = 3
    api.check([root])
    assert root["shapewright_pieces"] == 1 and root["shapewright_mass_kg"] == pytest.approx(mass, rel=1e-3)
    assert leg.hide_viewport and len(leg.users_collection) == 1 and not root["shapewright_stale"]


def test_taking_a_part_out_of_its_shape_outdates_the_scores(api, bpy, root):
    part(api, root, "seat").parent = None
    bpy.context.view_layer.update()
    assert root["shapewright_stale"]


@pytest.mark.parametrize("cutter_is", ["hidden", "visible", "left over"])
def test_a_cutter_is_not_weighed(api, bpy, cutter_is):
    bpy.ops.object.empty_add()
    empty, block, cutter = bpy.context.object, cube(bpy, 1, (0, 0, 0.5)), cube(bpy, 1, (0.5, 0.5, 1))
    block.parent = cutter.parent = empty
    if cutter_is != "left over":
        block.modifiers.new("Cut", "BOOLEAN").object = cutter
    cutter.hide_set(cutter_is != "visible")
    api.check([empty], material="steel")
    assert empty["shapewright_mass_kg"] == pytest.approx(7850 if cutter_is == "left over" else 6868.8)


def test_a_duplicated_shape_is_exported_and_marked_alone(api, bpy, root, tmp_path):
    copy = duplicate(bpy, api.parts_of(root).values())[0]
    count = len(api.parts_of(root))
    for each in (root, copy):
        api.export(each, tmp_path / f"{each.name}.blend")
        with bpy.data.libraries.load(str(tmp_path / f"{each.name}.blend")) as (source, _):
            assert len(source.objects) == count
        asset = api.mark_asset(each)
        api.resample([each])
        assert set(asset.all_objects) == set(api.parts_of(each).values()) and api.mark_asset(each) == asset


@pytest.mark.parametrize("overridden", [False, True])
def test_linked_data_is_plainly_refused(api, bpy, root, overridden, tmp_path):
    api.export(root, tmp_path / "library.blend")
    empty_scene()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.collections = ["chair"]
    (collection,), layer = wanted.collections, bpy.context.view_layer
    if overridden:
        collection = collection.override_hierarchy_create(bpy.context.scene, layer)
    else:
        bpy.context.scene.collection.children.link(collection)
    layer.active_layer_collection = layer.layer_collection.children[0]
    (root,), before = collection.objects[:1], census(bpy)
    for action in (
        api.mark_asset,
        api.fix,
        lambda obj: api.fit(obj, (1, 1, 1)),
        lambda _: api.generate("bed"),
    ):
        with pytest.raises(api.ShapewrightError, match="linked from another file"):
            action(root)
    assert census(bpy) == before and api.check([root])[0]["shapewright_pieces"] == 1


@pytest.mark.parametrize("properties", [False, True])
def test_a_round_trip_through_gltf_still_exports_as_stl(api, bpy, root, properties, tmp_path):
    expected = size(api.parts_of(root).values())
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "chair.glb"), export_extras=properties)
    empty_scene()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "chair.glb"))
    bpy.ops.shapewright.export(filepath=str(tmp_path / "chair.stl"))
    solid = trimesh.load(tmp_path / "chair.stl")
    assert solid.is_volume and solid.extents == pytest.approx(1000 * expected, abs=6)
    if properties:
        assert api.resample([bpy.data.objects["back"]]) and bpy.data.objects["chair"]["shapewright_stands"]


def test_a_part_may_have_both_a_mesh_and_children(api, bpy, chair):
    shape = shape_json.to_json(chair)
    seat = next(each for each in shape["parts"] if each["path"] == "chair/seat")
    shape["parts"].append(seat | {"path": "chair/seat/handle", "label": "handle", "twins": None})
    root = module("scene.building").add_shape(shape, (0, 0, 0))
    handle = part(api, root, "seat/handle")
    (copy,) = duplicate(bpy, [handle])
    parts = module("scene.ownership").tree(root).values()
    assert handle.parent.data and [each.obj for each in parts if each.added] == [copy]


def test_fix_leaves_an_animated_weakest_part(api, bpy, frail_chair):
    (root,) = api.generate("chair", seed=frail_chair.seed)
    (weakest,) = module("scene.scores").culprits(api.check([root])[0], "weakest")
    keyframe(weakest)
    before = census(bpy)
    with pytest.raises(api.ShapewrightError, match=f"{weakest.name} is animated"):
        api.fix(root)
    assert census(bpy) == before
