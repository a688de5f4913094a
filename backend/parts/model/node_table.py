"""Trees of symmetry groups as one flat table of tensors, and predicted rows back to trees."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from ...geometry.box import Box, rotation_vector
from ...runtime.batching import RowBatch
from ...shape import Part
from ..structure import edges
from ..structure.symmetry import MIN_ROTATION, SymmetryGroup, expand, group_symmetric, slack

DEPTHS = 3
"""Nodes at depths 0 to 2 may have children, and each of those depths has a latent code."""
SLOTS = 8
"""The most symmetry groups under one parent."""
GLOBAL_POSE, LOCAL_POSE, FLAGS = 9, 12, 12
CENTRE, HALF_EXTENT, LOG_SIZE, ROTVEC = (slice(start, start + 3) for start in range(0, LOCAL_POSE, 3))
GLOBAL_LOG_SIZE = slice(3, 6)
"""The columns of a global pose that hold its log size."""
_THINNEST = 0.012


@dataclass
class NodeTable(RowBatch):
    """One row per symmetry group of any number of trees. A parent's row comes before its children's."""

    tree: Tensor
    depth: Tensor
    parent: Tensor
    """The row of its parent. A root is its own parent."""
    slot: Tensor
    """The index among its siblings."""
    label: Tensor
    leaf: Tensor
    global_pose: Tensor
    """Its pose in the whole shape: centre from -1 to 1, log size in metres, and rotation vector."""
    local_pose: Tensor
    """Its pose in the parent: CENTRE and HALF_EXTENT with the walls at 1, relative LOG_SIZE, ROTVEC."""
    counts: Tensor
    flags: Tensor
    """For each axis: centred; at the low wall; at the high wall; copies abut."""
    ring: Tensor
    """Over 1 for copies in a ring. The first two numbers of HALF_EXTENT are then their offset."""
    edges: Tensor
    """`(n, SLOTS, edges.KINDS)`: relations to the siblings."""

    @classmethod
    def join(cls, tables: Sequence["NodeTable"]) -> "NodeTable":
        """Concatenate tables that hold one tree each."""
        joined = cls(*(torch.cat([getattr(each, column.name) for each in tables]) for column in fields(cls)))
        roots = joined.depth == 0
        joined.tree = roots.cumsum(0) - 1
        joined.parent += roots.nonzero()[joined.tree, 0]
        return joined

    def tensors(self) -> dict[str, Tensor]:
        """Return the columns by name."""
        return {column.name: getattr(self, column.name) for column in fields(self)}

    def to(self, device: torch.device) -> "NodeTable":
        """Return the table on another device."""
        return NodeTable(**{name: column.to(device) for name, column in self.tensors().items()})

    def select(self, rows: Tensor) -> "NodeTable":
        """Return some rows, whose `tree` and `parent` still refer to this table."""
        return NodeTable(**{name: column[rows] for name, column in self.tensors().items()})


def global_pose(box: Box, whole: Box) -> np.ndarray:
    """Return a box as the `GLOBAL_POSE` numbers that `NodeTable.global_pose` describes."""
    box = box.upright()
    return np.concatenate([whole.to_unit(box.centre), np.log(box.size), rotation_vector(box.axes)])


def label_index(labels: Sequence[str], label: str) -> int:
    """Return a label's index, or 0 if the model lacks it, so that trees from other weights can be read."""
    return labels.index(label) if label in labels else 0


def to_tensors(roots: Sequence[Part], labels: Sequence[str]) -> NodeTable:
    """Return the table of these trees, with their siblings in symmetry groups."""
    rows: list[tuple[object, ...]] = []

    def add(
        group: SymmetryGroup, parent_size: np.ndarray, links: np.ndarray, ids: tuple[int, int, int, int]
    ) -> None:
        (tree, depth, _, _), part, row = ids, group.part, len(rows)
        children = group_symmetric(part)[:SLOTS] if depth < DEPTHS else []
        where = global_pose(part.slot_box, roots[tree].slot_box)
        rows.append(
            (
                *ids,
                label_index(labels, part.label),
                not children,
                where,
                *_describe(group, parent_size),
                group.ring,
                links,
            )
        )
        size = part.slot_box.upright().size
        found = np.zeros((SLOTS, SLOTS, edges.KINDS), bool)
        found[: len(children), : len(children)] = edges.find(children, size)
        for slot, child in enumerate(children):
            add(child, size, found[slot], (tree, depth + 1, row, slot))

    for tree, root in enumerate(roots):
        whole = SymmetryGroup(root, np.zeros(3), root.slot_box.size, np.zeros(3))
        add(whole, whole.size, np.zeros((SLOTS, edges.KINDS), bool), (tree, 0, len(rows), 0))
    columns = (torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True))
    return NodeTable(*(column.float() if column.is_floating_point() else column for column in columns))


