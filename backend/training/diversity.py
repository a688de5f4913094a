"""How varied resampling is: LSD-StructureNet's three diversities, and a chair's base by itself."""

import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ..engine import Engine
from ..requests import Generate, Resample
from ..shape import Part, Shape
from .distances import Cloud, chamfer
from .references import Trees
from .tree_cache import boxes

_RESAMPLES, _BASE_RESAMPLES = 100, 20
_ETA, _EPSILON, _MOST_TRIES = 0.7, 0.05, 600
"""Rejection sampling: the noise on the code, and how far a top-level box may move, of the longest side."""


def measure_resampling(engine: Engine, real: Trees, category: str, count: int) -> dict[str, float]:
    """Means over the shapes of the first `count` seeds, each resampled below depth 1."""
    single = engine.parts(Generate.prior).maker.trees.network.config.single_latent
    shapes = [
        engine.generate(Generate(category, "parts", seed, look="boxes" if single else "shaped"))
        for seed in range(count)
    ]
    known = [real.roots[index] for test in (True, False) for index in real.indices(category, test)]
    rows: list[dict[str, Any]] = []
    seconds = 0.0
    for shape in shapes:
        started = time.perf_counter()
        roots = list(itertools.islice((_by_rejection if single else _directly)(engine, shape), _RESAMPLES))
        seconds += time.perf_counter() - started
        alike = [root for root in known if root.top_level() == shape.root.top_level()][:_RESAMPLES]
        own = [Cloud(boxes(root)) for root in roots]
        rows.append(
            {
                "resamples": len(roots),
                "structures": len({root.structure() for root in roots}),
                "real_shapes": len(alike),
                "real_structures": len({root.structure() for root in alike}),
                "label_sets": len({frozenset(part.label for part in root.walk()) for root in roots}),
                "geometric_diversity": 1000
                * np.mean([chamfer(a, b) for a, b in itertools.pairwise(own)] or [0]),
            }
        )
    figures = {"seeds": count} | {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    figures["seconds"] = seconds / sum(row["resamples"] for row in rows)
    return figures | (_measure_bases(engine, shapes) if category == "chair" and not single else {})


def _directly(engine: Engine, shape: Shape) -> Iterator[Part]:
    for seed in itertools.count():
        yield engine.resample(shape, Resample(seed=seed, below_depth=1)).root


@torch.no_grad()
def _by_rejection(engine: Engine, shape: Shape) -> Iterator[Part]:
    """With one latent, vary the whole tree, and keep those whose top level has hardly moved."""
    random, original = torch.Generator().manual_seed(shape.seed), shape.root
    corners = np.array([child.layout.corners for child in original.children])
    for _ in range(_MOST_TRIES):
        root = original.copy()
        engine.parts(Generate.prior).maker.trees.regrow(
            root, [root], random, strength=2 / math.pi * math.atan(_ETA)
        )
        if [child.name for child in root.children] == [child.name for child in original.children]:
            moved = np.linalg.norm(
                np.array([child.layout.corners for child in root.children]) - corners, axis=2
            )
            if moved.mean(axis=1).max() < _EPSILON * original.box.size.max():
                yield root


def _measure_bases(engine: Engine, chairs: list[Shape]) -> dict[str, float]:
    results = [
        [engine.resample(chair, Resample(["chair/base"], seed)) for seed in range(_BASE_RESAMPLES)]
        for chair in chairs
    ]
    counts = [len({shape.root.structure() for shape in shapes}) for shapes in results]
    return {
        "base_structures": float(np.mean(counts)),
        "fewest_base_structures": min(counts),
        "base_sound_strict": float(np.mean([shape.sound for shapes in results for shape in shapes])),
    }
