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

_FIELD_MARGIN = 1.5
"""A pool's shape stays in one piece when its field is lowered by this much."""
_REPAIR_GAIN = 1.3
"""A repair is exaggerated by this factor, because the autoencoder loses part of a thin rod."""
_GROUP_SIZE, _REPAIRED_COPIES, _REAL_PER_SAMPLE = 6, 3, 1.3
_PHYSICAL_FRACTION = 0.35


def _counts_by_halves(data: ExamplesByHalves, count: float) -> dict[int, int]:
    """Divide `count` among the tables in proportion to their lengths."""
    return {
        halves: max(int(count * len(table) / sum(map(len, data.values()))), 2)
        for halves, table in data.items()
    }


def _chunk_size(table: Examples) -> int:
    return 256 if table.size.is_cuda else 16


def _sampled(generator: SurfaceGenerator, attributes: AttributeSet, templates: Examples) -> Examples:
    """Sample shapes with the templates' categories, sizes and attributes.

    The descriptor is left out, since with it a template would be copied.
    """
    device = generator.device
    attribute_vector = (
        templates.attribute_vector
        * attributes.applicable(generator.categories).to(device)[templates.category]
    )
    attribute_vector[:, DESCRIPTOR.start :] = 0
    random = torch.Generator(device).manual_seed(int(torch.randint(2**31, ())))
    with mixed_precision(device):
        latents = generator.sample_latents(
            templates.category, templates.size, templates.latents.shape[1], random, attribute_vector
        )
    return replace(templates, latents=latents.bfloat16())


def _coefficients(autoencoder: Autoencoder, samples: Examples) -> Tensor:
    with mixed_precision(autoencoder.device):
        return autoencoder.coefficients(samples.latents.float()).float()


