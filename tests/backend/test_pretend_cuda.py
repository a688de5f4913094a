"""Generation, checks and the choice of GPU, down the CUDA path on a pretend device."""

import gc
import warnings

import pytest
import torch
from helpers import table_meshes
from pretend_cuda import COUNTS, pretend_cuda

from backend import dataset
from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.requests import Generate, Resample
from backend.runtime import cuda_graphs, devices, distributed, processes
from backend.runtime.cuda_graphs import CudaGraphs
from backend.training.common.recipes import default_recipe

CUDA = torch.device("cuda")


@pytest.fixture(autouse=True)
def no_graphs_yet(monkeypatch):
    monkeypatch.setattr(cuda_graphs, "_KEPT_ALIVE", [])


def be_rank(monkeypatch, rank, count):
    for prefix in ("", "LOCAL_"):
        monkeypatch.setenv(f"{prefix}RANK", str(rank))
        monkeypatch.setenv(f"{prefix}WORLD_SIZE", str(count))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x + torch.ones(4),
        lambda x: torch.cat([x, torch.ones(4)]),
        lambda x: x.numpy(),
        lambda x: (2 * x)[1:].numpy(),
        lambda x: torch.ones(4)[x.long()],
        lambda x: torch.nn.Linear(4, 4)(x),
        lambda x: torch.randn(4, device="cuda", generator=torch.Generator()),
        lambda x: torch.multinomial(x, 1, generator=torch.Generator()),
        lambda x: torch.cuda.graph(torch.cuda.CUDAGraph())(x.sum().item)(),
        lambda x: torch.cuda.graph(torch.cuda.CUDAGraph())(x.new_tensor)([1.0]),
    ],
)
def test_the_pretend_device_refuses_what_cuda_does(mistake):
    with pretend_cuda(), pytest.raises(RuntimeError, match="pretend CUDA"):
        mistake(torch.ones(4, device="cuda"))


def test_a_replay_is_blind_to_what_its_key_leaves_out():
    with pretend_cuda():
        cache, ones = CudaGraphs(), torch.ones(1, 1, 1, device="cuda")
        assert [cache.run("key", lambda x, n=n: n * x, ones).item() for n in (1, 2, 3)] == [1, 2, 2]


def test_no_graph_is_destroyed_by_many_keys_a_dropped_cache_or_a_failed_capture(caplog):
    with pretend_cuda():
        cache, ones = CudaGraphs(), torch.ones(1, 1, 1, device="cuda")
        before = COUNTS.copy()

        def thrice(cache, key, function):
            return {cache.run(key, function, ones).item() for _ in range(3)}

        assert thrice(cache, 0, torch.neg) == thrice(CudaGraphs(), 0, torch.neg) == {-1}
        assert thrice(CudaGraphs(), 0, lambda x: x * x.item()) == {1} and "No CUDA graph" in caplog.text
        for factor in range(1, 2 * cuda_graphs._MAX_GRAPHS):
            assert thrice(cache, factor, lambda x, factor=factor: factor * x) == {factor}
        gc.collect()
        assert thrice(cache, 0, torch.neg) == {-1}
        added = COUNTS - before
        assert (added["captures"], added["destroyed"]) == (cuda_graphs._MAX_GRAPHS, 0)
        del cuda_graphs._KEPT_ALIVE[1]
        with pytest.raises(RuntimeError, match="illegal memory access"):
            cache.run(0, torch.neg, ones)


@pytest.mark.parametrize(("generator", "bfloat16"), [("parts", False), ("surface", True)])
def test_it_agrees_with_the_cpu_alone_replayed_and_in_a_batch(engine, generator, bfloat16, caplog):
    requests = [Generate("table", generator, seed, raw=True, faces=0, cells=64) for seed in range(2)]
    expected = [shape.scores["mass_kg"] for shape in engine.generate_many(requests)]
    with pretend_cuda(bfloat16):
        cuda, replays = Engine(device="cuda"), COUNTS["replays"]
        for shapes in (map(cuda.generate, requests), cuda.generate_many(requests)):
            assert [shape.scores["mass_kg"] for shape in shapes] == pytest.approx(expected, rel=0.02)
    assert COUNTS["replays"] > replays and "No CUDA graph" not in caplog.text


