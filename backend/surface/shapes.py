"""Requests for surfaces, drawn until one is good."""

from collections.abc import Callable, Sequence

import numpy as np

from ..acceptance import first_good, seeded
from ..checks.body import Body
from ..checks.estimators import latent_tokens
from ..errors import ShapewrightError
from ..geometry import voxels
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..materials.assign import assign_materials
from ..prompts.conditioning import PromptCondition
from ..prompts.parser import EncodedPrompt
from ..requests import Generate
from ..scoring import Scorer, standing_scores
from ..shape import Part, Shape
from .denoiser import Denoiser
from .generator import Surface, SurfaceGenerator
from .meshing import fitted, simplified, with_uvs

Source = Shape | Sequence[Mesh]


class SurfaceShapes:
    """With one of the pack's priors."""

    def __init__(self, scorer: Scorer, prior: str) -> None:
        self.scorer, self.pack = scorer, scorer.pack
        variant = self.pack.variant(Denoiser.NAME, prior)
        self.generator = SurfaceGenerator.load(self.pack.folder, scorer.checker.device, variant)

    def generate(self, request: Generate, prompt: EncodedPrompt | None) -> Shape:
        """See `Engine.generate`."""
        category, random = request.category, seeded(request.seed, request.category)
        size = np.array(request.size or (0, 0, 0), float)

        def draw(_: int, wish: PromptCondition | None) -> Surface:
            return self.generator.draw(
                category, *self.generator.frame(category, random, size, wish), random, wish
            )

        return self._first_good(request, prompt, draw)

    def category_of(self, source: Source) -> str:
        """Its own, or else the one that it looks most like."""
        if isinstance(source, Shape) and source.category in self.generator.categories:
            return source.category
        return self.scorer.checker.category(_body(source), self.generator.categories)

    def encode(self, source: Source) -> Surface:
        """From its geometry, so any shape or mesh will do."""
        body = _body(source)
        mesh = body.mended.transformed(body.to_world)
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
        random = seeded(request.seed, "vary")
        size = np.where(request.size, request.size, start.size) if request.size else start.size

        def draw(number: int, wish: PromptCondition | None) -> Surface:
            # What is broken in the source takes more noise to mend.
            harder = min(strength + 0.03 * number, 1)
            return self.generator.draw(
                request.category, len(start.latents), size, random, wish, start, harder
            )

        return self._first_good(request, prompt, draw, sources)

    def _first_good(
        self,
        request: Generate,
        prompt: EncodedPrompt | None,
        draw: Callable[[int, PromptCondition | None], Surface],
        sources: Sequence[Shape] = (),
    ) -> Shape:
        wish = prompt.condition(request.category, request.prompt_strength) if prompt else None
        asked = self.scorer.provenance(request.provenance, prompt, *sources) | {"cells": request.cells}
        if len(sources) == 1:
            asked["finishes"] = asked.get("finishes") or sources[0].provenance.get("finishes", [])

        def attempt(number: int) -> Shape:
            surface = draw(number, wish and wish.with_stronger_guidance(number))
            mesh, crumbs = self.generator.mesh(surface, request.cells, tidy=not request.raw)
            root = Part(request.category, Box.around(mesh.vertices), mesh=mesh)
            shape = Shape(request.category, "surface", request.seed, root, asked | {"crumbs_removed": crumbs})
            return self.scorer.of_surface(shape, latent_tokens(surface.latents[None]), wish)

        shape = first_good(attempt, self.scorer, request.raw)
        mesh = shape.root.mesh
        assert mesh is not None
        if request.faces:  # Slow, so only the chosen draw is simplified.
            mesh = fitted(simplified(mesh, request.faces), shape.root.box.size)
            shape.scores |= standing_scores([mesh])
        shape.root.mesh = with_uvs(mesh)
        assign_materials(shape.root, self.pack.index, shape.provenance.get("finishes", ()))
        return shape


def _body(source: Source) -> Body:
    return Body.of(source.meshes() if isinstance(source, Shape) else source)
