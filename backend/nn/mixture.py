"""Small Gaussian mixtures, for the few numbers that a generator is conditioned on."""

import torch
from torch import Tensor, nn

_COMPONENTS = 8
_MAX_DEVIATION = 1.5


class Mixture(nn.Module):
    """One Gaussian mixture for each kind of shape, for example over its log width, depth and height."""

    weight: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, kinds: int, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(kinds, _COMPONENTS))
        self.register_buffer("mean", torch.zeros(kinds, _COMPONENTS, dimensions))
        self.register_buffer("spread", torch.zeros(kinds, _COMPONENTS, dimensions, dimensions))

    def fit(self, kind: int, points: Tensor) -> None:
        """Fit one kind's mixture to `(n, dimensions)` points, by k-means."""
        points = points.cpu()
        count = min(_COMPONENTS, 1 + len(points) // 20)
        centres = points[torch.linspace(0, len(points) - 1, count).long()]
        for _ in range(30):
            nearest = torch.cdist(points, centres).argmin(dim=1)
            clusters = [points[nearest == index] for index in nearest.unique()]
            centres = torch.stack([cluster.mean(dim=0) for cluster in clusters])
        for index, cluster in enumerate(clusters):
            variances, axes = torch.linalg.eigh(cluster.T.cov(correction=0))
            self.weight[kind, index] = len(cluster) / len(points)
            self.mean[kind, index] = centres[index]
            self.spread[kind, index] = axes * variances.clamp(min=0).sqrt()

    def draw(self, kind: int, random: torch.Generator) -> Tensor:
        """Sample one `(dimensions,)` point on the CPU, with each component's tails clipped."""
        index = int(torch.multinomial(self.weight[kind].cpu(), 1, generator=random))
        deviation = torch.randn(self.mean.shape[-1], generator=random)
        deviation = deviation.clamp(-_MAX_DEVIATION, _MAX_DEVIATION)
        return self.mean[kind, index].cpu() + self.spread[kind, index].cpu() @ deviation
