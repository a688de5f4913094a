"""LSD-StructureNet: a graph encoder and decoder, with one latent code per depth of the tree.

Equation numbers are those of Roberts et al. 2021. Every node of a depth is handled at once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...nn.checkpoint import Network
from ...nn.layers import (
    Attention,
    ConditionEmbedding,
    FeedForward,
    HiddenLinear,
    fourier_features,
    mlp,
    normalize,
    zero_init,
)
from ..structure.edges import KINDS
from ..structure.symmetry import MAX_COPIES
from .node_table import DEPTHS, FLAGS, GLOBAL_LOG_SIZE, GLOBAL_POSE, LOCAL_POSE, SLOTS, NodeTable

_HISTORY_DROPOUT = 0.5
_EDGE_WIDTH = 32


class Parents(NamedTuple):
    """The nodes to decode, as columns of `NodeTable`."""

    tree: Tensor
    depth: Tensor
    label: Tensor
    global_pose: Tensor


class Children(NamedTuple):
    """What the decoder predicts for each parent's `SLOTS` slots; all but `local_pose` are logits."""

    exists: Tensor
    label: Tensor
    local_pose: Tensor
    counts: Tensor
    flags: Tensor
    edges: Tensor


def _mean_by(features: Tensor, group: Tensor, groups: int) -> Tensor:
    total = features.new_zeros(groups, features.shape[1]).index_add(0, group, features)
    return total / group.bincount(minlength=groups).clamp(min=1)[:, None]


