"""Samples of the surface denoiser: checked in full for the estimators, and chosen for regularization."""

import logging
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..acceptance import STEADY_DEGREES
from ..checks.estimators import Estimators, latent_tokens
from ..devices import mixed_precision
from ..geometry.voxels import CELLS
from ..parallel import spread
from ..prompts import traits
from ..surface import field
from ..surface.autoencoder import Autoencoder
from ..surface.denoiser import Denoiser
from ..surface.generator import draw_latents
from ..surface.meshing import contour, fitted
from .estimator_task import true_scores
from .recipes import Selection
from .surface_tasks import Examples, Tables

log = logging.getLogger(__name__)

_FIRMLY = 1.5
"""A pool's shape stays in one piece when its field is lowered by this much."""
_RIVALS, _MOST_TRIES = 2, 5
_PHYSICAL_SHARE = 0.35


def _requests(data: Tables, count: int) -> Tables:
    """Random training shapes' categories, sizes and traits, to draw new shapes for."""
    total = sum(map(len, data.values()))
    asked = {halves: table.draw(max(count * len(table) // total, 2)) for halves, table in data.items()}
    for table in asked.values():
        table.brief[:, traits.SKETCH.start : traits.SPLICED] = 0  # With its sketch, a shape would be copied.
    return asked


def _chunks(table: Examples, on_cuda: int) -> list[Examples]:
    rows = torch.arange(len(table), device=table.size.device)
    return [table[each] for each in rows.split(on_cuda if rows.is_cuda else 16)]


def _drawn(denoiser: Denoiser, asked: Examples, briefed: bool) -> Examples:
    random = torch.Generator(denoiser.device).manual_seed(int(torch.randint(2**31, ())))
    briefs, halves = (
        traits.applicable(denoiser.config.categories).to(denoiser.device) * briefed,
        asked.latents.shape[1],
    )
    with mixed_precision(denoiser.device):
        latents = [
            draw_latents(
                denoiser, each.category, each.size, halves, random, each.brief * briefs[each.category]
            )
            for each in _chunks(asked, 2048 // halves)
        ]
    return replace(asked, latents=torch.cat(latents).bfloat16())


def _coefficients(autoencoder: Autoencoder, samples: Examples) -> Tensor:
    with mixed_precision(autoencoder.device):
        return autoencoder.coefficients(samples.latents.float()).float()


@torch.no_grad()
def checked_samples(
    autoencoder: Autoencoder, denoiser: Denoiser, data: Tables, count: int
) -> dict[str, np.ndarray]:
    """The table that `EstimatorTask` learns from."""
    tables = [_drawn(denoiser, asked, briefed=False) for asked in _requests(data, count).values()]
    fields = [
        _coefficients(autoencoder, each).half().cpu().numpy()
        for table in tables
        for each in _chunks(table, 128)
    ]
    size = torch.cat([table.size for table in tables]).cpu().numpy()
    slow = np.random.default_rng(0).random(len(size)) < _PHYSICAL_SHARE
    return {
        "tokens": torch.cat([latent_tokens(table.latents).half() for table in tables]).cpu().numpy(),
        "size": size,
        "scores": np.array(
            list(spread(_check, (each for batch in fields for each in batch), size, slow)), np.float32
        ),
    }


def _check(coefficients: np.ndarray, size: np.ndarray, with_physical: bool) -> tuple[float, float]:
    mesh = contour(field.evaluate(torch.from_numpy(coefficients[None]).float(), CELLS)[0].numpy())
    return true_scores([fitted(mesh, size)], with_physical) if mesh else (0, 0)


@torch.no_grad()
def draw_pool(
    autoencoder: Autoencoder,
    denoiser: Denoiser,
    estimators: Estimators,
    data: Tables,
    count: int,
    by: Selection,
) -> Tables:
    """For each of about `count` requests, the best of a few samples, if it passes.

    One threshold over all samples would keep the plain and the fat, and lose the rest. Here a
    spindly chair competes only with other spindly chairs, and is tried again if it fails.
    """
    pool, weights = (
        {},
        torch.tensor([by.physical, by.geometric], device=denoiser.device) / (by.physical + by.geometric),
    )
    for halves, kept in _requests(data, count).items():
        best = torch.full_like(kept.size[:, 0], -1.0)
        for tried in range(_MOST_TRIES):
            rows = ((best < 0) | (tried < _RIVALS)).nonzero()[:, 0]
            if not len(rows):
                break
            samples = _drawn(denoiser, kept[rows], briefed=True)
            quality = estimators(latent_tokens(samples.latents), samples.size).sigmoid() @ weights
            hopeful = (quality > best[rows]).nonzero()[:, 0]
            if by.physical and len(hopeful):
                hopeful = hopeful[
                    torch.cat([sound(autoencoder, each, _FIRMLY) for each in _chunks(samples[hopeful], 256)])
                ]
            kept.latents[rows[hopeful]], best[rows[hopeful]] = samples.latents[hopeful], quality[hopeful]
            log.info(
                "pool, try %d: %.0f%% of %d requests met",
                tried + 1,
                100 * (best >= 0).float().mean(),
                len(best),
            )
        if (best >= 0).any():
            pool[halves] = kept[best >= 0]
    return pool


def sound(autoencoder: Autoencoder, samples: Examples, margin: float) -> Tensor:
    """Which are steady and in one piece, with this margin of the field. It is judged on the grid."""
    values = field.evaluate(_coefficients(autoencoder, samples), CELLS)
    solid, places = values > 0, field.centres(CELLS, values.device)
    counts = solid.sum(dim=3, dtype=torch.float32), solid.sum(dim=(1, 2), dtype=torch.float32)
    profiles = torch.stack([counts[0].sum(dim=2), counts[0].sum(dim=1), counts[1]], dim=1)
    centre = profiles @ places / profiles.sum(dim=2).clamp(min=1) * samples.size
    angles = torch.arange(32, device=values.device) * math.pi / 16
    directions = torch.stack([angles.cos(), angles.sin()])
    plan = torch.cartesian_prod(places, places) * samples.size[:, None, :2] - centre[:, None, :2]
    reach = (plan @ directions).masked_fill(~(values[..., 0] > margin).flatten(1)[..., None], -1).amax(dim=1)
    steady = reach.amin(dim=1) > math.tan(math.radians(STEADY_DEGREES)) * centre[:, 2]

    levels, halves = solid.byte() + (values > margin), samples.latents.shape[1]
    if halves == 1:  # Joined to its mirror image, a half is whole if all its pieces reach the mirror.
        levels = levels[:, CELLS // 2 - 1 :]
        levels[:, 0] = 2 * (levels[:, 1] > 0)
    with ThreadPoolExecutor() as threads:
        whole = list(threads.map(_one_piece, levels.cpu().numpy()))
    return steady & torch.tensor(whole, device=values.device)


def _one_piece(levels: np.ndarray) -> bool:
    return ndimage.label(levels > 1)[1] == 1 and ndimage.label(levels > 0)[1] == 1
