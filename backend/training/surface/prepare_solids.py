"""From ModelNet's meshes to the solid cache."""

import logging
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import ShapewrightError
from ...geometry import voxels
from ...geometry.mesh import Mesh
from ..sources import modelnet
from ..sources.categories import CATEGORIES, SourceCategory
from .cache import SolidCache, compress

log = logging.getLogger(__name__)

_MIN_MAIN_PIECE = 0.97


class Row(NamedTuple):
    """One solid of the cache."""

    size: np.ndarray
    mirrored: bool
    test: bool
    solid: bytes


def prepare_solids(data: Path) -> SolidCache:
    """Return a cache of every usable mesh under `data/modelnet10`."""
    archives = modelnet.archives(data)
    with ProcessPoolExecutor() as pool:
        return cache_of_solids(
            dict(zip(archives, pool.map(_prepare_category, archives.values(), archives), strict=True))
        )


def cache_of_solids(groups: dict[str, list[Row]]) -> SolidCache:
    """Return a cache of each category's rows."""
    rows = [(index, *row) for index, group in enumerate(groups.values()) for row in group]
    category, size, mirrored, test, solids = zip(*rows, strict=True)
    return SolidCache(
        list(groups),
        np.array(category),
        np.array(size, np.float32),
        np.array(mirrored),
        np.array(test),
        list(solids),
    )


def solid_row(mesh: Mesh, test: bool, settings: SourceCategory) -> Row:
    """Voxelize a mesh. A training shape is refused unless it is in one piece, apart from small fragments."""
    solid = voxels.solidify(mesh)
    if not test:
        whole, solid = solid, voxels.main_piece(solid)
        if solid.sum() < _MIN_MAIN_PIECE * whole.sum() or not solid[..., 0].any():
            raise ShapewrightError("It is in several pieces.")
    if settings.open_front and solid[:, : voxels.CELLS // 2].sum() > solid.sum() / 2:
        solid = solid[::-1, ::-1]
    return Row(mesh.extents, voxels.symmetric(solid), test, compress(solid))


def _prepare_category(archive: Path, category: str) -> list[Row]:
    rows, skipped = [], 0
    for mesh, test in modelnet.read(archive, category):
        try:
            rows.append(solid_row(mesh, test, CATEGORIES[category]))
        except ShapewrightError:
            skipped += 1
    log.info("%s: %d solids; %d in several pieces left out", category, len(rows), skipped)
    return rows