class Residual(nn.Module):
    """A feed-forward layer with a skip connection."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.feed_forward = FeedForward(width, ratio=2)

    def forward(self, features: Tensor) -> Tensor:
        """Update `(..., width)` features."""
        return features + self.feed_forward(normalize(features))


class MessagePassing(nn.Module):
    """One round of message passing among siblings, with a matrix for each kind of edge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send = HiddenLinear(width, KINDS * width // 2, bias=False)
        self.receive = zero_init(HiddenLinear(KINDS * width // 2, width, bias=False))

    def forward(self, siblings: Tensor, edges: Tensor) -> Tensor:
        """Update `(p, SLOTS, width)` features along `(p, SLOTS, SLOTS, KINDS)` edge weights."""
        sent = self.send(normalize(siblings)).unflatten(-1, (KINDS, -1)).transpose(1, 2)
        received = edges.permute(0, 3, 1, 2).to(sent.dtype) @ sent
        return siblings + self.receive(functional.silu(received).transpose(1, 2).flatten(2))


class Context(nn.Module):
    """A node's feature and the tree above it, from labels and boxes alone.

    Nothing here knows a node's sub-tree, so the decoder has to take that from the depth's code,
    and a new code gives a new part. It also lets any stored tree be resampled.
    """

    def __init__(self, labels: int, categories: int, width: int, prompt_width: int = 0) -> None:
        super().__init__()
        self.conditions = ConditionEmbedding(categories, width, prompt_width)
        self.label = nn.Embedding(labels, width)
        self.depth = nn.Embedding(DEPTHS + 1, width)
        self.position_embedding = nn.Linear(GLOBAL_POSE * 5, width)
        self.mix = Residual(width)

    def node(self, label: Tensor, depth: Tensor, global_pose: Tensor) -> Tensor:
        """Return the `(n, width)` features of single nodes."""
        return self.mix(
            self.label(label) + self.depth(depth) + self.position_embedding(fourier_features(global_pose, 2))
        )

    def forward(self, nodes: NodeTable, category: Tensor, prompt: Tensor | None = None) -> Tensor:
        """Return `(trees, DEPTHS, width)` summaries of the request and of the nodes down to each depth."""
        trees = len(category)
        own = self.node(nodes.label, nodes.depth, nodes.global_pose)
        levels = _mean_by(own, nodes.tree * (DEPTHS + 1) + nodes.depth, trees * (DEPTHS + 1))
        request = self.conditions(
            category, nodes.global_pose[nodes.depth == 0, GLOBAL_LOG_SIZE].exp(), prompt
        )
        return levels.unflatten(0, (trees, -1))[:, :DEPTHS].cumsum(dim=1) + request[:, None]


class GraphEncoder(nn.Module):
    """Encodes trees as the posterior of their latent codes."""

    def __init__(self, labels: int, width: int, code: int) -> None:
        super().__init__()
        self.label = nn.Embedding(labels, width)
        self.geometry = nn.Linear(LOCAL_POSE * 5 + 3 + 3 * MAX_COPIES + FLAGS, width)
        self.before, self.messages, self.after = Residual(width), MessagePassing(width), Residual(width)
        self.from_children = HiddenLinear(2 * width, width, bias=False)
        self.summary = nn.Sequential(
            HiddenLinear(width, 2 * width), nn.SiLU(), HiddenLinear(2 * width, width)
        )
        self.lstm = nn.LSTMCell(width, width // 2)
        self.posterior = nn.ModuleList(mlp(width + width // 2 + code, width, 2 * code) for _ in range(DEPTHS))
        self.code = code

    def forward(self, nodes: NodeTable, trees: int, noise: float) -> tuple[Tensor, Tensor]:
        """Return `(trees, DEPTHS, code)` codes and their KL terms. `noise` scales the posterior's noise."""
        pooled = self._pool_depths(nodes, trees)
        code, state, codes, divergences = pooled[0].new_zeros(trees, self.code), None, [], []
        for features, posterior in zip(pooled, self.posterior, strict=True):
            state = self.lstm(features, state)
            mean, log_variance = (
                posterior(torch.cat([features, state[0], code], -1)).float().chunk(2, -1)
            )  # Eq. 3
            log_variance = log_variance - 3
            code = mean + noise * (log_variance / 2).exp() * torch.randn_like(mean) if noise else mean
            codes.append(code)
            divergences.append((mean**2 + log_variance.exp() - log_variance - 1).sum(-1) / 2)  # Eq. 7
        return torch.stack(codes, dim=1), torch.stack(divergences, dim=1)

    def _pool_depths(self, nodes: NodeTable, trees: int) -> list[Tensor]:
        """Encode each graph of siblings into its parent, deepest first, and average each depth."""
        counts = functional.one_hot(nodes.counts - 1, MAX_COPIES).flatten(1)
        geometry = torch.cat(
            [
                fourier_features(nodes.local_pose, 2),
                nodes.global_pose[:, GLOBAL_LOG_SIZE],
                counts,
                nodes.flags,
            ],
            dim=-1,
        )
        features = 0.5 * self.label(nodes.label) + self.geometry(geometry)
        pooled: list[Tensor] = []
        for depth in range(DEPTHS, 0, -1):
            rows = (nodes.depth == depth).nonzero()[:, 0]
            parents, family = nodes.parent[rows].unique(return_inverse=True)
            cell = (family, nodes.slot[rows])
            siblings = features.new_zeros(len(parents), SLOTS, features.shape[1])
            edges = features.new_zeros(len(parents), SLOTS, SLOTS, KINDS).index_put(
                cell, nodes.edges[rows].float()
            )
            mixed = self.after(
                self.messages(siblings.index_put(cell, self.before(features[rows])), edges)[cell]
            )
            siblings = siblings.index_put(cell, functional.silu(mixed))
            below = self.from_children(torch.cat([siblings.sum(dim=1) / 3, siblings.amax(dim=1)], dim=-1))
            features = features.index_add(0, parents, below.float())
            above = nodes.depth == depth - 1
            pooled.insert(0, _mean_by(self.summary(features[above]).float(), nodes.tree[above], trees))
        return pooled


class GraphDecoder(nn.Module):
    """Decodes a node's feature and its depth's code into its graph of children."""

    def __init__(self, labels: int, width: int, code: int, layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTMCell(code + width // 2, width // 2)
        self.code = nn.ModuleList(nn.Linear(code + width // 2, width) for _ in range(DEPTHS))
        self.parent = nn.Sequential(HiddenLinear(3 * width, width), Residual(width), Residual(width))
        self.leaf = nn.Linear(width, 1)
        self.slots = HiddenLinear(width, SLOTS * width)
        self.attention = nn.ModuleList(Attention(width) for _ in range(layers))
        self.mix = nn.ModuleList(Residual(width) for _ in range(layers))
        self.exists = nn.Linear(width, 1)
        self.edge_ends, self.edge = nn.Linear(width, _EDGE_WIDTH), mlp(2 * _EDGE_WIDTH, _EDGE_WIDTH, KINDS)
        self.messages, self.last = MessagePassing(width), Residual(width)
        self.widths = [labels, LOCAL_POSE, 3 * MAX_COPIES, FLAGS]
        self.heads = zero_init(nn.Linear(width, sum(self.widths)))

    def unroll(self, codes: Tensor, forget: float = 0) -> Tensor:
        """Pass `(trees, DEPTHS, code)` through the LSTM, dropping its state with probability `forget`."""
        hidden = cell = codes.new_zeros(len(codes), self.lstm.hidden_size)
        unrolled = []
        for code, project in zip(codes.unbind(1), self.code, strict=True):
            keep = torch.rand_like(hidden[:, :1]) >= forget if forget else 1
            hidden, cell = self.lstm(torch.cat([code, hidden * keep], dim=-1), (hidden * keep, cell * keep))
            unrolled.append(project(torch.cat([code, hidden], dim=-1)))
        return torch.stack(unrolled, dim=1)

    def children_of(self, parents: Tensor) -> Children:
        """Predict the children (Eq. 6) from `(p, width)` outputs of `self.parent`."""
        slots = self.slots(normalize(parents)).unflatten(-1, (SLOTS, -1)) + parents[:, None]
        for attention, mix in zip(self.attention, self.mix, strict=True):
            slots = mix(slots + attention(normalize(slots)))
        normal = normalize(slots)
        exists, ends = self.exists(normal).float(), self.edge_ends(normal)
        edges = self.edge(
            torch.cat([ends[:, None] + ends[:, :, None], ends[:, None] * ends[:, :, None]], -1)
        ).float()
        slots = self.last(self.messages(slots, (edges.sigmoid() * exists[:, None].sigmoid()).detach()))
        with torch.autocast(slots.device.type, enabled=False):  # Positions need more than 8 bits.
            label, local_pose, counts, flags = self.heads(normalize(slots.float())).split(self.widths, dim=-1)
        return Children(exists[..., 0], label, 0.3 * local_pose, counts.unflatten(-1, (3, -1)), flags, edges)


class TreeVAE(Network):
    """The variational autoencoder of part trees."""

    NAME = "part_trees"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        labels: list[str]
        width: int = 192
        code: int = 40
        layers: int = 2
        single_latent: bool = False
        """The ablation: the root's code alone describes the tree, as in StructureNet."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        labels = len(config.labels)
        self.context = Context(labels, len(config.categories), config.width)
        self.encoder = GraphEncoder(labels, config.width, config.code)
        self.decoder = GraphDecoder(labels, config.width, config.code, config.layers)
        self.coded_depths = 1 if config.single_latent else DEPTHS

    def parents(self, above: Tensor, codes: Tensor, nodes: Parents) -> Tensor:
        """Return the features that predict the leaf flag and the children. `above` is from `Context`."""
        own = self.context.node(nodes.label, nodes.depth, nodes.global_pose)
        if self.config.single_latent:
            unrolled = self.decoder.unroll(codes[:, :1].expand_as(codes))
        else:
            # Without this, an upper code learns to describe the depths below it, and fights their new codes.
            unrolled = self.decoder.unroll(codes, _HISTORY_DROPOUT if self.training else 0)
        at = (nodes.tree, nodes.depth)
        return self.decoder.parent(torch.cat([0.5 * own, 0.3 * above[at], unrolled[at]], dim=-1))
