"""The learned shapes of leaves: diffusion over lofts, given a part's label, size and place."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...components.loft import CODE_LENGTH, Loft
from ...diffusion.transformer import Transformer
from ...nn.checkpoint import Network
from ...nn.layers import fourier_features, mlp
from ...nn.mixture import Mixture
from ...shape import STYLE
from .node_table import GLOBAL_POSE

_BOX = torch.tensor(Loft().code[1:], dtype=torch.float32)
_SCALE = 2.5


def to_vectors(codes: Tensor) -> Tensor:
    """Return `(n, CODE_LENGTH)` loft codes as `(n, 1, CODE_LENGTH + 2)` numbers of about unit size."""
    axis = nn.functional.one_hot(codes[:, 0].long(), 3) - 1 / 3
    return _SCALE * torch.cat([2 * axis, codes[:, 1:] - _BOX.to(codes.device)], dim=1)[:, None]


def to_lofts(vectors: Tensor) -> list[Loft]:
    """Return the tidied lofts that the output of `to_vectors` describes."""
    vectors = vectors[:, 0].cpu() / _SCALE
    codes = torch.cat([vectors[:, :3].argmax(dim=1, keepdim=True), vectors[:, 3:] + _BOX], dim=1)
    return [Loft.from_code(code).tidied() for code in codes.numpy().astype(np.float64)]


class LoftPrior(Network):
    """Denoises the loft of one part. Parts on the left are mirrored to the right first."""

    NAME = "part_lofts"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        labels: list[str]
        width: int = 192
        depth: int = 4

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.category = nn.Embedding(len(config.categories), config.width)
        self.label = nn.Embedding(len(config.labels), config.width)
        self.numbers = mlp(GLOBAL_POSE * 3 + STYLE, config.width, config.width)
        self.transformer = Transformer(1, CODE_LENGTH + 2, config.width, config.depth)
        self.styles = Mixture(len(config.categories), STYLE)

    def condition(self, category: Tensor, label: Tensor, global_pose: Tensor, style: Tensor) -> Tensor:
        """Return the denoiser's `(n, width)` conditioning for `n` parts."""
        numbers = self.numbers(torch.cat([fourier_features(global_pose, 1), 3 * style], dim=1))
        return 0.5 * (self.category(category) + self.label(label)) + numbers
