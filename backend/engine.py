"""Generate, resample, blend and check: the one door for the worker, the command line and Python."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import devices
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

MOST_DRAWS = 16
STEADY_DEGREES = 4.0
"""A shape that tips at less than this stands only in theory, and is drawn again."""
_LEAST_CHANGE = 0.004
"""Metres by which a resampled part must differ from the old one."""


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
        """A scored shape. Unless it is `raw`, one that is in pieces or unsteady is drawn again."""
        generator = self.pack.generator_for(request.category, request.generator)
        random = _random(request.seed, request.category)
        size = None if request.size is None else np.array(request.size, float)
        provenance = {
            "pack": self.pack.folder.name,
            "raw": request.raw,
            "size": None if size is None else size.tolist(),
        }

        def parts(_: int) -> Shape:
            root, style = self.parts.generate(
                request.category, random, size, request.look == "shaped", request.detail
            )
            return _scored(
                Shape(
                    request.category,
                    generator,
                    request.seed,
                    root,
                    {},
                    provenance | {"detail": request.detail},
                    style,
                )
            )

        def surface(_: int) -> Shape:
            mesh, crumbs = self.surfaces.generate(request.category, random, size, tidy=not request.raw)
            root = Part(request.category, Box.around(mesh.vertices), mesh=mesh)
            return _scored(
                Shape(
                    request.category,
                    generator,
                    request.seed,
                    root,
                    {},
                    provenance | {"crumbs_removed": crumbs},
                )
            )

        shape = _first_good(parts if generator == "parts" else surface, _faults, request.raw)
        if shape.root.mesh and request.faces:  # Slow, so only the chosen draw is simplified.
            shape.root.mesh = fitted(simplified(shape.root.mesh, request.faces), shape.root.box.size)
            _scored(shape)
        return shape

    @torch.no_grad()
    def resample(self, shape: Shape, request: Resample) -> Shape:
        """A copy of a part shape with some parts drawn again; `provenance["resampled"]` lists them.

        Unless it is `raw`, the result differs from the shape, and is at least as sound.
        """
        self._require_parts(shape)
        if request.shape_only and shape.style is None:
            raise ShapewrightError("This shape is made of plain boxes, so its parts have no shape to vary.")
        random, old = _random(request.seed, "resample"), shape.root.paths()
        before = score(shape.meshes()) if shape.meshes() else {"pieces": 1, "tip_angle_deg": STEADY_DEGREES}

        def attempt(_: int) -> Shape:
            root = shape.root.copy()
            targets = selection.choose(
                root, request.paths, request.locked, request.below_depth, request.shape_only
            )
            root.prune(lambda leaf: not leaf.mesh and leaf not in targets)  # Groups that the user emptied.
            detail = shape.provenance.get("detail", 1.0)
            self.parts.resample(
                root, targets, shape.style, detail, random, request.strength, request.shape_only
            )
            paths = [path for path, part in root.paths().items() if part in targets]
            provenance = shape.provenance | {
                "resampled": paths,
                "resample_seed": request.seed,
                "raw": request.raw,
            }
            return _scored(replace(shape, root=root, provenance=provenance))

        def faults(result: Shape) -> float:
            new = result.root.paths()
            changed = any(_differs(old[path], new[path]) for path in result.provenance["resampled"])
            return _faults(
                result, max(before["pieces"], 1), min(before["tip_angle_deg"], STEADY_DEGREES)
            ) + 0.01 * (not changed)

        return _first_good(attempt, faults, request.raw)

    @torch.no_grad()
    def blend(self, first: Shape, second: Shape, share: float = 0.5, seed: int = 0) -> Shape:
        """A new part shape, `share` of the way from the first to the second."""
        require_within("share", share, (0, 1))
        require_within("seed", seed, (0, LAST_SEED))
        self._require_parts(first)
        self._require_parts(second)
        if first.category != second.category:
            raise ShapewrightError(f"A {first.category} cannot be blended with a {second.category}.")
        styles = [shape.style for shape in (first, second) if shape.style]
        style = (
            ((1 - share) * np.array(styles[0]) + share * np.array(styles[-1])).tolist() if styles else None
        )
        random, detail = _random(seed, "blend"), first.provenance.get("detail", 1.0)
        provenance = {
            "pack": self.pack.folder.name,
            "detail": detail,
            "blend": {"seeds": [first.seed, second.seed], "share": share},
        }

        def attempt(number: int) -> Shape:
            # Codes between two shapes may describe no sound one; the prior then pulls them back, ever harder.
            root = self.parts.blend([first.root, second.root], share, style, detail, random, 0.04 * number)
            return _scored(Shape(first.category, "parts", seed, root, {}, dict(provenance), style))

        return _first_good(attempt, _faults, raw=False)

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


def _faults(shape: Shape, pieces: float = 1, degrees: float = STEADY_DEGREES) -> float:
    """Zero for a shape within these limits, and more the further it is outside them."""
    return max(shape.scores["pieces"] - pieces, 0) + max(degrees - shape.scores["tip_angle_deg"], 0)


def _first_good(attempt: Callable[[int], Shape], faults: Callable[[Shape], float], raw: bool) -> Shape:
    """The first attempt with no faults, or else the one with the least."""
    tried = []
    for number in range(1 if raw else MOST_DRAWS):
        shape = attempt(number)
        tried.append((faults(shape), shape))
        if not tried[-1][0]:
            break
    best = min(tried, key=lambda pair: pair[0])[1]
    best.provenance["draws"] = len(tried)
    return best


def _differs(old: Part, new: Part) -> bool:
    if old.structure() != new.structure() or not old.placed_meshes():
        return True
    before, after = (
        np.concatenate([mesh.vertices for _, mesh in part.placed_meshes()]) for part in (old, new)
    )
    return before.shape != after.shape or np.abs(before - after).max() > _LEAST_CHANGE
