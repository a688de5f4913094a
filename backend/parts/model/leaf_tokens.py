"""A part tree as the score estimators read it."""

import numpy as np
import torch
from torch import Tensor

from ...nn.layers import fourier_features
from ...shape import Part
from .node_table import GLOBAL_LOG_SIZE, GLOBAL_POSE, global_pose

LEAVES, LEAF_CHANNELS = 40, 3 * (GLOBAL_POSE + 3)
"""The estimators read the largest leaves' boxes and lofts, which stay true through any resampling or edit."""


def leaf_tokens(root: Part) -> Tensor:
    """Return `(LEAVES, LEAF_CHANNELS)` features of the largest leaves, padded with zeros."""
    rows = np.zeros((LEAVES, GLOBAL_POSE + 3), np.float32)
    leaves = sorted(root.leaves(), key=lambda leaf: -leaf.box.volume)
    for row, leaf in zip(rows, leaves, strict=False):
        loft = leaf.loft
        row[:] = [*global_pose(leaf.box, root.slot_box), loft.fullness, loft.roundness, 1]
        row[GLOBAL_LOG_SIZE] = (row[GLOBAL_LOG_SIZE] - np.log(root.slot_box.size.max())) / 1.5 + 1
    return fourier_features(torch.from_numpy(rows), 1)
