"""The geometric score: PointNet++ (Qi et al. 2017) on surfels, with a class head and a quality head."""

from dataclasses import dataclass

import torch
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn import functional

from ...nn.checkpoint import Network
from ...nn.layers import HiddenLinear, normalize
from .surfels import CHANNELS

_LEVELS = ((768, 12, 0.025), (256, 12, 0.06), (64, 16, 0.15))
"""Each level's number of centres, its neighbours per centre, and their typical distance."""
FEATURES = 64


def _nearest(points: Tensor, centres: int, count: int) -> Tensor:
    """Return the `(b, centres, count)` indices of the nearest neighbours of the first `centres` points."""
    if points.is_cuda:
        return torch.cdist(points[:, :centres], points).topk(count, largest=False, sorted=False).indices
    trees = (KDTree(cloud, balanced_tree=False) for cloud in points.numpy())
    return torch.stack([torch.from_numpy(tree.query(tree.data[:centres], count)[1]) for tree in trees])


class SetAbstraction(nn.Module):
    """Pools each centre's neighbourhood. Points are in random order, so the first are the centres."""

    def __init__(self, inputs: int, width: int, centres: int, neighbours: int, radius: float) -> None:
        super().__init__()
        self.centres, self.neighbours, self.radius = centres, neighbours, radius
        self.other, self.own = nn.Linear(inputs, width), nn.Linear(inputs, width, bias=False)
        self.offset = nn.Linear(3, width, bias=False)
        self.mix = HiddenLinear(width, width)
        self.output = nn.Sequential(
            HiddenLinear(2 * width, 2 * width), nn.SiLU(), HiddenLinear(2 * width, width)
        )

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Map `(b, n, 3)` points and `(b, n, inputs)` features to the centres and their features."""
        centres = points[:, : self.centres]
        with torch.no_grad(), torch.autocast(points.device.type, enabled=False):
            nearest = _nearest(points, self.centres, self.neighbours)
            rows = nearest + points.shape[1] * torch.arange(len(points), device=points.device)[:, None, None]
            offsets = (points.flatten(0, 1)[rows] - centres[:, :, None]) / self.radius
        others = self.other(features).flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)
        own = self.own(features[:, : self.centres])[:, :, None]
        mixed = self.mix(functional.silu(others + own + self.offset(offsets)))
        return centres, normalize(self.output(torch.cat([mixed.max(dim=2).values, mixed.mean(dim=2)], dim=2)))


class SurfelNetwork(Network):
    """The geometric checker. Its features also give the Frechet and kernel point cloud distances."""

    NAME = "checker_surfels"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        width: int = 48

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        widths = [config.width, 3 * config.width // 2, 5 * config.width // 2]
        self.levels = nn.ModuleList(
            SetAbstraction(inputs + 3, width, *level)
            for inputs, width, level in zip([CHANNELS - 3, *widths], widths, _LEVELS, strict=False)
        )
        self.whole = nn.Sequential(
            HiddenLinear(2 * sum(widths), 4 * config.width),
            nn.SiLU(),
            HiddenLinear(4 * config.width, FEATURES),
        )
        self.category, self.quality = nn.Linear(FEATURES, len(config.categories)), nn.Linear(FEATURES, 1)
        # These auxiliary heads predict, at each level, where a training shape was damaged.
        self.faults = nn.ModuleList(nn.Linear(width, 1) for width in widths)

    def forward(self, surfels: Tensor) -> Tensor:
        """Map `(b, n, CHANNELS)` surfels to `(b, FEATURES)` features."""
        return self.pool(self.local(surfels))

    def local(self, surfels: Tensor) -> list[Tensor]:
        """Return the `(b, centres, width)` features of each level."""
        points, found = surfels[..., :3], [surfels[..., 3:]]
        for level in self.levels:
            points, features = level(points, torch.cat([found[-1], 2 * points], dim=2))
            found.append(features)
        return found[1:]

    def pool(self, levels: list[Tensor]) -> Tensor:
        """Pool the levels' features into `(b, FEATURES)` features of the whole shapes."""
        pooled = [
            each for features in levels for each in (features.max(dim=1).values - 2, features.mean(dim=1))
        ]
        return normalize(self.whole(torch.cat(pooled, dim=1)).float())

    def score(self, features: Tensor) -> Tensor:
        """Return the `(b,)` probabilities that the shapes are well made."""
        return self.quality(features)[:, 0].float().sigmoid()
