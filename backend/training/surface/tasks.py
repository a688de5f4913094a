"""The data and losses of the surface generator's two networks."""

import logging
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from ...diffusion import edm
from ...prompts.attributes import DESCRIPTOR, SIGNS, SPLICED, AttributeSet
from ...runtime.devices import mixed_precision
from ...surface import field
from ...surface.autoencoder import HALF, Autoencoder, ConvBlock
from ...surface.denoiser import Denoiser
from ..common import condition_dropout
from ..common.loop import Task, sample_rows, split
from .augment import SolidBank, Warp, coarsened, interpolation, read, unpacked

log = logging.getLogger(__name__)

_MAX_LATENT_NOISE = 0.5
_THIN_WEIGHT, _GAP_WEIGHT = 10, 3
_UNCONDITIONAL_PROBABILITY = 0.1
_ASYMMETRIC_PROBABILITY = 0.12
_RARELY_ASYMMETRIC = (75, 0.15)
"""A category with under this count and fraction of asymmetric shapes gets no such samples."""
_RARE_FRACTION = 0.45
_SPLICED_FRACTION = 0.4
_LOG_SIGMA = (0.5, 1.1)


class AutoencoderTask(Task):
    """Predict the occupancy at random points of a warped half, from its noisy latents."""

    network: Autoencoder

    def __init__(self, network: Autoencoder, bank: SolidBank) -> None:
        self.network, self.bank = network, bank
        # Open, spindly shapes are the hard ones, so they come up more often.
        fullness = (bank.halves[:, :, ::4, ::4, ::4] & 1).flatten(1).float().mean(dim=1)
        self.weights = (fullness + 0.05) ** -0.7
        steps = [torch.arange(n, device=network.device) for n in HALF]
        self.blur = [(-((n[:, None] - n) ** 2) / 8).softmax(dim=1) for n in steps]
        self.unpacked = unpacked

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the cross-entropy at one random point in each cell."""
        bank, device = self.bank, self.network.device
        shapes = sample_rows(self.weights * split(bank.test, test), batch)
        cells = self.unpacked(bank.halves[shapes, torch.randint_like(shapes, 2)])
        uniform = torch.rand(3, batch, device=device)
        warp, input_matrices, target_matrices, bases = Warp.random(1.2 * uniform[0]), [], [], []
        for axis, count in enumerate(HALF):
            points = field.centres(count, device) + (torch.rand(count, device=device) - 0.5) / count
            warped = [warp(axis, positions) for positions in (bank.fine[axis], points)]
            if axis == 1:
                warped = [torch.where(uniform[1, :, None] < 0.2, 1 - each, each) for each in warped]
            input_matrices.append(coarsened(interpolation(warped[0], 2 * count)))
            target_matrices.append(interpolation(warped[1], 2 * count))
            bases.append(field.basis(points, count))
        solid = read(cells, input_matrices)
        latents = self.network.encode(solid)
        noise = _MAX_LATENT_NOISE * uniform[2, :, None, None] * torch.randn_like(latents)
        logits = field.along_axes(self.network.decode(latents + noise), *bases)
        return {
            "cells": self.error(logits, read(cells, target_matrices), field.along_axes(solid, *self.blur))
        }

    def error(self, logits: Tensor, inside: Tensor, around: Tensor) -> Tensor:
        """Return the cross-entropy, with thin members and narrow gaps weighted up.

        `inside` is the occupancy at each point, and `around` is the mean occupancy of its neighbourhood.
        """
        logits, inside, thin = logits.float(), inside.float(), 0.5 - around.float()
        # Corners come out rounder than they are if the target fades over a whole cell.
        inside = (1.5 * inside - 0.2).clamp(0, 1)
        missed = inside * (1 + _THIN_WEIGHT * thin.clamp(min=0)) * functional.softplus(-logits)
        added = (1 - inside) * (1 - _GAP_WEIGHT * thin.clamp(max=0)) * functional.softplus(logits)
        return 10 * (missed + added).mean()

    def compile(self) -> None:
        """Fuse each block, and the two passes over every cell."""
        for block in self.network.modules():
            if isinstance(block, ConvBlock):
                block.compile(dynamic=False)
        self.error = torch.compile(self.error, dynamic=False)  # type: ignore[method-assign]
        self.unpacked = torch.compile(unpacked, dynamic=False)


@dataclass
class Examples:
    """Shapes with the same number of halves, as the denoiser sees them."""

    latents: Tensor
    """`(n, halves, TOKENS, channels)`, in bfloat16."""
    category: Tensor
    size: Tensor
    attribute_vector: Tensor

    def __len__(self) -> int:
        return len(self.category)

    def __getitem__(self, rows: Tensor) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, tables: list[Self]) -> Self:
        """Concatenate the tables' rows."""
        return cls(*map(torch.cat, zip(*(vars(table).values() for table in tables), strict=True)))

    def sample(self, count: int) -> Self:
        """Return `count` random rows."""
        return self[torch.randint(len(self), (count,), device=self.category.device)]


