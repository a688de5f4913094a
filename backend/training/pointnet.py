"""A small PointNet that tells categories apart. Its features give the Frechet point cloud distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..layers import Hidden
from ..weights import Network
from .distances import Cloud
from .loop import Schedule, Task, fit

_SCHEDULE = Schedule(minutes=0.4, batch=48)
_POINTS = 512


class PointNet(Network):
    """It is part of the measurements, and of no pack."""

    NAME = "pointnet"

    @dataclass(frozen=True)
    class Config:
        categories: int

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.points = nn.Sequential(nn.Linear(3, 64), nn.ReLU(), Hidden(64, 128))
        self.shape = nn.Sequential(Hidden(128, 32), nn.ReLU())
        self.category = nn.Linear(32, config.categories)

    def forward(self, points: Tensor) -> Tensor:
        """`(n, points, 3)` to `(n, 32)` features."""
        return self.shape(self.points(4 * points).amax(dim=1))

    @torch.no_grad()
    def features(self, clouds: Sequence[Cloud]) -> np.ndarray:
        """`(n, 32) float`."""
        return torch.cat([self(batch) for batch in _stack(clouds).split(64)]).double().numpy()


class _Classify(Task):
    network: PointNet

    def __init__(self, groups: Sequence[Sequence[Cloud]]) -> None:
        self.network = PointNet(PointNet.Config(len(groups)))
        self.points = _stack([cloud for group in groups for cloud in group])
        self.category = torch.repeat_interleave(torch.tensor([len(group) for group in groups]))

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        picked = torch.randint(len(self.category), (batch,))
        logits = self.network.category(self.network(self.points[picked]))
        return {"category": nn.functional.cross_entropy(logits, self.category[picked], label_smoothing=0.1)}


def trained(groups: Sequence[Sequence[Cloud]], checkpoint: Path) -> PointNet:
    """A classifier of these groups. The checkpoint is reused, so figures from one work folder compare."""
    task = _Classify(groups)
    fit(task, _SCHEDULE, checkpoint)
    return task.network


def _stack(clouds: Sequence[Cloud]) -> Tensor:
    return torch.from_numpy(np.array([cloud.points[:_POINTS] for cloud in clouds]))
