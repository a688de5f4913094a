"""Legs and turnings, and the stretchers between them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...components.board import Board
from ...components.lathe import Lathe
from ...components.loft import STATIONS, Loft
from .choices import Choices, read_table
from .members import Geometry, Member, Point, block, crossbar, mirrored, rod, span

Line = Callable[[float], np.ndarray]
"""The point of a leg's centre line at a height."""

SQUARE_PROFILES = ("square", "tapered", "cabriole")
_PROFILES = read_table("profiles")
_HEIGHTS = (STATIONS + 1) / 2


def turning(c: Choices, family: str, **others: Any) -> Lathe:
    """Return one of a family of turned profiles, with its radii varied a little."""
    name = c.drawn.setdefault(f"{family}_profile", c.random.choice(list(_PROFILES[family])))
    knots, power = _PROFILES[family][name], c["turning_depth"]
    points = zip(knots["heights"], knots["radii"], strict=True)
    return Lathe.through(*((height / 100, (radius / 100) ** power) for height, radius in points), **others)


def _lofted(middles: np.ndarray, halves: np.ndarray, roundness: float) -> Loft:
    ends = np.column_stack([middles - halves, middles + halves])
    return Loft(2, roundness, np.stack([ends, ends], axis=1))


def leg_shape(c: Choices, straight: float) -> tuple[Geometry, float]:
    """Return a leg whose top `straight` share is left for rails, and its foot's share of its width."""
    profile = c.pick("leg_profile")
    if profile in ("square", "round"):
        return Loft(2, float(profile == "round")), 1
    if profile == "tapered":
        halves = np.interp(_HEIGHTS, [0, 1 - straight], [c["foot"], 1])
        return _lofted(0 * halves, halves, 0), c["foot"]
    if profile == "cone":
        return Lathe.through((0, c["foot"]), (1, 1)), c["foot"]
    if profile == "cabriole":
        at = _HEIGHTS / (1 - 0.8 * straight)
        middles = np.interp(at, [0, 0.07, 0.25, 0.55, 0.85, 1], [0.45, 0.4, -0.15, -0.1, 0.2, -0.1])
        halves = np.interp(at, [0, 0.05, 0.16, 0.5, 0.85, 1], [0.4, 0.55, 0.35, 0.48, 0.8, 0.85])
        return _lofted(middles, halves, 0.4), 0.5
    return turning(c, profile, block=straight * (profile == "turned")), 0.55


def leg(c: Choices, top: Point, foot: Point, thickness: float, rails: float = 0) -> Member:
    """Return a leg from a point on the floor to one under a board, with room for `rails` metres of rail."""
    shape, share = leg_shape(c, min((rails + 0.02) / top[2], 0.5))
    lean = math.sin(math.atan2(math.dist(top[:2], foot[:2]), top[2])) * thickness / 2
    ends = (foot[0], foot[1], lean * share), (top[0], top[1], top[2] + lean + 0.001)
    return rod("leg", *ends, thickness, c.pick("frame_role"), shape)


def line(top: Point, foot: Point) -> Line:
    """Return the centre line of a straight leg."""
    start = np.array([foot[0], foot[1], 0])
    return lambda z: start + (top - start) * z / top[2]


def stretchers(c: Choices, front: Line, rear: Line, height: float, thickness: float) -> list[Member]:
    """Return what braces four legs of this height and thickness, given the two on the right."""
    profile, role = c.pick("leg_profile"), c.pick("frame_role")
    if profile == "cabriole" or height < 0.24:
        return []
    pattern, roundness = c.pick("stretchers"), float(profile not in SQUARE_PROFILES)
    thin = thickness * (0.8 if role == "metal" and profile in ("square", "round") else 0.48)
    section = (thin, thin if roundness or role == "metal" else min(1.8 * thin, 0.05))
    z = height * c["stretcher_height"]
    if pattern == "floor":
        z = section[1] / 2 + 0.001
    if pattern == "footrest":
        z = max(height - 0.44, 0.2)

    def sides(z: float) -> list[Member]:
        return mirrored(rod("stretcher", front(z), rear(z), section, role, roundness))

    def ends(z: float) -> list[Member]:
        if abs(front(z)[1] + rear(z)[1]) + abs(front(z)[0] - rear(z)[0]) < 1e-6:
            return mirrored(crossbar("stretcher", rear(z), section, role, roundness), axis=1)
        return [crossbar("stretcher", each(z), section, role, roundness) for each in (front, rear)]

    if pattern == "none":
        return []
    if pattern == "sides":
        return sides(z)
    if pattern == "h":
        middle = (front(z) + rear(z)) / 2
        return [*sides(z), crossbar("stretcher", middle, (0.9 * thin, 0.85 * section[1]), role, roundness)]
    if pattern == "cross":
        return [
            rod(
                "stretcher", front(z) * [side, 1, 1], rear(z) * [-side, 1, 1], section, role, roundness
            ).moved(z=0.0005 * side)
            for side in (-1, 1)
        ]
    if pattern == "shelf":
        x, y = front(z)[0] + 0.1 * thickness, (front(z)[1] - 0.1 * thickness, rear(z)[1] + 0.1 * thickness)
        return [block("shelf", span(2 * x), y, span(0.02, z), "board", Board(corner=0.004))]
    return sides(z) + ends(z + (0.0005 if pattern == "floor" else c["stretcher_step"]))
