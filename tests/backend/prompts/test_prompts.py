"""With the real encoder, which `python build.py test` downloads."""

import io
import json

import numpy as np
import pytest
import torch
import trimesh
from helpers import block, command, table_meshes
from PIL import Image

from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.files.glb import glb
from backend.geometry.mesh import concatenate
from backend.geometry.raster import View, draw
from backend.pack import Pack
from backend.prompts import images
from backend.prompts.attributes import AttributeSet
from backend.requests import Generate, Resample

VOCABULARY = Pack.open().index
ATTRIBUTES = AttributeSet(VOCABULARY)


def measured(shape, attribute):
    return ATTRIBUTES.of_shape(shape.meshes(), {part.label for part in shape.root.walk()})[
        ATTRIBUTES.names.index(attribute)
    ]


@pytest.fixture(scope="module")
def photo():
    mesh = concatenate(table_meshes(0.06))
    return draw(mesh, np.tile([0.6, 0.4, 0.2], (len(mesh.faces), 1)), 400, View()).crop((0, 40, 400, 360))


def test_attributes_of_plain_shapes():
    def of(meshes):
        return dict(zip(ATTRIBUTES.names, ATTRIBUTES.of_shape(meshes).tolist(), strict=False))

    *legs, top = table_meshes(0.05)
    assert [of([*legs, top])[name] for name in ("round", "pedestal", "lower_shelf", "stretchers")] == [-1] * 4
    assert (
        of([top, block((0, 0, 0.36), (0.1, 0.1, 0.7)), block((0, 0, 0.01), (0.5, 0.5, 0.02))])["pedestal"]
        == 1
    )
    assert of([*legs, top, block((0, 0, 0.2), (1, 0.6, 0.02))])["lower_shelf"] == 1
    assert of([*legs, top, block((0.5, 0, 0.2), (0.03, 0.6, 0.03))])["stretchers"] == 1


@pytest.mark.parametrize("generator", ["parts", "surface"])
@pytest.mark.parametrize(
    ("prompt", "category", "attribute", "sign"),
    [
        ("a reading chair that comes with armrests", "chair", "arms", 1),
        ("a hall chair, no armrests at all", "chair", "arms", -1),
        ("a little round table for tea", "table", "round", 1),
    ],
)
def test_words_choose_the_category_and_the_attribute(engine, generator, prompt, category, attribute, sign):
    for seed in range(2):
        shape = engine.generate(Generate("auto", generator, seed, faces=0, prompt=prompt))
        assert (shape.category, shape.sound, measured(shape, attribute)) == (category, True, sign)


def test_strength_zero_gives_the_unprompted_shape(engine, chair):
    shape = engine.generate(Generate("chair", seed=3, prompt="a red swivel chair", prompt_strength=0))
    assert shape.scores == chair.scores


@pytest.mark.parametrize("prompt", ["a dragon", "a red sports car", "an octopus", "a spaceship"])
def test_what_cannot_be_made_is_refused_with_what_can(engine, prompt):
    with pytest.raises(ShapewrightError, match=r"cannot make .* It can make: bathtub, bed, chair"):
        engine.generate(Generate("auto", prompt=prompt))


def test_a_prompt_steers_one_part(engine):
    table = next(
        shape
        for seed in range(20)
        if measured(shape := engine.generate(Generate("table", seed=seed, size=(0.9, 0.9, 0.75))), "pedestal")
        < 0
    )
    new = engine.resample(table, Resample(["table/base"], prompt="brass pedestal"))
    assert new.sound and measured(new, "pedestal") == 1
    brass = {
        path.split("/")[1] for path, part in new.root.paths().items() if part.mesh and part.material.metallic
    }
    assert brass == {"base"}


def test_a_picture_gives_its_category_and_proportions(engine, photo, tmp_path):
    photo.save(tmp_path / "стол.png")
    shape = engine.generate(Generate("auto", image=str(tmp_path / "стол.png")))
    width, _, height = shape.root.box.size
    assert shape.category == "table" and width / height == pytest.approx(1.2 / 0.74, rel=0.3)


