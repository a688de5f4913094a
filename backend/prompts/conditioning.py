"""A prompt as the generators take it, for one category."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..errors import ShapewrightError
from ..shape import Shape
from ..vocabulary import Attribute
from .attributes import DESCRIPTOR, HAS_DESCRIPTOR, SIGNS, AttributeSet, vector_width


def proportions(size: Tensor) -> Tensor:
    """Return `(..., 3)` sizes as two logarithms: width over depth, and height over the footprint's side."""
    width, depth, height = size.log().unbind(-1)
    return torch.stack([width - depth, height - (width + depth) / 2], dim=-1)


@dataclass(frozen=True)
class PromptCondition:
    """The attributes, outline and proportions that a prompt asks for."""

    attribute_set: AttributeSet
    signs: dict[str, int]
    """The sign of each attribute that the prompt mentions: 1 to have it, and -1 for its opposite."""
    cfg_scale: float
    """The weight of classifier-free guidance."""
    descriptor: Tensor | None = None
    """The DCT descriptor of the shape in a picture."""
    proportions: tuple[Tensor, Tensor] | None = None
    """The mean and the standard deviation of the `proportions`."""

    @property
    def attributes(self) -> list[tuple[Attribute, int]]:
        """The definition and the sign of each attribute that is asked about."""
        return [(self.attribute_set.vocabulary.attributes[name], sign) for name, sign in self.signs.items()]

    @property
    def asymmetric(self) -> bool:
        """Whether it asks for a shape with no mirror symmetry."""
        return any(attribute.asymmetric and sign > 0 for attribute, sign in self.attributes)

    def vector(self, names: Sequence[str] | None) -> Tensor:
        """Return the conditioning vector for a network that knows these attributes."""
        if names is None:
            raise ShapewrightError("This model pack was trained without prompts.")
        vector = torch.zeros(vector_width(names))
        vector[SIGNS] = torch.tensor([self.signs.get(name, 0) for name in names])
        if self.descriptor is not None:
            vector[DESCRIPTOR], vector[HAS_DESCRIPTOR] = self.descriptor, 1
        return vector

    def with_stronger_guidance(self, failed_draws: int) -> "PromptCondition":
        """Return a copy whose `cfg_scale` grows with each rejected sample, as rare attributes need."""
        return replace(self, cfg_scale=self.cfg_scale * min(1 + 0.3 * failed_draws, 3.5))

    def missed_by(self, shape: Shape) -> list[str]:
        """Return the names of the requested attributes that a shape does not match."""
        labels = {part.label for part in shape.root.walk()} if shape.root.children else None
        measured = self.attribute_set.of_shape(shape.meshes(), labels)[SIGNS].tolist()
        found = dict(zip(self.attribute_set.names, measured, strict=True))
        return [name for name, sign in self.signs.items() if found[name] != sign]

    def size_log_weights(self, sizes: Tensor) -> Tensor:
        """Return `(n,)` log importance weights that favour the `(n, 3)` sizes with these proportions.

        Sizes are discounted by their own density, so that common proportions do not win by number alone.
        """
        if self.proportions is None:
            return sizes.new_zeros(len(sizes))
        own, (mean, deviation) = proportions(sizes), self.proportions
        fit = -((own - mean) / deviation).square().sum(dim=1) / 2
        density = (-(torch.cdist(own / deviation, own / deviation) ** 2)).exp().sum(dim=1)
        return self.cfg_scale * (fit - density.log() / 2)
