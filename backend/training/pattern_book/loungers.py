"""Seats for lying back in: sun loungers, deck chairs and chaises longues."""

import math

import numpy as np

from ...components.loft import Loft
from . import seats
from .bases import base
from .choices import Choices
from .footprint import Footprint
from .members import Member, bent, block, crossbar, group, mirrored, rod, row, span, traced


def _deck(c: Choices, width: float, length: float) -> list[Member]:
    """Return planks or a mattress on two rails, upright on the origin with the face toward -Y."""
    role = c.pick("frame_role")
    rails = mirrored(block("rail", (width / 2 - 0.035, width / 2), (0, 0.04), (0, length), role))
    if c.pick("deck") == "mattress":
        shape = seats.tufted(c, width, length, underside=0)
        return [*rails, block("cushion", span(width), (-0.06, 0.004), (0, length), "upholstery", shape)]
    count = min(round(length / 0.08), 10)
    pitch = (length + 0.012) / count
    return rails + row(
        block("plank", span(width + 0.004), (-0.016, 0.001), (0, pitch - 0.012), "board"), count, 2, pitch
    )


def lounger(c: Choices) -> list[Member]:
    """Return a long bed with a raised back, which a strut holds up."""
    width, length, back, role = c["seat_width"], c["seat_depth"], c["back_height"], c.pick("frame_role")
    z = c["seat_height"] - (0.06 if c.pick("deck") == "mattress" else 0.016)
    rake, whole = math.radians(c["rake"]), length + 0.75 * back
    hinge, x = length - whole / 2, width / 2 - 0.018
    seat = group("seat", _deck(c, width, length)).raked(math.pi / 2, -whole / 2, z)
    rest = group("back", _deck(c, width - 0.004, back)).raked(rake, hinge, z - 0.005)
    frame = block("rail", span(0.042, x), span(whole - 0.004), (z - 0.06, z - 0.015), role)
    prop = (x, hinge + 0.6 * back * math.sin(rake) + 0.015, z + 0.6 * back * math.cos(rake) - 0.02)
    strut = rod("brace", (x, whole / 2 - 0.06, z - 0.04), prop, 0.02, role)
    stand = base(c, Footprint(width + 0.002, whole - 0.2, z - 0.058))
    return [group("base", [*stand.children, *mirrored(frame, strut)]), seat, rest]


def deck_chair(c: Choices) -> list[Member]:
    """Return a canvas sling on two crossed frames and a prop."""
    x, role, front = c["seat_width"] / 2, c.pick("frame_role"), c["seat_height"]
    top, reach, section = front + c["back_height"], c["seat_depth"], (0.022, 0.04)
    head, knee = (reach, top), (-0.85 * reach, front)
    crossing = (-0.75 * reach + 0.78 * 1.75 * reach, 0.014 + 0.78 * (top - 0.014))
    members = [
        *mirrored(rod("leg", (x, -0.75 * reach, 0.014), (x, *head), section, role, Loft())),
        *mirrored(rod("leg", (x - 0.021, 1.05 * reach, 0.019), (x - 0.021, *knee), section, role)),
        *mirrored(
            rod(
                "brace",
                (x - 0.001, 0.85 * reach, 0.02 + 0.105 * front),
                (x - 0.001, *crossing),
                (0.022, 0.03),
                role,
            )
        ),
        crossbar("rail", (x + 0.012, *head), 0.042, role, 1),
        crossbar("rail", (x - 0.008, *knee), 0.042, role, 1),
        crossbar("stretcher", (x - 0.021, 0.95 * reach, 0.019 + 0.05 * front), 0.025, role, 1),
    ]
    path = [(knee[0], knee[1] + 0.018), (0.1 * reach, 0.5 * front), (head[0] - 0.014, head[1] + 0.012)]
    sling = bent("seat", 0, span(2 * x - 0.09), path, "upholstery", thickness=0.005, roundness=0, bend=0.45)
    return [group("base", members), sling]


def chaise_longue(c: Choices) -> list[Member]:
    """Return one long pad that follows the body, with a bolster, on a frame."""
    width, height, thickness = c["seat_width"], c["seat_height"], c["sheet"]
    hip, knee = height - thickness / 2, height + c.between(0.04, 0.12)
    head = (c.between(0.7, 0.82), height + c["back_height"])
    path = [(-0.8, hip + 0.02), (-0.35, knee), (0.2, hip - 0.03), head]
    pad, line = traced(
        "seat", 0, span(width), path, "upholstery", thickness=thickness, roundness=0.2, bend=0.3
    )
    under = [(y, float(np.interp(y, line[:, 0], line[:, 1]))) for y in (-0.55, 0.42)]
    x, tube, members = width / 2 - 0.05, 0.026, []
    for y, z in under:
        path = [(-x, 0), (-x, z - 0.4 * thickness), (x, z - 0.4 * thickness), (x, 0)]
        members.append(bent("sled", 1, span(tube, y), path, "metal", thickness=tube, bend=0.05))
    members += mirrored(rod("stretcher", (x, -0.55, 0.13), (x, 0.42, 0.13), 0.85 * tube, "metal", 1))
    y = head[0] - 0.14
    z = float(np.interp(y, line[:, 0], line[:, 1])) + thickness / 2 + 0.045
    bolster = block(
        "headrest", span(0.8 * width), span(0.13, y - 0.03), span(0.13, z), "upholstery", Loft(0, 1)
    )
    return [group("base", members), pad, bolster]
