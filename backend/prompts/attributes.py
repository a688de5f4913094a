"""The attribute vector, which conditions a denoiser on a prompt.

It starts with a sign for each attribute: 1 for yes, -1 for no and 0 for either. Then come a coarse descriptor
of the whole shape, a flag for whether there is one, and a flag for training shapes that are spliced from two.
Each network records the names of its attributes, so packs can have different ones.
"""

import math
from collections.abc import Collection, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ..errors import require_among
from ..geometry.mesh import Mesh, concatenate
from ..geometry.voxels import solidify
from ..vocabulary import Vocabulary
from .detectors import CELLS, detect

_FREQUENCIES = (2, 3, 4)
DESCRIPTOR_WIDTH = math.prod(_FREQUENCIES)
EXTRA_WIDTH = DESCRIPTOR_WIDTH + 2
# Counted from the end, these hold for any number of attributes.
SIGNS, DESCRIPTOR, HAS_DESCRIPTOR, SPLICED = slice(None, -EXTRA_WIDTH), slice(-EXTRA_WIDTH, -2), -2, -1


def vector_width(names: Sequence[str] | None) -> int:
    """Return the length of the vector for these attributes. A network with no list takes no vector."""
    return 0 if names is None else len(names) + EXTRA_WIDTH


class AttributeSet:
    """A vocabulary's attributes, and how to measure them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.names = vocabulary, list(vocabulary.attributes)

    def applicable(self, categories: Collection[str]) -> Tensor:
        """Return a mask for each category's vectors, which is 0 at the attributes that it does not have."""
        own = [self.vocabulary.category(category).attributes for category in categories]
        mask = torch.tensor([[name in names for name in self.names] for names in own]).float()
        return functional.pad(mask, (0, EXTRA_WIDTH), value=1)

    def measure(self, solids: Tensor, labels: Collection[str] | None = None) -> Tensor:
        """Return the vectors of `(b, CELLS, CELLS, CELLS) bool` solids that fill the grid and face -Y.

        `labels` are those of their parts. Without them, attributes that a label shows are left at 0.
        """
        vectors = torch.zeros(len(solids), vector_width(self.names), device=solids.device)
        detected = detect(solids)
        for column, attribute in enumerate(self.vocabulary.attributes.values()):
            if attribute.detector:
                require_among("detector", attribute.detector, list(detected))
                yes, no = detected[attribute.detector]
                vectors[:, column] = yes.float() - (no & ~yes).float()
            elif labels:
                vectors[:, column] = 1 if attribute.label in labels else -1
        vectors[:, DESCRIPTOR], vectors[:, HAS_DESCRIPTOR] = _dct_descriptor(solids), 1
        return vectors

    def of_shape(self, meshes: Sequence[Mesh], labels: Collection[str] | None = None) -> Tensor:
        """Voxelize one shape's meshes, and return its attribute vector."""
        solid = torch.from_numpy(solidify(concatenate(meshes), CELLS).copy())
        return self.measure(solid[None], labels)[0]


def _dct_descriptor(solids: Tensor) -> Tensor:
    """Return the `(b, DESCRIPTOR_WIDTH)` lowest DCT coefficients of the solids, scaled alike."""
    coarse = solids.reshape(-1, 16, 4, 16, 4, 16, 4).any(6).any(4).any(2).float()
    position = (torch.arange(16, device=solids.device) + 0.5) * math.pi / 16
    x, y, z = (
        (torch.arange(count, device=solids.device)[:, None] * step * position).cos()
        for count, step in zip(_FREQUENCIES, (2, 1, 1), strict=True)
    )
    with torch.autocast(solids.device.type, enabled=False):
        terms = torch.einsum("bxyz,ix,jy,kz->bijk", coarse, x, y, z).flatten(1) / 16**3
    return torch.cat([4 * terms[:, :1] - 2, 12 * terms[:, 1:] / terms[:, :1].clamp(min=0.05).sqrt()], dim=1)
