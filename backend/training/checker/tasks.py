"""Training the checker's two networks, and measuring them."""

import math

import numpy as np
import torch
from scipy import stats
from torch import Tensor
from torch.nn import functional

from ...checks.learned.geometric import SurfelNetwork
from ...checks.learned.physical import StressNetwork
from ...checks.learned.surfels import CHANNELS, SURFELS
from ..common.loop import Task, sample_rows
from .prepare import BAD_SAMPLE, DAMAGED, GOOD_SAMPLE, REAL, Columns

_BATCH_FRACTIONS = {REAL: 0.4, DAMAGED: 0.38, GOOD_SAMPLE: 0.12, BAD_SAMPLE: 0.1}
_MIDPOINT_QUANTILE = 0.9
"""This fraction of the analysed shapes get a physical score over a half."""


class StressTask(Task):
    """Regress the logarithm of the worst-case stress."""

    network: StressNetwork

    def __init__(self, network: StressNetwork, table: Columns) -> None:
        self.network = network
        self.spectrum, self.log_stress, self.test = (
            torch.from_numpy(table[name]).to(network.device) for name in ("spectrum", "log_stress", "test")
        )
        network.log_midpoint.copy_(self.log_stress[~self.test].quantile(_MIDPOINT_QUANTILE))

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the Huber loss, since the stress at a sliver can be far off the trend."""
        rows = sample_rows(self.test == test, batch)
        with torch.autocast(self.network.device.type, enabled=False):
            return {
                "stress": functional.huber_loss(
                    self.network(self.spectrum[rows]), self.log_stress[rows], delta=0.5
                )
            }

    def metrics(self) -> dict[str, float]:
        """Return the rank correlation and the median error factor on the test split."""
        predicted, true = self.network(self.spectrum[self.test]).cpu(), self.log_stress[self.test].cpu()
        return {
            "trained_on": int((~self.test).sum()),
            "tested_on": len(true),
            "spearman": float(stats.spearmanr(predicted, true).statistic),
            "median_factor_off": float((predicted - true).abs().median().exp()),
        }


class SurfelTask(Task):
    """Classify a shape's category, and whether it is well made."""

    network: SurfelNetwork

    def __init__(self, network: SurfelNetwork, table: Columns) -> None:
        self.network = network
        self.surfels, self.kind, self.category, self.test = (
            torch.from_numpy(table[name]).to(network.device)
            for name in ("surfels", "kind", "category", "test")
        )
        self.good = (self.kind == REAL) | (self.kind == GOOD_SAMPLE)
        fractions = torch.tensor(
            [_BATCH_FRACTIONS[kind] for kind in sorted(_BATCH_FRACTIONS)], device=network.device
        )
        self.weights = (fractions / self.kind.bincount(minlength=len(fractions)))[self.kind]

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the losses on clouds that are randomly rotated, mirrored and stretched."""
        rows, device = sample_rows(self.weights * (self.test == test), batch), self.network.device
        chosen = torch.rand(self.surfels.shape[1], device=device).argsort()[:SURFELS]
        points, normals, others, marked = (
            self.surfels[rows][:, chosen].float().split([3, 3, CHANNELS - 6, 1], dim=2)
        )
        uniform = torch.rand(3, batch, 1, device=device)
        stretch = (0.12 * torch.randn(batch, 1, 3, device=device)).exp()
        stretch[..., 0] *= (uniform[0] - 0.5).sign()
        angle = (
            math.pi
            / 2
            * torch.where(uniform[1] < 0.15, 4 * uniform[2], (4 * uniform[2]).floor() * (uniform[1] < 0.6))
        )
        both = torch.stack([points * stretch, functional.normalize(normals / stretch, dim=2)], dim=2)
        (x, y, z), cos, sin = both.unbind(3), angle.cos()[..., None], angle.sin()[..., None]
        rotated = torch.stack([cos * x - sin * y, sin * x + cos * y, z], dim=3).flatten(2)
        levels = self.network.local(torch.cat([rotated, others], dim=2))
        features, located = self.network.pool(levels), (self.kind[rows] != BAD_SAMPLE).float()[:, None, None]
        faults = [
            functional.binary_cross_entropy_with_logits(
                head(level).float() - 3, marked[:, : level.shape[1]], located
            )
            for head, level in zip(self.network.faults, levels, strict=True)
        ]
        return {
            "faults": 4 * torch.stack(faults).sum(),
            "category": 0.2
            * functional.cross_entropy(
                self.network.category(features), self.category[rows], label_smoothing=0.05
            ),
            "quality": functional.binary_cross_entropy_with_logits(
                self.network.quality(features)[:, 0].float(), 0.02 + 0.96 * self.good[rows]
            ),
        }

    def metrics(self) -> dict[str, float]:
        """Return the areas under the ROC curve and the accuracies on the test split."""
        features = torch.cat(
            [self.network(each[:, :SURFELS, :CHANNELS].float()) for each in self.surfels[self.test].split(16)]
        )
        score, kind = self.network.score(features).cpu().numpy(), self.kind[self.test].cpu().numpy()
        correct = (self.network.category(features).argmax(dim=1) == self.category[self.test]).cpu().numpy()
        return {
            "samples_tested": int(np.isin(kind, [GOOD_SAMPLE, BAD_SAMPLE]).sum()),
            "samples_auc": _auc(score[kind == GOOD_SAMPLE], score[kind == BAD_SAMPLE]),
            "damage_auc": _auc(score[kind == REAL], score[kind == DAMAGED]),
            "real_against_good_samples_auc": _auc(score[kind == REAL], score[kind == GOOD_SAMPLE]),
            "real_over_half": float((score[kind == REAL] > 0.5).mean()),
            "category_accuracy": float(correct[kind == REAL].mean()),
        }


def _auc(higher: np.ndarray, lower: np.ndarray) -> float:
    return float((higher[:, None] > lower).mean())
