"""Batches give what single requests give, and the sampler is fit for a CUDA graph."""

import gc
from functools import partial
from unittest.mock import patch

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from backend.checks.fem.cholesky import CholeskyFactor
from backend.engine import Engine
from backend.errors import ShapewrightError, user_message
from backend.files.writing import write
from backend.nn import layers
from backend.nn.layers import Linear
from backend.pack import RESEARCH
from backend.requests import Generate, Resample
from backend.runtime.batching import batched, run_batched
from backend.runtime.devices import mixed_precision
from backend.shape import differs
from backend.surface.denoiser import Denoiser

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def test_calls_that_are_alike_are_made_as_one():
    sizes = []

    @batched
    def times(rows, factor):
        sizes.append(len(rows))
        return rows * factor, -rows

    def job(number):
        rows = times(torch.full((number,), float(number)), 2)[0]
        return times(rows, number % 2)[0].tolist()

    assert [*run_batched((partial(job, number), 3) for number in (1, 2, 3))] == [[2], [0, 0], [6, 6, 6]]
    assert sizes == [6, 4, 2]


def test_keyword_arguments_reach_a_batched_function():
    sizes = []

    @batched
    def line(rows, slope=1, *, offset=None):
        sizes.append(len(rows))
        return rows * slope + (0 if offset is None else offset)

    one = torch.ones(1)
    jobs = [
        lambda: line(one, slope=3, offset=one),
        lambda: line(offset=2 * one, rows=one, slope=3),
        lambda: line(one, 5),
        lambda: line(one, slope=5),
    ]
    assert [each.item() for each in run_batched((job, 4) for job in jobs)] == [4, 5, 5, 5] and sizes == [2, 2]
    assert [job().item() for job in jobs] == [4, 5, 5, 5]
    with pytest.raises(TypeError, match="slant"):
        line(one, slant=2)


def test_a_new_job_takes_the_place_of_one_that_ends_and_results_keep_their_order():
    sizes = []

    @batched
    def step(rows):
        sizes.append(len(rows))
        return rows + 1

    def job(steps):
        return sum(int(step(torch.zeros(1))) for _ in range(steps))

    assert [*run_batched((partial(job, steps), 2) for steps in (4, 1, 2, 1))] == [4, 1, 2, 1]
    assert sizes == [2, 2, 2, 2]


def test_results_do_not_pile_up_behind_a_job_that_is_like_no_other():
    step, started = batched(lambda rows, kind: rows), []

    def job(number):
        started.append(number)
        return step(torch.zeros(1), number == 0)

    next(run_batched((partial(job, number), 8) for number in range(1000)))
    assert len(started) <= 64


def test_a_batch_that_is_abandoned_leaves_gradients_on(engine):
    shapes = engine.generate_many(Generate("table", seed=seed) for seed in range(4))
    assert next(shapes).seed == 0 and torch.is_grad_enabled()
    shapes.close()
    gc.collect()
    assert torch.is_grad_enabled() and not torch.is_inference_mode_enabled()


@pytest.mark.parametrize("shape", [(3,), (32,), (5, 7), (2, 3, 43)])
def test_a_frozen_layer_gives_what_a_plain_one_does_also_after_training(shape):
    layer, features = Linear(240, 400), torch.randn(*shape, 240, generator=torch.Generator().manual_seed(0))
    for _ in range(2):
        with torch.no_grad():
            layer.train().weight.mul_(2)
            expected = features @ layer.weight.T + layer.bias
        with torch.inference_mode():
            assert torch.allclose(layer.eval().requires_grad_(False)(features), expected, atol=1e-4)


