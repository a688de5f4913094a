"""Choosing a model pack, its terms, and the limits that the add-on shares with the backend."""

import json
import shutil
from dataclasses import asdict
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from helpers import ROOT
from scene import drawn_labels, module

from backend.materials.library import MATERIALS
from backend.pack import RESEARCH, Pack
from backend.requests import Check, Generate, Resample


@pytest.fixture(scope="module")
def own_pack(tmp_path_factory):
    """The research pack's weights under other terms, with tables alone."""
    folder = shutil.copytree(RESEARCH, tmp_path_factory.mktemp("packs") / "studio")
    index = json.loads((folder / "pack.json").read_bytes())
    categories = {"table": index["categories"]["table"] | {"tags": ["props", "indoor"]}}
    index |= {"terms": "Ours.", "commercial_use": True, "categories": categories}
    (folder / "pack.json").write_text(json.dumps(index))
    return folder


def provenance(root):
    return json.loads(root["shapewright_shape"])["provenance"]


def test_a_pack_is_chosen_by_name_by_folder_or_in_the_preferences(api, bpy, preferences, own_pack):
    assert provenance(api.generate("table", pack=own_pack)[0])["pack"] == "studio"
    preferences.pack = str(own_pack)
    bpy.ops.shapewright.generate()
    assert (bpy.context.object.name[:5], provenance(bpy.context.object)["pack"]) == ("table", "studio")
    bpy.ops.shapewright.generate(category="chair", pack="research")
    assert provenance(bpy.context.object)["pack"] == "research"
    with pytest.raises(api.ShapewrightError, match=r"no model pack.*one of: .*research"):
        api.vary([bpy.context.object], pack="dragon")


def test_a_shape_is_resampled_by_the_pack_that_made_it_if_that_is_at_hand(api, preferences, own_pack):
    preferences.pack = str(own_pack)
    (table,), chairs = api.generate("table"), api.generate("chair", count=2, pack="research")
    api.resample([api.parts_of(chairs[0])["chair/back"]])  # The chosen pack has no chairs.
    assert provenance(api.blend(*chairs))["pack"] == "research"
    api.resample([api.parts_of(table)["table/base"]])
    assert provenance(table)["commercial_use"]
    preferences.pack, preferences.bundled_pack = "", "research"
    api.resample([api.parts_of(table)["table/base"]], seed=1)
    assert not provenance(table)["commercial_use"]


def test_terms_tags_and_the_add_menu_come_from_the_pack(api, bpy, preferences, own_pack):
    preferences.pack = str(own_pack)
    for pack, terms, tags, verdict in (
        (None, "Ours.", ["props", "indoor", "table"], "commercial use allowed"),
        ("research", Pack.open(RESEARCH).terms, ["furniture", "table"], "no commercial use"),
    ):
        about = api.mark_asset(api.generate("table", pack=pack)[0]).asset_data
        assert (about.license, about.tags.keys()) == (terms, tags)
        assert drawn_labels(module("ui.panels").Model) == ["Ours.", f"This shape: {verdict}"]
    menu = SimpleNamespace(layout=MagicMock())
    module("ui.menus")._add(menu, None)
    assert menu.layout.menu.call_args.kwargs["text"] == "Props"


def test_the_add_on_reads_both_formats_of_index_as_the_backend_does(api, tmp_path):
    shutil.copy(ROOT / "tests/data/format_1_pack.json", tmp_path / "pack.json")
    for folder in (RESEARCH, tmp_path):
        index, pack = module("packs").index(folder), Pack.open(folder)
        assert (index.terms, index.commercial_use) == (pack.terms, pack.index.commercial_use)
        assert all(index.made_by(each) == pack.able(each) for each in ("auto", "parts", "surface"))
        assert all(tuple(index.tags(name)) == pack.category(name).tags for name in pack.able("auto"))
    assert not module("packs").index(tmp_path / "absent").categories


def test_a_shape_of_format_1_belongs_to_the_research_pack(api, bpy, preferences, own_pack):
    preferences.pack = str(own_pack)
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/data/format_1.blend"))
    root, terms = bpy.data.objects["chair"], module("scene.provenance")
    assert terms.pack_for(root).name == "research" and terms.terms(root) == Pack.open(RESEARCH).terms


def test_the_panels_defaults_are_the_backends(bpy):
    settings = bpy.context.scene.shapewright
    defaults = asdict(Generate("any")) | asdict(Resample()) | asdict(Check())
    shared = {name for name in defaults if hasattr(settings, name)} - {"category", "size"}
    assert len(shared) > 12 and all(getattr(settings, name) == defaults[name] for name in shared)


def test_the_material_menu_keeps_the_numbers_that_old_files_stored(bpy):
    items = bpy.context.scene.shapewright.bl_rna.properties["material"].enum_items
    assert [items[name].value for name in ("pine", "oak", "steel", "pla", "walnut")] == [0, 1, 2, 3, 4]
    assert items.keys() == [name for name, material in MATERIALS.items() if not material.soft]
