"""A small network from SigLIP's embedding to a category, attributes, proportions and a descriptor.

The denoisers are conditioned on its outputs. A few thousand shapes are too few to learn from 768 numbers
directly, but enough for these few dozen, so unfamiliar wording still works.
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
    """What the head predicts about a shape of a given category."""

    shifts: Tensor
    """The change in each attribute's log odds, `(b, attributes)`."""
    mean: Tensor
    """The mean of the `conditioning.proportions`, `(b, 2)`."""
    log_spread: Tensor
    """The logarithm of their standard deviation, `(b, 2)`."""
    descriptor: Tensor


class PromptHead(Network):
    """The head has a first layer for each modality, since text and images lie apart in SigLIP's space."""

    NAME = "prompt_reader"

    @dataclass(frozen=True)
    class Config:
        categories: list[str]
        attributes: list[str]
        things: int
        """The number of object names whose embeddings are kept for zero-shot classification."""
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
        """Map `(b, WIDTH)` embeddings of one modality to `(b, width)` hidden features."""
        return self.inputs[modality](self.dropout((embeddings - self.centre[modality]) * WIDTH**0.5))

    def predict_attributes(self, hidden: Tensor, modality: int, category: Tensor) -> AttributePrediction:
        """Predict from hidden features, given each row's category index, `(b,)`."""
        return AttributePrediction(
            *self.shape(self.dropout(hidden) + 0.5 * self.given(2 * category + modality))
            .float()
            .split(self.widths, 1)
        )

    def zero_shot_logits(self, embeddings: Tensor) -> Tensor:
        """Return SigLIP's `(b, categories + 1)` logits for image embeddings.

        Each is that of the category's best-matching name. The last column is for all other objects.
        """
        logits = 117 * self.things(embeddings).float()
        lowest = logits.new_full((len(logits), len(self.config.categories) + 1), -1e4)
        return lowest.scatter_reduce(1, self.thing_category.long().expand_as(logits), logits, "amax")
