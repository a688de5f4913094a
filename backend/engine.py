"""Generate, resample, blend and check: the one door for the worker, the command line and Python."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import devices
from .acceptance import Faults, differs, first_good
from .checks.scores import DEFAULT_MATERIAL, score
from .errors import ShapewrightError
from .geometry.box import Box
from .geometry.mesh import Mesh
from .pack import Pack
from .parts import selection
from .parts.maker import PartMaker
from .requests import LAST_SEED, Generate, Resample, require_within
from .shape import Part, Shape
from .surface.generator import SurfaceGenerator
from .surface.meshing import fitted, simplified


class Engine:
    """Holds a model pack on a device, and nothing about any shape. Networks load on first use."""

    def __init__(self, pack: Path | None = None, device: str = "auto") -> None:
        self.pack, self.device = Pack.open(pack), devices.choose(device)

    @cached_property
    def parts(self) -> PartMaker:
        """The part generator."""
        return PartMaker(self.pack.folder, self.device)

    @cached_property
    def surfaces(self) -> SurfaceGenerator:
        """The surface generator."""
        return SurfaceGenerator(self.pack.folder, self.device)

    @torch.no_grad()
    def generate(self, request: Generate) -> Shape:
        """A scored shape. Unless it is `raw`, one in pieces, unsteady or badly made is drawn again."""
        category = request.category
        generator, random = (
            self.pack.generator_for(category, request.generator),
            _random(request.seed, category),
        )
        size = None if request.size is None else np.array(request.size, float)
        asked = {
            "pack": self.pack.folder.name,
            "raw": request.raw,
            "size": None if size is None else size.tolist(),
        }

        def parts(_: int) -> Shape:
            root, style = self.parts.generate(
                category, random, size, request.look == "shaped", request.detail
            )
            provenance = asked | {"detail": request.detail}
            return _scored(Shape(category, generator, request.seed, root, provenance, style))

        def surface(_: int) -> Shape:
            mesh, crumbs = self.surfaces.generate(category, random, size, tidy=not request.raw)
            root = Part(category, Box.around(mesh.vertices), mesh=mesh)
            return _scored(Shape(category, generator, request.seed, root, asked | {"crumbs_removed": crumbs}))

        shape = first_good(parts if generator == "parts" else surface, self.pack, request.raw)
        if shape.root.mesh and request.faces:  # Slow, so only the chosen draw is simplified.
            shape.root.mesh = fitted(simplified(shape.root.mesh, request.faces), shape.root.box.size)
            _scored(shape)
        return shape

    @torch.no_grad()
    def resample(self, shape: Shape, request: Resample) -> Shape:
        """A copy of a part shape with some parts drawn again; `provenance["resampled"]` lists them.

        Unless it is `raw`, it is drawn again until it differs from the shape, and has no new fault.
        """
        self._require_parts(shape)
        if request.shape_only and shape.style is None:
            raise ShapewrightError("This shape is made of plain boxes, so its parts have no shape to vary.")
        random, old = _random(request.seed, "resample"), shape.root.paths()
        detail = shape.provenance.get("detail", 1.0)

        def attempt(_: int) -> Shape:
            root = shape.root.copy()
            targets = selection.choose(
                root, request.paths, request.locked, request.below_depth, request.shape_only
            )
            root.prune(lambda leaf: not leaf.mesh and leaf not in targets)  # Groups that the user emptied.
            self.parts.resample(root, targets, shape.style, detail, random, request)
            new = {path: part for path, part in root.paths().items() if part in targets}
            changed = any(differs(old[path], part) for path, part in new.items())
            outcome = {
                "resampled": list(new),
                "resample_seed": request.seed,
                "raw": request.raw,
                "changed": changed,
            }
            return _scored(replace(shape, root=root, provenance=shape.provenance | outcome))

        judged = not request.raw and any(part.mesh for part in old.values())
        allowed = Faults.of(_scored(replace(shape, provenance={})), self.pack) if judged else None
        return first_good(attempt, self.pack, request.raw, allowed)

    @torch.no_grad()
    def blend(self, first: Shape, second: Shape, share: float = 0.5, seed: int = 0) -> Shape:
        """A new part shape, `share` of the way from the first to the second."""
        require_within("share", share, (0, 1))
        require_within("seed", seed, (0, LAST_SEED))
        self._require_parts(first)
        self._require_parts(second)
        if first.category != second.category:
            raise ShapewrightError(f"A {first.category} cannot be blended with a {second.category}.")
        styles = np.array([shape.style for shape in (first, second) if shape.style])
        style = ((1 - share) * styles[0] + share * styles[-1]).tolist() if len(styles) else None
        random, detail = _random(seed, "blend"), first.provenance.get("detail", 1.0)
        asked = {"pack": self.pack.folder.name, "detail": detail, "blend": [first.seed, second.seed, share]}

        def attempt(number: int) -> Shape:
            # Codes between two shapes may describe no sound one; the prior then pulls them back, ever harder.
            root = self.parts.blend([first.root, second.root], share, style, detail, random, 0.04 * number)
            return _scored(Shape(first.category, "parts", seed, root, dict(asked), style))

        return first_good(attempt, self.pack, raw=False)

    @staticmethod
    def check(meshes: Sequence[Mesh], material: str = DEFAULT_MATERIAL) -> dict[str, Any]:
        """The scores of any meshes, in metres with Z up."""
        return score(meshes, material)

    def _require_parts(self, shape: Shape) -> None:
        if shape.generator != "parts":
            raise ShapewrightError(
                f"This {shape.category} is one surface, with no parts. Use the parts generator."
            )
        self.pack.generator_for(shape.category, "parts")


def _random(seed: int, purpose: str) -> torch.Generator:
    return torch.Generator().manual_seed(zlib.crc32(f"{purpose} {seed}".encode()))


def _scored(shape: Shape) -> Shape:
    shape.scores = score(shape.meshes())
    return shape
