"""Sampling a surface: first its size, then its latents, then the field, and then its mesh."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..errors import ShapewrightError
from ..geometry import voxels
from ..geometry.mesh import Mesh
from ..prompts.conditioning import PromptCondition
from ..prompts.sizes import choose_size
from ..runtime.batching import batched
from . import field
from .autoencoder import Autoencoder, unit_scale
from .denoiser import Denoiser
from .meshing import contour, fitted, mirrored, without_fragments
from .sharpening import sharpened


@dataclass(frozen=True)
class Surface:
    """A shape's latents, and its size in metres."""

    latents: Tensor
    """`(1 or 2, TOKENS, channels)`: one half of a symmetric shape, or both halves of any other."""
    size: np.ndarray

    def towards(self, other: "Surface", t: float) -> "Surface":
        """Interpolate from this surface, at `t` = 0, to the other, at `t` = 1."""
        latents = unit_scale(self.latents * (1 - t) + other.latents * t)
        return Surface(latents, self.size ** (1 - t) * other.size**t)


class SurfaceGenerator:
    """Samples surfaces, and decodes them to closed meshes."""

    def __init__(self, autoencoder: Autoencoder, denoiser: Denoiser) -> None:
        self.autoencoder, self.denoiser, self.device = autoencoder, denoiser, denoiser.device
        self.sampler = denoiser.sampler()
        self.categories: list[str] = denoiser.config.categories

    @classmethod
    def load(cls, pack: Path, device: torch.device, variant: str) -> "SurfaceGenerator":
        """Load a pack's autoencoder and this variant of its denoiser."""
        return cls(Autoencoder.load(pack, device), Denoiser.load(pack, device, variant))

    def frame(
        self,
        category: str,
        random: torch.Generator,
        size: np.ndarray,
        prompt_cond: PromptCondition | None = None,
    ) -> tuple[int, np.ndarray]:
        """Return a likely number of halves, and `size` with each zero replaced by a likely length."""
        index = self.categories.index(category)
        probability = float(self.denoiser.asymmetric_share[index])
        asymmetric = float(torch.rand((), generator=random)) < probability
        if prompt_cond and prompt_cond.signs and probability:
            asymmetric = prompt_cond.asymmetric

        def sample_size() -> np.ndarray:
            return self.denoiser.log_sizes.draw(2 * index + asymmetric, random).exp().double().numpy()

        return 1 + asymmetric, choose_size(size, sample_size, prompt_cond, random)

    def draw(
        self,
        category: str,
        halves: int,
        size: np.ndarray,
        random: torch.Generator,
        prompt_cond: PromptCondition | None = None,
        start: Surface | None = None,
        strength: float = 1.0,
    ) -> Surface:
        """Sample a new surface, or a variation of `start` if `strength` is under 1."""
        index, metres = self.categories.index(category), torch.tensor(size).float()
        attribute_vector = prompt_cond.vector(self.denoiser.config.attributes) if prompt_cond else None
        if attribute_vector is None and start is None:
            attribute_vector = self.denoiser.sample_attributes(2 * index + halves - 1, metres, random)
        latents = self.sample_latents(
            torch.tensor([index], device=self.device),
            metres[None].to(self.device),
            halves,
            random,
            None if attribute_vector is None else attribute_vector[None].to(self.device),
            1 if prompt_cond is None else prompt_cond.cfg_scale,
            None if start is None else start.latents[None],
            strength,
        )
        return Surface(latents[0], size)

    def sample_latents(
        self,
        category: Tensor,
        size: Tensor,
        halves: int,
        random: torch.Generator,
        attribute_vector: Tensor | None = None,
        cfg_scale: float = 1.0,
        start: Tensor | None = None,
        strength: float = 1.0,
    ) -> Tensor:
        """Sample `(b, halves, TOKENS, channels)` latents, or variations of the latents `start`."""
        denoiser = self.denoiser
        blank = size.new_zeros(len(size), halves * denoiser.tokens, denoiser.channels)
        tokens = blank if start is None else denoiser.standardize(start)
        cond, uncond = (denoiser.conditions(category, size, each) for each in (attribute_vector, None))
        noises = self.sampler.noises(tokens, random)
        return denoiser.restore(self.sampler.sample_batch(tokens, noises, cond, uncond, cfg_scale, strength))

    def encode(self, solid: np.ndarray, size: np.ndarray, lean: bool = False) -> Surface:
        """Encode a boolean grid of `voxels.CELLS` a side.

        A voxelized solid is half a cell thicker than its mesh. `lean` removes that, so that a generated shape
        does not grow each time that it is varied.
        """
        cells = (solid.astype(np.float32) + voxels.erode(solid)) / 2 if lean else solid.astype(np.float32)
        coarse = torch.nn.functional.avg_pool3d(torch.from_numpy(cells)[None].to(self.device), 2)
        return Surface(self.autoencoder.encode_whole(coarse, 1 if voxels.symmetric(solid) else 2)[0], size)

    def sample_field(self, surface: Surface, cells: int, half: bool = False) -> np.ndarray:
        """Return the field's values on a grid of `cells` a side, or on its +x half."""
        return self._fields(surface.latents[None], cells, half)[0].numpy()

    @batched
    def _fields(self, latents: Tensor, cells: int, half: bool) -> Tensor:
        return field.evaluate(self.autoencoder.coefficients(latents), cells, half).cpu()

    def mesh(self, surface: Surface, cells: int, tidy: bool) -> tuple[Mesh, int]:
        """Return the surface's mesh, standing on the floor, and how many loose fragments `tidy` removed."""
        half = _can_mirror(surface, cells)
        mesh = contour(self.sample_field(surface, cells, half), half)
        if mesh is None:
            raise ShapewrightError("The model drew an empty shape. Try another seed.")
        mesh = sharpened(mesh, self.device, half)
        mesh = mirrored(mesh) if half else mesh
        mesh, fragments = without_fragments(mesh) if tidy else (mesh, 0)
        return fitted(mesh, surface.size), fragments


def _can_mirror(surface: Surface, cells: int) -> bool:
    """Return whether it is enough to mesh one half and mirror it."""
    return len(surface.latents) == 1 and cells % 2 == 0
