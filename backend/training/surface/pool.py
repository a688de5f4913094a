"""Samples of the surface denoiser: checked in full for the estimators, and chosen for regularization."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...checks.learned.estimators import Estimators, latent_tokens
from ...geometry.voxels import CELLS
from ...prompts.attributes import DESCRIPTOR, AttributeSet
from ...runtime.devices import mixed_precision
from ...runtime.processes import parallel_map
from ...surface import field
from ...surface.autoencoder import Autoencoder
from ...surface.generator import SurfaceGenerator
from ...surface.meshing import contour, fitted
from ..common.loop import sample_rows
from ..common.recipes import PoolSelection
from ..common.true_scores import true_scores
from . import repair, voxel_checks
from .tasks import Examples, ExamplesByHalves, Pool

log = logging.getLogger(__name__)

_FIRMLY = 1.5
"""A pool's shape stays in one piece when its field is lowered by this much."""
_OVERDONE = 1.3
"""The autoencoder loses part of a thin rod."""
_RIVALS, _REPAIRED_COPIES, _REAL_PER_SAMPLE = 6, 3, 1.3
_PHYSICAL_SHARE = 0.35


def _shares(data: ExamplesByHalves, count: float) -> dict[int, int]:
    return {
        halves: max(int(count * len(table) / sum(map(len, data.values()))), 2)
        for halves, table in data.items()
    }


def _chunk(table: Examples) -> int:
    return 256 if table.size.is_cuda else 16


def _drawn(generator: SurfaceGenerator, attributes: AttributeSet, asked: Examples) -> Examples:
    """New shapes with these categories, sizes and traits. With its sketch too, a shape would be copied."""
    device = generator.device
    attribute_vector = (
        asked.attribute_vector * attributes.applicable(generator.categories).to(device)[asked.category]
    )
    attribute_vector[:, DESCRIPTOR.start :] = 0
    random = torch.Generator(device).manual_seed(int(torch.randint(2**31, ())))
    with mixed_precision(device):
        latents = generator.sample_latents(
            asked.category, asked.size, asked.latents.shape[1], random, attribute_vector
        )
    return replace(asked, latents=latents.bfloat16())


def _coefficients(autoencoder: Autoencoder, samples: Examples) -> Tensor:
    with mixed_precision(autoencoder.device):
        return autoencoder.coefficients(samples.latents.float()).float()


@torch.no_grad()
def checked_samples(
    generator: SurfaceGenerator, attributes: AttributeSet, data: ExamplesByHalves, count: int
) -> dict[str, np.ndarray]:
    """The table that `EstimatorTask` learns from."""
    tables = [
        _drawn(generator, attributes, data[halves].draw(len(rows)))
        for halves, share in _shares(data, count).items()
        for rows in torch.arange(share).split(_chunk(data[halves]))
    ]
    fields = (
        each for table in tables for each in _coefficients(generator.autoencoder, table).half().cpu().numpy()
    )
    size = torch.cat([table.size for table in tables]).cpu().numpy()
    slow = np.random.default_rng(0).random(len(size)) < _PHYSICAL_SHARE
    return {
        "tokens": torch.cat([latent_tokens(table.latents).half() for table in tables]).cpu().numpy(),
        "size": size,
        "scores": np.array(list(parallel_map(_check, fields, size, slow)), np.float32),
    }


def _check(coefficients: np.ndarray, size: np.ndarray, with_physical: bool) -> tuple[float, float]:
    mesh = contour(field.evaluate(torch.from_numpy(coefficients[None]).float(), CELLS)[0].numpy())
    return true_scores([fitted(mesh, size)], with_physical) if mesh else (0, 0)


