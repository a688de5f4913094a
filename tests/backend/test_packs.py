"""Categories, labels, attributes and materials are data in a pack."""

import json
import re
import shutil

import pytest
import torch
from helpers import ROOT, box, group, table_meshes

from backend.checks.learned.physical import StressNetwork
from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.files import exporting, shape_json
from backend.finishing.materials import assign_materials
from backend.pack import RESEARCH, Pack
from backend.parts.assembly import rules
from backend.parts.model.prior import CodePrior
from backend.parts.model.vae import TreeVAE
from backend.prompts.head import PromptHead
from backend.requests import Generate, Resample
from backend.shape import Part, Shape
from backend.training import run
from backend.training.common.loop import Schedule
from backend.training.common.recipes import Stage
from backend.training.common.warm_start import new_network
from backend.training.workspace import Workspace

DESCRIPTION = """
commercial_use = true

[categories.lantern]
nouns = ["lamp"]
attributes = ["shaded"]
material = "brass"

[labels.plate]
grounded = true

[labels.shade]
material = "paper"
words = ["shade"]

[attributes.shaded]
label = "shade"
yes = ["with a shade"]
no = ["bare"]

[materials.paper]
density = 800
youngs_modulus = 3e9
strength = 20e6
colour = [0.9, 0.85, 0.7]
roughness = 0.8
words = ["paper"]
"""


def lantern(height=0.5, plate_at=0.01):
    parts = [
        Part("plate", box((0, 0, plate_at), (0.25, 0.25, 0.02))),
        Part("stem", box((0, 0, height / 2), (0.03, 0.03, height))),
        Part("shade", box((0, 0, height), (0.2, 0.2, 0.15))),
    ]
    return group("lantern", parts)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """A pack fine-tuned for a few steps on a folder that has shapes and a pack.toml, and nothing else."""
    data, work, pack = map(tmp_path_factory.mktemp, ("data", "work", "toy"))
    for number in range(4):
        files = exporting.structurenet(Shape("lantern", "parts", 0, lantern(0.4 + 0.1 * number)))
        (data / f"{number}.json").write_bytes(files[".structurenet.json"])
    (data / "pack.toml").write_text(DESCRIPTION)
    steps = Stage(Schedule(1, 8, 3e-3, steps=6))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(
            run.RECIPES, "finetune", dict.fromkeys(["part_trees", "part_prior", "part_lofts"], steps)
        )
        run.train(Workspace(work, data), pack, "finetune", [], torch.device("cpu"))
    return Engine(pack, "cpu")


def test_a_toy_category_is_made_in_its_own_materials(toy):
    assert toy.pack.generators == {"parts": ["lantern"]}
    assert toy.pack.category("lantern").top_levels == ("plate shade stem",)
    shape = toy.generate(Generate("lantern", raw=True))
    assert {leaf.material.substance for leaf in shape.root.leaves()} <= {"brass", "paper"}
    root = lantern()
    for leaf in root.leaves():
        leaf.mesh = leaf.loft.mesh(leaf.box.size)
    assign_materials(root, toy.pack.index, {})
    assert [leaf.material.substance for leaf in root.leaves()] == ["brass", "brass", "paper"]
    paper, pine = (toy.check(table_meshes(0.05), name)["mass_kg"] for name in ("paper", "pine"))
    assert paper / pine == pytest.approx(800 / 500, rel=1e-3)


def test_a_toy_category_is_judged_by_its_own_labels(toy):
    hovering = lantern(plate_at=0.1)
    assert rules.count(hovering, toy.pack.category("lantern")) == 1
    assert rules.count(hovering, Pack.open().category("lantern")) == 0


def test_a_toy_category_and_its_attribute_are_asked_for_in_words(toy, engine):
    shape = toy.generate(Generate("auto", raw=True, prompt="a red paper lamp with a shade"))
    has_shade = any(part.label == "shade" for part in shape.root.walk())
    assert shape.category == "lantern" and shape.provenance["traits_missed"] == (
        [] if has_shade else ["shaded"]
    )
    assert {leaf.material.substance for leaf in shape.root.leaves()} == {"paper"}
    condition = toy.prompt_parser.parse("a bare lamp", None).condition("lantern", 1)
    own, others = (CodePrior.load(each.pack.folder).config.attributes for each in (toy, engine))
    assert condition.vector(own)[own.index("shaded")] == -1 and not condition.vector(others).any()


