"""A duvet that lies on a mattress and hangs over its sides and its foot, with no simulation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..geometry.box import Box
from ..geometry.mesh import Mesh
from . import outlines
from .coded import Coded, choice, ranged
from .surfaces import fitted, hemmed, stacked


@dataclass(frozen=True)
class Duvet(Coded):
    """The foot is toward -Y, and the box is as high as the duvet hangs. Lengths are in metres."""

    KIND: ClassVar[str] = "duvet"

    foot: str = choice("hanging", "short")
    """A short duvet stops at the foot of the mattress, clear of a footboard."""
    thickness: float = ranged(0.04, 0.006, 0.07)
    folds: float = ranged(0.05, 0, 0.08)
    """How far the hem swings out."""
    rumple: float = ranged(0.024, 0, 0.04)
    """The height of the unevenness on top."""
    turndown: float = ranged(0.35, 0, 0.6)
    """The length that is folded double at the head; under 0.1 there is none."""
    phase: float = ranged(0.0, 0, 1)
    """Varies where the folds fall."""

    def over(self, mattress: Box, drop: float = 0.25, uncovered: float = 0.5) -> Box:
        """Return the box in which to hang `drop` below an upright mattress's top, clear of the pillows."""
        side = self.thickness + self.folds + 0.012
        above = self.thickness * (1.7 if self.turndown >= 0.1 else 1) + self.rumple
        half = mattress.size / 2
        corners = [
            [-half[0] - side, -half[1] - side * (self.foot == "hanging"), half[2] - drop],
            half + np.array([side, -uncovered, above]),
        ]
        return Box.around(np.array(corners)).placed_in(mattress)

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        # A box too small for the real measures gets a miniature.
        scale = min(1, size[2] / (2.9 * self.thickness + self.rumple + 0.08), size[:2].min() / 0.6)
        thickness, folds, rumple, radius = scale * np.array(
            [self.thickness, self.folds, self.rumple, 0.025 + 0.7 * self.thickness]
        )
        turndown = min(self.turndown, 0.4 * size[1]) * (self.turndown >= 0.1)
        hem = 0.4 * thickness
        side = radius + thickness + folds
        core = np.array([size[0] / 2 - side, size[1] - hem - (side if self.foot == "hanging" else hem)])
        bend = np.pi / 2 * radius
        hang = size[2] - thickness * (1.7 if turndown else 1) - rumple - radius - hem
        skirt = np.append(bend * np.array([1, 2, 3]) / 3, bend + hang * np.array([0.2, 0.45, 0.72, 1]))

        across, along = (max(4, round(detail * min(each, 2.4) / 0.08)) for each in (2 * core[0], core[1]))
        ys = np.linspace(-core[1], 0, along + 1)
        if turndown:
            step = -turndown + thickness * np.array([-0.7, -0.15, 0, 0.3, 0.9]) * min(
                1, turndown / thickness / 2
            )
            ys = np.sort(
                np.append(ys[(ys < step[0] - hem / 2) | (ys > step[-1] + hem / 2) | (ys == 0)], step)
            )
        xs = np.concatenate(
            [-core[0] - skirt[::-1], np.linspace(-core[0], core[0], across + 1), core[0] + skirt]
        )
        cloth = outlines.lattice(xs, np.append(-core[1] - skirt[::-1], ys) if self.foot == "hanging" else ys)
        inside = np.clip(cloth, -core, core)
        past = np.abs(cloth - inside).max(axis=2)
        _, outward = outlines.rounded(cloth, core)
        angle = np.minimum(past / radius, np.pi / 2)
        fallen = np.maximum(past - bend, 0)

        x, y = np.moveaxis(inside + 0.16 * outward, 2, 0)
        phase = 2 * np.pi * self.phase
        around = np.abs(x) + y + 0.1 * np.sign(x) * np.abs(x)
        wave = np.sin(19 * around + 1.7 * np.sin(6.1 * around + phase) + 3 * phase)
        cornering = 2 * np.abs(outward.prod(axis=2))
        swing = folds * fallen / hang * np.maximum(0.5 + 0.5 * wave, cornering**2)
        reach = radius * np.sin(angle) + swing
        bottom = stacked(inside + outward * reach[..., None], radius * np.cos(angle) - fallen)

        x, y = cloth[..., 0], cloth[..., 1]
        ridges = np.sin(9 * x + 11 * y + 2.2 * np.sin(4 * x - 3 * y + phase))
        bumps = 0.5 + 0.25 * ridges + 0.25 * np.sin(11 * y - 6 * x + 2 * np.sin(5 * x + 2 * phase))
        loft = thickness + rumple * bumps * (0.3 + 0.7 * np.cos(angle)) * (1 - fallen / hang)
        if turndown:
            loft += 0.7 * thickness * np.interp(y, step, [0, 0, 0.55, 0.88, 1]) * (0.4 + 0.6 * np.cos(angle))
        top = bottom + loft[..., None] * stacked(outward * np.sin(angle)[..., None], np.cos(angle))
        return fitted(hemmed(top, bottom, cloth, hem), size)
