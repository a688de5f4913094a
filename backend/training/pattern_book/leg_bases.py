"""Bases of separate legs: straight, bent, crossed or bowed."""

import math

from ...components.board import Board
from ...components.lathe import Lathe
from ...components.loft import Loft
from . import legs
from .choices import Choices
from .footprint import Footprint, outer_faces
from .members import (
    Member,
    bent,
    block,
    corners,
    crossbar,
    grounded,
    mirrored,
    radial,
    rod,
    span,
)


def four_legs(c: Choices, under: Footprint) -> list[Member]:
    """Return a leg at each corner, upright or splayed, perhaps with an apron and stretchers."""
    height, profile, role = under.height, c.pick("leg_profile"), c.pick("frame_role")
    thickness = min(c["leg"] * (1.35 if profile in ("turned", "cabriole", "bun") else 1), 0.4 * under.radius)
    x, y = (each - thickness / 2 for each in outer_faces(c, under))
    upright = profile in ("turned", "cabriole", "bun") or thickness > 0.062 or not c.chance("splayed")
    reach = 0 if upright else height * math.tan(math.radians(c["splay"]))
    out_x, out_y, tuck = min(reach, 0.45 * x), min(reach, 0.45 * y), c["tuck"]
    top = (x - tuck * out_x, y - tuck * out_y, height)
    foot = (top[0] + out_x, top[1] + out_y)
    apron = min(c["apron"], 0.3 * height) if height > 0.2 and c.chance("aproned") else 0
    leg, kicked = legs.leg(c, top, foot, thickness, apron), (foot[0], foot[1] + max(under.kick - out_y, 0))
    members = (
        corners(leg)
        if kicked == foot
        else mirrored(leg.flipped(1), legs.leg(c, top, kicked, thickness, apron))
    )
    plain, rear = legs.line(top, foot), legs.line(top, kicked)
    if apron:
        x, y, _ = plain(height - apron / 2)
        board, z = min(0.02, 0.7 * thickness), (height - apron, height + 0.0005)
        if under.round and upright:
            ring = span(2 * math.sqrt(2) * x + board), span(2 * math.sqrt(2) * y + board)
            members.append(block("apron", *ring, z, role, Lathe(wall=board)))
        else:
            out = max((thickness - board) / 2 - 0.004, 0) * (upright and profile in ("square", "tapered"))
            shaped = Board(1, 0.003, arches=(0.35, 0)) if apron > 0.06 and c.chance("arched") else None
            members += mirrored(block("apron", span(2 * x), span(board, y + out), z, role, shaped), axis=1)
            members += mirrored(block("apron", span(board, x + out), span(2 * y), z, role))
    return members + legs.stretchers(c, lambda z: plain(z) * [1, -1, 1], rear, height, thickness)


def scissors(c: Choices, under: Footprint) -> list[Member]:
    """Return crossed legs at each side, as folding furniture has."""
    (x, y), height, role = outer_faces(c, under), under.height, c.pick("frame_role")
    thickness, roundness = c["bar"], float(role == "metal")
    x, y, members = x - thickness / 2, y - thickness, []
    lift = thickness / 2 * math.sin(math.atan2(2 * y, height))
    for side, at in ((1, x), (-1, x - 0.9 * thickness)):
        foot, top = (at, side * y, lift), (at, -side * y, height - 0.5 * thickness)
        members += mirrored(rod("leg", foot, top, thickness, role, Loft(2, roundness)))
        members.append(crossbar("rail", (x + 0.6 * thickness, *top[1:]), 1.1 * thickness, role, roundness))
        low = legs.line(top, foot)(0.15 * height)
        low[2] += 0.85 * lift
        members.append(crossbar("stretcher", low, 0.7 * thickness, role, roundness))
    return members


