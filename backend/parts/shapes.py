"""Requests for part shapes, drawn until one is good."""

from dataclasses import replace

import numpy as np

from ..acceptance import Faults, differs, first_good, seeded
from ..errors import ShapewrightError
from ..prompts.prompter import Reading
from ..requests import Generate, Resample
from ..scoring import Scorer, measured
from ..shape import Shape
from . import selection
from .maker import PartMaker
from .prior import CodePrior


class PartShapes:
    """With one of the pack's priors."""

    def __init__(self, scorer: Scorer, prior: str) -> None:
        self.scorer, self.pack = scorer, scorer.pack
        self.maker = PartMaker(
            self.pack.folder, scorer.checker.device, self.pack.variant(CodePrior.NAME, prior)
        )
        self.prompt_width = self.maker.trees.prior.config.prompt_width

    def generate(self, request: Generate, reading: Reading) -> Shape:
        """See `Engine.generate`."""
        category, random = request.category, seeded(request.seed, request.category)
        wish = reading.wish(category, request.prompt_strength, self.prompt_width)
        size = None if request.size is None else np.array(request.size, float)
        asked = (
            {"pack": self.pack.folder.name, "detail": request.detail}
            | request.provenance
            | reading.provenance
        )

        def attempt(number: int) -> Shape:
            root, style = self.maker.generate(
                category,
                random,
                size,
                request.look == "shaped",
                request.detail,
                wish and wish.pressed(number),
            )
            return measured(Shape(category, "parts", request.seed, root, dict(asked), style), wish)

        return self.scorer.estimated(first_good(attempt, self.pack, request.raw))

    def resample(self, shape: Shape, request: Resample, reading: Reading) -> Shape:
        """See `Engine.resample`."""
        if request.shape_only and shape.style is None:
            raise ShapewrightError("This shape is made of plain boxes, so its parts have no shape to vary.")
        random, old = seeded(request.seed, "resample"), shape.root.paths()
        wish = reading.wish(shape.category, request.prompt_strength, self.prompt_width)
        earlier = {name: value for name, value in shape.provenance.items() if name != "traits_missed"}

        def attempt(number: int) -> Shape:
            root = shape.root.copy()
            targets = selection.choose(
                root, request.paths, request.locked, request.below_depth, request.shape_only
            )
            root.prune(lambda leaf: not leaf.mesh and leaf not in targets)  # Groups that the user emptied.
            self.maker.resample(
                root,
                targets,
                shape.style,
                earlier.get("detail", 1.0),
                random,
                request,
                wish and wish.pressed(number),
            )
            new = {path: part for path, part in root.paths().items() if part in targets}
            outcome = {
                "resampled": list(new),
                "resample_seed": request.seed,
                "raw": request.raw,
                "changed": any(differs(old[path], part) for path, part in new.items()),
            }
            if reading.finishes:  # They are for the new parts alone.
                outcome["finishes"] = [
                    *earlier.get("finishes", []),
                    *(rule | {"paths": list(new)} for rule in reading.finishes),
                ]
            return measured(replace(shape, root=root, provenance=earlier | outcome), wish)

        judged = not request.raw and any(part.mesh for part in old.values())
        allowed = Faults.of(measured(replace(shape, provenance={})), self.pack) if judged else None
        return self.scorer.estimated(first_good(attempt, self.pack, request.raw, allowed))

    def blend(self, first: Shape, second: Shape, share: float, seed: int) -> Shape:
        """See `Engine.blend`."""
        styles = np.array([shape.style for shape in (first, second) if shape.style])
        style = ((1 - share) * styles[0] + share * styles[-1]).tolist() if len(styles) else None
        random, detail = seeded(seed, "blend"), first.provenance.get("detail", 1.0)

        def attempt(number: int) -> Shape:
            # Codes between two shapes may describe no sound one; the prior then pulls them back, ever harder.
            root = self.maker.blend([first.root, second.root], share, style, detail, random, 0.04 * number)
            return measured(
                Shape(
                    first.category,
                    "parts",
                    seed,
                    root,
                    {"pack": self.pack.folder.name, "detail": detail},
                    style,
                )
            )

        return self.scorer.estimated(first_good(attempt, self.pack, raw=False))
