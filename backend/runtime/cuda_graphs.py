"""CUDA graphs, which replay a sampler's thousands of small kernel launches as one.

No graph is ever destroyed. In torch 2.13 that frees the cuBLAS workspace that all the others use, and their
next replay crashes. Instead a process records a limited number, and runs the rest eagerly.
"""

import logging
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

log = logging.getLogger(__name__)

_MAX_GRAPHS = 64
_MAX_TOKENS = 256
"""Larger inputs run eagerly, because a graph saves only the launches and not the arithmetic."""
_KEPT_ALIVE: list[torch.cuda.CUDAGraph] = []
"""Every graph of this process, including those that failed and those whose network is gone."""

Function = Callable[..., Tensor]


class CudaGraphs:
    """A cache that records a function as a graph on its second call with the same key and shapes."""

    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._replays: dict[Hashable, Function] = {}
        self._failed = False

    def run(self, key: Hashable, function: Function, *inputs: Tensor) -> Tensor:
        """Return `function(*inputs)`, by replaying a graph where possible.

        The first input is `(b, tokens, channels)`. The key must identify all else that the result depends on.
        """
        if not inputs[0].is_cuda or inputs[0].shape[:2].numel() > _MAX_TOKENS:
            return function(*inputs)
        modes = torch.is_autocast_enabled("cuda"), torch.is_inference_mode_enabled()
        key = (key, modes, *((each.shape, each.dtype) for each in inputs))
        if key not in self._replays and not self._failed and len(_KEPT_ALIVE) < _MAX_GRAPHS:
            if key in self._seen:
                self._record(key, function, inputs)
            self._seen.add(key)
        return self._replays.get(key, function)(*inputs)

    def _record(self, key: Hashable, function: Function, inputs: tuple[Tensor, ...]) -> None:
        graph, static_inputs = torch.cuda.CUDAGraph(), [each.clone() for each in inputs]
        _KEPT_ALIVE.append(graph)
        # Autocast frees the weights that it has cached, and a replay would still read them.
        caching = torch.is_autocast_cache_enabled()
        torch.set_autocast_cache_enabled(False)
        try:
            with torch.cuda.graph(graph):
                output = function(*static_inputs)
        except RuntimeError as error:
            log.warning("No CUDA graph could be recorded (%s), so sampling is slower.", error)
            torch.cuda.set_stream(torch.cuda.default_stream())  # A failed capture leaves its own stream set.
            self._failed = True
            return
        finally:
            torch.set_autocast_cache_enabled(caching)

        def replay(*new: Tensor) -> Tensor:
            for static, each in zip(static_inputs, new, strict=True):
                static.copy_(each)
            graph.replay()
            return output.clone()

        self._replays[key] = replay
