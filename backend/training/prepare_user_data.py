"""Preparing the solid cache and the tree cache from a user's shapes."""

import logging
from collections import Counter
from collections.abc import Iterable

from ..errors import ShapewrightError
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..parts.model.node_table import DEPTHS, SLOTS
from ..shape import Part
from ..vocabulary import Vocabulary
from .parts.cache import TreeCache
from .parts.prepare_trees import MAX_LEAVES, LabelledTree, cache_of_trees, cleaned, sound
from .sources.user_folder import UserFolder
from .surface.cache import SolidCache
from .surface.prepare_solids import Row, cache_of_solids, solid_row

log = logging.getLogger(__name__)

_MIN_SHAPES = 3


def user_solids(data: UserFolder) -> SolidCache | None:
    """Return the cache of the user's solids, or None if no category has enough usable meshes."""
    groups: dict[str, list[Row]] = {}
    frames = Counter[tuple[str, str]]()
    for model in data.solids():
        assert isinstance(model.mesh, Mesh)
        try:
            row = solid_row(model.mesh, model.test, model.settings)
            groups.setdefault(model.category, []).append(row)
            frames[model.category, model.read_as] += 1
        except ShapewrightError as error:
            data.skip(model.path, str(error))
    for (name, read_as), count in sorted(frames.items()):
        if read_as:
            log.info("%s: %d %s", name, count, read_as)
    kept = _with_enough(
        data, "meshes", (name for name, rows in groups.items() for row in rows if not row.test)
    )
    return cache_of_solids({name: groups[name] for name in kept}) if kept else None


def user_trees(data: UserFolder, vocabulary: Vocabulary) -> TreeCache | None:
    """Return the cache of the user's part trees, or None if no category has enough usable ones."""
    examples = []
    for model in data.trees():
        assert model.tree
        root = _shallow(model.tree)
        if not cleaned(root):
            data.skip(model.path, f"It has over {MAX_LEAVES} parts, or over {SLOTS} unlike ones in a group.")
        elif not model.test and not sound(root.copy(), vocabulary.category(model.category)):
            data.skip(model.path, "Its parts do not hold together, or it falls over.")
        else:
            for leaf in root.leaves():
                leaf.geometry = leaf.loft
            examples.append(LabelledTree(root, model.test))
    kept = _with_enough(data, "trees of parts", (each.root.label for each in examples if not each.test))
    return cache_of_trees([each for each in examples if each.root.label in kept], {}, None) if kept else None


def _with_enough(data: UserFolder, what: str, categories: Iterable[str]) -> list[str]:
    """Given each training shape's category, return those with enough shapes, and report the others."""
    counts = Counter(categories)
    for name, count in counts.items():
        log.info("%s: %d %s to learn from", name, count, what)
        if count < _MIN_SHAPES:
            data.skip(f"the category {name}", f"A category needs at least {_MIN_SHAPES} usable {what}.")
    return sorted(name for name, count in counts.items() if count >= _MIN_SHAPES)


def _shallow(part: Part, depth: int = 0) -> Part:
    """Return the tree with single-child groups collapsed, and flattened to the networks' depth limit."""
    while depth and len(part.children) == 1:
        (only,) = part.children
        part = Part(part.label, only.box, only.children, geometry=only.geometry)
    if part.children:
        part.children = (
            part.leaves() if depth == DEPTHS - 1 else [_shallow(each, depth + 1) for each in part.children]
        )
        part.box = Box.enclosing(child.box for child in part.children)
    return part
