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
"""The most elements."""


def analysed(body: Body, elements: int) -> ElasticBody:
    """The body's largest piece."""
    return ElasticBody(VolumeMesh.of(body.pieces[0], body.closed, elements))


def spectrum(body: ElasticBody) -> np.ndarray:
    """What `StressNetwork` reads: the logarithms of the volume, and of the eigenvalues times it."""
    return np.log(body.volume * np.append(1, body.modes[0]))


def peak(stresses: np.ndarray) -> float:
    """The mean of the highest hundredth. The very highest is at a sharp corner, and has no limit."""
    return float(np.sort(stresses)[-1 - len(stresses) // 100 :].mean())


class StressNetwork(Network):
    """A two-layer MLP from the eigenvalues to the logarithm of the worst-case stress.

    A linear term beside it carries the trend on to shapes that are frailer than any it has seen.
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
        """`(b, MODES + 1)` to `(b,)`."""
        first = (spectra[:, :2] + 5) / 3
        # A soft mode that stands alone is a weak joint, so the gaps say more than the values.
        gaps = (spectra[:, 1:].diff(dim=1) + 0.05).log() + 1.5
        return (
            7
            + self.trend(first)[:, 0]
            + self.rest(torch.cat([first, gaps, spectra[:, 6::3] / 3 + 1], dim=1))[:, 0]
        )

    def score(self, log_stress: Tensor | float) -> Tensor:
        """`sigma / (sigma + stress)`: 1 for no stress, and a half at the midpoint `sigma`."""
        return (self.log_midpoint - log_stress).sigmoid()
