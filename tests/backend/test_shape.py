"""What a part holds, and that a shape file keeps it."""

import json

from helpers import ROOT, plain_table

from backend.files import shape_json
from backend.shape import Joint, Shape


def meshed_table():
    root = plain_table()
    for part in root.walk():
        part.name_children()
    for leaf in root.leaves():
        leaf.geometry, leaf.mesh, leaf.matrix = leaf.loft, leaf.loft.mesh(leaf.box.size), leaf.box.frame
    return Shape("table", "parts", 0, root)


def test_legs_touch_the_top_and_not_each_other(engine, chair):
    table = meshed_table()
    *legs, top = table.root.leaves()
    table.root.find_contacts()
    assert top.contacts == legs and all(leg.contacts == [top] for leg in legs)
    assert shape_json.to_json(table)["contacts"] == [
        [f"table/base/leg_{n}", "table/top"] for n in (1, 2, 3, 4)
    ]
    assert all(leaf.contacts for leaf in chair.root.leaves())


def test_geometry_material_and_joint_survive_the_file(chair):
    table = meshed_table()
    top = table.root.children[1]
    top.joint, top.material = Joint("swivel", (0, 0, 1), (0, 0, 0.7), (0, 3)), chair.root.leaves()[0].material
    copy = shape_json.from_json(json.loads(json.dumps(shape_json.to_json(table))), "it").root.children[1]
    assert (copy.joint, copy.material) == (top.joint, top.material)
    assert (copy.geometry.code == top.geometry.code).all() and len(copy.contacts) == 4


def test_a_file_of_format_1_gains_what_it_lacks():
    shape = shape_json.read(ROOT / "tests/data/format_1.json")
    assert (shape.provenance["pack"], shape.provenance["commercial_use"]) == ("research", False)
    assert all(leaf.material.name.startswith(leaf.label.replace("_", " ")) for leaf in shape.root.leaves())
    assert all(leaf.geometry and leaf.contacts for leaf in shape.root.leaves())
