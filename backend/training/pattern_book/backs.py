"""Backs that are mounted on a seat, rather than between its rear legs."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...components.loft import Loft
from ...components.shell import Shell
from . import infills, legs, seats
from .choices import Choices
from .infills import Opening
from .members import Member, bent, block, fitting, group, mirrored, rod, span, traced
from .seats import Seat


class Back(NamedTuple):
    """A back, and the point on its right where an arm may be fixed, if there is one."""

    member: Member
    anchor: np.ndarray | None = None


class Mount(NamedTuple):
    """Where a back rises from a seat: a line across it, within its thickness."""

    half: float
    y: float
    z: float
    rake: float
    length: float
    """From that line to the top of the back."""
    arm: float
    """From that line to the height of an arm."""

    def holding(self, members: list[Member], anchor_x: float | None = None) -> Back:
        """Return the back made of members that were built upright on the origin."""
        anchor = (anchor_x, self.y + self.arm * math.sin(self.rake), self.z + self.arm * math.cos(self.rake))
        member = group("back", members).raked(self.rake, self.y, self.z)
        return Back(member, None if anchor_x is None else np.array(anchor))


def mount(c: Choices, half: float, y: float, z: float) -> Mount:
    """Return the mount from which the design's back reaches its height."""
    rake, top = math.radians(c["rake"]), c["seat_height"] + c["back_height"]
    length = (top - z) / math.cos(rake)
    return Mount(half, y, z, rake, length, min(c["seat_height"] + c["arm_height"] - z, length - 0.05))


def _on(c: Choices, seat: Seat, margin: float) -> Mount:
    rear = seat.member.box.high[1]
    half, y = (0.62 * rear, 0.62 * rear) if seat.round else (seat.rear_width / 2 - 0.042, rear - margin)
    return mount(c, half, y, seat.underside + 0.008)


def comb(c: Choices, seat: Seat) -> Back:
    """Return spindles that fan out from the seat to a bowed crest, between two stouter posts."""
    at, role, height = _on(c, seat, 0.06), c.pick("frame_role"), c["crest"]
    flare, bow = c["flare"], 0.025 * (at.half < 0.3)
    crest = Opening(at.half * flare + 0.03 if bow else at.half + 0.03, 0, at.length, 0.022, 1.6 * bow)
    flare, top = flare if bow else 1, at.length - 0.7 * height

    def stick(x: float, label: str = "slat", thickness: float = 0.015) -> Member:
        ends = (x, bow * (1 - (x / at.half) ** 2), 0), (x * flare, crest.behind(x * flare), top)
        return rod(label, *ends, thickness, role, legs.turning(c, "spindle"))

    count = fitting(2 * at.half, c["slat_gap"] + 0.025, 4, 8 if bow else 11) - 1
    arches = (0, 0.3 * c.chance("arched"))
    members = [
        infills.rail("crest", crest, (at.length - height, at.length), role, corner=0.014, arches=arches),
        *mirrored(stick(at.half, "post", 0.027)),
        *infills.abreast(count, 2 * at.half / (count + 1), stick, not bow),
    ]
    return at.holding(members, at.half * (1 + (flare - 1) * at.arm / top))


def hoop(c: Choices, seat: Seat) -> Back:
    """Return a bent hoop, filled with spindles, a second hoop, a pad or a band."""
    at, role, thickness = _on(c, seat, 0.04), c.pick("frame_role"), c.between(0.02, 0.026)
    wide = at.half * (c["flare"] + 0.15) if c.pick("hoop_filling") != "pad" else at.half + 0.02

    def arch(label: str, foot: float, shoulder: float, top: float, size: float) -> tuple[Member, np.ndarray]:
        path = [(-foot, 0), (-shoulder, top), (shoulder, top), (foot, 0)]
        return traced(label, 1, span(size), path, role, thickness=size, bend=c["hoop_bend"])

    outer, line = arch("hoop", at.half, wide, at.length, thickness)
    right = line[line[:, 0] > 0][::-1]
    crown = right[right[:, 0].argmax() :][::-1]
    filling = c.pick("hoop_filling")
    if filling == "hoop":
        members = [arch("hoop", 0.4 * at.half, 0.55 * wide, at.length - 0.6 * thickness, 0.8 * thickness)[0]]
    elif filling == "pad":
        low, x = 0.3 * at.length, float(right[:, 0].max())
        shape = seats.tufted(c, 2 * x, at.length - low, corner=min(c["hoop_bend"], 0.9 * x), tuft=0.01)
        members = [
            block("cushion", span(2 * x + 0.01), (-0.045, 0.008), (low, at.length), "upholstery", shape)
        ]
    elif filling == "band":
        low = 0.5 * at.length
        opening = Opening(
            float(np.interp(low + 0.04, right[:, 1], right[:, 0])), low, low + 0.08, 0.01, 0.025
        )
        members = [infills.rail("rail", opening, (low, low + 0.08), "board")]
    else:

        def stick(x: float) -> Member:
            end = 0.95 * x * crown[-1, 0] / at.half
            top = (end, 0, float(np.interp(end, crown[:, 0], crown[:, 1])))
            return rod("slat", (x, 0, 0), top, 0.014, role, legs.turning(c, "spindle"))

        count = fitting(2 * at.half, c["slat_gap"] + 0.02, 4, 8) - 1
        members = infills.abreast(count, 2 * at.half / (count + 1), stick, False)
    return at.holding([outer, *members], float(np.interp(at.arm, right[:, 1], right[:, 0])))


