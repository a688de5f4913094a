"""Every kind of component, by the name that is stored beside its code."""

from .bay import Carcass, Drawer, Front
from .board import Board
from .coded import Coded
from .cushion import Cushion
from .duvet import Duvet
from .hardware import Hardware
from .lathe import Lathe
from .loft import Loft
from .rolled_arm import RolledArm
from .shell import Shell
from .sweep import Sweep

_CLASSES: list[type[Loft] | type[Coded]] = [
    Loft,
    Cushion,
    RolledArm,
    Duvet,
    Front,
    Drawer,
    Carcass,
    Hardware,
    Lathe,
    Sweep,
    Board,
    Shell,
]
KINDS = {kind.KIND: kind for kind in _CLASSES}