@dataclass
class PoolBuilder:
    """Puts samples through the checker. docs/reference/how-it-works.md says why it also mends and cuts."""

    generator: SurfaceGenerator
    attributes: AttributeSet
    estimators: Estimators
    by: PoolSelection
    need_not_stand: Tensor
    """For each category."""

    @torch.no_grad()
    def pool(self, data: ExamplesByHalves, count: int) -> dict[int, Pool]:
        """From about `count` samples, by the number of halves."""
        pools = {}
        for halves, share in _shares(data, count).items():
            parts = [
                self._best(
                    self._passing(data[halves], share, partial(_drawn, self.generator, self.attributes))
                )
            ]
            if self.by.repairs:
                real = self._passing(data[halves], int(_REAL_PER_SAMPLE * share), lambda rows: rows)
                was_repaired = parts[0][parts[0].was_repaired]
                parts += [
                    real,
                    *self._cut(Pool.join([parts[0], real])),
                    *[was_repaired] * (_REPAIRED_COPIES - 1),
                ]
            if len(joined := Pool.join(parts)):
                pools[halves] = joined
        return pools

    def _passing(self, table: Examples, count: int, make: Callable[[Examples], Examples]) -> Pool:
        """Of `count` shapes made from the table's rows. Categories that often fail come up ever more."""
        failed, seen = torch.ones(2, len(self.need_not_stand), device=table.size.device)
        parts = []
        for chunk in torch.arange(count).split(_chunk(table)):
            pool, passed = self._checked(
                make(table[sample_rows((failed / seen)[table.category] + 0.05, len(chunk))])
            )
            failed.index_add_(0, pool.category, (pool.was_repaired | ~passed).float())
            seen.index_add_(0, pool.category, torch.ones_like(pool.size[:, 0]))
            parts.append(pool[passed])
        pool = Pool.join(parts)
        log.info("pool: %d of %d passed, %d of them once mended", len(pool), count, pool.was_repaired.sum())
        return pool

    def _best(self, pool: Pool) -> Pool:
        """All but the worst of each few that are about as full. Among all, the fat would win."""
        if not len(pool):
            return pool
        quality = self.by.quality(*self.estimators(latent_tokens(pool.latents), pool.size).sigmoid().T)
        groups = (10 * pool.category + pool.attribute_vector[:, DESCRIPTOR.start]).argsort().split(_RIVALS)
        return pool[
            torch.cat([rows[quality[rows].argsort(descending=True)[: _RIVALS - 1]] for rows in groups])
        ]

    def _checked(self, samples: Examples) -> tuple[Pool, Tensor]:
        """Each with the traits that it has, mended if need be; and which pass."""
        pool = Pool(
            samples.latents.clone(), samples.category, samples.size, samples.attribute_vector, samples.latents
        )
        values = self._values(pool)
        passed = self._sound(values, pool, _FIRMLY) | (not self.by.physical)
        for _ in range(2 * self.by.repairs):
            if len(rows := (~passed).nonzero()[:, 0]):
                pool.latents[rows] += self._repairs(values[rows], pool[rows])
                values[rows] = self._values(pool[rows])
                passed[rows] = self._sound(values[rows], pool[rows], _FIRMLY / 2)
        pool.attribute_vector = self.attributes.measure(values[:, ::2, ::2, ::2] > 0)
        return pool, passed

    def _values(self, samples: Examples, cells: int = CELLS) -> Tensor:
        return field.evaluate(_coefficients(self.generator.autoencoder, samples), cells)

    def _steady(self, values: Tensor, samples: Examples, margin: float) -> Tensor:
        return voxel_checks.steady(values, samples.size, margin) | self.need_not_stand[samples.category]

    def _sound(self, values: Tensor, samples: Examples, margin: float) -> Tensor:
        return voxel_checks.whole(_own(values, samples), margin) & self._steady(values, samples, margin)

    def _repairs(self, values: Tensor, samples: Examples) -> Tensor:
        def mend(own: np.ndarray, steady: bool) -> np.ndarray:
            solid = repair.bridge_components(own, _FIRMLY)
            return own > 0 if solid is None else solid if steady else repair.grounded(solid)

        own, steady = _own(values, samples), self._steady(values, samples, _FIRMLY)
        with ThreadPoolExecutor() as threads:
            solids = torch.from_numpy(np.array(list(threads.map(mend, own.cpu().numpy(), steady.tolist()))))
        before, after = (functional.avg_pool3d(each.float(), 2) for each in (own > 0, solids.to(own.device)))
        return _OVERDONE * self._change(before, after)

    def _cut(self, sound: Pool) -> list[Pool]:
        """Those that a cut through thin members breaks, with the latents that they then have."""
        random, pools = np.random.default_rng(int(torch.randint(2**31, ()))), []
        for start in range(0, len(sound), _chunk(sound)):
            each = sound[torch.arange(start, min(start + _chunk(sound), len(sound)))]
            cells = (_own(self._values(each, CELLS // 2), each) / 2).sigmoid()
            cuts = {
                row: gone
                for row, solid in enumerate((cells > 0.4).cpu().numpy())
                if (gone := repair.cut(solid, random)) is not None
            }
            if cuts:
                rows, left = torch.tensor(list(cuts)), ~torch.from_numpy(np.array(list(cuts.values())))
                change = self._change(cells[rows], cells[rows] * left.to(cells.device))
                pools.append(replace(each[rows], drawn=each.latents[rows] + change))
        return pools

    def _change(self, before: Tensor, after: Tensor) -> Tensor:
        """What an edit adds to the latents. Encoding the result alone would change them all over."""
        encode = partial(
            self.generator.autoencoder.encode_whole, halves=2 * before.shape[1] // before.shape[2]
        )
        with mixed_precision(self.generator.device):
            return (encode(after) - encode(before)).bfloat16()


def _own(values: Tensor, samples: Examples) -> Tensor:
    """Of a symmetric shape, only the right half."""
    return values[:, -samples.latents.shape[1] * values.shape[1] // 2 :]