def test_a_pack_that_starts_from_non_commercial_weights_stays_non_commercial(toy):
    assert not toy.pack.index.commercial_use and "Non-commercial" in toy.pack.terms


def test_a_shape_is_commercial_only_if_all_that_touched_it_is(tmp_path, chair):
    pack = shutil.copytree(RESEARCH, tmp_path / "free")
    index = json.loads((pack / "pack.json").read_bytes()) | {"commercial_use": True}
    (pack / "pack.json").write_text(json.dumps(index))
    free = Engine(pack, "cpu")
    assert free.generate(Generate("chair")).provenance["commercial_use"] is True
    assert free.resample(chair, Resample(["chair/back"])).provenance["commercial_use"] is False
    StressNetwork.path(pack).unlink()
    assert Engine(pack, "cpu").generate(Generate("chair")).provenance["commercial_use"] is False


def test_a_pack_brings_its_own_checker_and_prompt_head(toy, engine, tmp_path):
    pack = shutil.copytree(toy.pack.folder, tmp_path / "pack")
    stress, head = StressNetwork.load(RESEARCH), PromptHead.load(RESEARCH)
    stress.log_midpoint -= 2
    head.config.categories[0] = "lantern"
    stress.save(pack)
    head.save(pack)
    own = Engine(pack, "cpu")
    strict, borrowed, default = (each.check(table_meshes(0.05))["physical"] for each in (own, toy, engine))
    assert strict < borrowed - 0.05 and borrowed == default
    assert own.prompt_parser.parse("a chair", None).choose_category(["lantern"]) == "lantern"


def test_a_fine_tune_carries_labels_over_by_name():
    old = TreeVAE.load(RESEARCH)
    labels = ["shade", *reversed(old.config.labels[1:]), "stem"]
    new = new_network(TreeVAE, RESEARCH, labels=labels)
    for before, after in ((old.decoder.heads, new.decoder.heads), (old.encoder.label, new.encoder.label)):
        assert torch.equal(after.weight[labels.index("leg")], before.weight[old.config.labels.index("leg")])
        assert torch.equal(after.weight[len(labels) :], before.weight[len(old.config.labels) :])


def test_a_fine_tune_carries_attributes_over_by_name(engine):
    old = CodePrior.load(RESEARCH)
    new = new_network(CodePrior, RESEARCH, attributes=["shaded", *reversed(old.config.attributes)])
    condition = engine.prompt_parser.parse("an armless swivel chair", None).condition("chair", 1)
    before, after = (
        each.context.conditions.prompt(condition.vector(each.config.attributes)) for each in (old, new)
    )
    assert before.any() and torch.allclose(before, after, atol=1e-6)


def test_a_pack_is_chosen_by_its_name_or_its_folder():
    assert Pack.open("research") == Pack.open(RESEARCH)
    with pytest.raises(ShapewrightError, match=r"no model pack 'reserch'.* one of: .*research"):
        Pack.open("reserch")


def test_a_pack_of_format_1_makes_the_same_shapes(tmp_path, chair):
    """It has no vocabulary, no checker and no prompt head. The weights files are still those released."""
    leave_out = shutil.ignore_patterns("checker_*", "prompt_*")
    pack = shutil.copytree(RESEARCH, tmp_path / "research", ignore=leave_out)
    shutil.copy(ROOT / "tests/data/format_1_pack.json", pack / "pack.json")
    old = Engine(pack, "cpu")
    assert old.pack.index.categories == Pack.open(RESEARCH).index.categories
    assert shape_json.to_json(old.generate(Generate("chair", seed=3))) == shape_json.to_json(chair)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[labels.shade]\nmaterial = "silk"', "no material 'silk'"),
        ("[labels.leg]\ngronded = true", "gronded"),
    ],
)
def test_a_mistake_in_pack_toml_is_named(tmp_path, text, cause):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/pack.toml").write_text(text)
    with pytest.raises(ShapewrightError, match=rf"pack\.toml cannot be used.*{cause}"):
        Workspace(tmp_path / "work", tmp_path / "data").vocabulary()


def test_run_time_code_names_no_category():
    names = "|".join(Pack.open().index.categories)
    sources = [path for path in (ROOT / "backend").rglob("*.py") if "training" not in path.parts]
    assert not [path.name for path in sources if re.search(rf'"({names})"', path.read_text("utf-8"))]
