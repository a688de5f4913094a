"""Checking, and acting on the verdict, in the real bpy."""

import numpy as np
import pytest
from helpers import table_meshes
from scene import census, module


def add_table(bpy, thin=0.06):
    """The user's own table, in a collection of its own. Its second leg may be thinner."""
    meshes, collection = table_meshes(0.06), bpy.data.collections.new("Mine")
    meshes[1] = table_meshes(thin)[1]
    bpy.context.scene.collection.children.link(collection)
    for name, mesh in zip(["Leg"] * 4 + ["Top"], meshes, strict=True):
        data = bpy.data.meshes.new(name)
        data.from_pydata(mesh.vertices.tolist(), [], mesh.faces.tolist())
        collection.objects.link(bpy.data.objects.new(name, data))
    return collection


def words(score_owner):
    return [text for text, _ in module("scene.verdicts").lines(score_owner)]


def test_a_collection_gets_plain_verdicts_and_is_not_altered(api, bpy):
    collection = add_table(bpy, thin=0.012)
    before = census(bpy), len(bpy.data.materials)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Mine"]
    bpy.ops.shapewright.check(load=50)
    score_owner = collection.objects[0]
    assert (census(bpy), len(bpy.data.materials)) == before
    assert words(score_owner)[0].startswith("One piece") and "Weakest: rear left Leg" in words(score_owner)
    bpy.context.view_layer.objects.active = collection.objects["Top"]
    bpy.ops.shapewright.select_culprit(kind="weakest")
    assert [obj.name for obj in bpy.context.selected_objects] == ["Leg.001"]
    (corners, colours), _ = module("scene.overlay").DRAWINGS[score_owner.session_uid]
    assert np.median(corners[colours[:, 1] < 0.1 * colours[:, 0]], axis=0)[:2] == pytest.approx(
        [-0.5, 0.3], abs=0.03
    )


def test_loose_parts_are_counted_and_selected(api, bpy):
    collection = add_table(bpy)
    for name, x in (("Leg", -0.5), ("Leg.003", 0.5)):
        collection.objects[name].location.x = x
    (score_owner,) = api.check(collection)
    assert words(score_owner)[0].startswith("2 loose parts")
    bpy.context.view_layer.objects.active = score_owner
    bpy.ops.shapewright.select_culprit(kind="loose")
    assert {obj.name for obj in bpy.context.selected_objects} == {"Leg", "Leg.003"}


def test_instances_mirrors_and_units_count(api, bpy):
    collection = add_table(bpy)
    plain = api.check(collection)[0]
    bpy.ops.object.collection_instance_add(collection="Mine", location=(500, 20, 3), rotation=(0, 0, 1))
    instance = bpy.context.object
    instance.scale, bpy.context.scene.unit_settings.scale_length = (-100, 100, 100), 0.01
    api.check([instance])
    for name in ("pieces", "mass_kg", "tip_angle_deg", "first_frequency_hz"):
        assert instance[f"shapewright_{name}"] == pytest.approx(plain[f"shapewright_{name}"], rel=0.02)


@pytest.mark.parametrize("edit", ["vertex", "modifier", "moved", "deleted", "tilted"])
@pytest.mark.parametrize("own", [False, True])
def test_an_edit_marks_the_scores_stale(api, bpy, root, edit, own):
    members = list(add_table(bpy).objects) if own else list(api.parts_of(root).values())
    score_owner = api.check(members)[0] if own else root
    if not own:
        score_owner.location.x, score_owner.rotation_euler.z = 3, 1
    bpy.context.view_layer.update()
    assert not score_owner["shapewright_stale"]
    last = members[-1]
    if edit == "vertex":
        last.data.vertices[0].co.z += 0.01
    elif edit == "modifier":
        last.modifiers.new("Row", "ARRAY")
    elif edit == "moved":
        last.location.z += 0.01
    elif edit == "deleted":
        bpy.data.objects.remove(members.pop())
    else:
        score_owner.rotation_euler.x = 0.2
    bpy.context.view_layer.update()
    assert score_owner["shapewright_stale"]
    assert not api.check(members)[0]["shapewright_stale"]


def test_fix_improves_the_score_and_resampling_drops_what_it_outdates(api, bpy, frail_chair):
    (root,) = api.generate("chair", seed=frail_chair.seed)
    before = api.check([root])[0]["shapewright_physical"]
    assert bpy.ops.shapewright.fix() == {"FINISHED"}
    assert root["shapewright_physical"] > before and not root["shapewright_stale"]
    assert api.check([root])[0]["shapewright_physical"] > before
    api.resample([api.parts_of(root)["chair/back"]])
    assert root["shapewright_estimated"] and "shapewright_safety_factor" not in root


def test_the_users_table_is_varied(api, bpy):
    module("scene.building").select(list(add_table(bpy).objects))
    bpy.ops.shapewright.vary(strength=0.3)
    new = bpy.context.object
    assert new["shapewright_category"] == "table" and new.data.uv_layers
    assert new.dimensions[:] == pytest.approx([1.2, 0.8, 0.74], abs=1e-4)


def test_the_verdicts_name_a_floor_and_a_tilt(api, bpy):
    collection = add_table(bpy)
    for obj in collection.objects:
        obj.rotation_euler.y = np.radians(1)
    assert "First settles by 1.0°" in words(api.check(collection)[0])
    for obj in collection.objects:
        obj.rotation_euler.y = 0
    bpy.ops.mesh.primitive_plane_add(size=6)
    assert "Floor not counted: Plane" in words(api.check([*collection.objects, bpy.context.object])[0])
