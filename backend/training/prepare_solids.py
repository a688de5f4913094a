"""From ModelNet's meshes to the solid cache."""

import logging
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from ..geometry import voxels
from . import modelnet
from .categories import CATEGORIES
from .solid_cache import SolidCache, compress

log = logging.getLogger(__name__)

_LEAST_MAIN_PIECE = 0.97


def prepare_solids(data: Path) -> SolidCache:
    """Every usable mesh under `data/modelnet10`."""
    archives = modelnet.archives(data)
    with ProcessPoolExecutor() as pool:
        groups = list(pool.map(_prepare_category, archives.values(), archives))
    rows = [(index, *row) for index, group in enumerate(groups) for row in group]
    category, size, mirrored, test, solids = zip(*rows, strict=True)
    return SolidCache(
        list(archives),
        np.array(category),
        np.array(size, np.float32),
        np.array(mirrored),
        np.array(test),
        list(solids),
    )


def _prepare_category(archive: Path, category: str) -> list[tuple[np.ndarray, bool, bool, bytes]]:
    rows, skipped = [], 0
    for mesh, test in modelnet.read(archive, category):
        solid = voxels.solidify(mesh)
        if not test:
            whole, solid = solid, voxels.main_piece(solid)
            if solid.sum() < _LEAST_MAIN_PIECE * whole.sum() or not solid[..., 0].any():
                skipped += 1
                continue
        if CATEGORIES[category].open_front and solid[:, : voxels.CELLS // 2].sum() > solid.sum() / 2:
            solid = solid[::-1, ::-1]
        rows.append((mesh.extents, voxels.symmetric(solid), test, compress(solid)))
    log.info("%s: %d solids; %d in several pieces left out", category, len(rows), skipped)
    return rows
