"""What tables, seats, cases and beds stand on: plinths, and the choice among all the bases."""

from collections.abc import Callable

from ...components.board import Board
from . import frame_bases, leg_bases, pedestals
from .choices import Choices
from .footprint import Footprint
from .members import (
    Member,
    block,
    group,
    mirrored,
    span,
)


def _boards(x: float, y: float, height: float, front: Board | None = None) -> list[Member]:
    long = block("plinth", span(2 * x), (y - 0.018, y), (0, height), "board", front)
    short = block("plinth", (x - 0.0185, x - 0.0005), span(2 * y - 0.034), (0, height), "board")
    return mirrored(long, axis=1) + mirrored(short)


def plinth(c: Choices, under: Footprint) -> list[Member]:
    """Return a box of four boards, set back from the edges."""
    x, y = under.half
    return _boards(x - min(c["plinth_recess"], 0.3 * y), y - min(c["plinth_recess"], 0.3 * y), under.height)


def skirting(c: Choices, under: Footprint) -> list[Member]:
    """Return a box of four boards that stands a little proud, perhaps cut away to an arch."""
    x, y = under.half
    arched = Board(1, 0.003, arches=(0.4, 0)) if c.chance("arched") else None
    return _boards(x + 0.008, y + 0.008, under.height, arched)


BASES: dict[str, Callable[[Choices, Footprint], list[Member]]] = {
    each.__name__: each
    for each in (
        leg_bases.four_legs, leg_bases.scissors, leg_bases.hairpins, leg_bases.bent_legs,
        leg_bases.dowels, leg_bases.three_legs, leg_bases.bowed_legs,
        frame_bases.loops, frame_bases.slabs, frame_bases.trestles, frame_bases.sawhorses,
        frame_bases.sleds,
        pedestals.pedestal, pedestals.star, pedestals.casters,
        plinth, skirting,
    )
}  # fmt: skip
_CENTRED = ("three_legs", "bowed_legs", "star")
_OBLONG = ("loops", "slabs", "trestles", "sawhorses", "scissors", "plinth")


def base(c: Choices, under: Footprint) -> Member:
    """Return one of the design's bases that suits the footprint's outline."""
    long = under.width > 1.25 * under.depth
    unsuited = _CENTRED if long else _OBLONG if under.round else ("sawhorses", "three_legs", "bowed_legs")
    return group("base", BASES[c.pick("base", unsuited)](c, under))
