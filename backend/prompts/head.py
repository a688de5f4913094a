"""A small network from SigLIP's embedding to a category, traits, proportions and a sketch.

The denoisers see the embedding through it. A few thousand shapes are too few for them to learn 768
numbers from, but enough for these few dozen, and so wording that is new to them still works.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..nn.checkpoint import Network
from ..nn.layers import HiddenLinear, zero_init
from .attributes import DESCRIPTOR_WIDTH
from .siglip import WIDTH

WORDS, PICTURE = 0, 1


class AttributePrediction(NamedTuple):
    """What an embedding says of a shape in a given category."""

    shifts: Tensor
    """For each trait, the change in its log odds."""
    mean: Tensor
    log_spread: Tensor
    descriptor: Tensor


class PromptHead(Network):
    """Words and pictures lie apart in SigLIP's space, so each has its own first layer."""

    NAME = "prompt_reader"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        attributes: list[str]
        things: int
        """How many names of things are kept, to recognize pictures by."""
        width: int = 192

    centre: Tensor
    base_odds: Tensor
    thing_category: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        count, width = len(config.categories), config.width
        self.widths = [len(config.attributes), 2, 2, DESCRIPTOR_WIDTH]
        self.inputs = nn.ModuleList(HiddenLinear(WIDTH, width) for _ in (WORDS, PICTURE))
        self.dropout = nn.Dropout(0.15)
        self.category = nn.Sequential(nn.SiLU(), nn.Linear(width, count + 1))  # The last is anything else.
        self.given = nn.Embedding(2 * count, width)
        self.shape = nn.Sequential(
            nn.SiLU(), HiddenLinear(width, width), nn.SiLU(), zero_init(nn.Linear(width, sum(self.widths)))
        )
        self.things = HiddenLinear(WIDTH, config.things, bias=False)
        self.register_buffer("thing_category", torch.zeros(config.things))
        self.register_buffer("centre", torch.zeros(2, WIDTH))
        self.register_buffer("base_odds", torch.zeros(count, len(config.attributes)))

    def forward(self, embeddings: Tensor, modality: int) -> Tensor:
        """`(b, WIDTH)` embeddings of one kind to hidden features."""
        return self.inputs[modality](self.dropout((embeddings - self.centre[modality]) * WIDTH**0.5))

    def predict_attributes(self, hidden: Tensor, modality: int, category: Tensor) -> AttributePrediction:
        """Of shapes in these `(b,)` categories."""
        return AttributePrediction(
            *self.shape(self.dropout(hidden) + 0.5 * self.given(2 * category + modality))
            .float()
            .split(self.widths, 1)
        )

    def zero_shot_logits(self, embeddings: Tensor) -> Tensor:
        """SigLIP's own logits for pictures, against the nearest name of each category and of the rest."""
        logits = 117 * self.things(embeddings).float()
        lowest = logits.new_full((len(logits), len(self.config.categories) + 1), -1e4)
        return lowest.scatter_reduce(1, self.thing_category.long().expand_as(logits), logits, "amax")
