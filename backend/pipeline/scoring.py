"""Scoring generated shapes: stability is computed exactly, and the slower scores are estimated."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from ..checks import scores
from ..checks.body import Body
from ..checks.checker import Checker
from ..checks.learned.estimators import Estimators
from ..checks.stance import Stance
from ..geometry.mesh import Mesh
from ..materials.library import MATERIALS
from ..pack import Pack
from ..parts.model.leaf_tokens import leaf_tokens
from ..prompts.conditioning import PromptCondition
from ..prompts.parser import EncodedPrompt
from ..records import Provenance, Scores
from ..requests import Check
from ..runtime.batching import batched
from ..shape import Shape


def standing_scores(meshes: Sequence[Mesh]) -> Scores:
    """Return the scores that are cheap to compute exactly: pieces, stability and mass."""
    body = Body.of(meshes)
    return scores.standing(body, Stance.of(body.surface, body.centre), MATERIALS[Check.material])


def with_standing_scores(shape: Shape, prompt_cond: PromptCondition | None = None) -> Shape:
    """Set a shape's `standing_scores`, record the prompt's attributes that it lacks, and return it."""
    if prompt_cond and prompt_cond.signs:
        shape.provenance["traits_missed"] = prompt_cond.missed_by(shape)
    shape.scores = standing_scores(shape.meshes())
    return shape


@batched
def _estimate(estimators: Estimators, tokens: Tensor, size: Tensor) -> Tensor:
    return estimators(tokens.to(estimators.device), size.to(estimators.device)).sigmoid().cpu()


class Scorer:
    """Adds the physical, geometric and quality scores, from the pack's estimators or else the checker."""

    def __init__(self, pack: Pack, checker: Checker) -> None:
        self.pack, self.checker = pack, checker
        self._estimators = cache(self._load)

    def commercial_use(self, prompt: EncodedPrompt | None, *sources: Shape) -> bool:
        """Return whether the pack, its checker, the prompt head and the source shapes all allow it."""
        return (
            all(pack.index.commercial_use for pack in (self.pack, *self.checker.providers))
            and all(source.provenance.get("commercial_use", False) for source in sources)
            and (prompt is None or prompt.provenance.get("commercial_use", True))
        )

    def provenance(self, requested: Provenance, prompt: EncodedPrompt | None, *sources: Shape) -> Provenance:
        """Return what a new shape records: the request, the prompt, the pack and the terms."""
        terms = Provenance(pack=self.pack.name, commercial_use=self.commercial_use(prompt, *sources))
        return requested | (prompt.provenance if prompt else {}) | terms

    def _load(self, generator: str) -> Estimators | None:
        present = Estimators.path(self.pack.folder, generator).exists()
        return Estimators.load(self.pack.folder, self.checker.device, generator) if present else None

    def of_surface(self, shape: Shape, tokens: Tensor, prompt_cond: PromptCondition | None) -> Shape:
        """Set every score of a surface shape, and return it.

        The geometric score comes from the checker, since rejection sampling needs more than an estimate.
        """
        geometric = self.checker.geometric(
            shape.meshes()[0], meanwhile=lambda: with_standing_scores(shape, prompt_cond)
        )
        return self.estimated(shape, tokens, geometric)

    def estimated(self, shape: Shape, tokens: Tensor | None = None, geometric: float | None = None) -> Shape:
        """Add the learned scores to a shape that has its `standing_scores`, and return it.

        `tokens` are a surface's latents. A given `geometric` score is kept.
        """
        estimators = self._estimators(shape.generator)
        if estimators is None:
            body = Body.of(shape.meshes())
            physical = self.checker.physical(body)
            geometric = self.checker.geometric(body.watertight) if geometric is None else geometric
        else:
            tokens = leaf_tokens(shape.root)[None] if tokens is None else tokens
            size = torch.from_numpy(shape.root.slot_box.size[None]).float()
            physical, estimate = _estimate(estimators, tokens, size)[0].tolist()
            geometric = estimate if geometric is None else geometric
        shape.scores["first_frequency_hz"] = None
        shape.scores |= scores.combined(physical, geometric, shape.scores["pieces"])
        shape.scores["estimated"] = estimators is not None
        return shape
