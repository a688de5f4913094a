"""Sampling from a trained transformer, with classifier-free guidance and autoguidance."""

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

_AUTOGUIDANCE_RANGE = (0.4, 12)
"""Autoguidance applies between these noise levels, where a shape's structure is decided."""


@dataclass(frozen=True, eq=False)
class GuidedSampler:
    """A transformer and its sampling settings. `sampler.sample` explains `churn` and `churn_below`."""

    transformer: Transformer
    steps: int
    churn: float
    weighting: Weighting = EDM
    lowest: float = 0.03
    """The last noise level before zero (EDM's sigma_min)."""
    autoguidance_scale: float = 0.0
    """The weight of autoguidance (Karras et al. 2024).

    The weak model is this network, run unconditionally with blocks 1 and 2 skipped. It makes the same
    mistakes more strongly, such as dropping thin members, so samples are pushed away from it.
    """
    churn_below: float = math.inf
    allow_bf16: bool = False
    """Whether sampling may use bfloat16 on CUDA."""
    graphs: CudaGraphs = field(default_factory=CudaGraphs)

    def noises(self, like: Tensor, random: torch.Generator) -> Tensor:
        """Return all the noise for sampling a `(b, ...)` batch, as `(b, steps + 1, ...)`.

        With a CPU generator, the noise is the same on every device.
        """
        noise = torch.randn(self.steps + 1, *like.shape, generator=random, device=random.device)
        return noise.to(like.device).transpose(0, 1)

    @batched
    def sample_batch(
        self, start: Tensor, noises: Tensor, cond: Tensor, uncond: Tensor, cfg_scale: float, strength: float
    ) -> Tensor:
        """Return new samples shaped like `start`, or variations of it if `strength` is under 1.

        `cond` and `uncond` are the `(b, width)` conditions with and without the attribute vector.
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
            autoguidance_scale = self.autoguidance_scale * (
                _AUTOGUIDANCE_RANGE[0] < sigma < _AUTOGUIDANCE_RANGE[1]
            )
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
        """Return the guided network output, evaluating all the needed conditions in one batch.

        A `cfg_scale` of 0 gives the output for `uncond`, 1 gives that for `cond`, and more extrapolates.
        """
        copies = 1 + (cfg_scale != 1) + (autoguidance_scale != 0)
        adaln_params, weak_rows = (
            adaln_params[:, : copies * len(noisy)],
            len(noisy) * (autoguidance_scale != 0),
        )
        if copies == 1:
            return self.transformer.forward_modulated(noisy, adaln_params)
        outputs = (
            self.transformer.forward_modulated(torch.cat([noisy] * copies), adaln_params, weak_rows)
            .float()
            .chunk(copies)
        )
        guided = outputs[0] if cfg_scale == 1 else outputs[1].lerp(outputs[0], cfg_scale)
        return outputs[-1].lerp(guided, 1 + autoguidance_scale) if autoguidance_scale else guided
