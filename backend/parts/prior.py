"""Diffusion over the per-depth codes, in place of the paper's unit Gaussian."""

from dataclasses import dataclass

from torch import Tensor, nn

from ..diffusion.edm import RawNetwork
from ..diffusion.transformer import Transformer
from ..mixture import Mixture
from ..weights import Network
from .network import Context
from .nodes import DEPTHS, Nodes


class CodePrior(Network):
    """Denoises one depth's code, given the labels and boxes down to that depth."""

    NAME = "part_prior"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        labels: list[str]
        code: int = 40
        width: int = 192
        depth: int = 4
        prompt_width: int = 0

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.context = Context(len(config.labels), len(config.categories), config.width, config.prompt_width)
        self.depth = nn.Embedding(DEPTHS, config.width)
        self.transformer = Transformer(1, config.code, config.width, config.depth)
        self.log_sizes = Mixture(len(config.categories), 3)

    def given(self, nodes: Nodes, category: Tensor, tree: Tensor, depth: Tensor) -> RawNetwork:
        """The denoiser of `(n, 1, code)` codes, for these `(n,)` trees and depths."""
        condition = 0.5 * self.context(nodes, category)[tree, depth] + self.depth(depth)
        return lambda noisy, level: self.transformer(noisy, level, condition)