def _describe(group: SymmetryGroup, parent_size: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre, half_extent, half = group.centre, group.half_extent, parent_size / 2
    if group.ring > 1:
        half_extent = np.append(group.offset, half_extent[2])
    local_pose = np.concatenate(
        [centre / half, half_extent / half, np.log(group.size / parent_size), group.rotvec]
    )
    near, square = 0.5 * slack(parent_size), not group.rotvec.any()
    gap = group.span / np.maximum(group.counts - 1, 1) - group.size
    flags = [
        centre == 0,
        square & (half_extent - centre > half - near),
        square & (half_extent + centre > half - near),
        square & (group.counts > 1) & (gap < 0.015),
    ]
    return local_pose, group.counts, np.concatenate(flags)


def to_symmetry_group(
    part: Part,
    local_pose: np.ndarray,
    counts: np.ndarray,
    flags: np.ndarray,
    parent_size: np.ndarray,
    ring: int = 1,
) -> SymmetryGroup:
    """Return the group that one row describes, with what its flags predict made exact."""
    centred, at_low, at_high, abut = flags.reshape(4, 3)
    half, single = parent_size / 2, counts == 1
    rotvec = local_pose[ROTVEC] * (np.abs(local_pose[ROTVEC]) > MIN_ROTATION)
    size = np.maximum(
        np.exp(local_pose[LOG_SIZE].clip(max=0.7)) * parent_size, np.minimum(_THINNEST, parent_size)
    )
    centre = local_pose[CENTRE].clip(-1, 1) * half * ~centred
    if ring > 1:
        return SymmetryGroup(
            part, centre, size, rotvec, ring=ring, offset=(local_pose[HALF_EXTENT] * half)[:2]
        )
    half_extent = np.where(single, size / 2, np.maximum(local_pose[HALF_EXTENT] * half, size / 2))
    if not rotvec.any():
        at_low, at_high = at_low | centred & at_high, at_high | centred & at_low
        low = np.where(at_low, -half, np.maximum(centre - half_extent, -half))
        high = np.where(at_high, half, np.minimum(centre + half_extent, half))
        # A thin part moves to its wall, and a long one stretches to it.
        thin = single & (size < 0.3 * parent_size) & ~(at_low & at_high)
        low = np.where(thin & ~at_low & (high == half), half - size, low)
        high = np.where(thin & ~at_high & (low == -half), size - half, high)
        centre, half_extent = (low + high) / 2, np.maximum(high - low, np.minimum(size, _THINNEST)) / 2
    size = np.where(single | abut, 2 * half_extent / counts, np.minimum(size, 2 * half_extent / counts))
    return SymmetryGroup(part, centre, size, rotvec, counts, 2 * half_extent - size)


def from_tensors(nodes: NodeTable, labels: Sequence[str]) -> list[Part]:
    """Return the trees that a table describes."""
    columns = {name: column.numpy() for name, column in nodes.tensors().items()}
    roots, copies = [], []
    for row, (parent, label) in enumerate(zip(columns["parent"], columns["label"], strict=True)):
        if parent == row:
            roots.append(
                empty_root(labels[label], np.exp(columns["global_pose"][row, GLOBAL_LOG_SIZE], dtype=float))
            )
            copies.append(roots[-1:])
            continue
        above, blank = copies[parent], Part(labels[label], roots[-1].box)
        predicted = (columns["local_pose"][row].astype(float), columns["counts"][row], columns["flags"][row])
        group = to_symmetry_group(blank, *predicted, above[-1].slot_box.upright().size, columns["ring"][row])
        copies.append(expand(group, above, row))
    return roots


def empty_root(category: str, size: np.ndarray) -> Part:
    """Return a tree of one node, on the floor under the origin."""
    return Part(category, Box(size * [0, 0, 0.5], size))