def hairpins(c: Choices, under: Footprint) -> list[Member]:
    """Return a loop of steel rod at each corner, under a small plate."""
    (x, y), height = under.half, under.height
    lean, half = min(0.1, 0.2 * y / height), min(0.045, 0.3 * height)
    path = [(-half, height), (-0.012, 0.005), (0.012, 0.005), (half, height)]
    pin = bent("leg", 1, span(0.011), path, "metal", thickness=0.011, bend=0.02)
    pin = pin.turned(0, lean, (0, 0, height)).turned(2, -0.7).moved(z=-(1 - math.cos(lean)) * height)
    plate = block("plate", span(0.09), span(0.09), (height - 0.007, height + 0.0005), "metal")
    x, y = x - 0.055 - 0.5 * lean * height, y - 0.055 - 0.4 * lean * height
    return corners(pin.moved(x, y)) + corners(plate.moved(x, y))


def bent_legs(c: Choices, under: Footprint) -> list[Member]:
    """Return four legs of tube or bent plywood that run out from under the middle and turn down."""
    (x, y), height, role = under.half, under.height, c.pick("frame_role")
    thickness, wood = c["tube"], role != "metal"
    reach = math.hypot(x, y) * (0.95 if wood else 1.04)
    knee, z = reach - (0 if wood else min(0.17 * height, 0.09)), height - 0.45 * thickness
    knee -= 0.05 * (not wood and height > 0.55)
    path = [(min(0.03, knee - 0.1) if x < 0.35 else knee - 0.2, z), (knee, z), (reach, 0)]
    section = {"thickness": thickness, "roundness": float(not wood), "bend": 0.045}
    leg = bent("leg", 1, span(thickness * (1.7 if wood else 1)), path, role, **section)
    members = corners(leg.turned(2, math.atan2(y, x)))
    if height > 0.55 and x < 0.35:
        level, share = height - 0.42, (reach + (knee - reach) * (height - 0.42) / z) / math.hypot(x, y)
        members += mirrored(crossbar("stretcher", (share * x, share * y, level), 0.014, role, 1), axis=1)
        ends = [(share * x, side * share * y, level) for side in (-1, 1)]
        members += mirrored(rod("stretcher", ends[0], ends[1], 0.014, role, 1))
    return members


def dowels(c: Choices, under: Footprint) -> list[Member]:
    """Return four legs that splay from a small mount under the middle, with crossed braces."""
    (x, y), height = under.half, under.height
    top, foot = (0.09, 0.09, height), (x, y)
    knee = legs.line(top, foot)(0.58 * height)
    brace = rod("brace", (0, 0, height - 0.002), knee, 0.008, "metal", Loft(2, 1))
    return corners(legs.leg(c, top, foot, c["leg"])) + corners(brace)


def three_legs(c: Choices, under: Footprint) -> list[Member]:
    """Return three splayed legs, perhaps tied to each other under the middle."""
    height, thickness = under.height, min(c["leg"], 0.04)
    top, foot = (0, c.between(0.5, 0.68) * under.radius, height), (0, c.between(0.92, 1.08) * under.radius)
    members = radial(legs.leg(c, top, foot, thickness), 3)
    if c.chance("tied"):
        end = legs.line(top, foot)(0.4 * height)
        members += radial(rod("stretcher", (0, -0.003, end[2]), end, 0.45 * thickness, members[0].role, 1), 3)
    return members


def bowed_legs(c: Choices, under: Footprint) -> list[Member]:
    """Return three or four tubes that curve in to a collar and out again."""
    height, tube, count = under.height, c["tube"], c.count("radial_legs")
    reach, waist = 0.85 * under.radius, c.between(0.48, 0.62) * height
    path = [
        (reach, 0.3 * tube),
        (0.03, waist - 0.15 * height),
        (0.03, waist + 0.1 * height),
        (0.7 * reach, height),
    ]
    leg = grounded(bent("leg", 0, span(tube), path, "metal", thickness=tube, bend=0.35))
    collar = block("collar", span(0.07), span(0.07), span(0.03, waist - 0.02 * height), "metal", Lathe())
    return [*radial(leg, count, 0.5 * (count == 4)), collar]
