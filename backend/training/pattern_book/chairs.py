"""Chairs, stools and benches: a frame whose rear legs run on into posts, or a seat on a base."""

import math

import numpy as np

from ...components.shell import Shell
from ...shape import Joint
from . import arms, backs, infills, legs, seats
from .backs import Mount
from .bases import base
from .choices import Choices
from .footprint import Footprint
from .members import Member, bent, block, crossbar, grounded, group, mirrored, rod, row, span, traced


def _size(c: Choices) -> tuple[float, float, float]:
    return c["seat_width"] * c.count("seats"), c["seat_depth"], c["seat_height"]


def _top_of(at: Mount, short: float = 0) -> tuple[float, float]:
    """Return the `(y, z)` of a post's upper end."""
    return at.y + (at.length - short) * math.sin(at.rake), at.z + (at.length - short) * math.cos(at.rake)


def _back_cushions(c: Choices, at: Mount, front: float) -> list[Member]:
    """Return loose cushions that lean on the back of a seat that has them too."""
    if c.pick("seat") != "loose":
        return []
    z = (c["seat_height"] - at.z - 0.02, at.length + 0.03)
    shape = seats.tufted(c, c["seat_width"], z[1] - z[0], taper=0.2)
    y = (front - c["loose_cushion"], front + 0.012)
    return seats.cushions(c, span(2 * at.half - 0.04), y, z, c.count("seats"), shape)


def _rockers(x: float, front: float, rear: float, role: str) -> tuple[list[Member], float]:
    """Return two rockers under feet at these places, and how high they carry the feet."""
    middle, reach = (front + rear) / 2 + 0.04, (rear - front) / 2 + 0.22
    path = [(middle - reach + 0.06, 0.36 * (reach - 0.06)), (middle, 0), (middle + reach, 0.36 * reach)]
    rocker, line = traced("rocker", 0, span(0.042, x), path, role, thickness=0.04, roundness=0, bend=1.1)
    drop = rocker.box.low[2]
    lift = float(np.interp([front, rear], line[:, 0], line[:, 1]).min()) - drop
    return mirrored(rocker.moved(z=-drop)), lift


def framed_chair(c: Choices) -> list[Member]:
    """Return a chair or a bench of legs, rails and posts."""
    (width, depth, height), role, thickness = _size(c), c.pick("frame_role"), c["leg"]
    armed, rocking = c.chance("armed"), c.chance("rocking")
    tapers = c.pick("seat") in seats.TAPERED_SEATS and not (armed or rocking) and width < 0.7
    seat = seats.seat(c, width, depth, height, c["narrowing"] if tapers else 1)
    roundness, under = float(c.pick("leg_profile") not in (*legs.SQUARE_PROFILES, "turned")), seat.underside
    edge = thickness / 2 + 0.004 + 0.3 * c["seat_corner"]
    x, y, rear_x = width / 2 - edge, edge - depth / 2, seat.rear_width / 2 - edge
    at = backs.mount(c, rear_x, depth / 2 - thickness / 2 + 0.004, under - 0.03)

    kick, apron = c["kick"] * (not rocking), c["apron"]
    members, lift = _rockers(x, y, at.y, role) if rocking else ([], 0.0)
    path = [(at.y + kick, lift), (at.y, at.z), _top_of(at)]
    taper = (c["foot"] ** 0.5 if c.pick("leg_profile") not in ("square", "round") else 1, c.between(0.8, 1))
    rear_leg, line = traced(
        "leg",
        0,
        span(0.92 * thickness, rear_x),
        path,
        role,
        thickness=thickness,
        roundness=roundness,
        taper=taper,
        bend=0.4,
    )
    top = (x, y, under)
    foot = (x, y - 0.4 * kick * (c.pick("leg_profile") in ("cone", "round", "tapered")))
    stout = thickness * (1.25 if c.pick("leg_profile") in ("turned", "cabriole") else 1)
    front_leg = legs.leg(c, (x, y, under - lift), foot, stout, apron).moved(z=lift)
    front = legs.line(top, foot)

    def rear(z: float) -> np.ndarray:
        return np.array([rear_x, np.interp(z, line[:, 1], line[:, 0]), z])

    z, section = under - apron / 2 + 0.0005, (min(0.02, 0.6 * thickness), apron)
    members += [
        *mirrored(front_leg, rear_leg, rod("apron", front(z), rear(z), section, role)),
        *(crossbar("apron", each(z), section, role) for each in (front, rear)),
    ]
    braces = legs.stretchers(c, front, rear, under, thickness)
    if braces:
        members.append(group("bracing", braces))

    bow = c["bow"] if c.chance("bowed") and width < 0.7 and c.pick("seat") != "loose" else 0
    bottom = height - at.z + min(c["back_gap"], 0.3 * c["back_height"])
    opening = infills.Opening(rear_x, bottom, at.length - c["finial"], min(0.02, 0.6 * thickness), bow)
    back = at.holding(infills.infill(c, opening) + _back_cushions(c, at, -opening.thickness / 2), rear_x)
    parts = [group("base", members), seat.member, back.member]
    if armed and back.anchor is not None:
        parts += mirrored(arms.joined(c, back.anchor, (x, y, under + 0.002), thickness))
    return parts


