"""The interface of a part's geometry, and every kind of component that implements it."""

from typing import ClassVar, Protocol, Self

import numpy as np

from ..geometry.mesh import Mesh
from .bay import Carcass, Drawer, Front, Tray
from .board import Board
from .cushion import Cushion
from .duvet import Duvet
from .hardware import Hardware
from .lathe import Lathe
from .loft import Loft
from .rolled_arm import RolledArm
from .shell import Shell
from .sweep import Sweep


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


KINDS: dict[str, type[Component]] = {
    kind.KIND: kind
    for kind in (
        Loft,
        Cushion,
        RolledArm,
        Duvet,
        Front,
        Tray,
        Drawer,
        Carcass,
        Hardware,
        Lathe,
        Sweep,
        Board,
        Shell,
    )
}
