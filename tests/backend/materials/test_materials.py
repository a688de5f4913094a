"""Palettes, what prompts do to them, and the maps in files."""

import io
import json

import numpy as np
import pytest
import trimesh
from helpers import ROOT, block, box, group

from backend.files import shape_json
from backend.files.glb import glb
from backend.files.meshes import gltf
from backend.finishing.materials import assign_materials
from backend.materials.library import MATERIALS, TEXTURE_SETS
from backend.materials.palettes import PALETTES, ROLES, palette_for
from backend.pack import Pack
from backend.prompts.material_words import parse_material_rules
from backend.requests import Generate, Resample
from backend.shape import Part, Shape

VOCABULARY = Pack.open().index


def dressed(category, sizes, prompt="", palette="nordic_oak"):
    """The material of each `group/leaf` of a made-up tree."""
    leaves = {
        path: Part(path.split("/")[1], box((0, 0, 0), size), mesh=block((0, 0, 0), size))
        for path, size in sizes.items()
    }
    root = group(category, [group(path.split("/")[0], [leaf]) for path, leaf in leaves.items()])
    assign_materials(
        root, VOCABULARY, {"palette": palette, "finishes": parse_material_rules(prompt, VOCABULARY)}
    )
    return [leaf.material for leaf in leaves.values()]


CHAIR = {"base/leg": (0.04, 0.04, 0.4), "seat/surface": (0.45, 0.45, 0.1), "back/slat": (0.04, 0.02, 0.4)}


def test_every_swatch_is_a_colour_that_its_map_can_show():
    for name, palette in PALETTES.items():
        for swatch in map(palette.swatch, ROLES):
            material = MATERIALS[swatch.material]
            assert material.overshoot(swatch.colour or material.colour) < 1.02, (name, swatch)


def test_the_factor_times_the_map_is_the_colour():
    for name, material in MATERIALS.items():
        worn = material.worn(name, "leg")
        mean = np.multiply(worn.colour_factor, TEXTURE_SETS[material.texture].colour)
        assert mean == pytest.approx(material.colour, abs=0.01), name


def test_consecutive_seeds_wear_many_palettes():
    assert len({palette_for(seed) for seed in range(24)}) >= 10
    assert {palette_for(seed) for seed in range(500)} == {name for name in PALETTES if PALETTES[name].general}


@pytest.mark.parametrize(
    ("prompt", "substances"),
    [
        ("", "oak weave oak"),
        ("An ash chair with black metal legs, and a red velvet seat", "powder_coat velvet ash"),
        ("a smoked-oak chair", "smoked_oak weave smoked_oak"),
        ("a walnut wood chair in leather", "walnut leather walnut"),
        ("a blue wooden chair", "paint weave paint"),
    ],
)
def test_materials_follow_the_words_by_role(prompt, substances):
    assert [each.substance for each in dressed("chair", CHAIR, prompt)] == substances.split()


def test_a_colour_goes_to_the_part_that_it_is_said_of():
    leg, seat, _ = dressed("chair", CHAIR, "a chair with a red seat")
    assert seat.colour[0] > 5 * seat.colour[1] and leg.name == "leg (oak)"
    assert [rule.get("role") for rule in parse_material_rules("a white pedestal table", VOCABULARY)] == [None]


def test_a_handle_keeps_its_material_unless_it_is_named():
    sizes = {"front/door": (0.4, 0.02, 0.6), "front/handle": (0.1, 0.03, 0.02)}
    for prompt, handle in (("a blue oak cabinet", "brass"), ("a cabinet with chrome handles", "chrome")):
        assert dressed("storage", sizes, prompt, "walnut_ivory")[1].substance == handle


def test_new_parts_and_variations_keep_the_palette(engine, chair):
    new = engine.resample(chair, Resample(["chair"], seed=1))
    allowed = {PALETTES[chair.provenance["palette"]].swatch(role).material for role in ROLES}
    assert {leaf.material.substance for leaf in new.root.leaves()} <= allowed
    assert (
        engine.vary(chair, Generate("auto", seed=9, faces=0)).provenance["palette"]
        == chair.provenance["palette"]
    )


def test_a_glb_has_each_map_once_at_real_scale_with_tangents_along_u():
    board = Part("top", box((0, 0, 0), (1.2, 0.5, 0.03)), mesh=block((0, 0, 0), (1.2, 0.5, 0.03)))
    board.material = MATERIALS["oak"].worn("oak", "top")
    pane = Part("pane", board.box, mesh=board.mesh, material=MATERIALS["glass"].worn("glass", "pane"))
    leg = Part("leg", board.box, mesh=board.mesh, material=MATERIALS["smoked_oak"].worn("smoked_oak", "leg"))
    data = glb(Shape("table", "parts", 0, group("table", [board, pane, leg])))
    document, binary = gltf.unpack(data)
    assert len(document["images"]) == 6 and document["materials"][1]["extensions"]
    mesh = trimesh.load_scene(io.BytesIO(data), "glb", process=False).geometry["table/top"]
    assert mesh.visual.material.normalTexture.size == (1024, 256)
    face = mesh.faces[mesh.area_faces.argmax()]
    steps = np.diff(mesh.visual.uv[face], axis=0) * TEXTURE_SETS["oak"].tile
    along_u, along_v = np.linalg.solve(steps, np.diff(mesh.vertices[face], axis=0))
    assert np.abs(along_v) == pytest.approx([1, 0, 0], abs=0.01)  # The grain runs along the board.
    accessor = document["accessors"][document["meshes"][0]["primitives"][0]["attributes"]["TANGENT"]]
    start = document["bufferViews"][accessor["bufferView"]]["byteOffset"]
    *tangent, side = np.frombuffer(binary, "<f4", 4 * accessor["count"], start).reshape(-1, 4)[face[0]]
    assert tangent == pytest.approx(along_u, abs=0.01)
    assert side * np.cross(mesh.vertex_normals[face[0]], tangent) == pytest.approx(along_v, abs=0.01)


def test_a_shape_of_format_1_keeps_its_colours_and_gets_uvs_in_metres():
    record = json.loads((ROOT / "tests/data/format_1.json").read_bytes())
    leaves = shape_json.from_json(record, "it").root.leaves()
    assert {leaf.material.colour for leaf in leaves} <= {(0.42, 0.22, 0.1), (0.16, 0.27, 0.33)}
    mesh = leaves[0].mesh
    sides = [
        np.linalg.norm(np.diff(each, axis=1), axis=2).sum() for each in (mesh.uvs, mesh.vertices[mesh.faces])
    ]
    assert sides[0] == pytest.approx(sides[1], rel=0.1)
    record["provenance"]["finishes"] = [{"finish": "dark wood"}]
    assert "walnut" in {leaf.material.substance for leaf in shape_json.from_json(record, "it").root.leaves()}
