"""Upholstered sofas and armchairs: a padded frame, arms and a back, with loose or fixed cushions."""

import math

from ...components.cushion import PRESETS
from ...components.rolled_arm import RolledArm
from . import seats
from .bases import base
from .choices import Choices
from .footprint import Footprint
from .members import Member, Span, block, group, mirrored, span

_PRESS = 0.015
"""How far one padded part is pressed into the next, so that their rounded edges leave no gap."""


def _frame(c: Choices, x: Span, y: Span, z: Span, axis: int = 2) -> Member:
    shape = seats.padding(
        c, axis, crown=0.03, underside=0, piping=0, corner=0.03, edge=0.012 + 0.015 * c["softness"]
    )
    return block("frame", x, y, z, "upholstery", shape)


def _arm(c: Choices, x: float, y: Span, floor: float) -> tuple[list[Member], float]:
    """Return the right arm, outside `x`, if there is one, and how far out a foot may stand."""
    form = c.pick("sofa_arm")
    if form == "none":
        return [], x
    top = c["seat_height"] + (c["back_height"] - 0.1 if form == "tuxedo" else c["arm_height"])
    if form == "rolled":
        width = c.between(0.18, 0.24)
        shape = RolledArm(piping=0.004 * c.chance("piped"))
        arm = block("arm", (x - _PRESS, x + width - _PRESS), y, (floor, top + 0.03), "upholstery", shape)
        return [arm], x + shape.wall * width - _PRESS
    width = c["arm_width"] if form in ("track", "pillow") else c.between(0.08, 0.12)
    corner = 0.48 * width if form == "pillow" else 0.02 + 0.03 * c["softness"]
    padded = seats.padding(c, 1, crown=0.02, underside=1, corner=corner)
    arm = block("arm", (x - _PRESS, x + width - _PRESS), y, (floor, top), "upholstery", padded)
    if form == "flared":
        arm = arm.turned(1, c.between(0.08, 0.18), (x + width, 0, floor + 0.02)).moved(-0.025, z=-0.012)
    return [arm], x + width - _PRESS - 0.02 * (form == "flared") - 0.5 * corner * (form == "pillow")


def _back(c: Choices, x: Span, outer: Span, rear: float, floor: float, count: int) -> list[Member]:
    """Return a back whose rear face is at y = `rear`: a frame across `outer`, and cushions across `x`."""
    height, top, thickness = c["seat_height"], c["seat_height"] + c["back_height"], c["back_frame"]
    loose, rake = c.pick("sofa_back") == "loose", math.radians(c["rake"])
    frame = _frame(c, outer, (rear - thickness, rear), (floor, top - (0.1 if loose else 0.03)), 1)
    count = count if loose or c.pick("tufting") == "plain" else 1
    length, depth = top - height + 0.03, c["back_cushion"]
    others = (
        {"crown": 0.3 + 0.25 * c["softness"], "taper": 0.3, "pinch": 0.015}
        if loose
        else {"crown": 0.2, "taper": 0.2}
    )
    shape = seats.tufted(c, (x[1] - x[0]) / count, length, 1, tuft=0.024, corner=c["back_corner"], **others)
    y = rear - thickness + 0.055 - 0.75 * length * math.sin(rake)
    leaning = seats.cushions(c, x, (-depth, 0), (0, length), count, shape)
    return [frame, *(each.raked(rake, y, height - 0.05) for each in leaning)]


def _pillows(c: Choices, x: float, y: float) -> list[Member]:
    size = c.between(0.36, 0.44)
    shape = seats.padding(
        c,
        1,
        **{key: getattr(PRESETS["pillow"], key) for key in ("crown", "underside", "pinch", "edge", "corner")},
    )
    pillow = block("pillow", span(size), span(0.13), (0, size), "pillow", shape)
    return mirrored(
        pillow.raked(0.35, 0, 0).turned(2, -0.35).moved(x - 0.55 * size, y - 0.13, c["seat_height"] - 0.03)
    )


def sofa(c: Choices) -> list[Member]:
    """Return a straight sofa, an armchair, or a sofa that turns a corner with a chaise or a return."""
    count, pitch, height, plan = c.count("seats"), c["seat_width"], c["seat_height"], c.pick("plan")
    if count > 2 and c.pick("tufting") != "plain":
        c.fix("piped", False)  # With tufts as well, it would pass 30,000 triangles.
    floor = 0.04 if c.pick("base") == "plinth" else c["base_height"]
    behind = c["back_frame"] + c["back_cushion"]
    depth, deck = c["seat_depth"] + behind, max(height - c["loose_cushion"], floor + 0.07)
    x, (front, rear) = count * pitch / 2, span(depth)
    soft, z = seats.padding(c), (deck - _PRESS, height)
    cushion_y, deck_z = (front - 0.01, rear - c["back_frame"] + _PRESS), (floor, deck)
    arm, outside = _arm(c, x, (front + c["arm_setback"], rear - 0.004), floor + 0.002)
    shy = 0.07 if c.pick("base") == "plinth" else 0.03
    stand = base(c, Footprint(2 * outside - shy, depth - shy - 2 * c["arm_setback"], floor + 0.016))
    seat = [_frame(c, span(2 * x), (front, rear - 0.02), deck_z)]
    parts = [group("back", _back(c, span(2 * x), span(2 * x + 0.01), rear, floor + 0.001, count))]

    if plan == "straight":
        seat += seats.cushions(c, span(2 * x), cushion_y, z, 1 if c.chance("bench_cushion") else count, soft)
        parts += mirrored(*arm)
        if arm and count > 1 and c.pick("tufting") == "plain" and c.chance("pillows"):
            parts += _pillows(c, x, rear - behind)
        return [stand, group("seat", seat), *parts]

    # The extra seats run forward from the right-hand end.
    extra = 1 if plan == "chaise" else c.count("return_seats")
    reach, wing = extra * pitch, (x - pitch, x)
    c.fix("places", count + extra * (plan == "return"))
    seat += seats.cushions(c, (-x, x - pitch), cushion_y, z, count - 1, soft)
    seat.append(_frame(c, (wing[0], x - 0.001), (front - reach, front + 0.03), (floor + 0.001, deck - 0.001)))
    seat += seats.cushions(c, wing, (front - reach - 0.01, cushion_y[1]), z, 1, soft)
    if plan == "chaise":
        parts += mirrored(*arm)
    else:
        along = (-rear + behind - 0.05, reach - front)
        side = group(
            "back", _back(c, along, (-rear + 0.002, along[1]), x + c["back_frame"] - _PRESS, floor, extra + 1)
        )
        parts += [side.turned(2, -math.pi / 2), *mirrored(*arm)[:1]]
    toe = base(c, Footprint(pitch - shy, reach, floor + 0.016)).moved(x - pitch / 2, front - reach / 2 + shy)
    feet = [each for each in toe.children if each.label != "leg" or each.box.centre[1] < front - reach / 2]
    parts = [group("base", [*stand.children, *feet]), group("seat", seat), *parts]
    return [each.flipped() for each in parts] if c.chance("left_handed") else parts