def tube_chair(c: Choices) -> list[Member]:
    """Return a chair on side frames of bent tube or wood: four legs, a sled, a cantilever or folding."""
    (width, depth, height), role, tube = _size(c), c.pick("frame_role"), c["tube"]
    seat, form, metal = seats.seat(c, width, depth, height), c.pick("side_frame"), role == "metal"
    breadth = tube if metal else 2.2 * tube
    x, y, z = width / 2 - 0.1 * breadth, 0.03 - depth / 2, seat.underside - 0.4 * tube
    at, floor, kick = backs.mount(c, x, depth / 2 + 0.2 * tube, z), tube / 2, c["kick"] + 0.03
    top = _top_of(at, 0.02)

    def side(label: str, *path: tuple[float, float], scale: float = 1) -> list[Member]:
        section = {"thickness": scale * tube, "roundness": float(metal), "bend": c["tube_bend"]}
        return mirrored(bent(label, 0, span(scale * breadth, x), path, role, **section))

    def bar(label: str, y: float, z: float) -> Member:
        return crossbar(label, (x, y, z), 0.85 * tube, role, float(metal))

    members = [bar("rail", y + 0.09, z), bar("rail", at.y - 0.09, z)]
    if form == "cantilever":
        members += side("sled", (at.y + 0.04, floor), (y, floor), (y, z), (at.y, z), top)
        members.append(bar("stretcher", at.y + 0.04 - tube, floor))
    elif form == "sled":
        members += side("sled", (at.y, z), (y, z), (y - 0.02, floor), (at.y + kick, floor), scale=0.97)
        members += side("leg", (at.y + kick, 0), (at.y, z), top)
    elif form == "folding":
        path = [(y - 0.03, 0), (at.y - 0.05, z), (at.y + 0.14 * math.tan(at.rake), z + 0.14), top]
        section = {"thickness": tube, "roundness": float(metal), "bend": 0.1}
        leg = bent("leg", 0, span(breadth, x), path, role, **section)
        members += mirrored(grounded(leg))
        members += mirrored(
            rod("rail", (x, y, z), (x, at.y - 0.04, z), (0.9 * breadth, 0.9 * tube), role, float(metal))
        )
        ends = (x - 0.9 * breadth, at.y + kick + 0.03, 0.36 * tube), (x - 0.9 * breadth, y + 0.09, z)
        members += mirrored(rod("leg", *ends, (breadth, tube), role, float(metal)))
        members.append(bar("stretcher", y - 0.03 + 0.2 * (at.y - 0.02 - y), 0.2 * z - leg.box.low[2]))
    else:
        members += side("leg", (y - 0.03, 0), (y, z), (at.y, z), scale=0.97)
        members += side("leg", (at.y + kick, 0), (at.y, z), top)
    if height > 0.55 and form != "folding":
        level = height - 0.44
        members.append(
            bar("stretcher", y - {"cantilever": 0, "sled": 0.02}.get(form, 0.03) * (1 - level / z), level)
        )

    if c.pick("seat") == "loose":
        rung = crossbar("slat", (x, 0, at.length - 0.05), (0.7 * tube, 0.05), role)
        rest = row(rung, 3, 2, -0.27 * at.length) + _back_cushions(c, at, -0.35 * tube)
    else:
        low = max(at.length - c["backrest_height"], height - z + (0.15 if form == "folding" else 0.04))
        rest = [infills.backrest(c, x, (min(low, at.length - 0.09), at.length), -tube / 2)]
    back = at.holding(rest, x)
    parts = [group("base", members), seat.member, back.member]
    if form != "folding" and c.chance("armed") and back.anchor is not None:
        parts += mirrored(arms.joined(c, back.anchor, (x, y + 0.03 + c["tube_bend"], z), breadth))
    return parts


