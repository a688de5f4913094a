"""Sampling one block-out: its tree of boxes, its leaves' lofts and their meshes."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import torch

from ..components.loft import Loft
from ..pack import Pack
from ..prompts.conditioning import PromptCondition
from ..prompts.sizes import choose_size
from ..requests import Resample
from ..shape import Part
from .assembly import meshing
from .assembly.loft_sampler import LoftSampler, reoriented
from .tree_sampler import TreeSampler

Style = list[float] | None
_GROUP_TRIES, _LEAF_TRIES = 4, 2
"""How often a part is sampled in search of a new structure, since most samples repeat the commonest one."""


class PartGenerator:
    """Makes block-outs with one pack's networks. Where a style is None, the leaves stay plain boxes."""

    def __init__(self, pack: Pack, device: torch.device, variant: str) -> None:
        self.trees, self._pack = TreeSampler(pack, device, variant), pack

    @cached_property
    def loft_sampler(self) -> LoftSampler:
        """The sampler of lofts, whose weights plain boxes never need."""
        return LoftSampler(self._pack.folder, self.trees.device)

    def generate(
        self,
        category: str,
        random: torch.Generator,
        size: np.ndarray,
        shaped: bool,
        resolution: meshing.Resolution,
        prompt_cond: PromptCondition | None = None,
    ) -> tuple[Part, Style]:
        """Return a new tree and its style. The model chooses each length of `size` that is 0."""
        likely = partial(self.trees.sample_size, category, random)
        root = self.trees.generate(
            category, random, choose_size(size, likely, prompt_cond, random), prompt_cond
        )
        style = _styled(self.loft_sampler.style(category, random), prompt_cond) if shaped else None
        self._shape_and_mesh(root, [root], style, resolution, random)
        meshing.stand(root, size, resolution)
        return root, style

    def resample(
        self,
        root: Part,
        targets: list[Part],
        style: Style,
        resolution: meshing.Resolution,
        random: torch.Generator,
        request: Resample,
        prompt_cond: PromptCondition | None = None,
    ) -> None:
        """Replace the targets in place."""
        earlier = _lofts_by_label(targets)
        before = {target: target.structure() for target in targets}
        tries = {target: _GROUP_TRIES if target.members else _LEAF_TRIES for target in targets}
        for target in targets:
            target.joint, target.children = None, target.members
        pending = [] if request.shape_only else targets
        for tried in range(1, 1 + (_GROUP_TRIES if request.strength == 1 and not request.raw else 1)):
            if pending:
                self.trees.regrow(root, pending, random, request.strength, prompt_cond)
                pending = [
                    part for part in pending if part.structure() == before[part] and tried < tries[part]
                ]
        self._shape_and_mesh(
            root,
            targets,
            style and _styled(style, prompt_cond),
            resolution,
            random,
            earlier,
            request.strength,
        )

    def blend(
        self,
        roots: Sequence[Part],
        t: float,
        style: Style,
        resolution: meshing.Resolution,
        random: torch.Generator,
        strength: float,
    ) -> Part:
        """Return a tree the fraction `t` of the way from the first to the second, varied by `strength`."""
        first, second = roots
        size = first.slot_box.size ** (1 - t) * second.slot_box.size**t
        root = self.trees.decode(
            first.label, size, self.trees.encode(first).lerp(self.trees.encode(second), t)
        )
        if strength:
            self.trees.regrow(root, [root], random, strength)
        lofts, others = _lofts_by_label([first]), _lofts_by_label([second])
        mixed = (
            others
            | lofts
            | {label: lofts[label].towards(others[label], t) for label in lofts.keys() & others}
        )
        self._shape_and_mesh(root, [root], style, resolution, random, mixed, max(strength, 0.15))
        meshing.stand(root, size, resolution)
        return root

    def _shape_and_mesh(
        self,
        root: Part,
        targets: list[Part],
        style: Style,
        resolution: meshing.Resolution,
        random: torch.Generator,
        earlier: dict[str, Loft] | None = None,
        strength: float = 1.0,
    ) -> None:
        if style is not None:
            leaves = {leaf for target in targets for leaf in target.leaves()}
            self.loft_sampler.shape(
                root, self._pack.category(root.label), leaves, style, random, earlier or {}, strength
            )
        meshing.build(root, targets, resolution)


def _styled(style: list[float], prompt_cond: PromptCondition | None) -> list[float]:
    """Return the style, clamped to the ranges that the prompt's attributes give."""
    for attribute, sign in prompt_cond.attributes if prompt_cond else ():
        if ranges := attribute.style_with if sign > 0 else attribute.style_without:
            style = np.clip(style, *np.transpose(ranges)).tolist()
    return style


def _lofts_by_label(parts: list[Part]) -> dict[str, Loft]:
    """Return each label's loft, from its leaf furthest right and back, as the loft prior sees it."""
    leaves = sorted(
        (leaf for part in parts for leaf in part.leaves()), key=lambda leaf: leaf.box.centre.sum()
    )
    return {leaf.label: reoriented(leaf.loft, leaf.box) for leaf in leaves}
