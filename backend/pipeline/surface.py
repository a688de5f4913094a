"""Requests for surfaces, drawn until one is good."""

from collections.abc import Callable, Sequence

import numpy as np

from ..checks.body import Body
from ..checks.learned.estimators import latent_tokens
from ..errors import ShapewrightError
from ..finishing.materials import assign_materials
from ..geometry import voxels
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..materials.palettes import CLASSIC, palette_for
from ..prompts.conditioning import PromptCondition
from ..prompts.parser import EncodedPrompt
from ..requests import Generate
from ..shape import Part, Shape
from ..surface.denoiser import Denoiser
from ..surface.generator import Surface, SurfaceGenerator
from ..surface.meshing import fitted, simplified, with_uvs
from .rejection import rejection_sample, seeded_generator
from .scoring import Scorer, standing_scores

VariationSource = Shape | Sequence[Mesh]


class SurfacePipeline:
    """With one of the pack's priors."""

    def __init__(self, scorer: Scorer, prior: str) -> None:
        self.scorer, self.pack = scorer, scorer.pack
        variant = self.pack.variant(Denoiser.NAME, prior)
        self.generator = SurfaceGenerator.load(self.pack.folder, scorer.checker.device, variant)

    def generate(self, request: Generate, prompt: EncodedPrompt | None) -> Shape:
        """See `Engine.generate`."""
        category, random = request.category, seeded_generator(request.seed, request.category)
        size = np.array(request.size or (0, 0, 0), float)

        def draw(_: int, prompt_cond: PromptCondition | None) -> Surface:
            return self.generator.draw(
                category, *self.generator.frame(category, random, size, prompt_cond), random, prompt_cond
            )

        return self._rejection_sample(request, prompt, draw)

    def category_of(self, source: VariationSource) -> str:
        """Its own, or else the one that it looks most like."""
        if isinstance(source, Shape) and source.category in self.generator.categories:
            return source.category
        return self.scorer.checker.category(_body(source), self.generator.categories)

    def encode(self, source: VariationSource) -> Surface:
        """From its geometry, so any shape or mesh will do."""
        body = _body(source)
        mesh = body.watertight.transformed(body.to_world)
        if mesh.extents.min() < 0.01 * mesh.extents.max():
            raise ShapewrightError("The shape is flat, so there is nothing to vary.")
        lean = isinstance(source, Shape) and source.generator == "surface"
        return self.generator.encode(voxels.solidify(mesh), mesh.extents, lean)

    def vary(
        self,
        start: Surface,
        request: Generate,
        prompt: EncodedPrompt | None,
        strength: float,
        sources: Sequence[Shape] = (),
    ) -> Shape:
        """Return a variation, which inherits the terms of its `sources`, and the materials of a lone one."""
        random = seeded_generator(request.seed, "vary")
        size = np.where(request.size, request.size, start.size) if request.size else start.size

        def draw(number: int, prompt_cond: PromptCondition | None) -> Surface:
            # What is broken in the source takes more noise to mend.
            harder = min(strength + 0.03 * number, 1)
            return self.generator.draw(
                request.category, len(start.latents), size, random, prompt_cond, start, harder
            )

        return self._rejection_sample(request, prompt, draw, sources)

    def _rejection_sample(
        self,
        request: Generate,
        prompt: EncodedPrompt | None,
        draw: Callable[[int, PromptCondition | None], Surface],
        sources: Sequence[Shape] = (),
    ) -> Shape:
        prompt_cond = prompt.condition(request.category, request.prompt_strength) if prompt else None
        asked = self.scorer.provenance(request.provenance, prompt, *sources) | {"cells": request.cells}
        inherited = sources[0].provenance.get("palette", CLASSIC) if sources else None
        asked.setdefault("palette", inherited or palette_for(request.seed))
        if len(sources) == 1:
            asked["finishes"] = asked.get("finishes") or sources[0].provenance.get("finishes", [])

        def attempt(number: int) -> Shape:
            surface = draw(number, prompt_cond and prompt_cond.with_stronger_guidance(number))
            mesh, fragments = self.generator.mesh(surface, request.cells, tidy=not request.raw)
            root = Part(request.category, Box.around(mesh.vertices), mesh=mesh)
            shape = Shape(
                request.category, "surface", request.seed, root, asked | {"crumbs_removed": fragments}
            )
            return self.scorer.of_surface(shape, latent_tokens(surface.latents[None]), prompt_cond)

        shape = rejection_sample(attempt, self.scorer, request.raw)
        mesh = shape.root.mesh
        assert mesh is not None
        if request.faces:  # Slow, so only the chosen draw is simplified.
            mesh = fitted(simplified(mesh, request.faces), shape.root.box.size)
            shape.scores |= standing_scores([mesh])
        shape.root.mesh = with_uvs(mesh)
        assign_materials(shape.root, self.pack.index, shape.provenance)
        return shape


def _body(source: VariationSource) -> Body:
    return Body.of(source.meshes() if isinstance(source, Shape) else source)
