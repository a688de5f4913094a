"""The benchmarks' own arithmetic."""

from importlib import import_module

import numpy as np
import pytest


@pytest.mark.usefixtures("installed")  # The benchmark renders with Blender, which must be started first.
def test_visual_distance_is_the_unbiased_squared_mmd():
    distance = import_module("bench.visual_distance").visual_distance
    first, second = np.eye(2)[[0, 0]], np.eye(2)[[1, 1, 1]]
    assert distance(first, first) == pytest.approx(0)
    assert distance(first, second) == pytest.approx(2000 * (1 - np.exp(-2)))
    assert distance(np.eye(2), np.eye(2)) == pytest.approx(1000 * (np.exp(-2) - 1))
