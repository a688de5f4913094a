"""CUDA graphs: a sampler makes thousands of small launches, and a graph makes them as one."""

import logging
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

log = logging.getLogger(__name__)

_MOST_GRAPHS, _MOST_TOKENS = 24, 256
"""With more tokens than this, the arithmetic outweighs the launches."""

Function = Callable[..., Tensor]


class Graphs:
    """Records a function when it is asked for a second time with the same key and shapes."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Function | None] = {}

    def run(self, key: Hashable, function: Function, *inputs: Tensor) -> Tensor:
        """`function(*inputs)`. The first input is `(b, tokens, channels)`, and the key names all else."""
        if not inputs[0].is_cuda or inputs[0].shape[:2].numel() > _MOST_TOKENS:
            return function(*inputs)
        key = (key, *(each.shape for each in inputs))
        known = (self._known.pop(key) or _recorded(function, inputs)) if key in self._known else None
        self._known[key] = known
        if len(self._known) > _MOST_GRAPHS:
            del self._known[next(iter(self._known))]
        return (known or function)(*inputs)


def _recorded(function: Function, inputs: tuple[Tensor, ...]) -> Function:
    graph, places = torch.cuda.CUDAGraph(), [each.clone() for each in inputs]
    try:
        with torch.cuda.graph(graph):
            output = function(*places)
    except RuntimeError as error:
        log.warning("No CUDA graph could be recorded (%s), so sampling is slower.", error)
        return function

    def replay(*new: Tensor) -> Tensor:
        for place, each in zip(places, new, strict=True):
            place.copy_(each)
        graph.replay()
        return output.clone()

    return replay
