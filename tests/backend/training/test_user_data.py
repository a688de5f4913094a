"""Training on a user's folder, in each layout."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import trimesh
from helpers import ROOT, block, command, damaged_copies, table_meshes

from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.files import exporting
from backend.files.meshes.reading import Y_UP_TO_Z_UP
from backend.geometry.mesh import concatenate
from backend.pack import RESEARCH, Pack
from backend.requests import Generate
from backend.surface.denoiser import Denoiser
from backend.training import run
from backend.training.common.warm_start import new_network
from backend.training.sources.user_folder import UserFolder
from backend.training.workspace import Workspace


def seat(height=0.9):
    """Return a seat whose back is at +Y, so that it faces -Y."""
    return [block((0, 0, 0.2), (0.5, 0.6, 0.4)), block((0, 0.25, height / 2), (0.48, 0.1, height))]


def save(path, meshes, matrix=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh = concatenate(meshes).transformed(np.eye(4) if matrix is None else matrix)
    trimesh.Trimesh(mesh.vertices, mesh.faces).export(path, path.suffix[1:].lower())


def turn(quarters):
    return trimesh.transformations.rotation_matrix(quarters * np.pi / 2, [0, 0, 1])


@pytest.mark.parametrize(
    ("name", "matrix", "settings"),
    [
        ("Chair/стул 1.STL", np.eye(4), ""),
        ("chair/deep/a.glb", Y_UP_TO_Z_UP.T, ""),
        (
            "chair/a.obj",
            100 * Y_UP_TO_Z_UP.T @ turn(1),
            '\ufeff# é\r\n[chair]\r\nup = "y"\r\nunit = "cm"\r\nturn = -1',
        ),
        ("chair/train/chair_0001.off", 37 * np.eye(4), ""),
        ("03001627/1a6f/models/model_normalized.obj", Y_UP_TO_Z_UP.T @ turn(2), ""),
        ("03001627/1a6f/model.obj", Y_UP_TO_Z_UP.T @ turn(1), ""),
    ],
)
def test_each_layout_gives_the_same_chair(tmp_path, name, matrix, settings):
    save(tmp_path / name, seat(), matrix)
    (tmp_path / "categories.toml").write_bytes(settings.encode())
    (model,) = UserFolder(tmp_path).solids()
    assert model.category == "chair" and model.mesh.extents == pytest.approx([0.5, 0.6, 0.9], rel=0.05)
    assert model.mesh.bounds[0, 2] == pytest.approx(0, abs=1e-6)
    assert (model.mesh.vertices[model.mesh.vertices[:, 2] > 0.8, 1] > 0.15).all()


def test_partnet_and_structurenet_trees(tmp_path, chair):
    for number, mesh in enumerate(seat()):
        save(tmp_path / f"2323/objs/original-{number}.obj", [mesh], Y_UP_TO_Z_UP.T)
    leaves = [{"name": f"chair_{name}", "objs": [f"original-{n}"]} for n, name in enumerate(("seat", "back"))]
    (tmp_path / "2323/result.json").write_text(json.dumps([{"name": "chair", "children": leaves}]))
    (tmp_path / "a.JSON").write_bytes(exporting.structurenet(chair)[".structurenet.json"])
    data = UserFolder(tmp_path)
    partnet, structurenet = data.trees()
    assert partnet.tree.top_level() == "back seat" and partnet.tree.children[1].box.centre[1] > 0.2
    assert structurenet.tree.structure() == chair.root.structure()
    assert [model.path.name for model in data.solids()] == ["result.json"]


def test_a_damaged_tree_is_read_or_skipped(tmp_path, tmp_path_factory, chair):
    record = json.loads(exporting.structurenet(chair)[".structurenet.json"])
    for number, copy in enumerate(damaged_copies(record, 150)):
        (tmp_path / f"{number}.json").write_text(json.dumps(copy))
    work = Workspace(tmp_path_factory.mktemp("work"), tmp_path)
    assert work.generators == ["parts"] and work.trees.nodes.local_pose.isfinite().all()
    assert len(work.trees.category) < 150 and (work.folder / "skipped.txt").read_text()


def test_what_is_ambiguous_or_stale_is_refused(tmp_path):
    data = tmp_path / "data"
    for number in range(3):
        save(data / f"chair/{number}.obj", [block((0, 0, 0), (50, 50, 50))])
    arguments = ("train", "--data", data, "--work", tmp_path / "work", "--prepare-only")
    assert "--up" in command(*arguments, status=1).stderr
    (data / "categories.toml").write_text('[chair]\nup = "z"')
    result = command(*arguments, "--up", "y", "--unit", "cm")
    assert "3 solids and 0 trees" in result.stdout and "chair: 3 read as Z up, in cm" in result.stderr
    assert Workspace(tmp_path / "work", data).generators == ["surface"]
    with pytest.raises(ShapewrightError, match="another --up or --unit"):
        Workspace(tmp_path / "work", data, unit="in").solids  # noqa: B018
    with pytest.raises(ShapewrightError, match="inside the data"):
        Workspace(data / "runs", data).solids  # noqa: B018
    save(data / "chair/new.obj", seat(1))
    with pytest.raises(ShapewrightError, match="other data"):
        Workspace(tmp_path / "work", data).solids  # noqa: B018
    (data / "categories.toml").write_text('[chair]\nupp = "z"')
    with pytest.raises(ShapewrightError, match=r"categories\.toml cannot be used.*upp"):
        UserFolder(data)


def test_two_ranks_train_one_pack_and_list_what_they_skip(tmp_path, engine):
    data = tmp_path / "мои данные"
    for number in range(3):
        save(data / f"bench/{number}.ply", table_meshes(0.05 + 0.02 * number))
        tree = exporting.structurenet(engine.generate(Generate("table", seed=number)))
        (data / f"{number}.json").write_bytes(tree[".structurenet.json"])
    save(data / "bench/huge.stl", seat(), np.diag([1e5, 1e5, 1e5, 1]))
    (data / "bench/noise.glb").write_bytes(b"oops")
    (data / "TERMS.txt").write_text("CC0,\r\nby me")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    arguments = [
        "--data",
        data,
        "--work",
        tmp_path / "work",
        "--out",
        tmp_path / "pack",
        "--recipe",
        "rehearsal",
    ]
    subprocess.run([*torchrun, "-m", "backend", "train", *arguments], cwd=ROOT, check=True)
    skipped = (tmp_path / "work/skipped.txt").read_text()
    assert "huge.stl: It" in skipped and "--unit" in skipped and "noise.glb: It is not a readable" in skipped
    own = Engine(tmp_path / "pack")
    assert (own.pack.generators, own.pack.terms) == ({"surface": ["bench"], "parts": ["table"]}, "CC0, by me")
    assert own.generate(Generate("table", raw=True)).meshes()


def test_ranks_end_with_the_same_weights_from_different_batches(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
import sys, pathlib, torch
sys.path.insert(0, {str(ROOT)!r})
from backend.runtime import distributed
from backend.checks.learned.physical import StressNetwork
from backend.training.common.loop import Schedule, Task, fit
class Own(Task):
    network = StressNetwork(StressNetwork.Config(4))
    def losses(self, batch, test):
        return {{"error": (self.network.trend.bias.sum() - 2 * distributed.rank()) ** 2}}
with distributed.process_group(torch.device("cpu")):
    fit(Own(), Schedule(1, 2, 0.05, steps=250), pathlib.Path("checkpoint"))
    pathlib.Path(str(distributed.rank())).write_text(str(Own.network.trend.bias.item()))
# A thread of the group that is left can abort the exit.
assert not [name for name in pathlib.Path("/proc/self/task").glob("*/comm") if "gloo" in name.read_text()]
""")
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", script],
        cwd=tmp_path,
        check=True,
    )
    first, second = (float((tmp_path / name).read_text()) for name in "01")
    assert first == second == pytest.approx(1, abs=0.02)


