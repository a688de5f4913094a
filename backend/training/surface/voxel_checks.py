"""Connectivity and stability of whole batches of fields, judged on the grid without meshing."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ...geometry.voxels import CELLS
from ...pipeline.rejection import STEADY_DEGREES
from ...surface import field


def whole(values: Tensor, margin: float) -> Tensor:
    """Return a mask of the fields (or +x halves) that are one piece, even when lowered by the margin."""
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(_one_piece, ((values > 0).byte() + (values > margin)).cpu().numpy()))
    return torch.tensor(results, device=values.device)


def _one_piece(levels: np.ndarray) -> bool:
    """Return whether both thresholds give one piece. A half must also reach the mirror plane."""
    core = levels > 1
    reaches = len(levels) == CELLS or core[0].any()
    return bool(reaches and ndimage.label(core)[1] == 1 and ndimage.label(levels > 0)[1] == 1)


def steady(values: Tensor, size: Tensor, margin: float) -> Tensor:
    """Return a mask of the fields that tip at over `STEADY_DEGREES`, on feet that are above the margin."""
    solid, positions = (values[:, ::2, ::2, ::2] > 0).float(), field.centres(CELLS, values.device)
    profiles = torch.stack([solid.sum(dim=axes) for axes in ((2, 3), (1, 3), (1, 2))], dim=1)
    centre = profiles @ positions[::2] / profiles.sum(dim=2).clamp(min=1) * size
    angles = torch.arange(32, device=values.device) * math.pi / 16
    directions = torch.stack([angles.cos(), angles.sin()])
    plan = torch.cartesian_prod(positions, positions) * size[:, None, :2] - centre[:, None, :2]
    support = (
        (plan @ directions).masked_fill(~(values[..., 0] > margin).flatten(1)[..., None], -1).amax(dim=1)
    )
    return support.amin(dim=1) > math.tan(math.radians(STEADY_DEGREES)) * centre[:, 2]
