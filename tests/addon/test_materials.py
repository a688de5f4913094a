"""The materials in Blender, and through its own exporters."""

import pytest

from backend.files.meshes import gltf


def images_of(material):
    return {
        node.image.name.split(".")[0]: node.image
        for node in material.node_tree.nodes
        if node.type == "TEX_IMAGE"
    }


@pytest.fixture
def sofa(api):
    (root,) = api.generate(prompt="a blue linen sofa with oak legs")
    return root


def test_maps_are_packed_and_only_the_colour_is_srgb(bpy, sofa):
    images = images_of(next(each for each in bpy.data.materials if "(linen" in each.name))
    assert all(image.packed_file for image in images.values())
    spaces = {name: image.colorspace_settings.name for name, image in images.items()}
    assert spaces == {"linen_colour": "sRGB", "linen_roughness": "Non-Color", "linen_normal": "Non-Color"}


def test_blenders_glb_keeps_the_maps_the_tint_and_the_scale(bpy, sofa, tmp_path):
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "sofa.glb"))
    materials = gltf.unpack((tmp_path / "sofa.glb").read_bytes())[0]["materials"]
    linen = next(each for each in materials if "(linen" in each["name"])
    shading = linen["pbrMetallicRoughness"]
    assert shading["baseColorFactor"][2] > 3 * shading["baseColorFactor"][0]
    for used in (shading["baseColorTexture"], shading["metallicRoughnessTexture"], linen["normalTexture"]):
        assert used["extensions"]["KHR_texture_transform"]["scale"] == pytest.approx([1 / 0.128] * 2)


def test_blenders_fbx_keeps_the_grain(api, bpy, tmp_path):
    api.generate(prompt="an oak table")
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "table.fbx"), path_mode="COPY", embed_textures=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "table.fbx"))
    oak = next(each for each in bpy.data.materials if "(oak" in each.name)
    assert {image.size[:] for image in images_of(oak).values()} == {(1024, 512), (1024, 256)}
    scales = [
        node.inputs["Scale"].default_value[:2] for node in oak.node_tree.nodes if node.type == "MAPPING"
    ]
    assert scales and all(scale == pytest.approx((1 / 0.6, 1 / 1.4)) for scale in scales)


def test_one_palette_dresses_shapes_of_any_seed_and_category(api, bpy):
    api.generate("chair", count=3, palette="danish_teak")
    bpy.ops.shapewright.generate(category="table", seed=8, palette="danish_teak")
    worn = {each.name.partition("(")[2].split()[0].rstrip(")") for each in bpy.data.materials}
    assert "teak" in worn and worn <= {"teak", "weave", "powder"}
    with pytest.raises(api.ShapewrightError, match="no palette 'tek'"):
        api.generate("chair", palette="tek")
