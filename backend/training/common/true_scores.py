"""The full checker's scores of generated samples, from which the estimators learn."""

from functools import cache

import numpy as np
import torch

from ...checks.body import Body
from ...checks.checker import Checker
from ...errors import ShapewrightError
from ...geometry.mesh import Mesh
from ...pack import Pack


@cache
def _checker() -> Checker:
    return Checker(torch.device("cpu"), Pack.open())


def true_scores(meshes: list[Mesh], with_physical: bool) -> tuple[float, float]:
    """Return the physical and geometric scores. Unless `with_physical`, the slow first one is NaN."""
    body = Body.of(meshes)
    try:
        physical = _checker().physical(body) if with_physical else np.nan
    except ShapewrightError:
        physical = 0.0
    return physical, _checker().geometric(body.watertight)