@dataclass
class Pool(Examples):
    """Samples that passed the checker."""

    unrepaired: Tensor
    """The latents before any repair. The denoiser gets these as input, and `latents` as its target."""

    @property
    def was_repaired(self) -> Tensor:
        """A mask of the rows whose latents were repaired."""
        return (self.latents != self.unrepaired).flatten(1).any(dim=1)


ExamplesT = TypeVar("ExamplesT", bound=Examples)
ExamplesByHalves = dict[int, Examples]
"""A table of examples for each number of halves: 1 for symmetric shapes, and 2 for the others."""


@torch.no_grad()
def encode_solids(
    autoencoder: Autoencoder, bank: SolidBank, attributes: AttributeSet, copies: int, test: bool
) -> ExamplesByHalves:
    """Encode about `copies` warped or spliced versions of each solid of one split."""
    device, tables = autoencoder.device, {}
    # A shape is sampled more often if its category is small, or if it is open and so harder to learn.
    weights = bank.category.bincount()[bank.category] ** -0.15
    weights = weights * ((bank.halves[:, 0, ::4, ::4, ::4] & 1).flatten(1).float().mean(dim=1) + 0.1) ** -0.4
    splices, seams = bank.splices() if not test else (None, None)
    for halves in (1, 2):
        members = (bank.test == test) & (bank.mirrored == (halves == 1))
        if not members.any():
            continue
        shapes = sample_rows(weights * members, copies * int(members.sum()))
        pairs, heights = shapes[:, None].repeat(1, 2), torch.full((len(shapes), 2), 0.5, device=device)
        if halves == 1 and splices is not None and seams is not None and len(splices):
            # Solid boxes match nearly anything, and would crowd out the rest.
            rows = sample_rows(weights[splices[:, 0]] ** 3, int(_SPLICED_FRACTION * len(shapes)))
            pairs[: len(rows)], heights[: len(rows)] = splices[rows], seams[rows]
        chunk = 256 if device.type == "cuda" else 8
        tables[halves] = Examples.join(
            [
                _encode(autoencoder, bank, attributes, halves, *rows)
                for rows in zip(pairs.split(chunk), heights.split(chunk), strict=True)
            ]
        )
        log.info("%d examples with %d halves", len(shapes), halves)
    return tables


def _encode(
    autoencoder: Autoencoder,
    bank: SolidBank,
    attributes: AttributeSet,
    halves: int,
    pairs: Tensor,
    heights: Tensor,
) -> Examples:
    warp, side = Warp.random(torch.ones_like(heights[:, 0])), torch.randint_like(pairs[:, 0], 2)
    with mixed_precision(autoencoder.device):
        grids = [bank.occupancy(pairs, heights, side ^ half, warp) for half in range(halves)]
        latents = torch.stack([autoencoder.encode(grid) for grid in grids], dim=1)
    attribute_vector = attributes.measure(torch.cat([grids[-1].flip(1), grids[0]], dim=1) > 0.3)
    attribute_vector[:, SPLICED] = pairs[:, 0] != pairs[:, 1]
    return Examples(
        latents.bfloat16(),
        bank.category[pairs[:, 0]],
        bank.size[pairs].log().mean(dim=1).exp(),
        attribute_vector,
    )


