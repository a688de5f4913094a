"""The engine, through which the worker, the command line and Python scripts all make and check shapes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .checks.checker import Checker, Report
from .errors import ShapewrightError, require_within
from .geometry.mesh import Mesh
from .pack import Pack
from .pipeline.parts import PartPipeline
from .pipeline.rejection import MAX_DRAWS, is_stronger
from .pipeline.scoring import Scorer
from .pipeline.surface import SurfacePipeline, VariationSource
from .prompts.parser import EncodedPrompt, PromptParser
from .records import Scores
from .requests import DEFAULTS, LIMITS, MAX_SEED, Check, Generate, Resample
from .runtime import devices
from .runtime.batching import run_batched
from .runtime.threads import one_blas_thread
from .shape import Shape

_BATCHES = {"parts": {"cpu": 48, "cuda": 96}, "surface": {"cpu": 1, "cuda": 16}}
"""How many shapes are made at once. One surface keeps a CPU busy."""


@contextmanager
def _computing() -> Iterator[None]:
    with torch.inference_mode(), one_blas_thread():
        yield


def _computed(shapes: Iterator[Shape]) -> Iterator[Shape]:
    """Yield the shapes, with the engine's torch and BLAS settings in force only while each is computed."""
    while shape := _computing()(next)(shapes, None):
        yield shape


