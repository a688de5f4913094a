"""What the checker's two networks learn from: analysed shapes, and clouds of surfels."""

import itertools
import logging

import numpy as np

from ...checks.body import Body
from ...checks.fem.worst_case import worst_stress
from ...checks.learned import physical
from ...checks.learned.surfels import SURFELS, surfels
from ...errors import ShapewrightError
from ...geometry import voxels
from ...geometry.mesh import Mesh
from ...parts.model.node_table import from_tensors
from ...runtime.processes import parallel_map
from ...surface.meshing import contour, fitted
from ..parts.cache import TreeCache, boxes
from ..surface.cache import SolidCache, decompress
from . import labels
from .damage import damaged

log = logging.getLogger(__name__)

Columns = dict[str, np.ndarray]
REAL, DAMAGED, GOOD_SAMPLE, BAD_SAMPLE = range(4)


def prepare_analyses(solids: SolidCache, trees: TreeCache, count: int) -> Columns:
    """Return the spectra and worst-case stresses of `count` solids, damaged solids and box trees."""
    random = np.random.default_rng(0)
    picked = random.permutation(len(solids.solids))[: count * 4 // 5]
    chosen = random.permutation(len(trees.test))[: count // 5]
    roots = from_tensors(trees.nodes, trees.labels)
    rows = [
        *parallel_map(
            _analyse_solid, [solids.solids[index] for index in picked], solids.size[picked], itertools.count()
        ),
        *parallel_map(_analyse, [boxes(roots[index]) for index in chosen]),
    ]
    test = np.concatenate([solids.test[picked], trees.test.numpy()[chosen]])[
        [row is not None for row in rows]
    ]
    table = np.array([row for row in rows if row is not None], np.float32)
    log.info("%d shapes analysed; %d could not be", len(table), len(rows) - len(table))
    return {"spectrum": table[:, :-1].copy(), "log_stress": table[:, -1].copy(), "test": test}


def _analyse_solid(packed: bytes, size: np.ndarray, number: int) -> np.ndarray | None:
    """Analyse a packed solid, after damaging it if `number` is odd."""
    solid = decompress(packed)
    solid = voxels.main_piece(damaged(solid, np.random.default_rng(number)) if number % 2 else solid)
    mesh = contour(solid - np.float32(0.5))
    return _analyse([fitted(mesh, size * mesh.extents)]) if mesh else None


def _analyse(meshes: list[Mesh]) -> np.ndarray | None:
    """Return the spectrum followed by the log worst-case stress, or None if the analysis fails."""
    try:
        body = physical.analysed(Body.of(meshes), physical.FAST)
        return np.append(physical.spectrum(body), np.log(physical.peak(worst_stress(body, body.probes))))
    except ShapewrightError:
        return None


def prepare_clouds(solids: SolidCache, categories: list[str]) -> Columns:
    """Return the surfels of the real solids, of damaged copies, and of the labelled samples."""
    samples, good = labels.load()
    rows = [
        (cache, index, kind)
        for cache, kinds in (
            (solids, [[REAL, DAMAGED]] * len(solids.solids)),
            (samples, [[GOOD_SAMPLE, DAMAGED] if each else [BAD_SAMPLE] for each in good]),
        )
        for index, own in enumerate(kinds)
        for kind in own
    ]
    jobs = [(cache.solids[index], cache.size[index], kind) for cache, index, kind in rows]
    return {
        "surfels": np.array(list(parallel_map(_cloud, *zip(*jobs, strict=True), itertools.count()))),
        "kind": np.array([kind for _, _, kind in rows]),
        "category": np.array(
            [categories.index(cache.categories[cache.category[index]]) for cache, index, _ in rows]
        ),
        "test": np.array([cache.test[index] for cache, index, _ in rows]),
    }


def _cloud(packed: bytes, size: np.ndarray, kind: int, number: int) -> np.ndarray:
    """Return more surfels than the network takes, so that each batch can sample another subset."""
    solid = decompress(packed)
    shown = damaged(solid, np.random.default_rng(number)) if kind == DAMAGED else solid
    near_damage = (
        voxels.dilate(voxels.dilate(voxels.dilate(shown != solid)))
        if kind == DAMAGED
        else np.zeros_like(solid)
    )
    return surfels(shown, size, 4 * SURFELS // 3, near_damage).astype(np.float16)
