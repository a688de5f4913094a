"""The physical score: from worst-case stress, or from the paper's estimate of it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.checkpoint import Network
from ...nn.layers import HiddenLinear
from ..body import Body
from ..fem.elasticity import MODES, ElasticBody
from ..fem.volume_mesh import VolumeMesh

FAST, ACCURATE = 360, 1000
"""The element budgets of the two modes of checking."""


def analysed(body: Body, elements: int) -> ElasticBody:
    """Return the finite-element model of the body's largest piece, with about this many elements."""
    return ElasticBody(VolumeMesh.of(body.pieces[0], body.closed, elements))


def spectrum(body: ElasticBody) -> np.ndarray:
    """Return `StressNetwork`'s input: the log volume, then the log of each eigenvalue times the volume."""
    return np.log(body.volume * np.append(1, body.modes[0]))


def peak(stresses: np.ndarray) -> float:
    """Return the mean of the highest 1% of stresses. The maximum is at a sharp corner, and unbounded."""
    return float(np.sort(stresses)[-1 - len(stresses) // 100 :].mean())


class StressNetwork(Network):
    """A two-layer MLP from the eigenvalues to the logarithm of the worst-case stress.

    A linear term beside it extrapolates to shapes that are weaker than any in its training data.
    """

    NAME = "checker_stress"

    @dataclass(frozen=True)
    class Config:
        width: int = 128

    log_midpoint: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.trend = nn.Linear(2, 1)
        self.rest = nn.Sequential(
            HiddenLinear(MODES + 4, config.width), nn.Tanh(), nn.Linear(config.width, 1)
        )
        self.register_buffer("log_midpoint", torch.zeros(()))

    def forward(self, spectra: Tensor) -> Tensor:
        """Map `(b, MODES + 1)` spectra to `(b,)` log stresses."""
        first = (spectra[:, :2] + 5) / 3
        # A soft mode that stands alone is a weak joint, so the gaps say more than the values.
        gaps = (spectra[:, 1:].diff(dim=1) + 0.05).log() + 1.5
        return (
            7
            + self.trend(first)[:, 0]
            + self.rest(torch.cat([first, gaps, spectra[:, 6::3] / 3 + 1], dim=1))[:, 0]
        )

    def score(self, log_stress: Tensor | float) -> Tensor:
        """Return `sigma / (sigma + stress)`: 1 for no stress, and a half at the midpoint `sigma`.

        GPLD3D prints `stress / (sigma + stress)`, which would rate weaker shapes higher.
        """
        return (self.log_midpoint - log_stress).sigmoid()
