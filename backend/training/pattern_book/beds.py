"""Beds: on posts, on a platform, one above another, or along a wall."""

import math
from dataclasses import replace

from ...components.cushion import PRESETS
from ...components.duvet import Duvet
from ...components.loft import Loft
from . import infills, legs, seats
from .bases import base
from .choices import Choices
from .footprint import Footprint
from .members import Member, block, corners, crossbar, group, mirrored, rod, row, span


def _mattress(c: Choices, deck: float) -> Member:
    x, y = span(float(c.pick("mattress_width"))), span(c["mattress_length"])
    return block("mattress", x, y, (deck - 0.004, deck + c["mattress"]), "bedding", PRESETS["mattress"])


def _bedding(c: Choices, mattress: Member, enclosed: bool, tucked: bool = False) -> Member:
    """Return pillows and a duvet, which stops short of a footboard. A `tucked` one hangs over nothing."""
    width, length, _ = mattress.box.size
    top, count = mattress.box.high[2], 1 + (width > 1.15)
    size = min(width / count - 0.08, 0.72)
    pillow = block("pillow", span(size), (-0.44, 0), (0, c.between(0.13, 0.17)), "pillow", PRESETS["pillow"])
    pillow = pillow.turned(0, c["pillow_tilt"], (0, -0.44, 0)).moved(
        width / 4 * (count - 1), length / 2 - 0.03, top - 0.035 - 0.14 * c["pillow_tilt"]
    )
    members = mirrored(pillow) if count > 1 else [pillow]
    if tucked:
        quilt = replace(PRESETS["soft seat"], crown=0.4, underside=0)
        y = (-length / 2, length / 2 - 0.52)
        members.append(block("duvet", span(width), y, (top - 0.045, top + 0.04), "bedding", quilt))
    elif c.chance("duvet"):
        turndown = c.between(0.2, 0.45) * c.chance("turned_down")
        duvet = Duvet(
            "short" if enclosed else "hanging",
            c.between(0.025, 0.045),
            c.between(0.015, 0.05),
            c.between(0.01, 0.028),
            turndown,
            c.between(0, 1),
        )
        box = duvet.over(mattress.box, max(c["mattress"] - 0.06, 0.12), c.between(0.48, 0.6))
        members.append(Member("duvet", box, duvet, "bedding").moved(z=-0.008))
    return group("bedding", members)


def _frame(c: Choices, x: float, y: float, deck: float) -> list[Member]:
    """Return rails whose centre lines are at `x` and `y`, and the deck between them."""
    role = c.pick("frame_role")
    z = (deck - (0.03 if role == "metal" else c["bed_rail"] - 0.03), deck + 0.03)
    return [
        *mirrored(block("rail", span(0.024, x), span(2 * y), z, role)),
        *mirrored(block("rail", span(2 * x), span(0.024, y), (z[0] + 0.001, z[1] - 0.001), role), axis=1),
        block("deck", span(2 * x), span(2 * y), (deck - 0.018, deck), "board"),
    ]


def _post(c: Choices, x: float, y: float, top: float) -> Member:
    size = c["bed_post"]
    shape = Loft(2, float(c.pick("leg_profile") not in (*legs.SQUARE_PROFILES, "turned")))
    return block("leg", span(size, x), span(size, y), (0, top), c.pick("frame_role"), shape)


def _board(c: Choices, label: str, half: float, y: float, bottom: float, top: float) -> Member:
    opening = infills.Opening(half, bottom, top - c["finial"], min(0.026, 0.7 * c["bed_post"]))
    return group(label, infills.infill(c, opening)).moved(y=y)


def _outline(c: Choices, mattress: Member) -> tuple[float, float]:
    """Return where the posts stand about a mattress."""
    return mattress.box.high[0] + 0.014, mattress.box.high[1] + c["bed_post"] / 2


def post_bed(c: Choices) -> list[Member]:
    """Return a bed with a headboard between its posts, and perhaps a footboard or a canopy."""
    deck, head, canopy = c["deck_height"], c["headboard_height"], c["canopy_height"]
    mattress, footboard = _mattress(c, deck), c.chance("footboard")
    (x, y), foot = (
        _outline(c, mattress),
        deck + (c["mattress"] + c.between(0.06, 0.2) if footboard else 0.034),
    )
    boards = [_board(c, "headboard", x, y, deck + 0.14, head)]
    if footboard:
        boards.append(_board(c, "footboard", x, y, deck + 0.035, foot).flipped(1))
    if canopy:
        posts = corners(_post(c, x, y, canopy))
        size, role = 0.75 * c["bed_post"], c.pick("frame_role")
        z = canopy - 0.55 * size
        ties = mirrored(rod("rail", (x, -y, z), (x, y, z), size, role))
        boards.append(
            group("canopy", ties + mirrored(crossbar("rail", (x, y, z), 0.97 * size, role), axis=1))
        )
    else:
        posts = mirrored(_post(c, x, y, head), _post(c, x, -y, foot))
    stand = group("base", posts + _frame(c, x, y, deck))
    return [stand, mattress, *boards, _bedding(c, mattress, footboard or bool(canopy))]


