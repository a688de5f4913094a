"""The whole recipe, on a tiny data set of made-up tables in the real data's formats."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from helpers import ROOT, block, box, group, table_meshes

from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.geometry import voxels
from backend.geometry.mesh import concatenate
from backend.geometry.solids import union
from backend.pack import RESEARCH, Pack
from backend.parts.model.loft_prior import LoftPrior
from backend.prompts.attributes import AttributeSet
from backend.requests import Generate
from backend.shape import Part
from backend.surface.denoiser import Denoiser
from backend.training import run
from backend.training.checker import labels
from backend.training.checker.damage import damaged
from backend.training.common.loop import Schedule, fit
from backend.training.common.muon import Muon
from backend.training.common.recipes import Stage
from backend.training.evaluation import diversity, evaluate, metrics
from backend.training.parts.tasks import LoftTask
from backend.training.prompts.prepare import DescribedShape, synthetic_captions
from backend.training.sources import modelnet_labels, partnet_labels
from backend.training.sources.partnet import PartNetTree
from backend.training.surface.cache import pack as pack_bits
from backend.training.surface.cache import unpack
from backend.training.workspace import Workspace


def test_prepared_data_trains_a_pack_with_no_mesh_library(work):
    script = f"""
import sys, pathlib, torch
sys.modules.update(dict.fromkeys(["trimesh", "skimage", "manifold3d", "PIL", "typer"]))
from backend.training import run
from backend.training.workspace import Workspace
work = pathlib.Path({str(work)!r})
run.train(Workspace(work, None), work / "pack", "rehearsal", [], torch.device("cpu"))
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
    engine = Engine(work / "pack")
    assert engine.pack.generators == {"surface": ["table"], "parts": ["table"]}
    assert engine.generate(Generate("table", raw=True)).meshes()


def test_training_learns_resumes_and_keeps_to_its_budget(work, tmp_path):
    cache, checkpoint = Workspace(work, None).trees, tmp_path / "checkpoint"

    def task(width=32):
        return LoftTask(
            LoftPrior(LoftPrior.Config(cache.categories, cache.labels, width, 1)), cache, Pack.open().index
        )

    def error(task):
        torch.manual_seed(0)
        return task.losses(512, test=False)["denoising"].item()

    first, second = task(), task()
    untrained = error(first)
    spent = fit(first, Schedule(0.05, 64, 0.01), checkpoint)
    assert error(first) < untrained
    assert fit(second, Schedule(0.05, 64), checkpoint) == spent
    assert error(second) == error(first)
    assert fit(second, Schedule(0.08, 64), checkpoint)["steps"] > spent["steps"]
    with pytest.raises(ShapewrightError, match="another recipe"):
        fit(task(width=16), Schedule(0.1, 64), checkpoint)


