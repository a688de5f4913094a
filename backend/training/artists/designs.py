"""Adopted designs, and their cache in a work folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from ...adoption.naming import TRIM, rules
from ...adoption.tree import adopt, collapsed
from ...components.kinds import KINDS
from ...components.loft import Loft
from ...geometry.box import Box
from ...geometry.mesh import Mesh, surface_area
from ...runtime.atomic import write_atomically
from ...shape import Part
from .joining import made_sound
from .sources import Source, read_sources

_MAX_UNFITTED = 0.02
"""The share of a design's area that may be left out because no component fits it."""
_MAX_LUMPS = 0.25


@dataclass(frozen=True, eq=False)
class Design:
    """A tree of components with no meshes, on the floor under the origin. Its label is its category."""

    root: Part
    sources: tuple[Source, ...]
    """The artists' meshes that it derives from, all of which must be credited."""

    @property
    def real_sized(self) -> bool:
        """Whether it may teach sizes."""
        return all(source.real_sized for source in self.sources)

    @cached_property
    def lumpy(self) -> bool:
        """Whether much of it is thick, irregular lofts, which are what is left of sculpted upholstery."""
        areas = {leaf: leaf.box.volume / leaf.box.size.min() for leaf in self.root.leaves()}
        lumps = [
            leaf
            for leaf in areas
            if isinstance(leaf.geometry, Loft)
            and leaf.geometry.fullness < 0.7
            and leaf.box.size.min() > 0.085
        ]
        return sum(areas[leaf] for leaf in lumps) > _MAX_LUMPS * sum(areas.values())


class _Node(Struct, omit_defaults=True):
    label: str
    box: list[float]
    mirrored: bool = False
    twins: int | None = None
    kind: str = ""
    code: list[float] = []
    children: list["_Node"] = []


class _Entry(Struct):
    source: Source
    tree: _Node


def load_designs(work: Path, data: Path) -> list[Design]:
    """Return the designs of the training split, adopting them from `data` unless `work` has them already."""
    path = work / "artists.json"
    if not path.exists():
        entries = [_Entry(design.sources[0], _stored(design.root)) for design in _adopted(data)]
        work.mkdir(parents=True, exist_ok=True)
        write_atomically(path, msgspec.json.encode(entries))
    entries = msgspec.json.decode(path.read_bytes(), type=list[_Entry])
    return [Design(_restored(entry.tree), (entry.source,)) for entry in entries]


def _adopted(data: Path) -> Iterator[Design]:
    for source, category, meshes in read_sources(data, lambda source: not source.test):
        if root := corpus_tree(meshes, category):
            yield Design(root, (source,))


def corpus_tree(meshes: list[Mesh], category: str) -> Part | None:
    """Return a tree of components alone that is one piece and stands, or None if the meshes give none."""
    root = adopt(meshes, category)
    areas = {leaf: surface_area(leaf.mesh) for leaf in root.leaves() if leaf.mesh and leaf.label != TRIM}
    if sum(area for leaf, area in areas.items() if not leaf.geometry) > _MAX_UNFITTED * sum(areas.values()):
        return None
    root.prune(lambda leaf: leaf.geometry is None)
    for part in root.walk():
        part.children = [collapsed(child) for child in part.children]
    # A seat with no part named seat, for one, was named wrongly.
    named = rules().categories[category].deck in root.top_level().split()
    return made_sound(root) if named and len(root.leaves()) > 1 else None


def _stored(part: Part) -> _Node:
    node = _Node(part.label, np.round(part.box.numbers, 6).tolist(), part.box.mirrored, part.twins)
    if part.geometry:
        node.kind, node.code = part.geometry.KIND, part.geometry.code.round(5).tolist()
    node.children = [_stored(child) for child in part.children]
    return node


def _restored(node: _Node) -> Part:
    box = Box.from_numbers(node.box, node.mirrored)
    geometry = KINDS[node.kind].from_code(np.array(node.code)) if node.kind else None
    children = [_restored(child) for child in node.children]
    part = Part(node.label, box, children, twins=node.twins, geometry=geometry, matrix=box.frame)
    part.name_children()
    return part
