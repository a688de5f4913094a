"""The interface of everything that can be a part's geometry."""

from typing import ClassVar, Protocol, Self

import numpy as np

from .loft import Loft
from .mesh import Mesh


class Component(Protocol):
    """A shape that fits a box of any size, and that a short code describes."""

    KIND: ClassVar[str]
    """The name under which shape files store it."""

    @property
    def code(self) -> np.ndarray:
        """Its numbers, of which each kind has a fixed count."""

    @classmethod
    def from_code(cls, code: np.ndarray) -> Self:
        """Return the component that a code describes."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        """Return a closed mesh that fills a box of this size about the origin."""


KINDS: dict[str, type[Component]] = {kind.KIND: kind for kind in (Loft,)}
