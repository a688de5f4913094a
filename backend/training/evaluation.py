"""`shapewright evaluate`: a generator's figures on consecutive seeds, against the test split."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..checks.body import Body
from ..checks.stance import tip_angle
from ..engine import Engine
from ..geometry import shells
from ..geometry.picture import contact_sheet
from ..requests import Generate, require_among
from ..shape import Shape
from ..surface import meshing
from ..surface.generator import sample_field
from . import references
from .distances import Cloud, compare, frechet
from .diversity import measure_resampling
from .run import Workspace
from .solid_cache import unpack
from .surface_tasks import occupancy

_LENIENT = 0.02
_PICTURED = 24


def evaluate(
    engine: Engine,
    work: Workspace,
    generator: str,
    categories: Sequence[str],
    count: int,
    resampling: bool,
    out: Path | None,
) -> Iterator[dict[str, Any]]:
    """One row of figures per category."""
    require_among(
        "generator to evaluate", generator, ["parts"] if resampling else list(engine.pack.categories)
    )
    for category in categories:
        engine.pack.generator_for(category, generator)
    real = (
        references.Trees(work.trees, work.folder)
        if generator == "parts"
        else references.Solids(work.solids, work.folder)
    )
    for category in categories or engine.pack.categories[generator]:
        if resampling and isinstance(real, references.Trees):
            figures = measure_resampling(engine, real, category, count)
        else:
            figures = _measure_samples(engine, real, generator, category, count, out)
        yield {"generator": generator, "category": category} | {
            name: value if isinstance(value, int) else round(float(value), 3)
            for name, value in figures.items()
        }


def _measure_samples(
    engine: Engine, real: references.References, generator: str, category: str, count: int, out: Path | None
) -> dict[str, float]:
    raw, samples, shaped = [], [], []
    for seed in range(count):
        shape = engine.generate(Generate(category, generator, seed, raw=True, faces=0))
        raw.append((_leniently_sound(shape), shape.sound))
        samples.append(Cloud(references.boxes(shape.root) if generator == "parts" else shape.meshes()))
        shaped.append(Cloud(shape.meshes()))
    started = time.perf_counter()
    default = [engine.generate(Generate(category, generator, seed)) for seed in range(count)]
    seconds = (time.perf_counter() - started) / count
    if out:
        out.mkdir(parents=True, exist_ok=True)
        sheet = contact_sheet(
            [(str(shape.seed), shape.root.placed_meshes()) for shape in default[:_PICTURED]]
        )
        sheet.save(out / f"{generator}_{category}.png")

    test, train = real.clouds(category, test=True, most=count), real.clouds(category, test=False)
    figures = {
        "seeds": count,
        "compared": len(test),
        "raw_sound": np.mean(raw, axis=0)[0],
        "raw_sound_strict": np.mean(raw, axis=0)[1],
        "default_sound_strict": np.mean([shape.sound for shape in default]),
        "draws": np.mean([shape.provenance["draws"] for shape in default]),
        "median_faces": np.median([sum(len(mesh.faces) for mesh in shape.meshes()) for shape in default]),
        "seconds": seconds,
        "fpd": frechet(real.pointnet.features(samples[: len(test)]), real.pointnet.features(test)),
        "fpd_of_training_shapes": frechet(
            real.pointnet.features(train[: len(test)]), real.pointnet.features(test)
        ),
    } | compare(samples[: len(test)], test, train)
    if isinstance(real, references.Solids):
        return figures | _measure_autoencoder(engine, real, category, count)
    return figures | {
        f"shaped_{name}": value
        for name, value in compare(shaped[: len(test)], test, train).items()
        if name in ("one_nna", "copies")
    }


def _leniently_sound(shape: Shape) -> bool:
    """Sound once small gaps are closed; the source data is no better than this."""
    if shape.sound:
        return True
    body = Body.of(shape.meshes(), touch=0.8 * _LENIENT, gap=_LENIENT)
    return (
        body.pieces == 1 and tip_angle(body.surface, body.centre, _LENIENT * body.surface.extents.max()) > 0
    )


@torch.no_grad()
def _measure_autoencoder(
    engine: Engine, real: references.Solids, category: str, count: int
) -> dict[str, float]:
    """The reconstructions of the test solids, which bound what the denoiser can reach."""
    autoencoder, rows = engine.surfaces.autoencoder, []
    for index in real.indices(category, test=True)[:count]:
        halves = real.cache.halves(index)
        values = sample_field(
            autoencoder, autoencoder.encode(occupancy(torch.from_numpy(halves).to(engine.device)))
        )
        solid, mesh = np.concatenate([unpack(halves[1])[::-1], unpack(halves[0])]), meshing.contour(values)
        whole = mesh is not None and len(shells.split(meshing.without_crumbs(mesh)[0])) == 1
        rows.append(((solid & (values > 0)).sum() / (solid | (values > 0)).sum(), whole))
    return dict(zip(("reconstruction_iou", "reconstruction_one_piece"), np.mean(rows, axis=0), strict=True))
