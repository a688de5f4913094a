"""A sofa's rolled arm: a padded wall under a bolster, which runs from front to back."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, ranged
from .surfaces import fitted, own_size, stacked, tube


@dataclass(frozen=True)
class RolledArm(Coded):
    """The roll is as wide as the box. Lengths are in metres."""

    KIND: ClassVar[str] = "rolled_arm"

    wall: float = ranged(0.62, 0.4, 0.95)
    """The width of the wall, as a fraction of the roll's."""
    overhang: float = ranged(1.0, -1, 1)
    """The roll hangs over toward +X at 1, toward -X at -1, and equally at 0."""
    edge: float = ranged(0.014, 0.004, 0.03)
    """The radius around the front and the back."""
    piping: float = ranged(0.004, 0, 0.008)
    """The radius of the cord around the front and the back; under 1.5 mm there is none."""

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        width, height, length = own_size(size, 1)
        radius, rise = width / 2, min(0.46 * width, 0.35 * height)
        edge = min(self.edge, 0.3 * self.wall * min(radius, rise), 0.1 * length)
        cord = min(self.piping, 0.5 * edge) * (self.piping >= 0.0015)

        # Both sides of the outline have points at the same heights, which the caps join.
        count = 2 * outlines.quarter_count(radius / 3, detail)
        angles = (np.arange(count) + 0.5) * np.pi / count
        levels = np.append(height - rise + rise * np.cos(angles), [height - 2.2 * rise, 0.3 * rise, 0])
        roll = np.append(radius * np.sin(angles), [0, 0, 0])
        sides = []
        for sign in (-1, 1):
            wall = radius * (self.wall - sign * self.overhang * (1 - self.wall))
            reach = np.where(levels < height - rise, np.maximum(roll, max(wall, 0.1 * radius)), roll)
            sides.append(np.column_stack([sign * reach, levels]))
        outline = np.concatenate([sides[0], sides[1][::-1]])

        # The ends shrink by scaling, which cannot fold the outline as an offset would in the neck.
        turn = np.radians([0, 12, 40, 68, 90])
        insets, depths = edge * (1 - np.sin(turn)), edge * (1 - np.cos(turn))
        if cord:
            bead = np.radians([36, 72, 108, 144, 180])
            insets = np.append(insets, -cord * np.sin(bead))
            depths = np.append(depths, edge + cord * (1 - np.cos(bead)))
        centre = np.array([outline[count + 2 : count + 4, 0].mean(), height / 2])
        rings = outline - insets[:, None, None] * (outline - centre) / [radius, height / 2]
        rings[..., 1] = np.maximum(rings[..., 1], 0)  # The arm stands on its underside, not on the cord.
        along = np.concatenate([depths, length - depths[::-1]])
        mesh = tube(stacked(np.concatenate([rings, rings[::-1]]), along), seams=[count + 2, count + 3])
        return fitted(mesh, size, 1)
