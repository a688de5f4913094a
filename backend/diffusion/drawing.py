"""A trained transformer, and how samples are drawn from it."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from ..batching import batched
from ..devices import mixed_precision
from ..graphs import Graphs
from .edm import EDM, RawNetwork, Weighting
from .sampler import levels_for, sample
from .transformer import Transformer

_GUIDED = (0.4, 12)
"""The noise levels at which a shape's structure is decided."""


@dataclass(frozen=True, eq=False)
class Drawer:
    """See `sampler.sample` for the churn."""

    transformer: Transformer
    steps: int
    churn: float
    weighting: Weighting = EDM
    lowest: float = 0.03
    guidance: float = 0.0
    """How far to push away from a weaker self, which has no condition and lacks two early blocks.

    That makes the same mistakes, only more so: above all, it drops thin members.
    """
    churn_below: float = math.inf
    coarse: bool = False
    """Whether bfloat16 will do, on CUDA."""
    graphs: Graphs = field(default_factory=Graphs)

    def noises(self, like: Tensor, random: torch.Generator) -> Tensor:
        """`(b, steps + 1, ...)`: all that a draw needs. From the CPU, they are the same for every device."""
        numbers = torch.randn(self.steps + 1, *like.shape, generator=random, device=random.device)
        return numbers.to(like.device).transpose(0, 1)

    @batched
    def draw(
        self, start: Tensor, noises: Tensor, asked: Tensor, plain: Tensor, insistence: float, strength: float
    ) -> Tensor:
        """New samples, or with a `strength` under 1 variations of `start`.

        `asked` and `plain` are the `(b, width)` conditions with and without a brief.
        """
        with mixed_precision(start.device) if self.coarse and start.is_cuda else nullcontext():
            return self.graphs.run(
                (insistence, strength),
                partial(self._sample, insistence, strength),
                start,
                noises,
                asked,
                plain,
            )

    def _sample(
        self, insistence: float, strength: float, start: Tensor, noises: Tensor, asked: Tensor, plain: Tensor
    ) -> Tensor:
        def network_at(sigma: float) -> RawNetwork:
            guidance = self.guidance * (_GUIDED[0] < sigma < _GUIDED[1])
            return partial(self._guided, asked, plain, insistence, guidance)

        levels = levels_for(self.steps, strength, self.lowest)
        noise = iter(noises.unbind(1)).__next__
        return sample(
            network_at,
            levels,
            noise,
            self.churn,
            start if strength < 1 else None,
            self.weighting,
            self.churn_below,
        )

    def _guided(
        self, asked: Tensor, plain: Tensor, insistence: float, guidance: float, noisy: Tensor, level: Tensor
    ) -> Tensor:
        """In one pass. An insistence of 0 is the plain network, 1 the asked one, and more goes beyond it."""
        told = [asked] + [plain] * (insistence != 1) + [torch.zeros_like(plain)] * (guidance != 0)
        if len(told) == 1:
            return self.transformer(noisy, level, asked)
        weak = len(noisy) * (guidance != 0)
        raw = (
            self.transformer(torch.cat([noisy] * len(told)), level, torch.cat(told), weak)
            .float()
            .chunk(len(told))
        )
        strong = raw[0] if insistence == 1 else raw[1].lerp(raw[0], insistence)
        return raw[-1].lerp(strong, 1 + guidance) if guidance else strong
