"""A trained transformer, and how samples are drawn from it."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from ..runtime.batching import batched
from ..runtime.cuda_graphs import CudaGraphs
from ..runtime.devices import mixed_precision
from .edm import EDM, Step, Weighting, c_noise
from .sampler import levels_for, sample
from .transformer import Transformer

_GUIDED = (0.4, 12)
"""The noise levels at which a shape's structure is decided."""


@dataclass(frozen=True, eq=False)
class GuidedSampler:
    """See `sampler.sample` for the churn."""

    transformer: Transformer
    steps: int
    churn: float
    weighting: Weighting = EDM
    lowest: float = 0.03
    autoguidance_scale: float = 0.0
    """How far to push away from a weaker self, which has no condition and lacks two early blocks.

    That makes the same mistakes, only more so: above all, it drops thin members.
    """
    churn_below: float = math.inf
    allow_bf16: bool = False
    """Whether bfloat16 will do, on CUDA."""
    graphs: CudaGraphs = field(default_factory=CudaGraphs)

    def noises(self, like: Tensor, random: torch.Generator) -> Tensor:
        """`(b, steps + 1, ...)`: all that a draw needs. From the CPU, they are the same for every device."""
        numbers = torch.randn(self.steps + 1, *like.shape, generator=random, device=random.device)
        return numbers.to(like.device).transpose(0, 1)

    @batched
    def sample_batch(
        self, start: Tensor, noises: Tensor, cond: Tensor, uncond: Tensor, cfg_scale: float, strength: float
    ) -> Tensor:
        """New samples, or with a `strength` under 1 variations of `start`.

        `cond` and `uncond` are the `(b, width)` conditions with and without a brief.
        """
        with mixed_precision(start.device) if self.allow_bf16 and start.is_cuda else nullcontext():
            return self.graphs.run(
                (cfg_scale, strength),
                partial(self._sample, cfg_scale, strength),
                start,
                noises,
                cond,
                uncond,
            )

    def _sample(
        self, cfg_scale: float, strength: float, start: Tensor, noises: Tensor, cond: Tensor, uncond: Tensor
    ) -> Tensor:
        levels = levels_for(self.steps, strength, self.lowest)
        conditions = (
            [cond] + [uncond] * (cfg_scale != 1) + [torch.zeros_like(uncond)] * (self.autoguidance_scale != 0)
        )
        sigmas = torch.stack([start.new_full((1,), sigma) for sigma in levels[:-1]])
        adaln_by_step = self.transformer.adaln_params(c_noise(sigmas), torch.cat(conditions))

        def network_at(sigma: float) -> Step:
            autoguidance_scale = self.autoguidance_scale * (_GUIDED[0] < sigma < _GUIDED[1])
            return partial(self._guided, adaln_by_step[levels.index(sigma)], cfg_scale, autoguidance_scale)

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
        self, adaln_params: Tensor, cfg_scale: float, autoguidance_scale: float, noisy: Tensor
    ) -> Tensor:
        """In one pass. An insistence of 0 is the plain network, 1 the asked one, and more goes beyond it."""
        copies = 1 + (cfg_scale != 1) + (autoguidance_scale != 0)
        adaln_params, weak = adaln_params[:, : copies * len(noisy)], len(noisy) * (autoguidance_scale != 0)
        if copies == 1:
            return self.transformer.forward_modulated(noisy, adaln_params)
        raw = (
            self.transformer.forward_modulated(torch.cat([noisy] * copies), adaln_params, weak)
            .float()
            .chunk(copies)
        )
        strong = raw[0] if cfg_scale == 1 else raw[1].lerp(raw[0], cfg_scale)
        return raw[-1].lerp(strong, 1 + autoguidance_scale) if autoguidance_scale else strong
