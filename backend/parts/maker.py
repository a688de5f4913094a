"""One draw of a part shape: its tree, its leaves' shapes and their meshes."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch

from ..geometry.loft import Loft
from ..prompts.wish import Wish
from ..requests import Resample
from ..shape import Part
from . import meshing
from .generator import TreeGenerator
from .shaping import Shaper, reoriented

Style = list[float] | None
_GROUP_TRIES, _LEAF_TRIES = 4, 2
"""For a new structure. Most real bases are four plain legs, but whoever rolls those wants a change."""


class PartMaker:
    """A style of None is the box mode."""

    def __init__(self, pack: Path, device: torch.device, variant: str) -> None:
        self.trees, self._pack = TreeGenerator(pack, device, variant), pack

    @cached_property
    def shaper(self) -> Shaper:
        """Loaded only when shapes are asked for."""
        return Shaper(self._pack, self.trees.device)

    def generate(
        self,
        category: str,
        random: torch.Generator,
        size: np.ndarray | None,
        shaped: bool,
        detail: float,
        wish: Wish | None = None,
    ) -> tuple[Part, Style]:
        """A new tree and its style."""
        likely = partial(self.trees.likely_size, category, random)
        drawn = size if size is not None else likely() if wish is None else wish.choose_size(likely, random)
        root = self.trees.generate(category, random, drawn, wish)
        style = _styled(self.shaper.style(category, random), wish) if shaped else None
        self._finish(root, [root], style, detail, random)
        meshing.stand(root, size)
        return root, style

    def resample(
        self,
        root: Part,
        targets: list[Part],
        style: Style,
        detail: float,
        random: torch.Generator,
        request: Resample,
        wish: Wish | None = None,
    ) -> None:
        """Replace the targets in place."""
        earlier = _lofts_by_label(targets)
        before = {target: target.structure() for target in targets}
        tries = {target: _GROUP_TRIES if target.children else _LEAF_TRIES for target in targets}
        pending = [] if request.shape_only else targets
        for tried in range(1, 1 + (_GROUP_TRIES if request.strength == 1 and not request.raw else 1)):
            if pending:
                self.trees.regrow(root, pending, random, request.strength, wish)
                pending = [
                    part for part in pending if part.structure() == before[part] and tried < tries[part]
                ]
        self._finish(root, targets, style and _styled(style, wish), detail, random, earlier, request.strength)

    def blend(
        self,
        roots: Sequence[Part],
        share: float,
        style: Style,
        detail: float,
        random: torch.Generator,
        strength: float,
    ) -> Part:
        """A tree this share of the way from the first to the second, then varied by `strength`."""
        first, second = roots
        size = first.layout.size ** (1 - share) * second.layout.size**share
        root = self.trees.decode(
            first.label, size, self.trees.encode(first).lerp(self.trees.encode(second), share)
        )
        if strength:
            self.trees.regrow(root, [root], random, strength)
        lofts, others = _lofts_by_label([first]), _lofts_by_label([second])
        mixed = (
            others
            | lofts
            | {label: lofts[label].towards(others[label], share) for label in lofts.keys() & others}
        )
        self._finish(root, [root], style, detail, random, mixed, max(strength, 0.15))
        meshing.stand(root, size)
        return root

    def _finish(
        self,
        root: Part,
        targets: list[Part],
        style: Style,
        detail: float,
        random: torch.Generator,
        earlier: dict[str, Loft] | None = None,
        strength: float = 1.0,
    ) -> None:
        if style is not None:
            leaves = {leaf for target in targets for leaf in target.leaves()}
            self.shaper.shape(root, leaves, style, random, earlier or {}, strength)
        meshing.build(targets, root.layout.low[2], detail)


def _styled(style: list[float], wish: Wish | None) -> list[float]:
    """Whether a top is round is up to the loft prior, which takes it from the style."""
    asked = wish.asks("round") if wish else 0
    return [style[0], float(asked > 0), max(style[2], 0.2) if asked > 0 else style[2]] if asked else style


def _lofts_by_label(parts: list[Part]) -> dict[str, Loft]:
    """For each label, the loft of its leaf furthest right and back, as the prior would have drawn it."""
    leaves = sorted(
        (leaf for part in parts for leaf in part.leaves()), key=lambda leaf: leaf.box.centre.sum()
    )
    return {leaf.label: reoriented(Loft.from_code(leaf.code), leaf.box) for leaf in leaves}
