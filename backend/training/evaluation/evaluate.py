"""`shapewright evaluate`: a generator's metrics on consecutive seeds, against real shapes."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...checks.body import Body
from ...checks.stance import Stance
from ...engine import Engine, shared_engine
from ...errors import ShapewrightError, require_among
from ...geometry import shells, voxels
from ...geometry.mesh import concatenate
from ...geometry.raster import contact_sheet
from ...requests import Generate
from ...runtime.processes import parallel_map
from ...shape import Shape
from ...surface import meshing
from ..parts.cache import boxes
from ..surface.cache import decompress
from ..workspace import Workspace
from . import references
from .diversity import measure_resampling
from .metrics import PointCloud, compare, frechet, kernel_distance, smoothness

_LENIENT_GAP = 0.02
_CONTACT_SHEET_SHAPES = 24
_BOOTSTRAPS = 100


@dataclass(frozen=True)
class Plan:
    """What to measure."""

    generator: str
    categories: Sequence[str] = ()
    """The categories to measure. If it is empty, all are."""
    priors: Sequence[str] = (Generate.prior,)
    count: int = 200
    """The number of raw samples."""
    analysed: int = 100
    """How many of the raw samples get the physical score."""
    defaults: int = 100
    """The number of shapes to generate with the default settings."""
    resampling: bool = False


def evaluate(engine: Engine, work: Workspace, plan: Plan, out: Path | None) -> Iterator[dict[str, Any]]:
    """Yield a row of metrics for each category and prior. One with an interval is `[value, low, high]`.

    A metric is left out where there are too few samples or real shapes to define it.
    """
    generator = plan.generator
    require_among(
        "generator to evaluate", generator, ["parts"] if plan.resampling else list(engine.pack.generators)
    )
    for category in plan.categories:
        engine.pack.generator_for(category, generator)
    real = references.of(generator, work, engine.checker)
    for category in plan.categories:
        require_among("category in the data", category, real.categories)
    categories = plan.categories or [
        name for name in engine.pack.generators[generator] if name in real.categories
    ]
    if not categories:
        raise ShapewrightError(
            f"The data has none of the pack's categories, only {', '.join(real.categories)}."
        )
    if plan.resampling and not plan.count:
        raise ShapewrightError("Resampling needs a --count of at least 1.")
    for category, prior in itertools.product(categories, plan.priors):
        request = Generate(category, generator, prior=prior)
        if plan.resampling and isinstance(real, references.Trees):
            metrics: dict[str, Any] = measure_resampling(engine, real, category, plan.count)
        else:
            metrics = _raw_metrics(engine, real, request, plan) | _default_metrics(
                engine, request, plan.defaults, out
            )
            if isinstance(real, references.Solids) and prior == plan.priors[0]:
                metrics |= _measure_autoencoder(engine, real, category)
        rounded = {name: np.round(value, 4).tolist() for name, value in metrics.items()}
        yield {"generator": generator, "category": category, "prior": prior} | rounded


def _seeded(request: Generate, count: int) -> Iterator[Generate]:
    return (replace(request, seed=seed) for seed in range(count))


def _by_column(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows if name in row] for name in rows[0]}


@torch.no_grad()
def _measure_raw(pack: Path, sample: Generate | Shape, analysed: bool) -> dict[str, Any]:
    """Measure a shape on the CPU. Given a request, make the shape first."""
    engine = shared_engine(pack)
    shape = engine.generate(sample) if isinstance(sample, Generate) else sample
    body = Body.of(shape.meshes())
    features = engine.checker.features(body.watertight)
    return {
        "broken": not shape.sound,
        "broken_leniently": not shape.sound and not _leniently_sound(shape),
        "connected": shape.scores["pieces"] == 1,
        "volume": body.volume * body.length**3,
        "smoothness": smoothness(concatenate(shape.meshes())),
        "geometric": float(engine.checker.surfels.score(features)),
        "features": features[0].cpu().numpy(),
        "cloud": PointCloud(boxes(shape.root) if shape.root.children else shape.meshes()),
    } | ({"pss": engine.checker.physical(body)} if analysed else {})


def _raw_metrics(
    engine: Engine, real: references.References, request: Generate, plan: Plan
) -> dict[str, Any]:
    if not plan.count:
        return {}
    requests = _seeded(replace(request, raw=True, faces=0), plan.count)
    # A GPU is served by this process alone, since each further one would hold its own copy of CUDA.
    samples = engine.generate_many(requests) if engine.device.type == "cuda" else requests
    analysed = (seed < plan.analysed for seed in itertools.count())
    rows = _by_column(
        list(parallel_map(_measure_raw, itertools.repeat(engine.pack.folder), samples, analysed))
    )
    clouds, features, known = (
        rows.pop("cloud"),
        np.array(rows.pop("features"), float),
        real.features(request.category),
    )
    volumes = np.array(rows.pop("volume"))
    return (
        {"seeds": plan.count, "median_litres": _interval(lambda each: 1000 * np.median(each), volumes)}
        | {name: _interval(np.mean, np.array(column)) for name, column in rows.items()}
        | {
            name: _interval(partial(distance, b=known), features)
            for name, distance in (("fpd", frechet), ("kpd", kernel_distance))
            if min(len(features), len(known)) > 1
        }
        | compare(clouds, real.clouds(request.category, True), real.clouds(request.category, False))
    )


def _interval(statistic: Callable[[np.ndarray], Any], rows: np.ndarray) -> list[float]:
    """Return a statistic of the rows and its 95% interval, from a bootstrap's standard deviation."""
    random = np.random.default_rng(0)
    value, others = statistic(rows), [statistic(random.choice(rows, len(rows))) for _ in range(_BOOTSTRAPS)]
    return [value, value - 1.96 * np.std(others), value + 1.96 * np.std(others)]