def platform_bed(c: Choices) -> list[Member]:
    """Return a timber or upholstered platform on a base, with a headboard fixed behind it."""
    deck, head, soft = c["deck_height"], c["headboard_height"], c.chance("upholstered")
    mattress, floor = _mattress(c, deck), min(c["base_height"], deck - 0.12)
    x, y = mattress.box.high[:2] + c["ledge"]
    rear = mattress.box.high[1] + 0.005
    if soft:
        frame = [
            block(
                "frame", span(2 * x), (-y, rear + 0.02), (floor, deck + 0.01), "upholstery", PRESETS["frame"]
            )
        ]
        shape = seats.tufted(
            c, 2 * x, head - floor, underside=0, crown=0.15, corner=c["backrest_corner"], tuft=0.025
        )
        board = block(
            "headboard",
            span(2 * x + c["wing"]),
            (rear, rear + c.between(0.08, 0.13)),
            (floor, head),
            "upholstery",
            shape,
        )
    else:
        z = (floor, deck - 0.02)
        frame = mirrored(block("rail", (x - 0.11, x - 0.012), span(2 * rear), z, "board"))
        frame += mirrored(
            block("rail", span(2 * x - 0.026), (rear - 0.1, rear + 0.002), (floor + 0.001, z[1]), "board"),
            axis=1,
        )
        frame.append(block("deck", span(2 * x), (-y, rear + 0.003), (deck - 0.022, deck), "board"))
        opening = infills.Opening(x + c["wing"] / 2, floor, head, 0.03)
        board = infills.rail("headboard", opening, (floor, head), "board", corner=c["backrest_corner"]).moved(
            y=rear + 0.015
        )
    stand = base(c, Footprint(2 * x - 0.04, 2 * rear - 0.02, floor + 0.003))
    return [stand, group("platform", frame), mattress, board, _bedding(c, mattress, False)]


def bunk_bed(c: Choices) -> list[Member]:
    """Return one berth above another, or above an open space, with guard rails and a ladder."""
    role, upper = c.pick("frame_role"), c["upper_deck"]
    x, y = _outline(c, _mattress(c, upper))
    top, parts = upper + c["mattress"] + 0.2, []

    def berth(deck: float) -> Member:
        mattress = _mattress(c, deck)
        ends = [
            _board(c, label, x, side * y, deck + 0.04, deck + top - upper)
            for label, side in (("headboard", 1), ("footboard", -1))
        ]
        return group(
            "berth",
            [group("frame", _frame(c, x, y, deck)), mattress, *ends, _bedding(c, mattress, True, True)],
        )

    if c.chance("lower_berth"):
        parts += row(berth(c["deck_height"]), 2, 2, upper - c["deck_height"])
        braces = []
    else:
        parts.append(berth(upper))
        braces = mirrored(crossbar("stretcher", (x, y, 0.4), (0.022, 0.07), role), axis=1)
        braces.append(rod("stretcher", (-x, -y, 0.4), (-x, y, 0.4), (0.022, 0.068), role))
    bar, gap = (0.02, 0.03 if role == "metal" else 0.06), 0.45 - y
    guards = [
        member
        for side, start in ((-x, -y), (x, gap))
        for member in row(
            rod("rail", (side, start, top - 0.06), (side, y, top - 0.06), bar, role), 2, 2, -0.14
        )
    ]
    stile = block("post", span(0.04, x + 0.02), span(0.03, 0.06 - y), (0, top - 0.02), role)
    rung = rod("rung", (x + 0.02, 0.06 - y, 0.3), (x + 0.02, gap, 0.3), 0.028, role, float(role == "metal"))
    ladder = group("ladder", row(stile, 2, 1, 0.39) + row(rung, 4, 2, (upper - 0.3) / 4))
    return [group("base", corners(_post(c, x, y, top)) + braces), *parts, group("guard", guards), ladder]


def cot(c: Choices) -> list[Member]:
    """Return a small mattress, side on, within four high sides."""
    deck, top = c["deck_height"], c["headboard_height"]
    mattress = _mattress(c, deck)
    x, y = _outline(c, mattress)
    stand = group("base", corners(_post(c, x, y, top)) + _frame(c, x, y, deck))
    ends = mirrored(_board(c, "end", x, y, deck + 0.032, top).turned(2, -math.pi / 2))
    sides = mirrored(_board(c, "side", y, x, deck + 0.032, top), axis=1)
    return [*(each.turned(2, math.pi / 2) for each in (stand, mattress)), *ends, *sides]


def daybed(c: Choices) -> list[Member]:
    """Return a single bed that stands side on, with a back and two ends."""
    deck, top = c["deck_height"], c["headboard_height"]
    mattress = _mattress(c, deck)
    x, y = _outline(c, mattress)
    stand = group("base", corners(_post(c, x, y, top)) + _frame(c, x, y, deck))
    end = _board(c, "arm", x, y, deck + 0.06, top).turned(2, -math.pi / 2)
    shape = replace(PRESETS["pillow"], axis=1)
    pillow = block("pillow", span(0.56, -0.6), (-0.15, 0), (0, 0.42), "pillow", shape)
    pillows = row(pillow.raked(0.25, x - 0.07, deck + c["mattress"] - 0.04), 3, 0, 0.6)
    lengthwise = [each.turned(2, math.pi / 2) for each in (stand, mattress)]
    return [*lengthwise, _board(c, "back", y, x, deck + 0.06, top), *mirrored(end), group("bedding", pillows)]
