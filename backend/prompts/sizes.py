"""Choosing a shape's size, from what is typical and from what the request and the prompt ask for."""

from collections.abc import Callable

import numpy as np
import torch

from .conditioning import PromptCondition

_CANDIDATES = 150
_TOLERANCE = 0.1
"""The standard deviation allowed between a candidate's log length and a given one."""


def choose_size(
    given: np.ndarray,
    sample_size: Callable[[], np.ndarray],
    prompt: PromptCondition | None,
    random: torch.Generator,
) -> np.ndarray:
    """Return the `given` width, depth and height, with each zero replaced by a length that suits the rest."""
    known = given > 0
    if known.all():
        return given
    if prompt is None and not known.any():
        return sample_size()
    sizes = np.array([sample_size() for _ in range(_CANDIDATES)])
    log_weights = torch.from_numpy(-np.square(np.log(sizes[:, known] / given[known]) / _TOLERANCE).sum(1) / 2)
    sizes[:, known] = given[known]
    if prompt:
        log_weights += prompt.size_log_weights(torch.from_numpy(sizes))
    return sizes[int(torch.multinomial(log_weights.softmax(0), 1, generator=random))]