def _on_base(c: Choices, under: Footprint, body: list[Member]) -> list[Member]:
    """Return what is sat on with a base under it. On a column, it swivels as one `body`."""
    stand = base(c, under)
    if c.pick("base") == "star" or (c.pick("base") == "pedestal" and c.pick("pedestal") in ("disc", "tulip")):
        return [stand, group("body", body, Joint("swivel", (0, 0, 1), (0, 0, under.height), (0, math.tau)))]
    return [stand, *body]


def seat_on_base(c: Choices) -> list[Member]:
    """Return a stool, a bench or a chair whose back and arms are mounted on its seat."""
    width, depth, height = _size(c)
    seat = seats.seat(c, width, depth, height, c["narrowing"] if width < 0.7 else 1)
    body, form = [seat.member], c.pick("back", ["hoop", "wrap"] if width > 0.7 else [])
    if form != "none":
        back = backs.BACKS[form](c, seat)
        body.append(back.member)
        if form == "spine" and c.chance("armed"):
            body += mirrored(arms.bracket(c, seat))
        elif form == "slab" and c.chance("armed"):
            body += mirrored(arms.padded(c, seat))
        elif back.anchor is not None and not seat.round and c.chance("armed"):
            foot = (width / 2 - 0.04, -0.2 * depth, seat.underside + 0.008)
            body += mirrored(arms.joined(c, back.anchor, foot, 0.028))
    depth = width if seat.round else depth
    width = (width + seat.rear_width) / 2 if c.pick("seat") == "saddle" else seat.rear_width
    kick = c["rear_splay"] * seat.underside * (form != "none")
    under = Footprint(
        width - 2 * seat.margin, depth - 2 * seat.margin, seat.underside + 0.002, seat.round, kick
    )
    return _on_base(c, under, body)


def shell_chair(c: Choices) -> list[Member]:
    """Return a seat and back moulded in one piece, on a mount and a base."""
    width, depth, height = _size(c)
    armed = c.chance("bucket")
    wings, curve = (c.between(0.8, 1), c.between(0.7, 1)) if armed else (0, c.between(0.05, 0.7))
    shape = Shell("seat", c["shell"], math.radians(c["rake"]) + 0.05, curve, c.between(0, 0.45), wings)
    bottom = height - shape.thickness - 0.012
    x, y = span(width + 0.03 + 0.1 * armed), (-depth / 2 - 0.02, depth / 2 + 0.08)
    role = "upholstery" if shape.thickness > 0.018 else "shell" if curve > 0.3 else "board"
    shell = block("seat", x, y, (bottom, height + c["back_height"]), role, shape)
    plate = block("mount", span(0.22), span(0.26), (bottom - 0.02, bottom + 0.7 * shape.thickness), "metal")
    return _on_base(c, Footprint(width, depth + 0.02, bottom - 0.02), [shell, plate])


def sheet_chair(c: Choices) -> list[Member]:
    """Return a seat and back bent from one sheet of plywood, bare or padded, on a base."""
    (width, depth, height), thickness = _size(c), c["sheet"]
    at = backs.mount(c, width / 2, depth / 2 + 0.02, height - thickness / 2)
    path = [(-depth / 2 - 0.02, at.z), (at.y, at.z), _top_of(at)]
    section = {"thickness": thickness, "roundness": 0.2 * (thickness > 0.02), "bend": c.between(0.04, 0.09)}
    sheet = bent("seat", 0, span(width), path, "upholstery" if thickness > 0.02 else "board", **section)
    under = Footprint(width - 0.02, depth - 0.08, height - thickness + 0.002, kick=c["rear_splay"] * height)
    return _on_base(c, under, [sheet])