class Engine:
    """Holds a model pack on a device, and nothing about any shape. Networks load on first use."""

    def __init__(
        self, pack: Path | str | None = None, device: str = "auto", encoder: Path | None = None
    ) -> None:
        self.pack, self.device = Pack.open(pack), devices.choose(device)
        self.checker = Checker(self.device, self.pack)
        self.prompt_parser = PromptParser(self.pack, encoder, self.device)
        self.scorer = scorer = Scorer(self.pack, self.checker)
        self.parts, self.surfaces = (
            cache(partial(PartPipeline, scorer)),
            cache(partial(SurfacePipeline, scorer)),
        )
        """Each takes the name of a prior, and returns the pipeline that uses it."""

    @_computing()
    def generate(self, request: Generate) -> Shape:
        """Return a scored shape. Unless the request is `raw`, a faulty one is sampled again."""
        return self._generate(*self._resolve(request))

    def generate_many(self, requests: Iterable[Generate]) -> Iterator[Shape]:
        """Yield what `generate` returns for each request, to rounding, with the networks run in batches."""
        jobs = (
            (partial(self._generate, request, prompt), _BATCHES[request.generator][self.device.type])
            for request, prompt in map(self._resolve, requests)
        )
        return _computed(run_batched(jobs))

    def _generate(self, request: Generate, prompt: EncodedPrompt | None) -> Shape:
        shapes = self.parts if request.generator == "parts" else self.surfaces
        return shapes(request.prior).generate(request, prompt)

    def _resolve(self, request: Generate) -> tuple[Generate, EncodedPrompt | None]:
        """Return the request with its `auto` category and generator chosen, and its encoded prompt."""
        prompt = self.prompt_parser.parse(request.prompt, request.image, request.category)
        category = request.category
        if category == "auto":
            if prompt is None:
                raise ShapewrightError("The category auto needs a prompt or an image.")
            category = prompt.choose_category(self.pack.able(request.generator))
        generator = self.pack.generator_for(category, request.generator)
        if prompt and request.generator == "auto" and category in self.pack.able("surface"):
            condition = prompt.condition(category, request.prompt_strength)
            if condition and condition.asymmetric:
                generator = "surface"  # Part trees are all symmetric.
        return replace(request, category=category, generator=generator), prompt

    def vary(
        self, source: VariationSource, request: Generate, strength: float = DEFAULTS["vary_strength"]
    ) -> Shape:
        """Return a new surface like a shape, or like any meshes that face -Y. `strength` is from 0 to 1."""
        return next(self.vary_many(source, [request], strength))

    def vary_many(
        self,
        source: VariationSource,
        requests: Iterable[Generate],
        strength: float = DEFAULTS["vary_strength"],
    ) -> Iterator[Shape]:
        """Yield what `vary` returns for each request. The source is encoded only once."""
        require_within("strength", strength, LIMITS["vary_strength"])
        sources = [source] if isinstance(source, Shape) else []
        category_of = cache(lambda prior: self.surfaces(prior).category_of(source))
        encoded = cache(lambda prior: self.surfaces(prior).encode(source))

        def varied(request: Generate) -> Shape:
            if request.category == "auto":
                request = replace(request, category=category_of(request.prior))
            self.pack.generator_for(request.category, "surface")
            prompt = self.prompt_parser.parse(request.prompt, request.image, request.category)
            shape = self.surfaces(request.prior).vary(
                encoded(request.prior), request, prompt, strength, sources
            )
            shape.provenance["varied"] = strength
            return shape

        return _computed(map(varied, requests))

    def resample(self, shape: Shape, request: Resample) -> Shape:
        """Return a copy of a part shape with some new parts, which `provenance["resampled"]` lists.

        Unless the request is `raw`, they are sampled until they differ from the old ones and add no fault.
        """
        return next(self.resample_many(shape, [request]))

    def resample_many(self, shape: Shape, requests: Iterable[Resample]) -> Iterator[Shape]:
        """Yield what `resample` returns for each request, to rounding, with the networks run in batches."""

        def resampled(request: Resample) -> Shape:
            shapes = self._parts_for(shape)
            return shapes.resample(
                shape, request, self.prompt_parser.parse(request.prompt, None, shape.category)
            )

        at_once = _BATCHES["parts"][self.device.type]
        return _computed(run_batched((partial(resampled, request), at_once) for request in requests))

    def fix(
        self, shape: Shape, seed: int = 0, locked: Sequence[str] = (), check: Check | None = None
    ) -> Shape:
        """Resample the weakest or loose part, then ever more around it, until the score improves."""
        self._parts_for(shape)
        before = self.inspect(shape, check)
        blamed = [shape.mesh_paths()[index] for index in before.loose or [before.weakest]]
        for number in range(MAX_DRAWS):
            # The part by itself, then its top-level group, then also whatever holds that.
            targets = [path if number < 3 else "/".join(path.split("/")[:2]) for path in blamed]
            own_seed, depth = (MAX_DRAWS * seed + number) % MAX_SEED, 1 if number >= 10 else None
            new = self.resample(shape, Resample(targets, own_seed, locked=locked, below_depth=depth))
            new.scores = self.inspect(new, check).scores
            if is_stronger(new.scores, before.scores):
                return new
        raise ShapewrightError(
            f"No stronger version of {blamed[0]} was found, and the physical score stays at "
            f"{before.scores['physical']:.2f}. Try again, or resample the whole shape."
        )

    @_computing()
    def blend(self, first: Shape, second: Shape, share: float = DEFAULTS["share"], seed: int = 0) -> Shape:
        """Return a shape `share` of the way from the first to the second; a surface if either is one."""
        require_within("share", share, LIMITS["share"])
        require_within("seed", seed, (0, MAX_SEED))
        if first.category != second.category:
            raise ShapewrightError(f"A {first.category} cannot be blended with a {second.category}.")
        if first.generator == second.generator == "parts":
            shape = self._parts_for(first).blend(first, second, share, seed)
        else:
            self.pack.generator_for(first.category, "surface")
            surfaces = self.surfaces(Generate.prior)
            between = surfaces.encode(first).towards(surfaces.encode(second), share)
            # Latents between two shapes describe a ghost of both, which the denoiser makes one shape of.
            strength = 0.3 + 1.6 * share * (1 - share)
            shape = surfaces.vary(
                between, Generate(first.category, seed=seed), None, strength, [first, second]
            )
        shape.provenance["blend"] = first.seed, second.seed, share
        return shape

    def check(self, meshes: Sequence[Mesh], material: str = Check.material, **options: Any) -> Scores:
        """Return the scores of any meshes, in metres with Z up. The options are those of `Check`."""
        return self.checker.check(meshes, Check(material, **options)).scores

    def inspect(self, shape: Shape, check: Check | None = None, pose: np.ndarray | None = None) -> Report:
        """Return the checker's full report on a shape, which the `(4, 4)` matrix `pose` may move first."""
        meshes = [mesh if pose is None else mesh.transformed(pose) for mesh in shape.meshes()]
        return self.checker.check(meshes, check or Check()).named(shape.mesh_paths())

    def _parts_for(self, shape: Shape) -> PartPipeline:
        if shape.generator != "parts":
            raise ShapewrightError(
                f"This {shape.category} is one surface, with no parts. Use the parts generator."
            )
        self.pack.generator_for(shape.category, "parts")
        return self.parts("base" if shape.provenance.get("prior") == "base" else Generate.prior)


@cache
def shared_engine(pack: Path, device: str = "cpu") -> Engine:
    """Return the engine that all the jobs of this process share."""
    return Engine(pack, device)
