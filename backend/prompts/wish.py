"""What a prompt asks of one category, in the generators' terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from . import traits

_CANDIDATES = 150


def proportions(size: Tensor) -> Tensor:
    """`(..., 3)` sizes as two logarithms: width over depth, and height over the footprint's side."""
    width, depth, height = size.log().unbind(-1)
    return torch.stack([width - depth, height - (width + depth) / 2], dim=-1)


@dataclass(frozen=True)
class Wish:
    """The reader's output for one prompt."""

    brief: Tensor
    mean: Tensor
    spread: Tensor
    """Of the `proportions`, with `mean`."""
    insistence: float
    """The weight of classifier-free guidance."""

    @property
    def asked(self) -> dict[str, int]:
        """The traits that matter."""
        return {name: self.asks(name) for name in traits.TRAITS if self.asks(name)}

    def asks(self, trait: str) -> int:
        """1 for the trait, -1 for its opposite, and 0 for either."""
        return int(self.brief[traits.TRAITS.index(trait)])

    def pressed(self, missed: int) -> "Wish":
        """With more guidance, after this many draws have failed. A rare trait needs it."""
        return replace(self, insistence=self.insistence * min(1 + 0.3 * missed, 3.5))

    def missed_by(self, full_brief: Tensor) -> list[str]:
        """The traits that a measured shape lacks."""
        return [name for name, sign in self.asked.items() if full_brief[traits.TRAITS.index(name)] != sign]

    def choose_size(self, likely: Callable[[], np.ndarray], random: torch.Generator) -> np.ndarray:
        """One of many likely sizes, which all are real ones, by how well it has the proportions."""
        sizes = np.array([likely() for _ in range(_CANDIDATES)])
        own = proportions(torch.from_numpy(sizes))
        fit = -((own - self.mean) / self.spread).square().sum(dim=1) / 2
        crowding = (-(torch.cdist(own / self.spread, own / self.spread) ** 2)).exp().sum(dim=1)
        return sizes[
            int(
                torch.multinomial(
                    (self.insistence * (fit - crowding.log() / 2)).softmax(0), 1, generator=random
                )
            )
        ]
