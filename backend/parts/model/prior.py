"""Diffusion over the per-depth codes, in place of the paper's unit Gaussian."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn

from ...diffusion.transformer import Transformer
from ...nn.checkpoint import Network
from ...nn.layers import zero_init
from ...nn.mixture import Mixture
from ...prompts.attributes import vector_width
from .node_table import DEPTHS, NodeTable
from .vae import Context

MAX_BLUR = 0.6


class CodePrior(Network):
    """Denoises one depth's code, given the labels and boxes down to that depth."""

    NAME = "part_prior"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        labels: list[str]
        code: int = 40
        width: int = 192
        depth: int = 6
        attributes: list[str] | None = None
        """The attributes that it is conditioned on. With None, it takes no prompts."""
        weighting: dict[str, Any] = field(default_factory=dict)
        """The fields of the `edm.Weighting` that it was trained under."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.context = Context(
            len(config.labels), len(config.categories), config.width, vector_width(config.attributes)
        )
        self.depth = nn.Embedding(DEPTHS, config.width)
        self.transformer = Transformer(1, config.code, config.width, config.depth)
        self.log_sizes = Mixture(len(config.categories), 3)
        self.blur = zero_init(nn.Linear(1, config.width, bias=False))

    def condition(
        self,
        nodes: NodeTable,
        category: Tensor,
        tree: Tensor,
        depth: Tensor,
        blur: Tensor,
        attribute_vector: Tensor | None = None,
    ) -> Tensor:
        """Return the denoiser's `(n, width)` conditioning for these `(n,)` trees and depths.

        Each tree's `global_pose`s have had noise of the size `blur` added. The more blur, the less a box's
        exact proportions decide what is put in it.
        """
        context = self.context(nodes, category, attribute_vector)[tree, depth]
        return 0.5 * context + self.depth(depth) + self.blur(5 * blur[tree, None])