def test_a_new_category_starts_between_the_known_ones():
    old, new = Denoiser.load(RESEARCH), new_network(Denoiser, RESEARCH, categories=["lamp", "sofa"])
    rows = old.conditions.category.weight
    assert torch.equal(
        new.conditions.category.weight,
        torch.stack([rows.mean(dim=0), rows[old.config.categories.index("sofa")]]),
    )
    assert torch.equal(new.transformer.output.weight, old.transformer.output.weight)


def test_a_fine_tuned_category_need_not_stand(tmp_path, monkeypatch):
    for number in range(3):
        hook = [block((0, 0.25, 0.5), (0.2, 0.1, 1)), block((0, -0.2, 0.9), (0.2 + 0.1 * number, 0.9, 0.3))]
        save(tmp_path / f"data/wall shelf/{number}.stl", hook)
    (tmp_path / "data/categories.toml").write_text("[wall_shelf]\nstands = false")
    stages = run.RECIPES["finetune"]
    few = {
        name: type(stage)(stage.schedule.scaled(0.01), stage.config, min(stage.examples, 8), stage.variant)
        for name, stage in stages.items()
    }
    monkeypatch.setitem(run.RECIPES, "finetune", few)
    run.train(
        Workspace(tmp_path / "work", tmp_path / "data"),
        tmp_path / "pack",
        "finetune",
        [],
        torch.device("cpu"),
    )
    pack = Pack.open(tmp_path / "pack")
    assert pack.generators == {"surface": ["wall_shelf"]} and not pack.category("wall_shelf").stands
    assert "Non-commercial" in pack.terms and pack.variant(Denoiser.NAME, "regularized")


def test_a_tampered_pack_is_refused_or_works(tmp_path):
    refused = 0
    for copy in damaged_copies(json.loads((RESEARCH / "pack.json").read_text()) | {"training": {}}, 200):
        (tmp_path / "pack.json").write_text(json.dumps(copy))
        try:
            assert all(isinstance(name, str) for name in Pack.open(tmp_path).able("auto"))
        except ShapewrightError:
            refused += 1
    assert refused > 50
    weights, random = Denoiser.path(RESEARCH).read_bytes(), np.random.default_rng(0)
    for place in [*random.integers(8, 3000, 10), *random.integers(20_000, len(weights), 10)]:
        Denoiser.path(tmp_path).write_bytes(
            weights[:place] + bytes([weights[place] ^ 0x15]) + weights[place + 1 :]
        )
        with pytest.raises(ShapewrightError, match=r"damaged|newer"):
            Denoiser.load(tmp_path)
