"""GPLD3D's fine-tuning of either generator, and its control."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

import torch
from torch import Tensor

from ...parts.model.prior import CodePrior
from ...surface.denoiser import Denoiser
from .loop import Task

Prior = TypeVar("Prior", Denoiser, CodePrior)


def to_fine_tune(network: Prior, config: dict[str, Any]) -> Prior:
    """Return a loaded network made trainable, with these fields of its `Config` changed."""
    network.config = replace(network.config, **deepcopy(config))
    return network.requires_grad_(True)


class Regularized(Task):
    """A denoising task that adds to its pool at the start of each round."""

    def __init__(self, task: Task, refill: Callable[[], None], rounds: int) -> None:
        self.task, self.network, self.variant = task, task.network, task.variant
        self.refill, self.rounds, self.round = refill, rounds, -1

    def advance(self, progress: float) -> None:
        """Refill the pool if a new round has begun."""
        if self.round < int(progress * self.rounds):
            self.round = int(progress * self.rounds)
            with torch.no_grad(), torch.compiler.set_stance("force_eager"):
                self.refill()

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        return self.task.losses(batch, test)

    def compile(self) -> None:
        self.task.compile()
