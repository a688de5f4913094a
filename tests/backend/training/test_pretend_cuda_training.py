"""A training step of every network, and evaluation, down the CUDA path on a pretend device."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from pretend_cuda import on_gpu, pretend_cuda

from backend.checks.learned.physical import MODES
from backend.checks.learned.surfels import CHANNELS, SURFELS
from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.nn.checkpoint import Network
from backend.pack import Pack
from backend.parts.model.leaf_tokens import LEAF_CHANNELS, LEAVES
from backend.prompts.attributes import vector_width
from backend.prompts.siglip import WIDTH
from backend.training import run
from backend.training.common.loop import Schedule, fit
from backend.training.common.recipes import RECIPES, Stage
from backend.training.evaluation import evaluate
from backend.training.workspace import Workspace

ATTRIBUTES = list(Pack.open().index.attributes)


def random_tables():
    """Stand-ins, in the real layout, for the tables that take minutes to prepare on the CPU."""
    random = np.random.default_rng(0)

    def numbers(*shape):
        return random.uniform(0.1, 0.9, shape).astype(np.float32)

    rows, test = np.arange(16), np.arange(16) >= 12
    scored = {"size": numbers(16, 3), "scores": numbers(16, 2)}
    embedded = {
        "embedding": numbers(16, WIDTH),
        "category": rows % 2,
        "proportions": numbers(16, 2),
        "attribute_vector": numbers(16, vector_width(ATTRIBUTES)) - 0.5,
    }
    return {
        "analyses": {"spectrum": np.sort(numbers(16, MODES + 1)), "log_stress": numbers(16), "test": test},
        "clouds": {
            "surfels": numbers(16, SURFELS, CHANNELS + 1),
            "kind": rows % 4,
            "category": rows % 2,
            "test": test,
        },
        "surface_samples": scored | {"tokens": numbers(16, 8, 4)},
        "part_samples": scored | {"tokens": numbers(16, LEAVES, LEAF_CHANNELS)},
        "pictures": embedded,
        "words": embedded
        | {
            "mentioned": numbers(16, len(ATTRIBUTES)) > 0.5,
            "written": test,
            "things": numbers(2, WIDTH),
            "thing_category": rows[:2],
        },
    }


@pytest.fixture
def workspace(work, tmp_path):
    return Workspace(shutil.copytree(work, tmp_path / "work"), None)


def test_every_network_takes_a_step(workspace, tmp_path, monkeypatch):
    for name, table in random_tables().items():
        workspace.table(name, table.copy)
    step, trained = Schedule(0.02, 2, steps=1), set()
    recipe = {name: replace(stage, schedule=step) for name, stage in RECIPES["rehearsal"].items()}
    others = ("surface_estimators", "part_estimators", "surface_control", "part_control")
    recipe |= {name: Stage(step) for name in (*others, *RECIPES["checker"], *RECIPES["prompts"])}

    def watched_fit(task, *arguments):
        before = [each.detach().clone() for each in task.network.parameters()]
        spent = fit(task, *arguments)
        after = list(task.network.parameters())
        assert all(on_gpu(each) and each.isfinite().all() for each in after)
        assert not all(map(torch.equal, before, after))
        trained.add(type(task.network))
        return spent

    monkeypatch.setitem(run.RECIPES, "trial", recipe)
    monkeypatch.setattr(run, "fit", watched_fit)
    with pretend_cuda(bfloat16=True):
        run.train(workspace, tmp_path / "pack", "trial", [], torch.device("cuda"))
    assert trained == set(Network.__subclasses__())


@pytest.fixture
def in_this_process(monkeypatch, engine):
    """Run the pool's jobs here. They may ask only for a CPU engine."""
    monkeypatch.setattr(evaluate, "parallel_map", map)
    monkeypatch.setattr(evaluate, "shared_engine", lambda pack: engine)


def test_evaluate_keeps_to_one_cuda_engine(workspace, engine, in_this_process):
    plan = evaluate.Plan("parts", ["table"], count=2, analysed=0, defaults=1)
    (expected,) = evaluate.evaluate(engine, workspace, plan, None)
    with pretend_cuda():
        (metrics,) = evaluate.evaluate(Engine(device="cuda"), workspace, plan, None)
    for name in ("median_litres", "connected", "median_faces"):
        assert metrics[name] == pytest.approx(expected[name], rel=0.02)


@pytest.mark.parametrize(
    ("generator", "tested", "count"), [("parts", 0, 2), ("parts", 1, 2), ("parts", 9, 2), ("surface", 0, 1)]
)
def test_evaluate_leaves_out_what_tiny_data_cannot_tell(
    workspace, engine, in_this_process, generator, tested, count
):
    cache = workspace.trees if generator == "parts" else workspace.solids
    cache.test[:tested], cache.test[tested:] = True, False
    plan = evaluate.Plan(generator, count=count, analysed=0, defaults=0)
    (metrics,) = evaluate.evaluate(engine, workspace, plan, None)
    assert (metrics["category"], metrics["compared"], "fpd" in metrics) == ("table", 0, count > 1)
    assert all(np.isfinite(value).all() for value in metrics.values() if not isinstance(value, str))
    assert "| table |" in evaluate.table([metrics])
    with pytest.raises(ShapewrightError, match="chair"):
        next(evaluate.evaluate(engine, workspace, replace(plan, categories=["chair"]), None))
