"""Samples of the part generator: checked in full for the estimators, and chosen for regularization."""

import itertools
import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...engine import shared_engine
from ...errors import ShapewrightError
from ...pack import Pack
from ...parts.model.leaf_tokens import leaf_tokens
from ...parts.model.node_table import to_tensors
from ...pipeline.rejection import Violations
from ...prompts.attributes import AttributeSet
from ...requests import Generate
from ...runtime.processes import parallel_map
from ...shape import Part, Shape
from ..common.recipes import PoolSelection
from ..common.true_scores import true_scores
from .cache import TreeCache
from .prepare_attributes import tree_attributes
from .tasks import ConditionedTrees

log = logging.getLogger(__name__)

_FIRST_SEED = 10**9
"""Training seeds start here, far from those that evaluation uses."""
_KEPT_FRACTION = 0.75


def _sample(pack: Path, category: str, seed: int) -> Shape:
    return shared_engine(pack).generate(Generate(category, "parts", seed, raw=True, prior="base"))


def _categories(trees: TreeCache, count: int) -> list[str]:
    weights = trees.category.bincount() ** 0.55
    return [trees.categories[index] for index in torch.multinomial(weights, count, replacement=True)]


def checked_samples(pack: Path, trees: TreeCache, count: int) -> dict[str, np.ndarray]:
    """Sample shapes, and return their `tokens`, `size` and true `scores` for `EstimatorTask`."""
    rows = parallel_map(
        _checked, itertools.repeat(pack), _categories(trees, count), itertools.count(_FIRST_SEED)
    )
    columns = (np.array(column, np.float32) for column in zip(*rows, strict=True))
    return dict(zip(("tokens", "size", "scores"), columns, strict=True))


def _checked(pack: Path, category: str, seed: int) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    shape = _sample(pack, category, seed)
    own = shape.scores
    scores = true_scores(shape.meshes(), True) if own["estimated"] else (own["physical"], own["geometric"])
    return leaf_tokens(shape.root).numpy(), shape.root.slot_box.size, scores


def sample_pool(
    pack: Path, trees: TreeCache, count: int, selection: PoolSelection, device: torch.device
) -> ConditionedTrees:
    """Sample `count` shapes, and return those with no violation, without each kind's worst in quality.

    A kind is a set of top-level parts. If all shapes were ranked together, solid blocks would win.
    """
    kinds: dict[tuple[str, str], list[tuple[float, Part, np.ndarray]]] = {}
    seeds = itertools.count(_FIRST_SEED + 10**8)
    for row in parallel_map(
        _pool_candidate, itertools.repeat(pack), _categories(trees, count), seeds, itertools.repeat(selection)
    ):
        if row:
            kinds.setdefault((row[1].label, row[1].top_level()), []).append(row)
    rows = [
        row
        for kind in kinds.values()
        for row in sorted(kind, key=lambda row: -row[0])[: 1 + int(_KEPT_FRACTION * len(kind))]
    ]
    log.info(
        "pool: %d of %d samples had no fault, and %d were kept",
        sum(map(len, kinds.values())),
        count,
        len(rows),
    )
    if not rows:
        raise ShapewrightError("No sample passed the checker. Train the part networks for longer first.")
    _, roots, attribute_vectors = zip(*rows, strict=True)
    category = torch.tensor([trees.categories.index(root.label) for root in roots])
    pool = TreeCache(
        trees.categories, trees.labels, {}, category, category < 0, to_tensors(roots, trees.labels), {}
    )
    return ConditionedTrees(
        pool, Tensor(np.array(attribute_vectors)), AttributeSet(Pack.open(pack).index), device
    )


def _pool_candidate(
    pack: Path, category: str, seed: int, selection: PoolSelection
) -> tuple[float, Part, np.ndarray] | None:
    shape, engine = _sample(pack, category, seed), shared_engine(pack)
    if any(Violations.of(shape, engine.scorer)):
        return None
    scores = shape.scores
    for part in shape.root.walk():
        part.mesh = None
    return (
        selection.quality(scores["physical"], scores["geometric"]),
        shape.root,
        tree_attributes(shape.root, AttributeSet(engine.pack.index)).numpy(),
    )