@pytest.mark.parametrize("changed", [None, lambda *_: torch.ops.mkldnn.gone, lambda *_: torch.zeros(8, 8)])
def test_a_torch_whose_private_operators_differ_gets_the_plain_layer(changed, monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", changed)
    monkeypatch.setattr(layers, "_packing_works", layers._packing_works.__wrapped__)
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    layer, features = Linear(240, 400).requires_grad_(False), torch.ones(32, 240)
    with torch.inference_mode(), mixed_precision(torch.device("cpu")):
        assert torch.equal(layer(features), torch.nn.functional.linear(features, layer.weight, layer.bias))


def test_a_batch_that_does_not_fit_is_split():
    @batched
    def small(rows):
        if len(rows) > 2:
            raise torch.OutOfMemoryError
        return rows + 1

    assert torch.cat([*run_batched((partial(small, torch.tensor([n])), 7) for n in range(7))]).tolist() == [
        *range(1, 8)
    ]
    with pytest.raises(torch.OutOfMemoryError) as caught:
        small(torch.zeros(3))
    assert "GPU ran out of memory" in user_message(caught.value)


@pytest.mark.parametrize(("generator", "count"), [("parts", 9), ("surface", 2)])
def test_a_batch_gives_each_seeds_own_shape(engine, tmp_path, generator, count):
    requests = [Generate(("chair", "table", "sofa")[n % 3], generator, n, faces=0) for n in range(count)]
    for request, shape in zip(requests, engine.generate_many(requests), strict=True):
        alone = engine.generate(request)
        assert shape.scores["mass_kg"] == pytest.approx(alone.scores["mass_kg"], rel=1e-3)
        assert generator == "surface" or not differs(shape.root, alone.root)
        assert write(shape, tmp_path / shape.name) == write(alone, tmp_path / shape.name)
    assert torch.is_grad_enabled()


def test_a_refusal_within_a_batch_leaves_the_engine_usable(engine):
    with pytest.raises(ShapewrightError, match="dragon"):
        list(engine.generate_many([Generate("chair"), Generate("dragon")]))
    assert next(engine.generate_many([Generate("chair")])).sound and torch.is_grad_enabled()


def test_the_sampler_never_reads_from_the_device():
    """Meta tensors have no values, so any such read raises."""
    denoiser = Denoiser.load(RESEARCH, "meta")
    start, cond = torch.empty(2, 32, 48, device="meta"), torch.empty(2, denoiser.config.width, device="meta")
    sampler = denoiser.sampler()
    assert (
        sampler.sample_batch(start, sampler.noises(start, torch.Generator()), cond, cond, 2, 0.5).shape
        == start.shape
    )


@needs_cuda
@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_cuda_agrees_with_the_cpu_alone_replayed_and_in_a_batch(engine, generator, caplog):
    cuda, requests = (
        Engine(device="cuda"),
        [Generate("table", generator, seed, raw=True) for seed in range(6)],
    )
    expected = [shape.scores["mass_kg"] for shape in engine.generate_many(requests)]
    for shapes in (map(cuda.generate, requests), cuda.generate_many(requests)):
        assert [shape.scores["mass_kg"] for shape in shapes] == pytest.approx(expected, rel=0.05)
    assert "No CUDA graph" not in caplog.text


def test_many_resamplings_and_variations_are_each_seeds_own(engine):
    chair = engine.generate(Generate("chair"))
    backs = [Resample(["chair/back"], seed) for seed in range(5)]
    for request, shape in zip(backs, engine.resample_many(chair, backs), strict=True):
        assert not differs(shape.root, engine.resample(chair, request).root)
    requests = [Generate("chair", seed=seed, faces=0, cells=64) for seed in range(2)]
    first, second = engine.vary_many(chair, requests)
    assert differs(first.root, second.root) and not differs(second.root, engine.vary(chair, requests[1]).root)


def test_solves_get_one_blas_thread_and_the_caller_keeps_its_own(engine):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen, solve = [], CholeskyFactor.solve
    with (
        threadpool_limits(2, "blas"),
        patch.object(CholeskyFactor, "solve", lambda *given: seen.append(threads()) or solve(*given)),
    ):
        before = threads()
        for shape in engine.generate_many(Generate("table", seed=seed) for seed in range(2)):
            assert threads() == before
            engine.inspect(shape)
        assert threads() == before and seen and all(each == {1} for each in seen)
