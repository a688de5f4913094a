"""The losses of the part generator's three networks."""

from functools import partial

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as binary_cross_entropy

from ...components.loft import Loft
from ...diffusion import edm
from ...parts.model.loft_prior import LoftPrior, to_vectors
from ...parts.model.node_table import CENTRE, DEPTHS, HALF_EXTENT, LOG_SIZE, ROTVEC, SLOTS, NodeTable
from ...parts.model.prior import MAX_BLUR, CodePrior
from ...parts.model.vae import Children, Parents, TreeVAE
from ...parts.structure import edges
from ...prompts.attributes import AttributeSet
from ...vocabulary import Vocabulary
from ..common import condition_dropout
from ..common.loop import Task, split
from .batches import TreeBatches, blurred, jitter
from .cache import GLOBAL_LOG_SIZE, TreeCache

_HEIGHT = CENTRE.start + 2
_KL_WEIGHT = 0.025
_RARE_BATCH_PROBABILITY = 0.4


class TreeTask(Task):
    """LSD-StructureNet's Eq. 8: reconstruction, structure consistency and the variational (KL) term."""

    network: TreeVAE

    def __init__(self, network: TreeVAE, cache: TreeCache) -> None:
        self.network, self.trees = network, TreeBatches(cache, network.device)

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return each term per tree. With teacher forcing, all depths are decoded together."""
        nodes, indices = self.trees.sample(batch, test, swap_probability=0.6)
        category = self.trees.category[indices]
        jitter(nodes)
        codes, divergence = self.network.encoder(nodes, batch, noise=1)
        nodes = blurred(nodes)
        rows = (nodes.depth < DEPTHS).nonzero()[:, 0]
        queries = Parents(nodes.tree[rows], nodes.depth[rows], nodes.label[rows], nodes.global_pose[rows])
        parents = self.network.parents(self.network.context(nodes, category), codes, queries)
        leaf = nodes.leaf[rows]
        leaf_error = binary_cross_entropy(
            self.network.decoder.leaf(parents)[:, 0].float(), leaf.float(), reduction="sum"
        )
        predicted = self.network.decoder.children_of(parents[~leaf])

        children = (nodes.depth > 0).nonzero()[:, 0]
        family = ((~nodes.leaf).cumsum(0) - 1)[nodes.parent[children]]
        true = nodes.select(children)
        with torch.autocast(category.device.type, enabled=False):
            matched = (family, _match(predicted, true, family))
            true_edges, pairs = _edges_by_slot(true, matched, len(predicted.exists))
            local_pose = predicted.local_pose[matched]
            exists = torch.zeros_like(predicted.exists).index_put(matched, local_pose.new_ones(()))
            structure = (
                2 * leaf_error
                + 2 * binary_cross_entropy(predicted.exists, exists, reduction="sum")
                + functional.cross_entropy(predicted.label[matched], true.label, reduction="sum")
                + functional.cross_entropy(predicted.counts[matched].mT, true.counts - 1, reduction="sum")
                + 0.4 * binary_cross_entropy(predicted.flags[matched], true.flags.float(), reduction="sum")
                + 0.2 * binary_cross_entropy(predicted.edges[pairs], true_edges[pairs], reduction="sum")
            )
            return {
                "structure": structure / batch,
                "geometry": _geometry_error(local_pose, true.local_pose).sum() / batch,
                "consistency": _inconsistency(predicted, true_edges) / batch,
                "variational": _KL_WEIGHT * divergence[:, : self.network.coded_depths].sum() / batch,
            }


def _geometry_error(predicted: Tensor, true: Tensor) -> Tensor:
    weights = true.new_tensor([2.5] * 3 + [2.0] * 3 + [0.8] * 3 + [2.5] * 3)
    size = predicted[..., LOG_SIZE].clamp(max=1).exp() - true[..., LOG_SIZE].exp()
    return ((predicted - true).abs() * weights).sum(-1) + 2 * size.abs().sum(-1)


@torch.no_grad()
def _match(predicted: Children, true: NodeTable, family: Tensor) -> Tensor:
    """Return the predicted slot for each true child, by Hungarian matching among siblings."""
    label = predicted.label.log_softmax(-1)[family, :, true.label]
    cost = (
        0.5 * _geometry_error(predicted.local_pose[family], true.local_pose[:, None])
        - label
        - 0.5 * predicted.exists[family]
    )
    padded = cost.new_zeros(len(predicted.exists), SLOTS, SLOTS).index_put((family, true.slot), cost)
    slots = np.array([linear_sum_assignment(matrix)[1] for matrix in padded.cpu().numpy()])
    return torch.from_numpy(slots).to(family.device)[family, true.slot]


def _edges_by_slot(true: NodeTable, matched: tuple[Tensor, Tensor], families: int) -> tuple[Tensor, Tensor]:
    """Return the true edges between the matched slots, and a mask of the pairs of distinct children."""
    chosen = true.local_pose.new_zeros(families, SLOTS, SLOTS).index_put(
        (*matched, true.slot), true.local_pose.new_ones(())
    )
    rows = true.local_pose.new_zeros(families, SLOTS, SLOTS, edges.KINDS).index_put(
        matched, true.edges.float()
    )
    used = chosen.sum(-1) > 0
    pairs = used[:, None] & used[:, :, None] & ~torch.eye(SLOTS, dtype=torch.bool, device=used.device)
    return chosen[:, None] @ rows, pairs


def _inconsistency(predicted: Children, true_edges: Tensor) -> Tensor:
    """Return the structure-consistency loss: how far the predicted boxes violate their true edges."""
    family, i, j = true_edges.any(-1).nonzero().T
    a, b, kinds = predicted.local_pose[family, i], predicted.local_pose[family, j], true_edges[family, i, j]
    apart = (
        ((a[:, CENTRE] - b[:, CENTRE]).abs() - a[:, HALF_EXTENT] - b[:, HALF_EXTENT] - 0.04)
        .clamp(min=0)
        .sum(-1)
    )
    unequal = (a[:, LOG_SIZE] - b[:, LOG_SIZE]).abs().sum(-1) + (a[:, ROTVEC] - b[:, ROTVEC]).abs().sum(-1)
    unrotated = (a[:, LOG_SIZE].sum(-1) - b[:, LOG_SIZE].sum(-1)).abs() + (
        a[:, _HEIGHT] - b[:, _HEIGHT]
    ).abs()
    return (kinds * torch.stack([0.5 * apart, 0.1 * unequal, 0.1 * unrotated], dim=-1)).sum()


class ConditionedTrees(TreeBatches):
    """Trees together with their attribute vectors."""

    def __init__(
        self, cache: TreeCache, attribute_vectors: Tensor, attributes: AttributeSet, device: torch.device
    ) -> None:
        super().__init__(cache, device)
        self.attribute_vectors = (
            attribute_vectors * attributes.applicable(cache.categories)[cache.category]
        ).to(device)
        self.rarity = condition_dropout.rarity(self.attribute_vectors * ~self.test[:, None], self.category)

    def rare(self, batch: int) -> tuple[NodeTable, Tensor, Tensor]:
        """Return trees, their indices and their attribute vectors, with rare attributes oversampled."""
        indices, attribute_vectors = condition_dropout.sample_rare_attributes(
            self.attribute_vectors, self.rarity, batch
        )
        return self.vary(indices, 0), indices, attribute_vectors


class PriorTask(Task):
    """Denoise the trained encoder's codes: of the real trees and, when regularizing, of a checked pool."""

    network: CodePrior
    pool: ConditionedTrees | None = None

    def __init__(
        self,
        network: CodePrior,
        autoencoder: TreeVAE,
        cache: TreeCache,
        attribute_vectors: Tensor,
        attributes: AttributeSet,
    ) -> None:
        self.network, self.autoencoder = network, autoencoder
        self.trees = ConditionedTrees(cache, attribute_vectors, attributes, network.device)
        sizes = cache.nodes.global_pose[cache.nodes.depth == 0, GLOBAL_LOG_SIZE]
        for index in range(len(cache.categories)):
            network.log_sizes.fit(index, sizes[(cache.category == index) & ~cache.test])

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the denoising loss. With a pool, two thirds of the batch are data, as in GPLD3D."""
        if self.pool is None or test:
            return {"denoising": self._error(self.trees, batch, test, None)}
        return {
            "denoising": self._error(self.trees, 2 * batch // 3, test, False)
            + self._error(self.pool, batch // 3, test, True)
        }

    def _error(self, source: ConditionedTrees, batch: int, test: bool, pooled: bool | None) -> Tensor:
        """Return the loss at every depth that each tree reaches, at four noise levels each."""
        uniform = float(torch.rand(()))
        if uniform > 1 - _RARE_BATCH_PROBABILITY and not test and source.rarity.any():
            nodes, indices, attribute_vector = source.rare(batch)
        else:
            swapped = not pooled and uniform < 0.2  # Swapped parts would contradict the attribute vector.
            nodes, indices = source.sample(batch, test, swap_probability=0.5 * swapped)
            attribute_vector = condition_dropout.drop_conditions(
                source.attribute_vectors[indices], drop_probability=1 if swapped else 0.35
            )
        with torch.no_grad():
            # Use the posterior's mean: its noise is mostly in unused dimensions, and drowns the signal.
            codes, _ = self.autoencoder.encoder(nodes, batch, noise=0)
        reached = (
            (nodes.tree * DEPTHS + nodes.depth)[nodes.depth < self.autoencoder.coded_depths]
            .unique()
            .repeat(4)
        )
        tree, depth = reached // DEPTHS, reached % DEPTHS
        blur = MAX_BLUR * (2 * torch.rand(batch, device=tree.device) - 1).clamp(min=0)
        noisy_nodes = blurred(nodes)
        noisy_nodes.global_pose += blur[nodes.tree, None] * torch.randn_like(nodes.global_pose)
        condition = self.network.condition(
            noisy_nodes, source.category[indices], tree, depth, blur, attribute_vector
        )
        denoiser = partial(self.network.transformer, condition=condition)
        rows = None if pooled is None else torch.full_like(tree, pooled, dtype=torch.bool)
        weighting = edm.Weighting(**self.network.config.weighting)
        return edm.loss(denoiser, codes[tree, depth, None], (-0.3, 0.9), weighting, rows)


class LoftTask(Task):
    """Denoise the lofts of real parts."""

    network: LoftPrior

    def __init__(self, network: LoftPrior, cache: TreeCache, vocabulary: Vocabulary) -> None:
        self.network = network
        self.rows = {name: column.to(network.device) for name, column in cache.lofts.items()}
        self.vectors = to_vectors(self.rows["code"].float())
        fullness = torch.tensor(
            [Loft.from_code(code).fullness for code in cache.lofts["code"].float().numpy()]
        )
        categories = map(vocabulary.category, cache.categories)
        min_fullness = torch.tensor(
            [[each.label(name).min_fullness for name in cache.labels] for each in categories]
        )
        self.usable = (fullness > min_fullness[cache.lofts["category"], cache.lofts["label"]]).to(
            network.device
        )
        for index in range(len(cache.categories)):
            members = (self.rows["category"] == index) & ~self.rows["test"]
            network.styles.fit(index, self.rows["style"][members].float())

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the EDM loss. The conditions get noise, since generated boxes differ from real ones."""
        picked = torch.multinomial(
            (self.usable & split(self.rows["test"], test)).float(), batch, replacement=True
        )
        category, label, global_pose, style = (
            self.rows[name][picked] for name in ("category", "label", "global_pose", "style")
        )
        global_pose = global_pose + global_pose.new_tensor(
            [0.08] * 3 + [0.15] * 3 + [0.04] * 3
        ) * torch.randn_like(global_pose)
        style = style + 0.06 * torch.randn_like(style)
        condition = self.network.condition(category, label, global_pose.float(), style.float())
        denoiser = partial(self.network.transformer, condition=condition)
        return {"denoising": edm.loss(denoiser, self.vectors[picked], (-0.3, 1.3))}
