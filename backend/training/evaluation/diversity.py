"""How varied resampling is: LSD-StructureNet's three diversities, and those of a shape's base by itself."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator

import numpy as np
import torch

from ...engine import Engine
from ...requests import Generate, Resample
from ...shape import Part, Shape
from ..parts.cache import boxes
from .metrics import PointCloud, chamfer
from .references import Trees

_RESAMPLES, _BASE_RESAMPLES = 100, 20
_ETA, _EPSILON, _MAX_TRIES = 0.7, 0.05, 600
"""For rejection sampling: the code's noise, and how far a top-level box may move, over the longest side."""


def count_structures(roots: Iterable[Part]) -> int:
    """Return how many different trees of labels there are, ignoring order and geometry."""
    return len({root.structure() for root in roots})


def resample_below_top_level(engine: Engine, shape: Shape, raw: bool, count: int = _RESAMPLES) -> list[Shape]:
    """Return resamples of everything inside the shape's top-level boxes, on consecutive seeds from 0."""
    requests = (Resample(seed=seed, below_depth=1, raw=raw) for seed in range(count))
    return list(engine.resample_many(shape, requests))


def measure_resampling(engine: Engine, real: Trees, category: str, count: int) -> dict[str, float]:
    """Return mean diversities over the shapes of the first `count` seeds, each resampled below depth 1.

    The default resamples a part whose structure comes back unchanged, which adds variety. Only the metrics
    that start with `raw_` are the model's own. A single-latent pack has no rejection, and no such metrics.
    """
    single = engine.parts(Generate.prior).generator.trees.network.config.single_latent
    shapes = [
        engine.generate(Generate(category, "parts", seed, look="boxes" if single else "shaped"))
        for seed in range(count)
    ]
    known = [real.roots[index] for test in (True, False) for index in real.indices(category, test)]
    rows: list[dict[str, float]] = []
    seconds = 0.0
    for shape in shapes:
        started = time.perf_counter()
        if single:
            roots = list(itertools.islice(_by_rejection(engine, shape), _RESAMPLES))
        else:
            roots = [result.root for result in resample_below_top_level(engine, shape, raw=False)]
        seconds += time.perf_counter() - started
        alike = [root for root in known if root.top_level() == shape.root.top_level()][:_RESAMPLES]
        row = {"resamples": len(roots), "real_shapes": len(alike), "real_structures": count_structures(alike)}
        rows.append(row | _diversities(roots))
        if not single:
            raw_roots = [result.root for result in resample_below_top_level(engine, shape, raw=True)]
            rows[-1] |= {f"raw_{name}": value for name, value in _diversities(raw_roots).items()}
    metrics = {"seeds": count} | {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    metrics["seconds"] = seconds / sum(row["resamples"] for row in rows)
    return metrics | ({} if single else _measure_bases(engine, shapes))


def _diversities(roots: list[Part]) -> dict[str, float]:
    """Return LSD-StructureNet's structural, semantic and geometric diversity of one shape's resamples."""
    clouds = [PointCloud(boxes(root)) for root in roots]
    distances = [chamfer(first, second) for first, second in itertools.pairwise(clouds)]
    return {
        "structures": count_structures(roots),
        "label_sets": len({frozenset(part.label for part in root.walk()) for root in roots}),
        "geometric_diversity": 1000 * float(np.mean(distances or [0])),
    }


@torch.no_grad()
def _by_rejection(engine: Engine, shape: Shape) -> Iterator[Part]:
    """Yield variations of a single-latent tree whose top-level boxes have hardly moved."""
    random, original = torch.Generator().manual_seed(shape.seed), shape.root
    corners = np.array([child.slot_box.corners for child in original.children])
    for _ in range(_MAX_TRIES):
        root = original.copy()
        engine.parts(Generate.prior).generator.trees.regrow(
            root, [root], random, strength=2 / math.pi * math.atan(_ETA)
        )
        if [child.name for child in root.children] == [child.name for child in original.children]:
            moved = np.linalg.norm(
                np.array([child.slot_box.corners for child in root.children]) - corners, axis=2
            )
            if moved.mean(axis=1).max() < _EPSILON * original.box.size.max():
                yield root


def _measure_bases(engine: Engine, shapes: list[Shape]) -> dict[str, float]:
    """Return the variety and soundness of resampled bases, default and raw, for shapes that have a base."""
    bases = [
        (shape, f"{shape.category}/{part.name}")
        for shape in shapes
        for part in shape.root.children
        if engine.pack.category(shape.category).label(part.label).in_case == "base"
    ]
    if not bases:
        return {}
    metrics: dict[str, float] = {}
    for prefix, raw in (("", False), ("raw_", True)):
        results = []
        for shape, path in bases:
            requests = [Resample([path], seed, raw=raw) for seed in range(_BASE_RESAMPLES)]
            results.append(list(engine.resample_many(shape, requests)))
        counts = [count_structures(shape.root for shape in resamples) for resamples in results]
        sound = [shape.sound for resamples in results for shape in resamples]
        metrics |= {
            f"{prefix}base_structures": float(np.mean(counts)),
            f"{prefix}fewest_base_structures": min(counts),
            f"{prefix}base_sound_strict": float(np.mean(sound)),
        }
    return metrics
