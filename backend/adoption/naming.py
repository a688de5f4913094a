"""Names and groups for a piece's members, from their places and proportions. The rules are in naming.toml."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from ..errors import ShapewrightError
from ..geometry.box import Box
from ..geometry.mesh import Mesh, sample_surface
from .fitting import Fit

TRIM = "trim"
"""The label of screws, buttons and piping, which keep their own mesh."""
Measure = Literal[
    "side", "inner", "front", "back", "middle", "bottom", "top", "front_top",
    "across", "along", "width", "depth", "height",
    "thickness", "girth", "length", "aspect", "steepness", "wheel",
]  # fmt: skip
_RATIOS = ("width", "depth", "height", "thickness", "girth", "length", "aspect")
"""These are compared by their logarithms."""
_SLACK, _RATIO_SLACK = 0.1, 0.35


class Role(Struct, frozen=True, forbid_unknown_fields=True):
    """One way in which a member can belong to a piece. naming.toml describes the fields."""

    label: str
    group: str
    where: dict[Measure, tuple[float, float]]
    kinds: tuple[str, ...] = ()
    cost: float = 0.0

    def misfit(self, measures: dict[Measure, float]) -> float:
        """Return how badly a member with these measures suits the role."""
        total = self.cost
        for name, (low, high) in self.where.items():
            value = measures[name]
            nearest = min(max(value, low), high)
            total += abs(
                np.log(value / nearest) / _RATIO_SLACK if name in _RATIOS else (value - nearest) / _SLACK
            )
        return total


class Assembly(Struct, frozen=True, forbid_unknown_fields=True):
    """How a door or a drawer collects the members that move with it."""

    takes: tuple[str, ...]
    reach: tuple[float, float, float]
    kinds: tuple[str, ...] = ()


class Layout(Struct, frozen=True, forbid_unknown_fields=True):
    """The roles of a category's members."""

    sets: tuple[str, ...]
    deck: str
    swaps: tuple[str, ...]


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of naming.toml."""

    counted: tuple[str, ...]
    paired: tuple[str, ...]
    merged: dict[str, float]
    assemblies: dict[str, Assembly]
    categories: dict[str, Layout]
    roles: dict[str, tuple[Role, ...]]

    def roles_of(self, category: str) -> list[Role]:
        """Return the roles that a category's members can have."""
        if category not in self.categories:
            known = ", ".join(self.categories)
            raise ShapewrightError(f"The parts of a {category!r} cannot be named. Choose one of {known}.")
        return [role for name in self.categories[category].sets for role in self.roles[name]]


@cache
def rules() -> Rules:
    """Return the naming rules."""
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=Rules)


def deck_height(mesh: Mesh) -> float:
    """Return the height of what is seen from above, just before the middle: a seat, a top or a mattress."""
    points = sample_surface(mesh, 30_000)[0]
    low, high = mesh.bounds
    cells = np.floor(((points - low) / (high - low + 1e-9))[:, :2] * 12).astype(int)
    central = ((cells >= [3, 2]) & (cells < [9, 7])).all(axis=1)
    tops = np.full(144, -np.inf)
    np.maximum.at(tops, cells[central] @ [12, 1], points[central, 2])
    return float(np.median(tops[np.isfinite(tops)]) if central.any() else high[2])


def measure(fit: Fit, whole: Box, deck: float) -> dict[Measure, float]:
    """Return the measures, which naming.toml defines, of a member of the whole piece."""
    bounds, box = fit.piece.mesh.bounds, fit.box
    (left, front, _), (right, back, _) = whole.to_unit(bounds)
    seat = max(deck - whole.low[2], 0.05 * whole.size[2])
    rise = max(whole.size[2] - seat, 0.5 * seat)
    points = fit.piece.probes
    foremost = points[points[:, 1] <= points[:, 1].min() + 0.5 * np.ptp(points[:, 1])]
    heights = np.append(bounds[:, 2], foremost[:, 2].max()) - whole.low[2]
    bottom, top, front_top = np.where(heights < seat, heights / seat, 1 + (heights - seat) / rise)
    width, depth, height = np.maximum(bounds[1] - bounds[0], 0.002)
    thickness, girth, length = np.sort(box.size)
    return {
        "side": abs(left + right) / 2,
        "inner": max(left, -right),
        "front": front,
        "back": back,
        "middle": (front + back) / 2,
        "bottom": bottom,
        "top": top,
        "front_top": front_top,
        "across": (right - left) / 2,
        "along": (back - front) / 2,
        "width": width,
        "depth": depth,
        "height": height,
        "thickness": thickness,
        "girth": girth,
        "length": length,
        "aspect": width / height,
        "steepness": height / float(np.linalg.norm([width, depth, height])),
        "wheel": float(_is_wheel(fit)),
    }


def _is_wheel(fit: Fit) -> bool:
    """Say whether a member is round about a level axis, and no longer along it than across."""
    points, box = fit.piece.probes, fit.box
    for axis in (0, 1):
        across = np.delete(box.size, axis)
        even = across.min() > 0.88 * max(across.max(), 0.8 * box.size[axis])
        if even and np.hypot(*np.delete(box.to_unit(points), axis, axis=1).T).max() < 1.1:
            return True
    return False


def best_role(roles: Sequence[Role], measures: dict[Measure, float]) -> Role:
    """Return the role that suits a member best; of equals, the first."""
    return min(roles, key=lambda role: role.misfit(measures))