@pytest.mark.parametrize("shape", [(24, 72), (72, 24)])
@pytest.mark.parametrize("coarse", [False, True])
def test_muon_takes_torchs_steps_in_either_precision(shape, coarse, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: coarse)
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (start.clone().requires_grad_() for _ in range(2))
    optimizers = (
        Muon([ours], 0.1, 0.02),
        torch.optim.Muon([theirs], 0.02, 0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


def test_training_never_replaces_another_runs_weights(work, tmp_path):
    (tmp_path / "part_lofts.safetensors").write_bytes(b"mine")
    with pytest.raises(ShapewrightError, match="already holds"):
        run.train(
            Workspace(tmp_path / "work", None), tmp_path, "rehearsal", ["part_lofts"], torch.device("cpu")
        )


def test_a_pack_is_regularized_beside_its_control(work, tmp_path, monkeypatch):
    """The bundled generators, fine-tuned for three steps on the made-up tables."""
    pack, steps = shutil.copytree(RESEARCH, tmp_path / "pack"), Schedule(0.02, 6, 1e-4, steps=3)
    for path in [*pack.glob("*_regularized.safetensors"), *pack.glob("estimators_surface*")]:
        path.unlink()
    weighted = {"weighting": {"c_ratio": 1e4}}
    recipe = {
        "surface_denoiser": Stage(steps, examples=12),
        "surface_estimators": Stage(steps, examples=4),
        "surface_regularized": Stage(steps, weighted, 4, "regularized"),
        "surface_control": Stage(steps),
    }
    monkeypatch.setitem(run.RECIPES, "trial", recipe)
    own = Workspace(
        shutil.copytree(work, tmp_path / "work", ignore=shutil.ignore_patterns("pack", "*.checkpoint")), None
    )
    with pytest.raises(ShapewrightError, match="other categories"):
        run.train(own, pack, "trial", ["surface_control"], torch.device("cpu"))
    own.solids.categories = Denoiser.load(pack).config.categories
    own.solids.category[:] = own.solids.categories.index("table")
    run.train(own, pack, "trial", list(recipe)[1:], torch.device("cpu"))
    before, base, regularized = (
        Denoiser.load(RESEARCH),
        Denoiser.load(pack),
        Denoiser.load(pack, variant="regularized"),
    )
    assert (
        regularized.config.weighting["sigma_reg"] == pytest.approx(1, abs=0.4) and not base.config.weighting
    )
    assert (
        len({network.transformer.output.weight.sum().item() for network in (before, base, regularized)}) == 3
    )
    assert Engine(pack).generate(Generate("table", "surface", faces=0)).sound


@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_evaluate_tells_generated_tables_from_these(work, engine, tmp_path, generator):
    plan = evaluate.Plan(generator, ["table"], count=3, analysed=2, defaults=2)
    (figures,) = evaluate.evaluate(engine, Workspace(work, None), plan, tmp_path)
    assert (figures["compared"], figures["default_sound"], figures["copies"]) == (3, 1, 0)
    assert figures["fpd"][0] > 0 and figures["pss"][1] <= figures["pss"][0] <= figures["pss"][2]
    assert "| table | regularized | " in evaluate.table([figures])
    assert (tmp_path / f"{generator}_table_regularized.png").exists()


@pytest.mark.parametrize("seed", range(6))
def test_damage_shows(seed):
    solid = voxels.solidify(concatenate(table_meshes(0.05)))
    assert 100 < np.count_nonzero(damaged(solid, np.random.default_rng(seed)) != solid) < 0.7 * solid.sum()


def test_the_labels_are_enough_and_match_their_solids():
    samples, good = labels.load()
    assert len(good) == len(samples.solids) >= 600
    assert 0.2 < good[samples.test].mean() < 0.8


def test_synthetic_captions_are_true_of_their_shapes():
    attributes = AttributeSet(Pack.open().index)
    tables = [
        DescribedShape.of(attributes, "table", concatenate(table_meshes(leg))) for leg in (0.03, 0.04, 0.05)
    ]
    texts = [
        text
        for text, example, _ in synthetic_captions(tables, attributes, 200)
        if example.category == "table"
    ]
    assert any("four legs" in text for text in texts)
    assert not any(word in text for text in texts for word in ("pedestal", "round"))


def test_the_metrics_tell_copies_from_unlike_shapes():
    def clouds(heights):
        return [metrics.PointCloud([block((0, 0, 0), (1, 0.5, height))]) for height in heights]

    train, test = [0.1, 0.2, 0.3], [0.15, 0.25, 0.35]
    assert metrics.compare(clouds(train), clouds(test), clouds(train))["copies"] == 1
    figures = metrics.compare(clouds([0.8, 0.9, 1]), clouds(test), clouds(train))
    assert (figures["one_nna"], figures["coverage"], figures["copies"]) == (1, 1 / 3, 0)
    features = np.random.default_rng(0).normal(size=(200, 4))
    assert metrics.frechet(features, features + 1) == pytest.approx(4)
    assert (
        abs(metrics.kernel_distance(features[:100], features[100:]))
        < 0.2
        < metrics.kernel_distance(features, features + 1)
    )


def test_a_chair_is_labelled_down_to_its_leaves():
    legs = [Part("", box((x, y, 0.2), (0.04, 0.04, 0.4))) for x in (-0.2, 0.2) for y in (-0.2, 0.2)]
    uprights = [Part("", box((x, 0.2, 0.65), (0.04, 0.03, 0.4))) for x in (-0.2, 0, 0.2)]
    base = group("", [*legs, Part("", box((0, 0.2, 0.2), (0.36, 0.02, 0.02)))])
    back = group("", [*uprights, Part("", box((0, 0.2, 0.88), (0.44, 0.03, 0.06)))])
    parts = partnet_labels.chair(
        PartNetTree(
            0, "", group("", [base, Part("", box((0, 0, 0.425), (0.45, 0.45, 0.05))), back]), [], False
        )
    )
    assert {part.label: [leaf.label for leaf in part.children] for part in parts} == {
        "base": ["leg"] * 4 + ["stretcher"],
        "seat": [],
        "back": ["post", "slat", "post", "top_rail"],
    }


def test_a_one_piece_sofa_is_cut_into_seat_back_and_arms():
    arms = [block((x, 0, 0.3), (0.2, 0.9, 0.6)) for x in (-0.9, 0.9)]
    (mesh,) = union([*arms, block((0, 0, 0.2), (1.8, 0.9, 0.4)), block((0, 0.35, 0.4), (1.8, 0.2, 0.8))])
    assert sorted(part.label for part in modelnet_labels.sofa(modelnet_labels.leaves_of(mesh))) == [
        "arm",
        "arm",
        "back",
        "seat",
    ]


def test_solids_are_packed_without_loss():
    solid = np.random.default_rng(0).random((8, 6, 4)) < 0.5
    assert (unpack(pack_bits(solid)) == solid).all()


@pytest.mark.parametrize("name", ["trees.safetensors", "solids.safetensors", "part_lofts.checkpoint"])
def test_a_work_folder_of_an_older_format_is_refused_and_left_alone(tmp_path, name):
    old = safetensors.numpy.save({"nodes/place": np.zeros((1, 9))}, {"header": "{}"})
    (tmp_path / name).write_bytes(old)
    with pytest.raises(ShapewrightError, match=r"another version .* new --work folder"):
        Workspace(tmp_path, None)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]
    (tmp_path / name).write_bytes(old[:-1])
    with pytest.raises(ShapewrightError, match="is damaged"):
        Workspace(tmp_path, None)


def test_caches_that_are_copied_alone_make_a_work_folder(work, tmp_path):
    for name in ("solids", "trees"):
        shutil.copy(work / f"{name}.safetensors", tmp_path)
    copied = Workspace(tmp_path, None)
    assert copied.trees.categories == copied.solids.categories == ["table"]


def test_the_base_is_measured_in_any_category_that_has_one(engine, monkeypatch):
    monkeypatch.setattr(diversity, "_BASE_RESAMPLES", 3)
    table = engine.generate(Generate("table"))
    assert 1 <= diversity._measure_bases(engine, [table])["base_structures"] <= 3
    table.root.children = [part for part in table.root.children if part.label != "base"]
    assert diversity._measure_bases(engine, [table]) == {}
