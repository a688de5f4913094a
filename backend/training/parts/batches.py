"""Random batches of the cached trees, with data augmentation."""

from dataclasses import replace

import torch
from torch import Tensor

from ...parts.model.node_table import CENTRE, HALF_EXTENT, LOG_SIZE, SLOTS, NodeTable
from ...parts.structure.symmetry import MAX_COPIES
from ..common.loop import split
from .cache import GLOBAL_LOG_SIZE, TreeCache

_STRETCH = 0.09
_THICKNESS_CHANGE = 0.1
_JITTER = 0.04
_POSE_NOISE = 0.04
_DONORS = 16


class TreeBatches:
    """Samples and augments trees, entirely on the device."""

    def __init__(self, cache: TreeCache, device: torch.device) -> None:
        self.nodes = nodes = cache.nodes.to(device)
        self.category, self.test = cache.category.to(device), cache.test.to(device)
        self.weights = self.category.bincount()[self.category] ** -0.45
        # A branch is a root by itself, or a top-level part with all below it. Its rows are consecutive.
        self.starts = (nodes.depth <= 1).nonzero()[:, 0]
        self.lengths = self.starts.diff(append=self.starts.new_tensor([len(nodes.depth)]))
        tree, depth = nodes.tree[self.starts], nodes.depth[self.starts]
        numbers = torch.arange(len(tree), device=device)
        self.branches = numbers.new_full((len(self.category), SLOTS + 1), -1)
        self.branches[tree, nodes.slot[self.starts] + depth] = numbers

        self.donors = numbers[:, None].repeat(1, _DONORS)
        kind = self.category[tree] * len(cache.labels) + nodes.label[self.starts]
        usable = (depth == 1) & ~self.test[tree]
        for value in kind[usable].unique():
            members = numbers[usable & (kind == value)]
            poses = nodes.global_pose[self.starts[members]]
            nearest = torch.cdist(poses, poses).topk(min(_DONORS, len(members)), largest=False).indices
            self.donors[members, : nearest.shape[1]] = members[nearest]

    def sample(self, batch: int, test: bool, swap_probability: float) -> tuple[NodeTable, Tensor]:
        """Return a batch of augmented trees, and their indices in the cache."""
        trees = torch.multinomial(self.weights * split(self.test, test), batch, replacement=True)
        return self.vary(trees, swap_probability), trees

    def vary(self, trees: Tensor, swap_probability: float) -> NodeTable:
        """Return these trees, randomly resized. Some top-level parts get the sub-tree of a similar part."""
        tree, column = (self.branches[trees] >= 0).nonzero().T
        own = self.branches[trees[tree], column]
        donor = self.donors[own, torch.randint_like(own, _DONORS)]
        used = torch.where(torch.rand_like(own, dtype=torch.float) < swap_probability, donor, own)

        lengths = self.lengths[used]
        branch, heads = torch.repeat_interleave(lengths), lengths.cumsum(0) - lengths
        shift = (self.starts[used] - heads)[branch]
        rows = torch.arange(len(branch), device=branch.device) + shift
        leaf, parent = self.nodes.leaf[rows], self.nodes.parent[rows] - shift
        rows[heads], parent[heads] = self.starts[own], heads[column == 0][tree]
        nodes = replace(self.nodes.select(rows), tree=tree[branch], parent=parent, leaf=leaf)
        _resize(nodes, len(trees))
        return nodes


def _resize(nodes: NodeTable, trees: int) -> None:
    """Resize the trees in place. Thin sides scale separately, so a wider table keeps its legs' thickness."""
    size = nodes.global_pose[:, GLOBAL_LOG_SIZE]
    stretch = _STRETCH * torch.randn(trees, 3, device=size.device)
    thickness = _THICKNESS_CHANGE * torch.randn(trees, 1, device=size.device)
    change = torch.where(size.exp() < 0.1, thickness[nodes.tree], stretch[nodes.tree])
    size += change
    _scale(nodes, change - change[nodes.parent])


def _scale(nodes: NodeTable, change: Tensor) -> None:
    change = change * (nodes.local_pose[:, LOG_SIZE] < -0.3)
    nodes.local_pose[:, LOG_SIZE] += change
    nodes.local_pose[:, HALF_EXTENT] *= torch.where(nodes.counts == 1, change.exp(), 1)


def jitter(nodes: NodeTable) -> None:
    """Perturb, in place, poses that no wall constrains and the counts of repeats, against overfitting."""
    centred, at_low, at_high, abut = nodes.flags.unflatten(1, (4, 3)).unbind(1)
    loose = ~(at_low | at_high)
    noise = torch.randn(4, *loose.shape, device=loose.device)
    nodes.local_pose[:, CENTRE] += _JITTER * noise[0] * (loose & ~centred)
    nodes.local_pose[:, HALF_EXTENT] += _JITTER * noise[1] * (loose & (nodes.counts > 1))
    _scale(nodes, 2 * _JITTER * noise[2])
    recounted = (nodes.counts + (0.6 * noise[3]).round().long()).clamp(3, MAX_COPIES)
    nodes.counts = torch.where((nodes.counts > 2) & ~abut, recounted, nodes.counts)


def blurred(nodes: NodeTable) -> NodeTable:
    """Return the nodes with noisy global poses. Exact ones would identify the shape without its code."""
    return replace(nodes, global_pose=nodes.global_pose + _POSE_NOISE * torch.randn_like(nodes.global_pose))
