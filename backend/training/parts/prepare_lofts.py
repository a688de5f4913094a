"""The lofts of real parts. ModelNet's pieces get the label that their size and position suggest."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ...adoption.fitting import fit_loft
from ...components.loft import Loft
from ...geometry.box import Box, is_rod
from ...parts.assembly.loft_sampler import mirrored_to_right, reoriented
from ...parts.model.node_table import global_pose
from ...shape import Part
from ..sources import modelnet, pieces
from .cache import GLOBAL_LOG_SIZE

log = logging.getLogger(__name__)

_CENTRE_AND_SIZE = slice(GLOBAL_LOG_SIZE.stop)
_POSE_WEIGHTS = np.array([1, 1, 1.5, 0.6, 0.6, 0.6])
_MAX_LABEL_DISTANCE = 0.6
_MIN_FULLNESS = 0.12


def prepare_lofts(
    data: Path | None, trees: list[tuple[Part, bool]], categories: list[str], labels: list[str]
) -> dict[str, Tensor]:
    """Return the `lofts` table of the tree cache."""
    columns = defaultdict(list)
    for number, category in enumerate(categories):
        own = [(root, test) for root, test in trees if root.label == category]
        shapes = (
            _labelled_pieces(data, category, own) if data and category in modelnet.LOFT_SOURCES else iter(own)
        )
        for root, test in shapes:
            found = {}
            for leaf in root.leaves():
                if leaf.geometry and (loft := leaf.loft).fullness > _MIN_FULLNESS:
                    pose = global_pose(mirrored_to_right(leaf.box), root.box)
                    # Parts with the same label and about the same size count once.
                    key = (leaf.label, *(5 * pose[GLOBAL_LOG_SIZE]).round())
                    found[key] = (leaf.label, pose, reoriented(loft, leaf.box))
            style = _style([(np.exp(pose[GLOBAL_LOG_SIZE]), loft) for _, pose, loft in found.values()])
            for label, pose, loft in found.values():
                row = {"category": number, "label": labels.index(label), "test": test}
                for name, value in (row | {"global_pose": pose, "style": style, "code": loft.code}).items():
                    columns[name].append(value)
        log.info("%s: %d lofts", category, columns["category"].count(number))
    tensors = {name: torch.from_numpy(np.array(column)) for name, column in columns.items()}
    return {name: column.half() if column.is_floating_point() else column for name, column in tensors.items()}


def _labelled_pieces(
    data: Path, category: str, trees: list[tuple[Part, bool]]
) -> Iterator[tuple[Part, bool]]:
    """Yield flat trees of ModelNet pieces, each labelled as the most similar training leaf is."""
    leaves = [
        (leaf.label, global_pose(leaf.box, root.box))
        for root, test in trees
        if not test
        for leaf in root.leaves()
    ]
    search = KDTree(np.array([pose[_CENTRE_AND_SIZE] for _, pose in leaves]) * _POSE_WEIGHTS)
    for source, archive in modelnet.archives(data).items():
        if source not in modelnet.LOFT_SOURCES[category]:
            continue
        for mesh, test in modelnet.read(archive, source):
            root = Part(category, Box.around(mesh.vertices))
            for piece in pieces.pieces_of(mesh):
                if piece.bounds[1, 0] > 0:  # Those wholly on the left are nearly all twins.
                    part = fit_loft(piece)
                    distance, nearest = search.query(
                        global_pose(part.box, root.box)[_CENTRE_AND_SIZE] * _POSE_WEIGHTS
                    )
                    if distance < _MAX_LABEL_DISTANCE:
                        part.label = leaves[nearest][0]
                        root.children.append(part)
            yield root, test


def _style(parts: list[tuple[np.ndarray, Loft]]) -> np.ndarray:
    """Return the `shape.STYLE` numbers of a shape's `(size, loft)` parts.

    A shape with no rods, or only rods, has the same roundness for both kinds.
    """
    if not parts:
        return np.zeros(3)
    rod = is_rod(np.array([size for size, _ in parts]))
    roundness = np.array([loft.roundness for _, loft in parts])
    means = [roundness[kind if kind.any() else slice(None)].mean() for kind in (rod, ~rod)]
    return np.array([*means, 1 - np.mean([loft.fullness for _, loft in parts])])
