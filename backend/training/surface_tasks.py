"""What the surface generator's two networks learn from."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..diffusion import edm
from ..surface import field
from ..surface.autoencoder import HALF, Autoencoder
from ..surface.denoiser import Denoiser
from .loop import Task, mixed_precision
from .solid_cache import SolidCache, pack, unpack

_MOST_LATENT_NOISE = 0.45
_THIN_WEIGHT = 8
_MOST_WARP = 0.045
_UNCONDITIONED_SHARE = 0.1
_ASYMMETRIC_BATCHES = 0.12


def occupancy(packed: Tensor) -> Tensor:
    """The share of each packed cell's eight bits that are set."""
    pairs = packed - (packed >> 1 & 0x55)
    fours = (pairs & 0x33) + (pairs >> 2 & 0x33)
    return ((fours + (fours >> 4)) & 0x0F) / 8


def _draw(weights: Tensor, count: int) -> Tensor:
    return torch.multinomial(weights, count, replacement=True)


class AutoencoderTask(Task):
    """Classify the fine cells of a half from its noisy latents."""

    network: Autoencoder

    def __init__(self, network: Autoencoder, cache: SolidCache) -> None:
        self.network = network
        device = network.device
        self.halves = torch.empty(len(cache.solids), 2, *HALF, dtype=torch.uint8, device=device)
        for index in range(len(cache.solids)):
            self.halves[index] = torch.from_numpy(cache.halves(index))
        self.test = torch.from_numpy(cache.test).to(device)
        # Open, spindly shapes are the hard ones, so they come up more often.
        fullness = torch.stack([(shape[:, ::4, ::4, ::4] & 1).float().mean() for shape in self.halves])
        self.weights = (fullness + 0.1).rsqrt()
        steps = [torch.arange(n, device=device) for n in HALF]
        self.blur = [(-((n[:, None] - n) ** 2) / 8).softmax(dim=1) for n in steps]

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Cross-entropy at one of the eight fine cells within each cell, thin members weighted up."""
        shapes = _draw(self.weights * (self.test == test), batch)
        packed = self.halves[shapes, torch.randint_like(shapes, 2)]
        bit = int(torch.randint(8, ()))
        offset = [0.25 + 0.5 * (bit >> shift & 1) for shift in (2, 1, 0)]
        bases = [field.basis(n, shift, n).to(packed.device) for n, shift in zip(HALF, offset, strict=True)]
        noise = _MOST_LATENT_NOISE * torch.rand(batch, 1, 1, device=packed.device)
        return {"cells": self.error(packed, packed >> bit & 1, noise, bases)}

    def error(self, packed: Tensor, inside: Tensor, noise: Tensor, bases: list[Tensor]) -> Tensor:
        """The loss of one batch."""
        solid = occupancy(packed)
        latents = self.network.encode(solid)
        coefficients = self.network.decode(latents + noise * torch.randn_like(latents))
        logits = field.along_axes(coefficients, *bases).float()
        thinness = (0.5 - field.along_axes(solid, *self.blur)).clamp(min=0)
        weight = 1 + _THIN_WEIGHT * inside * thinness
        return 10 * (weight * functional.softplus(logits * (1 - 2.0 * inside))).mean()

    def compile(self) -> None:
        """Fuse the whole step."""
        self.error = torch.compile(self.error)  # type: ignore[method-assign]


class DenoiserTask(Task):
    """Denoise the latents of the training solids, and of gently warped copies."""

    network: Denoiser

    def __init__(self, network: Denoiser, autoencoder: Autoencoder, cache: SolidCache, copies: int) -> None:
        self.network = network
        device = network.device
        self.category, self.size, self.mirrored, self.test = (
            torch.from_numpy(array).to(device)
            for array in (cache.category, cache.size, cache.mirrored, cache.test)
        )
        with torch.no_grad(), mixed_precision(device):
            self.latents = torch.stack(  # (shapes, copies, 2, tokens, channels)
                [
                    autoencoder.encode(occupancy(torch.from_numpy(halves).to(device))).unflatten(0, (-1, 2))
                    for halves in _warped(cache, copies)
                ]
            )
        self.weights = self.category.bincount()[self.category] ** -0.25
        trained = self.latents[~self.test, 0]
        network.mean.copy_(trained.mean(dim=(0, 1)))
        network.scale.copy_((trained - network.mean).std())
        for index in range(len(cache.categories)):
            members = (self.category == index) & ~self.test
            network.asymmetric_share[index] = (~self.mirrored[members]).float().mean()
            for asymmetric in (False, True):
                if (kind := members & (self.mirrored != asymmetric)).any():
                    network.log_sizes.fit(2 * index + asymmetric, self.size[kind].log())
        self.has_asymmetric = bool((~self.mirrored & ~self.test).any())

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """The EDM loss. Most batches are single halves of symmetric shapes, and the rest whole."""
        whole = self.has_asymmetric and not test and bool(torch.rand(()) < _ASYMMETRIC_BATCHES)
        halves = 2 if whole else 1
        shapes = _draw(self.weights * (self.test == test) * (self.mirrored != whole), batch // halves)
        copy = torch.randint_like(shapes, self.latents.shape[1])[:, None]
        sides = torch.randint_like(shapes, 2)[:, None] ^ torch.arange(halves, device=shapes.device)
        tokens = self.network.standardize(self.latents[shapes[:, None], copy, sides])
        size = self.size[shapes]
        condition = self.network.conditions(
            self.category[shapes], size * (0.08 * torch.randn_like(size)).exp()
        )
        condition = condition * (torch.rand_like(size[:, :1]) > _UNCONDITIONED_SHARE)
        error = edm.loss(lambda x, level: self.network.transformer(x, level, condition), tokens, 0.4, 1.1)
        return {"denoising": error}

    def compile(self) -> None:
        """Fuse each block; they share one compiled graph."""
        for block in self.network.transformer.blocks:
            block.compile(dynamic=False)


def _warped(cache: SolidCache, copies: int) -> Iterator[np.ndarray]:
    """Per solid, `(2 copies, *HALF)` packed halves: its own, then with its inner planes moved."""
    random = np.random.default_rng(0)
    for index in range(len(cache.solids)):
        original = cache.halves(index)
        results, solids = list(original), [unpack(half) for half in original]
        for _ in range(copies - 1):
            for side, solid in enumerate(solids):
                if side == 0 or cache.mirrored[index]:  # Halves that are used together must match.
                    x, y, z = (_warp(2 * cells, random) for cells in HALF)
                results.append(pack(solid[x][:, y].take(z, 2)))
        yield np.stack(results)


def _warp(cells: int, random: np.random.Generator) -> np.ndarray:
    """For each cell along an axis, the cell that it copies. The ends stay in place."""
    position = (np.arange(cells) + 0.5) / cells
    one, two = random.uniform(-_MOST_WARP, _MOST_WARP, 2)
    moved = position + one * np.sin(math.pi * position) + two / 3 * np.sin(2 * math.pi * position)
    return (moved * cells).astype(int)
