"""Bases with a frame, a panel or a trestle at each end."""

from ...components.board import Board
from ...components.loft import Loft
from . import legs
from .choices import Choices
from .footprint import Footprint, outer_faces
from .members import (
    LET_IN,
    Member,
    bent,
    block,
    corners,
    crossbar,
    group,
    mirrored,
    rod,
    span,
)


def _ends(c: Choices, under: Footprint) -> tuple[float, float]:
    """Return where the two end frames of a long top stand, and half their depth."""
    x, y = outer_faces(c, under)
    return x - c["end_overhang"] * x, y


def _beam(c: Choices, x: float, z: float, section: tuple[float, float]) -> Member:
    return crossbar("stretcher", (x, 0, z), section, c.pick("frame_role"))


def loops(c: Choices, under: Footprint) -> list[Member]:
    """Return a closed frame of flat or square bar at each end."""
    (x, y), height, role = _ends(c, under), under.height, c.pick("frame_role")
    thickness, width = min(c["bar"], 0.2 * height), c["bar"] * c["bar_flatness"]
    across, y, lean = (x - width, x), y - thickness / 2, c["loop_lean"]
    top, foot = y * min(1, 1 - lean), y * min(1, 1 + lean)
    path = [(-top, height), (-foot, thickness / 2), (foot, thickness / 2), (top, height)]
    frame = bent("sled", 0, across, path, role, thickness=thickness, roundness=0, bend=c["bar_bend"])
    cleat = block(
        "cleat", span(0.9 * width, x - width / 2), span(2 * top), (height - thickness, height), role
    )
    beam = [_beam(c, x - width / 2, height - 0.45 * thickness, (0.04, 0.9 * thickness))]
    return mirrored(frame, cleat) + beam * (x > 0.5)


def slabs(c: Choices, under: Footprint) -> list[Member]:
    """Return a solid panel at each end, joined by a rail or a shelf."""
    (x, y), height, thickness = outer_faces(c, under), under.height, c["slab"]
    end = block("side", (x - thickness, x), span(2 * y), (0, height + 0.0005), "board")
    within, tie = span(2 * (x - thickness + LET_IN)), c.pick("slab_tie")
    if tie == "shelf":
        return [*mirrored(end), block("shelf", within, span(2 * y - 0.02), span(0.02, 0.3 * height), "board")]
    place, drop = (y - 0.05, 0.45 * height) if tie == "modesty" else (0, 0.09)
    return [*mirrored(end), block("rail", within, span(0.02, place), (height - drop, height), "board")]


def trestles(c: Choices, under: Footprint) -> list[Member]:
    """Return at each end a foot and a cleat, with a post, two posts, a shaped board or a cross between."""
    (x, y), height, role = _ends(c, under), under.height, c.pick("frame_role")
    thickness, upright = min(c["leg"], 0.16 * height), c.pick("trestle")
    x, sole = x - thickness, 0.9 * thickness
    across, z = span(1.2 * thickness, x), (sole - 0.012, height - sole + 0.012)
    foot = Board(0, 0.4 * sole, widths=(1, 1, 0.97, 0.9, 0.8)) if role != "metal" else None
    end = [
        block("foot", across, span(2 * y), (0, sole), role, foot),
        block("cleat", across, span(1.8 * y), (height - sole, height + 0.0005), role),
    ]
    level = height * c["beam_height"]
    if upright == "cross":
        reach, level = 0.9 * y - 1.2 * thickness, height / 2
        for side in (-1, 1):
            ends = (x, side * reach, sole / 2), (x, -side * reach, height - sole / 2)
            end.append(rod("brace", *ends, (thickness * (1 + 0.02 * side), 0.85 * thickness), role, Loft()))
    elif upright == "shaped":
        waist = c.between(0.35, 0.6)
        widths = c.random.choice(
            [(1, 0.8, waist, 0.7, 0.9), (0.6, 1, 0.8, waist, 0.7), (1, 0.9, 0.8, 0.7, 0.6)]
        )
        end.append(
            block("post", span(0.7 * thickness, x), span(1.1 * y), z, role, Board(0, 0.003, 0, widths))
        )
    elif upright == "twin":
        end += mirrored(block("post", span(thickness, x), span(thickness, 0.4 * y), z, role), axis=1)
        end.append(block("rail", span(0.8 * thickness, x), span(0.8 * y), span(1.3 * thickness, level), role))
    else:
        end.append(block("post", span(thickness, x), span(thickness * c.between(1, 2.2)), z, role))
    return [*mirrored(group("trestle", end)), _beam(c, x, level, (0.5 * thickness, 0.9 * thickness))]


def sawhorses(c: Choices, under: Footprint) -> list[Member]:
    """Return two A-shaped trestles of four legs each."""
    (x, y), height, role = outer_faces(c, under), under.height, c.pick("frame_role")
    thickness, spread = c.between(0.03, 0.042), min(0.24 * height, 0.3 * x)
    top, foot = (0.4 * thickness, y - 0.06, height - 0.03), (spread, y - 0.06, 0.12 * thickness)
    low = legs.line(top, foot)(0.3 * height)
    horse = [
        *corners(rod("leg", foot, top, thickness, role)),
        block("cleat", span(2.3 * thickness), span(2 * y - 0.04), (height - 0.05, height + 0.0005), role),
        *mirrored(rod("stretcher", low * [1, -1, 1], low, (0.5 * thickness, thickness), role)),
        *mirrored(crossbar("stretcher", low, (0.5 * thickness, 0.8 * thickness), role), axis=1),
    ]
    return mirrored(group("trestle", horse).moved(x - spread))


def sleds(c: Choices, under: Footprint) -> list[Member]:
    """Return a runner of bent tube at each side, and two bars across."""
    (x, y), tube = under.half, c["tube"]
    x, top, z = x - tube, min(0.6 * y, 0.125) if x < 0.35 else 0.8 * y, under.height - 0.4 * tube
    path = [(-top, z), (-1.05 * y, tube / 2), (1.1 * y, tube / 2), (top, z)]
    runner, line = bent("sled", 0, span(tube, x), path, "metal", thickness=tube, bend=0.035), []
    if under.height > 0.55:
        level = under.height - 0.42
        y_level = -1.05 * y + (1.05 * y - top) * (level - tube / 2) / (z - tube / 2)
        line = [crossbar("stretcher", (x, y_level, level), 0.9 * tube, "metal", 1)]
    bar = crossbar("rail", (x + 0.55 * tube, top, z), 1.1 * tube, "metal", 1)
    return mirrored(runner) + mirrored(bar, axis=1) + line
