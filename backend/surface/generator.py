"""Drawing a surface: size, then latents, then the field, then its mesh."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..diffusion.sampler import draw
from ..errors import ShapewrightError
from ..geometry.mesh import Mesh
from . import field
from .autoencoder import TOKENS, Autoencoder, unit_scale
from .denoiser import Denoiser
from .meshing import contour, fitted, smoothed, without_crumbs

CELLS = 128
_STEPS, _CHURN = 24, 1.0
_LOWEST_NOISE = 0.2
"""The decoder is trained to remove this much itself."""


class SurfaceGenerator:
    """Makes one closed mesh per call."""

    def __init__(self, pack: Path, device: torch.device) -> None:
        self.autoencoder, self.denoiser = Autoencoder.load(pack, device), Denoiser.load(pack, device)
        self.categories: list[str] = self.denoiser.config.categories
        self.device = device

    def generate(
        self, category: str, random: torch.Generator, size: np.ndarray | None, tidy: bool
    ) -> tuple[Mesh, int]:
        """A mesh of this size or of a likely one, on the floor, and how many crumbs were tidied away."""
        denoiser, index = self.denoiser, self.categories.index(category)
        asymmetric = float(torch.rand((), generator=random)) < float(denoiser.asymmetric_share[index])
        if size is None:
            size = denoiser.log_sizes.draw(2 * index + asymmetric, random).exp().double().numpy()
        asked = (
            torch.tensor([index], device=self.device),
            torch.tensor(size[None], device=self.device).float(),
        )
        condition = denoiser.conditions(*asked)
        shape = (1, (1 + asymmetric) * TOKENS, denoiser.config.channels)
        tokens = draw(
            denoiser.guided(condition), shape, self.device, random, _STEPS, _CHURN, lowest=_LOWEST_NOISE
        )
        mesh = contour(sample_field(self.autoencoder, unit_scale(denoiser.restore(tokens)[0])))
        if mesh is None:
            raise ShapewrightError(f"The model drew an empty {category}. Try another seed.")
        mesh, crumbs = without_crumbs(mesh) if tidy else (mesh, 0)
        return fitted(smoothed(mesh), size), crumbs


def sample_field(autoencoder: Autoencoder, latents: Tensor) -> np.ndarray:
    """The field on a grid, from the `(1 or 2, TOKENS, channels)` latents of a shape's halves."""
    halves = autoencoder.decode(latents)
    return field.evaluate(torch.cat([halves[-1].flip(0), halves[0]]), CELLS).cpu().numpy()