def fit_statistics(
    network: Denoiser, bank: SolidBank, data: ExamplesByHalves, attributes: AttributeSet
) -> None:
    """Fit the network's buffers: sizes, attributes and, for a new network, the latents' scale."""
    if not network.mean.any():
        latents = next(iter(data.values())).sample(4096).latents.float()
        network.mean.copy_(latents.mean(dim=(0, 1)))
        network.scale.copy_((latents - network.mean).std())
    for index in range(len(network.config.categories)):
        members = (bank.category == index) & ~bank.test
        lopsided = (~bank.mirrored[members]).float()
        rare = lopsided.sum() < _RARELY_ASYMMETRIC[0] and lopsided.mean() < _RARELY_ASYMMETRIC[1]
        network.asymmetric_share[index] = 0 if rare else lopsided.mean()
        for asymmetric in (False, True):
            if (kind := members & (bank.mirrored != asymmetric)).any():
                network.log_sizes.fit(2 * index + asymmetric, bank.size[kind].log())
    if network.config.likely_attributes:
        fit_attributes(network, data, attributes)


def fit_attributes(network: Denoiser, data: ExamplesByHalves, attributes: AttributeSet) -> None:
    """Fill `likely_attributes` with the sizes and attributes of real shapes."""
    applicable = attributes.applicable(network.config.categories).to(network.device)
    for halves, table in data.items():
        for index in table.category.unique():
            own = table[(table.category == index) & (table.attribute_vector[:, SPLICED] == 0)]
            own = own if len(own) else table[table.category == index]
            # This undoes the preference for open shapes in `encode_solids`.
            rows = sample_rows(
                own.attribute_vector[:, DESCRIPTOR.start] + 2.4, network.config.likely_attributes
            )
            attribute_vectors = (own.attribute_vector[rows] * applicable[index])[:, SIGNS]
            network.likely_attributes[2 * index + halves - 1] = torch.cat(
                [own.size[rows].log(), attribute_vectors], dim=1
            )


class DenoiserTask(Task):
    """Denoise the solids' latents and, when regularizing, those of a pool of checked samples."""

    network: Denoiser

    def __init__(
        self, network: Denoiser, data: ExamplesByHalves, test: ExamplesByHalves, attributes: AttributeSet
    ) -> None:
        self.network, self.data, self.test = network, data, test
        self.pool: dict[int, Pool] = {}
        self.applicable = attributes.applicable(network.config.categories).to(network.device)

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the loss on a batch of symmetric shapes' halves or, sometimes, of asymmetric shapes."""
        tables = self.test if test and self.test else self.data
        halves = max(tables) if not test and bool(torch.rand(()) < _ASYMMETRIC_PROBABILITY) else min(tables)
        count = max(batch // halves, 2)
        own = count // 4 + 1 if halves in self.pool and not test else count
        real = self._sample_conditioned(tables[halves], own)
        examples, pooled = Pool(**vars(real), unrepaired=real.latents), None
        if own < count:
            pooled = torch.arange(count, device=self.network.device) >= own
            examples = Pool.join([examples, self._sample_conditioned(self.pool[halves], count - own)])
        size, attribute_vector = (
            examples.size * (0.08 * torch.randn_like(examples.size)).exp(),
            examples.attribute_vector,
        )
        condition = self.network.conditions(examples.category, size, attribute_vector)
        condition = condition * (torch.rand_like(size[:, :1]) > _UNCONDITIONAL_PROBABILITY)
        error = edm.loss(
            lambda noisy, level: self.network.transformer(noisy, level, condition),
            self.network.standardize(examples.latents),
            _LOG_SIGMA,
            edm.Weighting(**self.network.config.weighting),
            pooled,
            self.network.standardize(examples.unrepaired),
        )
        return {"denoising": error}

    def _sample_conditioned(self, table: ExamplesT, count: int) -> ExamplesT:
        """Sample rows with partly dropped attribute vectors. Some are chosen for a rare attribute."""
        attribute_vectors = table.attribute_vector * self.applicable[table.category]
        # Large categories have the most to learn.
        weights = (
            condition_dropout.rarity(attribute_vectors, table.category)
            * table.category.bincount()[table.category, None]
        )
        rare, rare_vectors = condition_dropout.sample_rare_attributes(
            attribute_vectors, weights, int(_RARE_FRACTION * count)
        )
        rows = torch.randint(len(table), (count - len(rare),), device=rare.device)
        return replace(
            table[torch.cat([rare, rows])],
            attribute_vector=torch.cat(
                [rare_vectors, condition_dropout.drop_conditions(attribute_vectors[rows])]
            ),
        )

    def compile(self) -> None:
        """Fuse each block; they share one compiled graph."""
        for block in self.network.transformer.blocks:
            block.compile(dynamic=False)
