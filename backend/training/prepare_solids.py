"""From ModelNet's meshes to the solid cache."""

import logging
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..geometry import voxels
from ..geometry.mesh import Mesh
from . import modelnet
from .categories import CATEGORIES
from .solid_cache import CELLS, SolidCache, compress, pack

log = logging.getLogger(__name__)

_LEAST_MAIN_PIECE = 0.97
_MOST_ASYMMETRY = 0.04


def solidify(mesh: Mesh) -> np.ndarray:
    """A mesh as a solid that fills the grid on every axis, with no member under three cells."""
    stretched = Mesh((mesh.vertices - mesh.bounds[0]) / mesh.extents * CELLS, mesh.faces)
    # Many sofas and dressers are modelled with no underside, so nothing looks up from the floor.
    return voxels.thicken(voxels.fill(voxels.shell(stretched, CELLS), voxels.VIEWS_FROM_ABOVE_FLOOR))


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
        solid = solidify(mesh)
        pieces, _ = ndimage.label(pack(solid))
        cells = np.bincount(pieces.ravel())[1:]
        if not test and cells.max() < _LEAST_MAIN_PIECE * cells.sum():
            skipped += 1
            continue
        if CATEGORIES[category].open_front and solid[:, : CELLS // 2].sum() > solid.sum() / 2:
            solid = solid[::-1, ::-1]
        unmatched = np.count_nonzero(solid & ~voxels.dilate(solid)[::-1])
        mirrored = unmatched < _MOST_ASYMMETRY * np.count_nonzero(solid)
        rows.append((mesh.extents, mirrored, test, compress(solid)))
    log.info("%s: %d solids; %d in several pieces left out", category, len(rows), skipped)
    return rows