@torch.no_grad()
def checked_samples(
    generator: SurfaceGenerator, attributes: AttributeSet, data: ExamplesByHalves, count: int
) -> dict[str, np.ndarray]:
    """Sample shapes, and return their `tokens`, `size` and true `scores` for `EstimatorTask`."""
    tables = [
        _sampled(generator, attributes, data[halves].sample(len(rows)))
        for halves, table_count in _counts_by_halves(data, count).items()
        for rows in torch.arange(table_count).split(_chunk_size(data[halves]))
    ]
    fields = (
        each for table in tables for each in _coefficients(generator.autoencoder, table).half().cpu().numpy()
    )
    size = torch.cat([table.size for table in tables]).cpu().numpy()
    slow = np.random.default_rng(0).random(len(size)) < _PHYSICAL_FRACTION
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
    """Builds GPLD3D's pool of checked samples, and adds pairs of broken and sound latents to it.

    Samples that fail are repaired, and sound shapes are cut, so that the denoiser learns to restore them.
    docs/reference/how-it-works.md says why.
    """

    generator: SurfaceGenerator
    attributes: AttributeSet
    estimators: Estimators
    selection: PoolSelection
    need_not_stand: Tensor
    """A mask of the categories whose shapes need not stand."""

    @torch.no_grad()
    def pool(self, data: ExamplesByHalves, count: int) -> dict[int, Pool]:
        """Build a pool for each number of halves, from about `count` samples in all."""
        pools = {}
        for halves, table_count in _counts_by_halves(data, count).items():
            parts = [
                self._best(
                    self._passing(
                        data[halves], table_count, partial(_sampled, self.generator, self.attributes)
                    )
                )
            ]
            if self.selection.repairs:
                real = self._passing(data[halves], int(_REAL_PER_SAMPLE * table_count), lambda rows: rows)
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
        """Return those that pass, of `count` shapes made from the table's rows.

        Categories that fail more often are sampled more often.
        """
        failed, seen = torch.ones(2, len(self.need_not_stand), device=table.size.device)
        parts = []
        for chunk in torch.arange(count).split(_chunk_size(table)):
            pool, passed = self._checked(
                make(table[sample_rows((failed / seen)[table.category] + 0.05, len(chunk))])
            )
            failed.index_add_(0, pool.category, (pool.was_repaired | ~passed).float())
            seen.index_add_(0, pool.category, torch.ones_like(pool.size[:, 0]))
            parts.append(pool[passed])
        pool = Pool.join(parts)
        log.info("pool: %d of %d passed, %d of them after repair", len(pool), count, pool.was_repaired.sum())
        return pool

    def _best(self, pool: Pool) -> Pool:
        """Drop the worst of each group of about equally full shapes.

        If all were ranked together, bulk would win.
        """
        if not len(pool):
            return pool
        quality = self.selection.quality(*self.estimators(latent_tokens(pool.latents), pool.size).sigmoid().T)
        groups = (
            (10 * pool.category + pool.attribute_vector[:, DESCRIPTOR.start]).argsort().split(_GROUP_SIZE)
        )
        return pool[
            torch.cat([rows[quality[rows].argsort(descending=True)[: _GROUP_SIZE - 1]] for rows in groups])
        ]

    def _checked(self, samples: Examples) -> tuple[Pool, Tensor]:
        """Return the samples, repaired if need be and measured, and a mask of those that pass."""
        pool = Pool(
            samples.latents.clone(), samples.category, samples.size, samples.attribute_vector, samples.latents
        )
        values = self._values(pool)
        passed = self._sound(values, pool, _FIELD_MARGIN) | (not self.selection.physical)
        for _ in range(2 * self.selection.repairs):
            if len(rows := (~passed).nonzero()[:, 0]):
                pool.latents[rows] += self._repairs(values[rows], pool[rows])
                values[rows] = self._values(pool[rows])
                passed[rows] = self._sound(values[rows], pool[rows], _FIELD_MARGIN / 2)
        pool.attribute_vector = self.attributes.measure(values[:, ::2, ::2, ::2] > 0)
        return pool, passed

    def _values(self, samples: Examples, cells: int = CELLS) -> Tensor:
        return field.evaluate(_coefficients(self.generator.autoencoder, samples), cells)

    def _steady(self, values: Tensor, samples: Examples, margin: float) -> Tensor:
        return voxel_checks.steady(values, samples.size, margin) | self.need_not_stand[samples.category]

    def _sound(self, values: Tensor, samples: Examples, margin: float) -> Tensor:
        return voxel_checks.whole(_without_mirror(values, samples), margin) & self._steady(
            values, samples, margin
        )

    def _repairs(self, values: Tensor, samples: Examples) -> Tensor:
        def repaired(own: np.ndarray, steady: bool) -> np.ndarray:
            solid = repair.bridge_components(own, _FIELD_MARGIN)
            return own > 0 if solid is None else solid if steady else repair.grounded(solid)

        own, steady = _without_mirror(values, samples), self._steady(values, samples, _FIELD_MARGIN)
        with ThreadPoolExecutor() as threads:
            solids = torch.from_numpy(
                np.array(list(threads.map(repaired, own.cpu().numpy(), steady.tolist())))
            )
        before, after = (functional.avg_pool3d(each.float(), 2) for each in (own > 0, solids.to(own.device)))
        return _REPAIR_GAIN * self._latent_change(before, after)

    def _cut(self, sound: Pool) -> list[Pool]:
        """Return the shapes that a cut through thin members breaks, with the cut latents as `unrepaired`."""
        random, pools = np.random.default_rng(int(torch.randint(2**31, ()))), []
        for start in range(0, len(sound), _chunk_size(sound)):
            each = sound[torch.arange(start, min(start + _chunk_size(sound), len(sound)))]
            cells = (_without_mirror(self._values(each, CELLS // 2), each) / 2).sigmoid()
            cuts = {
                row: removed
                for row, solid in enumerate((cells > 0.4).cpu().numpy())
                if (removed := repair.cut(solid, random)) is not None
            }
            if cuts:
                rows, kept = torch.tensor(list(cuts)), ~torch.from_numpy(np.array(list(cuts.values())))
                change = self._latent_change(cells[rows], cells[rows] * kept.to(cells.device))
                pools.append(replace(each[rows], unrepaired=each.latents[rows] + change))
        return pools

    def _latent_change(self, before: Tensor, after: Tensor) -> Tensor:
        """Return what an edit adds to the latents. Encoding the result alone would change all of them."""
        encode = partial(
            self.generator.autoencoder.encode_whole, halves=2 * before.shape[1] // before.shape[2]
        )
        with mixed_precision(self.generator.device):
            return (encode(after) - encode(before)).bfloat16()


def _without_mirror(values: Tensor, samples: Examples) -> Tensor:
    """Return the fields, cropped to the +x half if the shapes are symmetric."""
    return values[:, -samples.latents.shape[1] * values.shape[1] // 2 :]