@pytest.mark.parametrize(
    "form", ["turned.jpg", "grey.png", "deep.png", "lossy.webp", "palette.png", "print.jpg", "huge.jpg"]
)
def test_a_picture_reads_alike_however_it_was_saved(photo, tmp_path, form):
    flat, options = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo).convert("RGB"), {}
    if form == "turned.jpg":
        options["exif"] = Image.Exif()
        options["exif"][274] = 6
    saved = {
        "turned.jpg": lambda: flat.rotate(90, expand=True),
        "grey.png": lambda: flat.convert("L"),
        "deep.png": lambda: Image.fromarray(np.asarray(flat.convert("L")).astype(np.uint16) * 257),
        "palette.png": flat.quantize,
        "print.jpg": lambda: flat.convert("CMYK"),
        "huge.jpg": lambda: flat.resize((8000, 6400), Image.Resampling.NEAREST),
    }.get(form, flat.copy)()
    saved.save(tmp_path / form, **options)
    read, clean = (
        np.asarray(each.convert("L"), float) for each in (images.read(tmp_path / form), images.squared(flat))
    )
    assert np.abs(read - clean).mean() < 2


def test_what_is_transparent_is_white(photo):
    assert images.squared(photo).getpixel((112, 220)) == (255, 255, 255)


def test_an_unreadable_picture_and_a_missing_encoder_name_the_cause(engine, photo, tmp_path):
    photo.save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:900])
    with pytest.raises(ShapewrightError, match=r"cut\.png is damaged"):
        engine.generate(Generate("auto", image=str(tmp_path / "cut.png")))
    bare = Engine(device="cpu", encoder=tmp_path)
    assert bare.generate(Generate("chair")).sound
    with pytest.raises(ShapewrightError, match="does not hold google/siglip"):
        bare.generate(Generate("chair", prompt="a chair"))


@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_materials_survive_in_the_glb(engine, generator):
    shape = engine.generate(Generate("auto", generator, prompt="a green fabric sofa"))
    meshes = trimesh.load_scene(io.BytesIO(glb(shape)), "glb").geometry
    largest = max((mesh for path, mesh in meshes.items() if "base" not in path), key=lambda mesh: mesh.area)
    assert largest.visual.material.baseColorFactor[:3].argmax() == 1
    assert largest.visual.material.baseColorTexture.size == (512, 512) and len(largest.visual.uv)


def test_the_command_line_gives_the_engines_shape(engine, tmp_path):
    command("generate", "--prompt", "a tall bookcase", "--out", tmp_path)
    with torch.no_grad():
        expected = engine.generate(Generate("auto", prompt="a tall bookcase"))
    assert json.loads((tmp_path / "storage_parts_0000.json").read_bytes())["scores"] == expected.scores


@pytest.mark.parametrize("source", ["file", "packed", "painted"])
def test_a_blender_image_is_a_prompt(api, bpy, photo, tmp_path, source):
    photo.save(tmp_path / "photo.png")
    image = bpy.data.images.load(str(tmp_path / "photo.png"))
    if source == "packed":
        image.pack()
        (tmp_path / "photo.png").unlink()
    elif source == "painted":
        image.pixels[0] = 0.5
    before = image.filepath, image.is_dirty
    bpy.ops.shapewright.generate(image=image.name)
    assert bpy.context.object["shapewright_category"] == "table"
    assert (image.filepath, image.is_dirty) == before


def test_blenders_own_export_keeps_the_prompts_materials(api, bpy, tmp_path):
    api.generate(prompt="a blue wooden table")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "table.glb"))
    for mesh in trimesh.load_scene(tmp_path / "table.glb").geometry.values():
        assert (
            mesh.visual.material.baseColorFactor[:3].argmax() == 2 and mesh.visual.material.baseColorTexture
        )