def test_resampling_blending_varying_and_checks_agree_with_the_cpu(engine, chair):
    def figures(engine):
        back = engine.resample(chair, Resample(["chair/back"], 1, strength=0.5))
        varied = engine.vary(chair, Generate("chair", raw=True, faces=0, cells=64), 0.2)
        checks = engine.inspect(engine.blend(chair, back)).scores, engine.check(table_meshes(0.05))
        return [
            each[name] for each in (back.scores, varied.scores, *checks) for name in ("mass_kg", "physical")
        ]

    expected = figures(engine)
    with pretend_cuda():
        assert figures(Engine(device="cuda")) == pytest.approx(expected, rel=0.02)


def test_a_gpu_that_is_listed_but_fails_is_passed_over_with_its_reason(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nAdvice.")

    with pretend_cuda(), monkeypatch.context() as patches:
        patches.setattr(torch, "ones", no_kernel)
        assert devices.choose("auto").type == "cpu"
        with pytest.raises(ShapewrightError, match=r"no kernel image .* device\.$"):
            devices.choose("cuda")
    monkeypatch.setattr(
        torch.cuda, "is_available", lambda: warnings.warn("The driver is too old. Advice.", stacklevel=1)
    )
    assert devices.cuda_problem() == "The driver is too old"


@pytest.mark.parametrize(("rank", "gpu"), [(0, 0), (1, 1), (2, 0), (3, 1)])
def test_each_rank_takes_its_own_gpu(monkeypatch, rank, gpu):
    be_rank(monkeypatch, rank, 4)
    with pretend_cuda(gigabytes=(24, 24)):
        assert Engine().device == CUDA and torch.cuda.current_device() == gpu
        with pytest.raises(ShapewrightError, match="--nproc-per-node 2"), distributed.process_group(CUDA):
            pass


@pytest.mark.parametrize(
    ("device", "has_nccl", "backend"),
    [("cpu", True, "gloo"), ("cuda", True, "nccl"), ("cuda", False, "gloo")],
)
def test_ranks_talk_in_the_way_that_their_device_needs(monkeypatch, device, has_nccl, backend):
    be_rank(monkeypatch, 1, 2)
    named = []
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda name, **_: named.append(name))
    monkeypatch.setattr(torch.distributed, "destroy_process_group", lambda: None)
    with pretend_cuda(gigabytes=(24, 24)), distributed.process_group(torch.device(device)):
        assert named == [backend]


@pytest.mark.parametrize(
    ("device", "count", "gigabytes", "expected"),
    [
        ("cpu", 1, (8,), 16),
        ("cpu", 4, (8,), 4),
        ("cuda", 1, (80,), 16),
        ("cuda", 1, (8,), 3),
        ("cuda", 2, (80, 80), 8),
        ("cuda", 2, (12,), 2),
    ],
)
def test_a_data_set_uses_every_core_that_the_gpu_memory_allows(
    monkeypatch, tmp_path, device, count, gigabytes, expected
):
    be_rank(monkeypatch, 0, count)
    requested = []
    monkeypatch.setattr(processes, "cores", lambda: 16)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    monkeypatch.setattr(
        dataset, "parallel_map", lambda *_, processes, **__: requested.append(processes) or []
    )
    with pretend_cuda(gigabytes=gigabytes):
        dataset.build(Engine(device=device), ["chair"], Generate("chair"), 1000, 0, tmp_path)
    assert requested == [expected]


@pytest.mark.parametrize(
    ("gigabytes", "recipe"), [((6,), "cpu"), ((8.6,), "cpu"), ((12,), "cuda"), ((24, 8), "cpu")]
)
def test_the_default_recipe_fits_the_gpu(monkeypatch, gigabytes, recipe):
    be_rank(monkeypatch, 0, len(gigabytes))
    with pretend_cuda(gigabytes=gigabytes):
        assert (default_recipe(CUDA), default_recipe(torch.device("cpu"))) == (recipe, "cpu")