def posts(c: Choices, seat: Seat) -> Back:
    """Return a backrest on two posts."""
    at, role = _on(c, seat, 0.03), c.pick("frame_role")
    thickness = c["tube"] if role == "metal" else 0.026
    x = at.half * c.between(0.55, 1)
    post = block("post", span(thickness, x), span(thickness), (0, at.length - 0.04), role, Loft(2, 1))
    z = (max(at.length - c["backrest_height"], 0.55 * at.arm), at.length)
    rest = infills.backrest(c, at.half + 0.01, z, -thickness / 2)
    if c.pick("backrest") != "pad":  # Posts nearer the middle meet the board where it lies further back.
        bow, half = rest.box.size[1] - 0.012, rest.box.size[0] / 2
        rest = rest.moved(y=-bow * ((at.half + 0.01) ** 2 - x**2) / half**2)
    return at.holding([*mirrored(post), rest])


def wrap(c: Choices, seat: Seat) -> Back:
    """Return one rail that curves round from arm to arm, on spindles."""
    role, (x, y, _) = c.pick("frame_role"), seat.member.box.high
    top, front = c["seat_height"] + c["arm_height"] + 0.02, -y * c.between(0.1, 0.6)
    path = [(-x - 0.02, front), (-x - 0.02, y + 0.04), (x + 0.02, y + 0.04), (x + 0.02, front)]
    z = span(c.between(0.024, 0.06), top)
    rail, line = traced("crest", 2, z, path, role, thickness=0.028, bend=x, roundness=c.between(0.5, 1))
    travelled = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())

    def stick(along: float) -> Member:
        end = np.array([np.interp(travelled[-1] / 2 + along, travelled, each) for each in line.T])
        foot = end * [(min(x, seat.rear_width / 2) - 0.03) / (x + 0.02), (y - 0.03) / (y + 0.04)]
        foot *= min(1, (x - 0.025) / math.hypot(*foot)) if seat.round else 1
        return rod("slat", (*foot, seat.underside + 0.008), (*end, top), 0.018, role, Loft(2, 1))

    count = c.count("wrap_spindles")
    return Back(
        group("back", [rail, *infills.abreast(count, (travelled[-1] - 0.08) / (count - 1), stick, False)])
    )


def slab(c: Choices, seat: Seat) -> Back:
    """Return an upholstered back that runs down behind the seat."""
    x, y, _ = seat.member.box.high
    at, thickness = mount(c, x, y - 0.03, seat.underside + 0.004), c["back_pad"] + 0.02
    shape = seats.tufted(c, 2 * x, at.length, taper=0.3, tuft=0.012, corner=c["backrest_corner"], crown=0.2)
    cushion = block("cushion", span(2 * x + 0.004), span(thickness), (0, at.length), "upholstery", shape)
    return at.holding([cushion], x - 0.015)


def tub(c: Choices, seat: Seat) -> Back:
    """Return an upholstered shell that wraps round the seat."""
    x, y, _ = seat.member.box.high
    thickness, top = c["tub"], c["seat_height"] + c["back_height"]
    low = c["seat_height"] + c["arm_height"] * c.between(0.4, 1) - seat.underside
    taper, rake = 1 - low / (top - seat.underside), c["tub_flare"]
    shape = Shell("tub", thickness, rake, 0.95 if seat.round else 0.15, taper, c["wings"])
    front = -y * (c.between(0.1, 0.35) if seat.round else c.between(0.45, 0.85))
    wide, rear = 2 * x * (1 + 0.45 * rake) + thickness, y + rake * (y - front) + 0.4 * thickness
    role = "upholstery" if thickness > 0.025 else "shell"
    shell = block("back", span(wide), (front, rear), (seat.underside, top), role, shape)
    if seat.round or not c.chance("tub_cushion"):
        return Back(shell)
    length = min(0.85 * c["back_height"], 0.5)
    soft = seats.tufted(c, c["seat_width"], length, crown=0.55, taper=0.2, corner=0.07)
    loose = seats.cushions(c, span(2 * x - 0.14), (-0.12, 0), (0, length), c.count("seats"), soft)
    leaning = [each.raked(0.16, y - 0.35 * thickness, c["seat_height"] - 0.03) for each in loose]
    return Back(group("back", [replace(shell, label="frame"), *leaning]))


def spine(c: Choices, seat: Seat) -> Back:
    """Return a backrest on one bar that rises from under the seat, as an office chair has."""
    x, y, _ = seat.member.box.high
    at = mount(c, x, y + 0.02, seat.underside - 0.006)
    rise = at.length - 0.1
    path = [(0.05, at.z), (at.y, at.z), (at.y + rise * math.sin(at.rake), at.z + rise * math.cos(at.rake))]
    bar = bent("post", 0, span(0.06), path, "metal", thickness=0.018, roundness=0.3, bend=0.05)
    low = max(at.length - c["backrest_height"], c["seat_height"] - at.z + 0.03)
    headrest = at.length - low > 0.55 and c.chance("headrest")
    z = (low, at.length - 0.17 * headrest)
    shape = seats.tufted(c, 2 * x, z[1] - low, tuft=0.012, corner=c["backrest_corner"], underside=0.1)
    front = (-c["back_pad"] - 0.006, 0)
    pads = [block("cushion", span(2 * x - 0.03), front, z, "upholstery", shape)]
    if headrest:
        pads.append(
            block(
                "headrest", span(1.2 * x), front, (z[1] + 0.02, at.length), "upholstery", seats.padding(c, 1)
            )
        )
    return Back(group("back", [bar, *(each.raked(at.rake, at.y, at.z) for each in pads)]))


BACKS: dict[str, Callable[[Choices, Seat], Back]] = {
    each.__name__: each for each in (comb, hoop, posts, wrap, slab, tub, spine)
}
