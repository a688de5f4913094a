"""The lofts of ModelNet's pieces, each with the role that its size and place suggest."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ...components.loft import Loft
from ...geometry.box import Box, is_rod
from ...parts.assembly.loft_sampler import mirrored_to_right, reoriented
from ...parts.model.node_table import global_pose
from ...shape import Part
from ..sources import loft_fit, modelnet

log = logging.getLogger(__name__)

_SOURCES = {"chair": ["chair"], "table": ["table", "desk"], "storage": ["dresser", "night_stand"]}
"""Whose pieces teach the categories that come as bare boxes."""
_PLACE_WEIGHTS = np.array([1, 1, 1.5, 0.6, 0.6, 0.6])
_FURTHEST_ROLE = 0.6
_LEAST_FULLNESS = 0.12


def prepare_lofts(
    data: Path | None, trees: list[tuple[Part, bool]], categories: list[str], labels: list[str]
) -> dict[str, Tensor]:
    """The `lofts` table of the tree cache."""
    columns = defaultdict(list)
    for number, category in enumerate(categories):
        own = [(root, test) for root, test in trees if root.label == category]
        shapes = _named_pieces(data, category, own) if data and category in _SOURCES else iter(own)
        for root, test in shapes:
            found = {}
            for leaf in root.leaves():
                if leaf.geometry and (loft := leaf.loft).fullness > _LEAST_FULLNESS:
                    where, loft = (
                        global_pose(mirrored_to_right(leaf.box), root.box),
                        reoriented(loft, leaf.box),
                    )
                    found[(leaf.label, *(5 * where[3:6]).round())] = (
                        leaf.label,
                        where,
                        loft,
                    )  # One of each twin.
            style = _style([(np.exp(where[3:6]), loft) for _, where, loft in found.values()])
            for label, where, loft in found.values():
                row = {"category": number, "label": labels.index(label), "test": test}
                for name, value in (row | {"global_pose": where, "style": style, "code": loft.code}).items():
                    columns[name].append(value)
        log.info("%s: %d lofts", category, columns["category"].count(number))
    tensors = {name: torch.from_numpy(np.array(column)) for name, column in columns.items()}
    return {name: column.half() if column.is_floating_point() else column for name, column in tensors.items()}


def _named_pieces(data: Path, category: str, trees: list[tuple[Part, bool]]) -> Iterator[tuple[Part, bool]]:
    """Flat trees of pieces, each named after the most similar leaf of the category's training trees."""
    leaves = [
        (leaf.label, global_pose(leaf.box, root.box))
        for root, test in trees
        if not test
        for leaf in root.leaves()
    ]
    search = KDTree(np.array([where[:6] for _, where in leaves]) * _PLACE_WEIGHTS)
    for source, archive in modelnet.archives(data).items():
        if source not in _SOURCES[category]:
            continue
        for mesh, test in modelnet.read(archive, source):
            root = Part(category, Box.around(mesh.vertices))
            for piece in loft_fit.pieces_of(mesh):
                if piece.bounds[1, 0] > 0:  # Those wholly on the left are nearly all twins.
                    part = loft_fit.to_part(piece)
                    distance, nearest = search.query(global_pose(part.box, root.box)[:6] * _PLACE_WEIGHTS)
                    if distance < _FURTHEST_ROLE:
                        part.label = leaves[nearest][0]
                        root.children.append(part)
            yield root, test


def _style(parts: list[tuple[np.ndarray, Loft]]) -> np.ndarray:
    """See `shape.STYLE`. A shape with no rod, or nothing else, has one roundness for both."""
    if not parts:
        return np.zeros(3)
    rod = is_rod(np.array([size for size, _ in parts]))
    roundness = np.array([loft.roundness for _, loft in parts])
    means = [roundness[kind if kind.any() else slice(None)].mean() for kind in (rod, ~rod)]
    return np.array([*means, 1 - np.mean([loft.fullness for _, loft in parts])])
