"""The core timings, each beside its reference from the same run. `bench.speed` runs this."""

import importlib
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import eigsh

from backend.checks.body import Body
from backend.checks.fem.elasticity import MODES, ElasticBody
from backend.checks.fem.volume_mesh import VolumeMesh
from backend.engine import Engine
from backend.files.writing import write
from backend.requests import Generate, Resample
from backend.runtime import batching
from tools.blender import PACKAGE, empty_scene, extension

from . import calculix
from .features import FIRST_SEED
from .paper import as_in_the_paper

Row = tuple[str, str, str]
_UNKNOWNS = 20_000


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Return the milliseconds that the work takes in all, and within the networks and the field."""
    within, run = [0.0], batching.run

    def counted(*arguments: Any) -> Any:
        started = time.perf_counter()
        results = run(*arguments)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        within[0] += time.perf_counter() - started
        return results

    with patch.object(batching, "run", counted):
        started = time.perf_counter()
        work()
    return 1000 * (time.perf_counter() - started), 1000 * within[0]


def median(work: Callable[[int], object], runs: int) -> np.ndarray:
    """Return the median of `timed` over fresh seeds, after two runs to warm up."""
    seeds = itertools.count(FIRST_SEED)
    return np.median([timed(lambda: work(next(seeds))) for _ in range(runs + 2)][2:], axis=0)


def parts(engine: Engine, folder: Path) -> Iterator[Row]:
    """Time part shapes. Chairs, tables and storage take turns."""
    requests = [Generate(("chair", "table", "storage")[n % 3], seed=FIRST_SEED + n) for n in range(192)]
    chairs = list(engine.generate_many(requests[:60:3]))

    def resample(seed: int) -> None:
        engine.resample(
            chairs[seed % 20], Resample([("chair/back", "chair/base")[seed // 20 % 2]], seed, raw=True)
        )

    yield "resample a sub-tree, raw: the networks", f"{median(resample, 40)[1]:.1f} ms", ""
    single = timed(
        lambda: [write(each, folder / "single" / each.name) for each in map(engine.generate, requests)]
    )
    batch = timed(
        lambda: [write(each, folder / "batch" / each.name) for each in engine.generate_many(requests)]
    )
    for name, one, many in zip(("meshed, scored and written", "the networks"), single, batch, strict=True):
        yield (
            f"part shapes in a batch: {name}",
            f"{many / 192:.1f} ms each",
            f"{one / many:.1f}x one at a time",
        )


def surfaces(engine: Engine) -> Iterator[Row]:
    """Time surfaces against 40-step Heun sampling of the same weights. Quality is not compared."""

    def request(seed: int, **options: Any) -> Generate:
        return Generate(("chair", "table", "sofa")[seed % 3], "surface", seed, **options)

    def raw(seed: int, way: Callable[[], AbstractContextManager[None]]) -> tuple[float, float]:
        with way():
            return timed(lambda: engine.generate(request(seed, raw=True, faces=0)))

    default = f"{median(lambda seed: engine.generate(request(seed)), 15)[0]:.0f} ms"
    on_gpu = engine.device.type == "cuda"
    peak = f"{torch.cuda.max_memory_allocated() / 2**30:.2f} GB of GPU memory" if on_gpu else ""
    yield "a surface with the defaults", default, peak
    papers = partial(as_in_the_paper, engine.surfaces(Generate.prior).generator)
    ways: list[Any] = [nullcontext, partial(papers, helped=False), partial(papers, helped=True)]
    runs = np.array([[raw(FIRST_SEED + number, way) for way in ways] for number in range(30)])
    for column, name in enumerate(("meshed at 128 and scored", "the networks and the field")):
        ours, plain, helped = np.median(runs[..., column], axis=0)
        ratios = f"{plain / ours:.1f}x the Heun baseline; {helped / ours:.1f}x with our layers and symmetry"
        yield f"a raw surface: {name}", f"{ours:.0f} ms", ratios
    batch = timed(
        lambda: list(engine.generate_many(request(FIRST_SEED + n, raw=True, faces=0) for n in range(16)))
    )
    yield (
        "raw surfaces in a batch; the networks alone",
        "{:.0f}; {:.0f} ms each".format(*np.divide(batch, 16)),
        "",
    )


def checks(engine: Engine, folder: Path) -> Iterator[Row]:
    """Time the checker. Eigenvalue times include assembly for us and for CalculiX, but not for scipy."""
    chairs = list(
        engine.generate_many(Generate("chair", "surface", FIRST_SEED + n, faces=10_000) for n in range(7))
    )
    yield (
        "fast check of a 10,000-face mesh",
        f"{median(lambda seed: engine.check(chairs[seed % 7].meshes()), 7)[0]:.0f} ms",
        "",
    )
    body = Body.of(chairs[0].meshes())
    meshes = (VolumeMesh.of(body.pieces[0], body.closed, elements) for elements in range(600, 1500, 60))
    mesh = min(meshes, key=lambda each: abs(each.positions.size - _UNKNOWNS))
    elastic, ours = ElasticBody(mesh), median(lambda _: ElasticBody(mesh).modes, 3)[0]
    unknowns = 3 * mesh.nodes[..., None] + np.arange(3)
    rows, columns = np.broadcast_arrays(unknowns[:, :, None, :, None], unknowns[:, None, :, None, :])
    stiffness = sparse.csc_array((elastic.blocks.ravel(), (rows.ravel(), columns.ravel())))
    mass = sparse.kron(elastic.mass, np.eye(3), "csc")
    calculix.write_job(mesh, folder)
    peers = {
        "CalculiX": timed(lambda: calculix.eigenvalues(folder))[0],
        "`eigsh`": timed(lambda: eigsh(stiffness, MODES + 6, mass, sigma=-1e-6))[0],
    }
    ratios = ", ".join(f"{their / ours:.1f}x {name}" for name, their in peers.items())
    yield f"eigenvalues of a chair with {mesh.positions.size:,} unknowns", f"{ours:.0f} ms", ratios


def blender(device: str) -> Iterator[Row]:
    """Time the add-on, with nothing drawn. A stall is one step of a job, with the scene's update."""
    with extension():
        import bpy

        empty_scene()
        bpy.ops.preferences.addon_disable(module=PACKAGE)
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        yield (
            "enabling the extension",
            f"{timed(lambda: bpy.ops.preferences.addon_enable(module=PACKAGE))[0]:.0f} ms",
            "",
        )
        bpy.context.preferences.addons[PACKAGE].preferences.device = device
        clicks = [timed(partial(bpy.ops.shapewright.generate, seed=FIRST_SEED + n))[0] for n in range(22)]
        yield "the first shape, from cold", f"{clicks[0] / 1000:.1f} s", ""
        yield "click to a part chair in the scene", f"{statistics.median(clicks[1:]):.0f} ms", ""
        actions, runner = (
            importlib.import_module(f"{PACKAGE}.addon.jobs.{name}") for name in ("actions", "runner")
        )
        for generator, count in (("parts", 100), ("surface", 12)):
            empty_scene()
            job, done, stalls = (
                actions.generate(count, FIRST_SEED, category="chair", generator=generator),
                False,
                [],
            )
            while not done:
                time.sleep(0.02)
                started = time.perf_counter()
                if done := job.advance(0):
                    job.finish()
                bpy.context.view_layer.update()
                stalls.append(time.perf_counter() - started)
            bpy.context.collection.objects.link(bpy.data.objects.new("Empty", None))
            own = f"adding one empty then takes {timed(bpy.context.view_layer.update)[0]:.0f} ms"
            yield (
                f"longest stall while {count} shapes arrive: {generator}",
                f"{1000 * max(stalls):.0f} ms",
                own,
            )
        status = Path(f"/proc/{runner.WORKER.process.pid}/status").read_text()
        yield (
            "the worker's peak memory after all that",
            f"{int(status.partition('VmHWM:')[2].split()[0]) / 2**20:.2f} GB",
            "",
        )


def main(device: str) -> None:
    """Print the table."""
    engine = Engine(device=device)
    print("| work | measured | beside it, in the same run |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for row in itertools.chain(
            surfaces(engine), parts(engine, folder), checks(engine, folder), blender(device)
        ):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
