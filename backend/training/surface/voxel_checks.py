"""Pieces and stance of whole batches of fields, judged on the grid. Meshing would take ten times as long."""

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
    """Which fields, or right halves of fields, are one piece, and still are when lowered by the margin."""
    with ThreadPoolExecutor() as threads:
        verdicts = list(threads.map(_one_piece, ((values > 0).byte() + (values > margin)).cpu().numpy()))
    return torch.tensor(verdicts, device=values.device)


def _one_piece(levels: np.ndarray) -> bool:
    """A half is whole with its mirror image only if it reaches the mirror."""
    firm = levels > 1
    reaches = len(levels) == CELLS or firm[0].any()
    return bool(reaches and ndimage.label(firm)[1] == 1 and ndimage.label(levels > 0)[1] == 1)


def steady(values: Tensor, size: Tensor, margin: float) -> Tensor:
    """Which stand, on feet where the field is above the margin."""
    solid, places = (values[:, ::2, ::2, ::2] > 0).float(), field.centres(CELLS, values.device)
    profiles = torch.stack([solid.sum(dim=axes) for axes in ((2, 3), (1, 3), (1, 2))], dim=1)
    centre = profiles @ places[::2] / profiles.sum(dim=2).clamp(min=1) * size
    angles = torch.arange(32, device=values.device) * math.pi / 16
    directions = torch.stack([angles.cos(), angles.sin()])
    plan = torch.cartesian_prod(places, places) * size[:, None, :2] - centre[:, None, :2]
    reach = (plan @ directions).masked_fill(~(values[..., 0] > margin).flatten(1)[..., None], -1).amax(dim=1)
    return reach.amin(dim=1) > math.tan(math.radians(STEADY_DEGREES)) * centre[:, 2]
