"""What fills the space between two posts, in a chair's back or a headboard.

Each is built upright in the plane y = 0. A bowed rail has its ends in that plane and its middle behind it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...components.board import Board
from ...components.loft import Loft
from . import legs, seats
from .choices import Choices
from .members import Geometry, Member, Span, block, fitting, mirrored, rod, row, span


class Opening(NamedTuple):
    """The space between the centre lines of two posts."""

    half: float
    bottom: float
    top: float
    thickness: float
    """The thickness of the rails, which is less than that of the posts."""
    bow: float = 0

    def behind(self, x: float) -> float:
        """Return how far behind the posts a rail is at `x`."""
        return self.bow * (1 - (x / self.half) ** 2)


def rail(label: str, at: Opening, z: Span, role: str, **outline: Any) -> Member:
    """Return a board across an opening, which follows its bow."""
    fields: dict[str, Any] = {
        "corner": 0.003,
        "bend": "x" if at.bow else "none",
        "thickness": at.thickness,
        **outline,
    }
    shape = Board(1, **fields) if at.bow or outline else None
    return block(label, span(2 * at.half), (-at.thickness / 2, at.thickness / 2 + at.bow), z, role, shape)


def _crest(c: Choices, at: Opening) -> tuple[Member, float]:
    """Return the top rail, and a height that is within it all the way across."""
    height, role = min(c["crest"], 0.4 * (at.top - at.bottom)), c.pick("frame_role")
    if not c.chance("arched"):
        return rail("crest", at, (at.top - height, at.top), role), at.top - 0.7 * height
    z = (at.top - height, at.top + 0.35 * height)
    return rail("crest", at, z, role, arches=(0, 0.35)), at.top - 0.7 * height


def _framed(c: Choices, at: Opening) -> tuple[list[Member], Span]:
    """Return a top and a bottom rail, and the span of what is housed in both."""
    crest, top = _crest(c, at)
    height = min(0.6 * c["crest"], 0.15 * (at.top - at.bottom))
    lower = rail("rail", at, (at.bottom, at.bottom + height), c.pick("frame_role"))
    return [crest, lower], (at.bottom + height / 2, top)


def abreast(count: int, pitch: float, make: Callable[[float], Member], alike: bool) -> list[Member]:
    """Return members at even steps about x = 0: a row if they are alike, and otherwise mirrored pairs."""
    first = -pitch * (count - 1) / 2
    if alike:
        return row(make(first), count, 0, pitch)
    pairs = [make(-first - pitch * at) for at in range(count // 2)]
    return mirrored(*pairs) + [make(0)] * (count % 2)


def _uprights(c: Choices, at: Opening, width: float, shape: Geometry, gap: float) -> list[Member]:
    rails, z = _framed(c, at)
    count = fitting(2 * at.half - width - gap, width + gap, 2, 7 if at.bow else 10)
    depth, role = min(width, (0.55 if width > 0.02 else 0.85) * at.thickness), c.pick("frame_role")

    def slat(x: float) -> Member:
        return block("slat", span(width, x), span(depth, at.behind(x)), z, role, shape)

    return rails + abreast(count, 2 * at.half / (count + 1), slat, not at.bow)


def slats(c: Choices, at: Opening) -> list[Member]:
    """Return flat, upright slats between two rails."""
    return _uprights(c, at, c["slat"], Loft(), c["slat_gap"])


def spindles(c: Choices, at: Opening) -> list[Member]:
    """Return round or turned spindles between two rails."""
    shape = Loft(2, 1) if c.pick("frame_role") == "metal" else legs.turning(c, "spindle")
    return _uprights(c, at, 0.85 * at.thickness, shape, c["slat_gap"] + 0.015)


def ladder(c: Choices, at: Opening) -> list[Member]:
    """Return level slats, one above another."""
    height = c["rung"]
    count = fitting(at.top - at.bottom, height + c["rung_gap"], 2, 5)
    pitch = (at.top - at.bottom) / count
    outline = {"arches": (0.1, 0.3)} if c.chance("arched") else {}
    z = (at.top - min(height, 0.8 * pitch), at.top)
    return row(rail("slat", at, z, c.pick("frame_role"), **outline), count, 2, -pitch)


def band(c: Choices, at: Opening) -> list[Member]:
    """Return one broad rail at the top."""
    return [rail("crest", at, (max(at.top - c["band"], at.bottom), at.top), "board")]


def splat(c: Choices, at: Opening) -> list[Member]:
    """Return one broad upright, plain or shaped like a vase, between two rails."""
    rails, z = _framed(c, at)
    vase = (c.between(0.5, 0.7), 0.3, c.between(0.6, 0.9), 1, c.between(0.35, 0.6))
    shape = Board(1, 0.003, widths=vase) if c.chance("arched") else Board(1, 0.003, slots=c.count("slots"))
    width = min(at.half * c.between(0.6, 0.9), 0.2)
    depth = span(0.5 * at.thickness, at.behind(0.3 * width))
    return [*rails, block("splat", span(width), depth, z, c.pick("frame_role"), shape)]


def cross(c: Choices, at: Opening) -> list[Member]:
    """Return one X, or several side by side, between two rails."""
    rails, (low, high) = _framed(c, at)
    count = fitting(2 * at.half, 1.3 * (high - low), 1, 1 if at.bow else 4)
    pitch, members = 2 * at.half / count, []
    for side in (-1, 1):
        reach, middle, y = side * (pitch / 2 - 0.03), pitch / 2 - at.half, at.behind(at.half - 0.03)
        section = (0.024, at.thickness * (0.55 + 0.04 * side))
        brace = rod(
            "brace", (middle - reach, y, low), (middle + reach, y, high), section, rails[0].role, Loft()
        )
        members += row(brace, count, 0, pitch)
    return rails + members


def panel(c: Choices, at: Opening) -> list[Member]:
    """Return one board."""
    outline = {"arches": (0, min(0.06 / (at.top - at.bottom), 0.15))} if c.chance("arched") else {}
    return [rail("panel", at, (at.bottom, at.top - 0.004), "board", **outline)]


def framed(c: Choices, at: Opening) -> list[Member]:
    """Return a thin panel of wood or cane between two rails, with muntins if it is wide."""
    rails, z = _framed(c, at)
    thin = at._replace(thickness=0.4 * at.thickness)
    count = 0 if at.bow else fitting(2 * at.half, 0.45) - 1
    pitch = 2 * at.half / (count + 1)
    muntin = block("muntin", span(0.06, pitch - at.half), span(0.9 * at.thickness), z, rails[0].role)
    return [*rails, rail("panel", thin, z, "front"), *row(muntin, count, 0, pitch)]


def pad(c: Choices, at: Opening) -> list[Member]:
    """Return an upholstered panel."""
    z = (max(at.bottom, at.top - c["back_pad_height"]), at.top + 0.008)
    shape = seats.tufted(c, 2 * at.half, z[1] - z[0], tuft=0.012, corner=0.025)
    return [block("cushion", span(2 * at.half), (0.016 - c["back_pad"], 0.016), z, "upholstery", shape)]


INFILLS: dict[str, Callable[[Choices, Opening], list[Member]]] = {
    each.__name__: each for each in (slats, spindles, ladder, band, splat, cross, panel, framed, pad)
}


def infill(c: Choices, at: Opening) -> list[Member]:
    """Return the design's infill."""
    return INFILLS[c.pick("infill", ["splat"] if at.half > 0.35 else [])](c, at)


def backrest(c: Choices, half: float, z: Span, front: float) -> Member:
    """Return a bent board or a pad to fix to posts whose faces are at x = `half` and y = `front`."""
    width, corner = 2 * half + c["backrest_overhang"], c["backrest_corner"]
    if c.pick("backrest") == "pad":
        shape = seats.tufted(c, width, z[1] - z[0], tuft=0.012, corner=corner, underside=0)
        return block("cushion", span(width), (front - c["back_pad"], front + 0.006), z, "upholstery", shape)
    at = Opening(width / 2, *z, 0.012, c.between(0.02, 0.04))
    grip = {"slots": 1, "slot_size": (0.3, 0.14), "slot_place": 0.9} if c.chance("hand_hole") else {}
    board = rail("panel", at, z, "board", corner=min(corner, 0.06), **grip)
    return board.moved(y=front - 0.003 - at.behind(half))
