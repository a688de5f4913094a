"""Training the networks that predict the checker's scores from a latent."""

import numpy as np
import torch
from scipy import stats
from torch import Tensor
from torch.nn import functional

from ...checks.learned.estimators import Estimators
from ..common.loop import Task, sample_rows

_TEST_EVERY = 6


class EstimatorTask(Task):
    """Regress the scores of checked samples."""

    network: Estimators

    def __init__(self, network: Estimators, table: dict[str, np.ndarray], variant: str, noise: float) -> None:
        self.network, self.variant, self.noise = network, variant, noise
        self.tokens, self.size, self.scores = (
            torch.from_numpy(table[name]).to(network.device).float() for name in ("tokens", "size", "scores")
        )
        # Pieces are counted exactly, so the physical score is learned only for shapes in one piece.
        self.scores[self.scores[:, 0] == 0, 0] = torch.nan
        self.test = torch.arange(len(self.size), device=network.device) % _TEST_EVERY == 0

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the cross-entropy against each score that is known."""
        rows = sample_rows(self.test == test, batch)
        tokens, known = self.tokens[rows], ~self.scores[rows].isnan()
        logits = self.network(tokens + self.noise * torch.randn_like(tokens), self.size[rows])
        errors = functional.binary_cross_entropy_with_logits(
            logits, self.scores[rows].nan_to_num(), known.float(), reduction="none"
        )
        return dict(
            zip(("physical", "geometric"), errors.sum(dim=0) / known.sum(dim=0).clamp(min=1), strict=True)
        )

    def metrics(self) -> dict[str, float]:
        """Return each score's rank correlation and mean error on the held-out samples."""
        predicted = self.network(self.tokens[self.test], self.size[self.test]).sigmoid().cpu().numpy()
        metrics = {}
        for name, estimate, true in zip(
            ("physical", "geometric"), predicted.T, self.scores[self.test].cpu().numpy().T, strict=True
        ):
            known = ~np.isnan(true)
            if known.sum() < 2:
                continue
            metrics[f"{name}_spearman"] = float(stats.spearmanr(estimate[known], true[known]).statistic)
            metrics[f"{name}_mean_error"] = float(np.abs(estimate - true)[known].mean())
        return metrics
