"""From PartNet's boxes and ModelNet's pieces to the tree cache."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...checks.stance import FLOOR, Stance
from ...components.loft import plain_box
from ...errors import ShapewrightError
from ...geometry.box import Box
from ...geometry.mesh import concatenate
from ...parts.assembly import snapping
from ...parts.model.node_table import SLOTS, to_tensors
from ...parts.structure.symmetry import group_symmetric
from ...shape import Part
from ...vocabulary import Category, Vocabulary
from ..sources import modelnet, modelnet_labels, partnet, partnet_labels
from .cache import TreeCache
from .prepare_lofts import prepare_lofts

log = logging.getLogger(__name__)

_MIRROR = np.diag([-1.0, 1, 1, 1])
MAX_LEAVES = 40
_MIN_TIP_DEGREES = 3
"""A training tree must be this stable. Generated shapes are held to the stricter `STEADY_DEGREES`."""


@dataclass
class LabelledTree:
    """A tree with labelled parts, and whether it is in the test split."""

    root: Part
    test: bool


def prepare_trees(data: Path, vocabulary: Vocabulary) -> TreeCache:
    """Return a cache of the usable trees under `data`. Training trees must hold together and stand."""
    report: dict[str, Any] = {}
    examples = []
    for category, trees in _labelled_trees(data, report):
        rules = vocabulary.category(category)
        clean = [example for example in trees if cleaned(example.root)]
        kept = [example for example in clean if example.test or sound(example.root.copy(), rules)]
        report[category] = {"train": sum(not e.test for e in kept), "test": sum(e.test for e in kept)}
        log.info("%s: %d trees labelled, %d kept", category, len(trees), len(kept))
        examples += kept
    if not examples:
        raise ShapewrightError(f"{data / 'partnet'} holds no file such as chair-trees.jsonl.xz.")
    return cache_of_trees(examples, report, data)


def cache_of_trees(examples: list[LabelledTree], report: dict[str, Any], data: Path | None) -> TreeCache:
    """Return the trees' cache. Trees of bare boxes take their lofts from ModelNet's pieces in `data`."""
    roots = [example.root for example in examples]
    categories = list(dict.fromkeys(root.label for root in roots))
    labels = ["part", *sorted({part.label for root in roots for part in root.walk()})]
    test = [example.test for example in examples]
    return TreeCache(
        categories,
        labels,
        report,
        torch.tensor([categories.index(root.label) for root in roots]),
        torch.tensor(test),
        to_tensors(roots, labels),
        prepare_lofts(data, list(zip(roots, test, strict=True)), categories, labels),
    )


def _labelled_trees(data: Path, report: dict[str, Any]) -> Iterator[tuple[str, list[LabelledTree]]]:
    for category, path in partnet.files(data).items():
        labelled, agreed = partnet.labelled(data, category), np.zeros(2)
        examples = []
        for source in partnet.read(path, category):
            parts = partnet_labels.LABELLERS[category](source)
            if parts and source.identity in labelled:
                same, total = partnet_labels.agreement(parts, labelled[source.identity])
                agreed += same, total
                if same < 0.8 * total and not source.test:
                    continue
            examples += [
                LabelledTree(root, source.test) for root in partnet_labels.group(category, parts or [])
            ]
        if agreed[1]:
            report[f"{category}_label_agreement"] = round(agreed[0] / agreed[1], 4)
        yield category, examples
    for category, path in modelnet.archives(data).items():
        if category in modelnet_labels.LABELLERS:
            examples = []
            for mesh, test in modelnet.read(path, category):
                leaves = modelnet_labels.leaves_of(mesh)
                parts = modelnet_labels.LABELLERS[category](leaves) if leaves else None
                examples += [LabelledTree(root, test) for root in partnet_labels.group(category, parts or [])]
            yield category, examples


def cleaned(root: Part) -> bool:
    """Make near symmetry exact and drop buried parts, in place. Return whether the tree fits the networks."""
    tops = {part.label for part in root.children}
    offset = np.eye(4)
    offset[:3, 3] = -np.append(root.box.centre[:2], root.box.low[2])
    _move(root, offset)
    if root.label in modelnet_labels.LABELLERS or _nearly_symmetric(root):
        _mirror_right_half(root)
    snapping.remove_buried(root, [root])
    for part in reversed(list(root.walk())):
        if part.children:
            part.box = Box.enclosing((child.box for child in part.children), part.box.axes)
    return (
        tops == {part.label for part in root.children}
        and len(root.leaves()) <= MAX_LEAVES
        and all(len(group_symmetric(part)) <= SLOTS for part in root.walk() if part.children)
    )


def _move(root: Part, matrix: np.ndarray) -> Part:
    for part in root.walk():
        part.box = part.box.transformed(matrix)
    return root


def _nearly_symmetric(root: Part) -> bool:
    bounds = np.array([(leaf.box.low, leaf.box.high) for leaf in root.leaves()])
    mirrored = bounds.copy()
    mirrored[..., 0] = -bounds[:, ::-1, 0]
    return bool((np.abs(bounds[:, None] - mirrored) / root.box.size).max(axis=(2, 3)).min(axis=1).max() < 0.1)


def _mirror_right_half(part: Part) -> None:
    children = []
    for child in part.children:
        box = child.box
        if abs(box.centre[0]) < 0.25 * box.extents[0] + 0.005:
            child.box = replace(box, centre=box.centre * [0, 1, 1])
            _mirror_right_half(child)
            children.append(child)
        elif box.centre[0] > 0:
            children += [_move(child.copy(), _MIRROR), child]
    part.children = children


def sound(root: Part, category: Category) -> bool:
    """Return whether the leaves can be joined and, if the category must stand, the whole is stable.

    The tree is changed in place.
    """
    leaves = root.leaves()
    if not snapping.join(root, category, leaves):
        return False
    centre = np.average(
        [leaf.box.centre for leaf in leaves], axis=0, weights=[leaf.box.volume for leaf in leaves]
    )
    mesh = concatenate([plain_box(leaf.box.size).transformed(leaf.box.frame) for leaf in leaves])
    return (
        not category.stands
        or Stance.of(mesh, centre, FLOOR * root.box.size.max()).tip_angle > _MIN_TIP_DEGREES
    )
