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
from .edm import EDM, Step, Weighting, level_code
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
        levels = levels_for(self.steps, strength, self.lowest)
        told = [asked] + [plain] * (insistence != 1) + [torch.zeros_like(plain)] * (self.guidance != 0)
        sigmas = torch.stack([start.new_full((1,), sigma) for sigma in levels[:-1]])
        steerings = self.transformer.steering(level_code(sigmas), torch.cat(told))

        def network_at(sigma: float) -> Step:
            guidance = self.guidance * (_GUIDED[0] < sigma < _GUIDED[1])
            return partial(self._guided, steerings[levels.index(sigma)], insistence, guidance)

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

    def _guided(self, steering: Tensor, insistence: float, guidance: float, noisy: Tensor) -> Tensor:
        """In one pass. An insistence of 0 is the plain network, 1 the asked one, and more goes beyond it."""
        copies = 1 + (insistence != 1) + (guidance != 0)
        steering, weak = steering[:, : copies * len(noisy)], len(noisy) * (guidance != 0)
        if copies == 1:
            return self.transformer.steered(noisy, steering)
        raw = self.transformer.steered(torch.cat([noisy] * copies), steering, weak).float().chunk(copies)
        strong = raw[0] if insistence == 1 else raw[1].lerp(raw[0], insistence)
        return raw[-1].lerp(strong, 1 + guidance) if guidance else strong
