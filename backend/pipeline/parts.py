"""Answering requests for part shapes: sampling block-outs until one is good, and finishing it."""

from dataclasses import replace

import numpy as np

from ..errors import ShapewrightError
from ..finishing.materials import assign_materials
from ..finishing.style import FinishStyle
from ..materials.palettes import CLASSIC, palette_for
from ..parts.assembly.meshing import Resolution
from ..parts.generator import PartGenerator
from ..parts.model.prior import CodePrior
from ..parts.structure import selection
from ..prompts.parser import EncodedPrompt
from ..records import MaterialRule, Provenance
from ..requests import Generate, Resample
from ..shape import Part, Shape, differs
from .finishing import finished, finished_to_size
from .rejection import MAX_DRAWS, Violations, rejection_sample, seeded_generator
from .scoring import Scorer, with_standing_scores

_STRENGTH_STEP = 0.04
"""The strength that is added after each rejected sample."""


class PartPipeline:
    """Generates, resamples and blends part shapes with one of a pack's priors."""

    def __init__(self, scorer: Scorer, prior: str) -> None:
        self.scorer, self.pack = scorer, scorer.pack
        self.generator = PartGenerator(
            self.pack, scorer.checker.device, self.pack.variant(CodePrior.NAME, prior)
        )

    def generate(self, request: Generate, prompt: EncodedPrompt | None) -> Shape:
        """Return a new, scored shape. The request names its category."""
        category, random = request.category, seeded_generator(request.seed, request.category)
        condition = prompt.condition(category, request.prompt_strength) if prompt else None
        provenance = self.scorer.provenance(request.provenance, prompt) | {"detail": request.detail}
        provenance.setdefault("palette", palette_for(request.seed, self.pack.category(category).palettes))

        size = np.array(request.size or (0, 0, 0), float)

        def attempt(number: int) -> Shape:
            root, style = self.generator.generate(
                category,
                random,
                size,
                request.look == "shaped",
                _resolution(provenance),
                condition and condition.with_stronger_guidance(number),
            )
            return Shape(category, "parts", request.seed, root, provenance.copy(), style)

        def finish(draft: Shape, _: int) -> Shape:
            return with_standing_scores(self._finished_whole(draft, size), condition)

        return self._completed(rejection_sample(attempt, self.scorer, request.raw, finish=finish))

    def resample(self, shape: Shape, request: Resample, prompt: EncodedPrompt | None) -> Shape:
        """Return a copy with new parts. If every sample is less sound than the shape, the old parts stay."""
        if request.shape_only and shape.style is None:
            raise ShapewrightError("This shape is made of plain boxes, so its parts have no shape to vary.")
        random, old = seeded_generator(request.seed, "resample"), shape.root.paths()
        condition = prompt.condition(shape.category, request.prompt_strength) if prompt else None
        earlier = shape.provenance | {"resample_seed": request.seed, "raw": request.raw}
        earlier.pop("traits_missed", None)
        earlier["commercial_use"] = self.scorer.commercial_use(prompt, shape)

        def copy_with_targets() -> tuple[Part, list[Part]]:
            root = shape.root.copy()
            targets = selection.choose(
                root, request.paths, request.locked, request.below_depth, request.shape_only
            )
            return root, targets

        def attempt(number: int) -> Shape:
            root, targets = copy_with_targets()
            root.prune(lambda leaf: not leaf.mesh and leaf not in targets)  # Groups that the user emptied.
            guided = condition and condition.with_stronger_guidance(number)
            # A slight variation repeats a fault that is in the codes, so each new sample strays further.
            bolder = replace(request, strength=min(request.strength + _STRENGTH_STEP * number, 1))
            self.generator.resample(root, targets, shape.style, _resolution(earlier), random, bolder, guided)
            new = [path for path, part in root.paths().items() if part in targets]
            provenance = earlier | {"resampled": new}
            if prompt and prompt.material_rules:  # They are for the new parts alone.
                own: list[MaterialRule] = [rule | {"paths": new} for rule in prompt.material_rules]
                provenance["finishes"] = [*earlier.get("finishes", []), *own]
            return replace(shape, root=root, provenance=provenance)

        def finish(draft: Shape, number: int) -> Shape:
            paths = draft.provenance["resampled"]
            if draft.style is not None:
                style = FinishStyle.sample(_finishing_seed(shape), 1 + MAX_DRAWS * request.seed + number)
                category = self.pack.category(shape.category)
                draft.root = finished(draft.root, paths, category, style, _resolution(earlier))
            new = draft.root.paths()
            draft.provenance["changed"] = any(differs(old[path], new[path]) for path in paths)
            return with_standing_scores(draft, condition)

        if request.raw or not any(part.mesh for part in old.values()):
            best = rejection_sample(attempt, self.scorer, request.raw, finish=finish)
        else:
            before = with_standing_scores(replace(shape, provenance=Provenance()))
            allowed = Violations.of(before, self.scorer)
            best = rejection_sample(attempt, self.scorer, raw=False, allowed=allowed, finish=finish)
            if Violations.of(best, self.scorer).less_sound_than(allowed):
                root, targets = copy_with_targets()
                paths = [path for path, part in root.paths().items() if part in targets]
                kept = earlier | {"resampled": paths, "changed": False, "draws": best.provenance["draws"]}
                return self._completed(replace(before, root=root, provenance=kept), [])
        parts = best.root.paths()
        return self._completed(
            best, [new for path in best.provenance["resampled"] for new in parts[path].walk()]
        )

    def blend(self, first: Shape, second: Shape, share: float, seed: int) -> Shape:
        """Return a new, scored shape between two part shapes of one category."""
        styles = np.array([shape.style for shape in (first, second) if shape.style])
        style = ((1 - share) * styles[0] + share * styles[-1]).tolist() if len(styles) else None
        random = seeded_generator(seed, "blend")
        provenance = self.scorer.provenance(
            {"detail": first.provenance.get("detail", 1.0)}, None, first, second
        )
        provenance["palette"] = (second if share > 0.5 else first).provenance.get("palette", CLASSIC)
        provenance["finishing_seed"] = _finishing_seed(second if share > 0.5 else first)

        def attempt(number: int) -> Shape:
            # Codes between two shapes may describe no sound one; the prior then pulls them back, ever harder.
            root = self.generator.blend(
                [first.root, second.root],
                share,
                style,
                _resolution(provenance),
                random,
                _STRENGTH_STEP * number,
            )
            return Shape(first.category, "parts", seed, root, provenance.copy(), style)

        def finish(draft: Shape, _: int) -> Shape:
            return with_standing_scores(self._finished_whole(draft, np.zeros(3)))

        return self._completed(rejection_sample(attempt, self.scorer, raw=False, finish=finish))

    def _finished_whole(self, draft: Shape, size: np.ndarray) -> Shape:
        """Return a new block-out as finished furniture of the requested size. Plain boxes stay plain."""
        if draft.style is None:
            return draft
        category, style = self.pack.category(draft.category), FinishStyle.sample(_finishing_seed(draft), 0)
        root = finished_to_size(draft.root, size, category, style, _resolution(draft.provenance))
        return replace(draft, root=root)

    def _completed(self, shape: Shape, new: list[Part] | None = None) -> Shape:
        """Add the new parts' materials, the contacts and the remaining scores to the accepted sample."""
        assign_materials(shape.root, self.pack.index, shape.provenance, new)
        shape.root.find_contacts()
        return self.scorer.estimated(shape)


def _finishing_seed(shape: Shape) -> int:
    """Return the seed of a shape's fronts, handles and seams. A blend has that of its nearer source."""
    return shape.provenance.get("finishing_seed", shape.seed)


def _resolution(provenance: Provenance) -> Resolution:
    return Resolution(provenance.get("detail", 1.0), provenance.get("faces", 0))