def _measure_default_on_cpu(pack: Path, request: Generate) -> dict[str, Any]:
    return _measure_default(shared_engine(pack), request)


def _measure_default(engine: Engine, request: Generate) -> dict[str, Any]:
    started = time.perf_counter()
    shape = engine.generate(request)
    return {
        "seconds": time.perf_counter() - started,
        "sound": shape.sound,
        "draws": shape.provenance["draws"],
        "faces": sum(len(mesh.faces) for mesh in shape.meshes()),
    } | (
        {"picture": (str(shape.seed), shape.root.placed_meshes())}
        if request.seed < _CONTACT_SHEET_SHAPES
        else {}
    )


def _default_metrics(engine: Engine, request: Generate, count: int, out: Path | None) -> dict[str, Any]:
    if not count:
        return {}
    requests = _seeded(request, count)
    if engine.device.type == "cuda":
        rows = _by_column([_measure_default(engine, each) for each in requests])
    else:
        rows = _by_column(list(parallel_map(partial(_measure_default_on_cpu, engine.pack.folder), requests)))
    if out:
        out.mkdir(parents=True, exist_ok=True)
        contact_sheet(rows["picture"]).save(
            out / f"{request.generator}_{request.category}_{request.prior}.png"
        )
    return {
        "default_seeds": count,
        "default_sound": np.mean(rows["sound"]),
        "draws": np.mean(rows["draws"]),
        "median_faces": np.median(rows["faces"]),
        "seconds": np.median(rows["seconds"]),
    }


def _leniently_sound(shape: Shape) -> bool:
    """Return whether a shape is sound once small gaps are closed, as the source data needs too."""
    body = Body.of(shape.meshes(), touch=0.8 * _LENIENT_GAP, gap=_LENIENT_GAP)
    return len(body.pieces) == 1 and Stance.of(body.surface, body.centre, _LENIENT_GAP).tip_angle > 0


@torch.no_grad()
def _measure_autoencoder(engine: Engine, real: references.Solids, category: str) -> dict[str, float]:
    """Return how well the test solids are reconstructed, which bounds the denoiser's quality."""
    surfaces, rows = engine.surfaces("base").generator, []
    for index in real.indices(category, test=True):
        solid = decompress(real.cache.solids[index])
        values = surfaces.sample_field(surfaces.encode(solid, real.cache.size[index]), voxels.CELLS)
        mesh = meshing.contour(values)
        whole = mesh is not None and len(shells.split(meshing.without_fragments(mesh)[0])) == 1
        rows.append(((solid & (values > 0)).sum() / (solid | (values > 0)).sum(), whole))
    if not rows:
        return {"reconstructed": 0}
    return {"reconstructed": len(rows)} | dict(
        zip(("iou", "reconstruction_one_piece"), np.mean(rows, axis=0), strict=True)
    )


def table(rows: list[dict[str, Any]]) -> str:
    """Format the rows as GPLD3D's table of results, in Markdown."""
    columns = {"fpd": "FPD", "kpd": "KPD", "pss": "PSS", "connected": "connected", "broken": "broken"}
    lines = [["category", "prior", *columns.values()], ["---"] * (2 + len(columns))]
    for row in rows:
        cells = (
            f"{row[name][0]:.3g} ± {row[name][2] - row[name][0]:.2g}" if name in row else ""
            for name in columns
        )
        lines.append([row["category"], row["prior"], *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
