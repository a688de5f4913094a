"""Sampling part trees depth by depth, whole or below chosen parts (LSD-StructureNet, Roberts et al. 2021)."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..diffusion.edm import Weighting
from ..diffusion.guided import GuidedSampler
from ..geometry.box import Box
from ..pack import Pack
from ..prompts.conditioning import PromptCondition
from ..runtime.batching import batched
from ..shape import Part
from .assembly import snapping
from .model.node_table import (
    DEPTHS,
    NodeTable,
    empty_root,
    global_pose,
    label_index,
    to_symmetry_group,
    to_tensors,
)
from .model.prior import CodePrior
from .model.vae import Children, Parents, TreeVAE
from .structure import edges
from .structure.symmetry import expand, twin_sets

_STEPS, _CHURN = 10, 0.0
_BLUR = 0.5
"""The noise on the context's poses at full strength. Without it, a box's size would fix its contents."""

CodeSource = Callable[[NodeTable, int], Tensor]
"""A function that returns a depth's latent code, given the tree down to that depth."""


class TreeSampler:
    """Samples trees of labelled boxes from the prior and the decoder, and snaps the boxes together."""

    def __init__(self, pack: Pack, device: torch.device, variant: str) -> None:
        self.pack, self.network = pack, TreeVAE.load(pack.folder, device)
        self.prior = CodePrior.load(pack.folder, device, variant)
        self.categories: list[str] = self.network.config.categories
        self.labels: list[str] = self.network.config.labels
        self.device = device
        self.sampler = GuidedSampler(
            self.prior.transformer, _STEPS, _CHURN, Weighting(**self.prior.config.weighting)
        )

    def sample_size(self, category: str, random: torch.Generator) -> np.ndarray:
        """Return a likely width, depth and height for the category, in metres."""
        return self.prior.log_sizes.draw(self.categories.index(category), random).exp().double().numpy()

    def generate(
        self,
        category: str,
        random: torch.Generator,
        size: np.ndarray,
        prompt_cond: PromptCondition | None = None,
    ) -> Part:
        """Return a new tree that fills a box of this size."""
        root = empty_root(category, size)
        self.regrow(root, [root], random, prompt_cond=prompt_cond)
        return root

    def regrow(
        self,
        root: Part,
        targets: list[Part],
        random: torch.Generator,
        strength: float = 1.0,
        prompt_cond: PromptCondition | None = None,
    ) -> None:
        """Replace what is below the targets, which must include their twins. Nothing else changes."""
        codes = self.encode(root)
        resampled_depths = {path.count("/") for path, part in root.paths().items() if part in targets} - {0}

        def from_prior(nodes: NodeTable, depth: int) -> Tensor:
            blur = _BLUR * strength**2 * (depth in resampled_depths)
            noise = torch.randn(nodes.global_pose.shape, generator=random).to(self.device)
            seen, category = (
                replace(nodes, global_pose=nodes.global_pose + blur * noise),
                self._category(root),
            )
            uncond = self._condition(category, seen, torch.full_like(category, depth), blur, None)
            cond, start = uncond, codes[:, depth, None]
            if prompt_cond:
                attribute_vector = prompt_cond.vector(self.prior.config.attributes)[None].to(self.device)
                cond = self._condition(
                    category, seen, torch.full_like(category, depth), blur, attribute_vector
                )
            noises, cfg_scale = (
                self.sampler.noises(start, random),
                prompt_cond.cfg_scale if prompt_cond else 1,
            )
            return self.sampler.sample_batch(start, noises, cond, uncond, cfg_scale, strength)[:, 0]

        self.grow(root, targets, codes.clone(), from_prior)

    def decode(self, category: str, size: np.ndarray, codes: Tensor) -> Part:
        """Return the tree that `(1, DEPTHS, code)` latent codes describe."""
        root = empty_root(category, size)
        self.grow(root, [root], codes.clone(), lambda _, depth: codes[:, depth])
        return root

    def encode(self, root: Part) -> Tensor:
        """Return the `(1, DEPTHS, code)` latent codes of any tree, from its labels and boxes."""
        if not root.children:
            return torch.zeros(1, DEPTHS, self.network.config.code, device=self.device)
        return self._encode(self._category(root), to_tensors([root], self.labels).to(self.device))

    @batched
    def _encode(self, category: Tensor, nodes: NodeTable) -> Tensor:
        return self.network.encoder(nodes, len(category), noise=0)[0]

    @batched
    def _condition(
        self, category: Tensor, nodes: NodeTable, depth: Tensor, blur: float, attribute_vector: Tensor | None
    ) -> Tensor:
        tree = torch.arange(len(category), device=self.device)
        return self.prior.condition(
            nodes, category, tree, depth, nodes.global_pose.new_full(tree.shape, blur), attribute_vector
        )

    @batched
    def _context(self, category: Tensor, nodes: NodeTable) -> Tensor:
        return self.network.context(nodes, category)

    @batched
    def _decode(
        self, above: Tensor, codes: Tensor, depth: Tensor, label: Tensor, places: Tensor
    ) -> tuple[Tensor, ...]:
        """Return whether each node is a leaf, followed by the fields of its `Children`."""
        nodes = Parents(torch.arange(len(label), device=self.device), depth, label, places)
        parents, decoder = self.network.parents(above, codes, nodes), self.network.decoder
        return tuple(
            column.cpu() for column in (decoder.leaf(parents)[:, 0] >= 0, *decoder.children_of(parents))
        )

    def grow(self, root: Part, targets: list[Part], codes: Tensor, source: CodeSource) -> None:
        """Decode below the targets, depth by depth, then join the new leaves to their neighbours."""
        for target in targets:
            target.children, target.box, target.predicted_box = [], target.slot_box, None
            if target.mesh:  # It may become a group, whose origin is at the centre of its slot.
                target.mesh, target.matrix = None, Box(target.box.centre, target.box.size).frame
        numbers = itertools.count(1 + max(part.twins or 0 for part in root.walk()))
        level, adjacent = [root], []
        for depth in range(DEPTHS):
            growing = {part for target in targets for part in target.walk()}
            if sets := twin_sets([part for part in level if part in growing]):
                nodes = to_tensors([root], self.labels).to(self.device)
                codes[:, depth] = source(nodes, depth)
                for twins, children in self._predict(root, nodes, codes, depth, sets):
                    adjacent += self._add_children(twins, children, numbers, top_level=depth == 0)
            level = [child for part in level for child in part.members]
        snapping.remove_buried(root, targets)
        new = {leaf for target in targets for leaf in target.leaves()}
        snapping.join(root, self.pack.category(root.label), new, adjacent)
        snapping.remove_buried(root, targets, fraction=0.99)  # A part may have grown right over another.
        for target in targets:
            for part in target.walk():
                part.name_children()

    def _category(self, root: Part) -> Tensor:
        return torch.tensor([self.categories.index(root.label)], device=self.device)

    def _predict(
        self, root: Part, nodes: NodeTable, codes: Tensor, depth: int, sets: list[list[Part]]
    ) -> Iterator[tuple[list[Part], Children]]:
        """Yield each set of twins that is not a leaf, with its predicted children."""
        models = [twins[-1] for twins in sets]
        label = torch.tensor([label_index(self.labels, part.label) for part in models], device=self.device)
        places = torch.tensor(
            np.array([global_pose(part.slot_box, root.slot_box) for part in models])
        ).float()
        above, own = (
            each.expand(len(sets), -1, -1) for each in (self._context(self._category(root), nodes), codes)
        )
        leaf, *predicted = self._decode(
            above, own, torch.full_like(label, depth), label, places.to(self.device)
        )
        for index in np.flatnonzero(~leaf):
            yield sets[index], Children(*(column[index] for column in predicted))

    def _add_children(
        self, twins: list[Part], children: Children, numbers: Iterator[int], top_level: bool
    ) -> list[tuple[Part, Part]]:
        """Give the twins their children, and return the pairs of those predicted to touch."""
        exists, labels = children.exists.numpy(), children.label.argmax(-1).numpy()
        slots = np.flatnonzero(exists >= min(0, exists.max()))
        if top_level:  # A chair has one back, so that its path is always chair/back.
            slots = np.array([slot for slot in slots if exists[slot] == exists[labels == labels[slot]].max()])
        slots = slots[np.lexsort((children.local_pose[slots, 2].numpy(), labels[slots]))]
        local_poses, flags = children.local_pose.double().numpy(), (children.flags > 0).numpy()
        counts, parent_size = children.counts.argmax(-1).numpy() + 1, twins[-1].slot_box.upright().size
        groups = [
            to_symmetry_group(
                Part(self.labels[labels[slot]], twins[-1].box),
                local_poses[slot],
                counts[slot],
                flags[slot],
                parent_size,
            )
            for slot in slots
        ]
        links = (children.edges > 0).numpy()[np.ix_(slots, slots)]
        edges.enforce(groups, links)
        copies = [expand(group, twins, next(numbers)) for group in groups]
        touching = np.argwhere(np.triu(links[..., edges.ADJACENT], 1))
        return [pair for i, j in touching for pair in itertools.product(copies[i], copies[j])]
