"""Folded trees as one flat table of tensors, and predicted rows back to patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from ..batching import Table
from ..geometry.box import Box, rotation_vector
from ..shape import Part
from . import edges
from .patterns import LEAST_TURN, Pattern, expand, fold, slack

DEPTHS = 3
"""Nodes at depths 0 to 2 may have children, and each of those depths has a latent code."""
SLOTS = 8
"""The most patterns under one parent."""
PLACE, LAYOUT, FLAGS = 9, 12, 12
CENTRE, REACH, LOG_SIZE, TURN = (slice(start, start + 3) for start in range(0, LAYOUT, 3))
_THINNEST = 0.012


@dataclass
class Nodes(Table):
    """One row per pattern of any number of trees. A parent's row comes before its children's."""

    tree: Tensor
    depth: Tensor
    parent: Tensor
    """A row; a root is its own parent."""
    slot: Tensor
    """The index among its siblings."""
    label: Tensor
    leaf: Tensor
    place: Tensor
    """In the whole shape: centre from -1 to 1, log size in metres, and rotation vector."""
    layout: Tensor
    """In the parent: CENTRE and REACH with its walls at 1, LOG_SIZE as a share of it, and TURN."""
    counts: Tensor
    flags: Tensor
    """For each axis: centred; at the low wall; at the high wall; copies abut."""
    edges: Tensor
    """`(n, SLOTS, edges.KINDS)`: relations to the siblings."""

    @classmethod
    def join(cls, tables: Sequence["Nodes"]) -> "Nodes":
        """Of tables that hold one tree each."""
        joined = cls(*(torch.cat([getattr(each, column.name) for each in tables]) for column in fields(cls)))
        roots = joined.depth == 0
        joined.tree = roots.cumsum(0) - 1
        joined.parent += roots.nonzero()[joined.tree, 0]
        return joined

    def tensors(self) -> dict[str, Tensor]:
        """The columns by name."""
        return {column.name: getattr(self, column.name) for column in fields(self)}

    def to(self, device: torch.device) -> "Nodes":
        """The table on another device."""
        return Nodes(**{name: column.to(device) for name, column in self.tensors().items()})

    def select(self, rows: Tensor) -> "Nodes":
        """Some rows. Their `tree` and `parent` still count in this table."""
        return Nodes(**{name: column[rows] for name, column in self.tensors().items()})


def place(box: Box, whole: Box) -> np.ndarray:
    """A box as `Nodes.place` describes it."""
    box = box.upright()
    return np.concatenate([whole.to_unit(box.centre), np.log(box.size), rotation_vector(box.axes)])


def label_index(labels: Sequence[str], label: str) -> int:
    """A label that the model lacks counts as its first, so trees from other weights can be read."""
    return labels.index(label) if label in labels else 0


def tabulate(roots: Sequence[Part], labels: Sequence[str]) -> Nodes:
    """Fold the trees."""
    rows: list[tuple[object, ...]] = []

    def add(pattern: Pattern, room: np.ndarray, links: np.ndarray, ids: tuple[int, int, int, int]) -> None:
        (tree, depth, _, _), part, row = ids, pattern.part, len(rows)
        children = fold(part)[:SLOTS] if depth < DEPTHS else []
        where = place(part.layout, roots[tree].layout)
        rows.append(
            (*ids, label_index(labels, part.label), not children, where, *_describe(pattern, room), links)
        )
        size = part.layout.upright().size
        found = np.zeros((SLOTS, SLOTS, edges.KINDS), bool)
        found[: len(children), : len(children)] = edges.find(children, size)
        for slot, child in enumerate(children):
            add(child, size, found[slot], (tree, depth + 1, row, slot))

    for tree, root in enumerate(roots):
        whole = Pattern(root, np.zeros(3), root.layout.size, np.zeros(3))
        add(whole, whole.size, np.zeros((SLOTS, edges.KINDS), bool), (tree, 0, len(rows), 0))
    columns = (torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True))
    return Nodes(*(column.float() if column.is_floating_point() else column for column in columns))


def _describe(pattern: Pattern, room: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre, reach, half = pattern.centre, pattern.reach, room / 2
    layout = np.concatenate([centre / half, reach / half, np.log(pattern.size / room), pattern.turn])
    near, square = 0.5 * slack(room), not pattern.turn.any()
    gap = pattern.span / np.maximum(pattern.counts - 1, 1) - pattern.size
    flags = [
        centre == 0,
        square & (reach - centre > half - near),
        square & (reach + centre > half - near),
        square & (pattern.counts > 1) & (gap < 0.015),
    ]
    return layout, pattern.counts, np.concatenate(flags)


def to_pattern(
    part: Part, layout: np.ndarray, counts: np.ndarray, flags: np.ndarray, room: np.ndarray
) -> Pattern:
    """The inverse of one row of `tabulate`, with what the flags predict made exact."""
    centred, at_low, at_high, abut = flags.reshape(4, 3)
    half, single = room / 2, counts == 1
    turn = layout[TURN] * (np.abs(layout[TURN]) > LEAST_TURN)
    size = np.maximum(np.exp(layout[LOG_SIZE].clip(max=0.7)) * room, np.minimum(_THINNEST, room))
    centre = layout[CENTRE].clip(-1, 1) * half * ~centred
    reach = np.where(single, size / 2, np.maximum(layout[REACH] * half, size / 2))
    if not turn.any():
        at_low, at_high = at_low | centred & at_high, at_high | centred & at_low
        low = np.where(at_low, -half, np.maximum(centre - reach, -half))
        high = np.where(at_high, half, np.minimum(centre + reach, half))
        # A thin part moves to its wall, and a long one stretches to it.
        thin = single & (size < 0.3 * room) & ~(at_low & at_high)
        low = np.where(thin & ~at_low & (high == half), half - size, low)
        high = np.where(thin & ~at_high & (low == -half), size - half, high)
        centre, reach = (low + high) / 2, np.maximum(high - low, np.minimum(size, _THINNEST)) / 2
    size = np.where(single | abut, 2 * reach / counts, np.minimum(size, 2 * reach / counts))
    return Pattern(part, centre, size, turn, counts, 2 * reach - size)


def unfold(nodes: Nodes, labels: Sequence[str]) -> list[Part]:
    """The inverse of `tabulate`."""
    columns = {name: column.numpy() for name, column in nodes.tensors().items()}
    roots, copies = [], []
    for row, (parent, label) in enumerate(zip(columns["parent"], columns["label"], strict=True)):
        if parent == row:
            roots.append(empty_root(labels[label], np.exp(columns["place"][row, 3:6], dtype=float)))
            copies.append(roots[-1:])
            continue
        above, blank = copies[parent], Part(labels[label], roots[-1].box)
        predicted = (columns["layout"][row].astype(float), columns["counts"][row], columns["flags"][row])
        copies.append(expand(to_pattern(blank, *predicted, above[-1].layout.upright().size), above, row))
    return roots


def empty_root(category: str, size: np.ndarray) -> Part:
    """A tree of one node, on the floor under the origin."""
    return Part(category, Box(size * [0, 0, 0.5], size))
