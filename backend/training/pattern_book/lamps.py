"""Lamps that stand on a table or on the floor."""

import math

from ...components.board import Board
from ...components.lathe import Lathe
from ...components.loft import Loft
from .choices import Choices
from .legs import turning
from .members import Member, Span, bent, block, group, radial, rod, span


def _round(label: str, diameter: float, z: Span, role: str, shape: Lathe | Board | Loft) -> Member:
    return block(label, span(diameter), span(diameter), z, role, shape)


def _foot(c: Choices, diameter: float, height: float) -> Member:
    shape = Board(corner=0.005) if c.chance("square_foot") else turning(c, "disc")
    return _round("base", diameter, (0, height), "metal", shape)


def _shade(c: Choices, top: float) -> tuple[Member, float]:
    """Return a shade with its bulb and its fitting, and the height at which a stem carries it."""
    form, width = c.pick("shade"), c["shade_width"]
    height = width * (c["shade_aspect"] if form == "fabric" else c.between(0.38, 0.55))
    low = top - height
    bulb = _round("bulb", 0.055, (low + 0.015, low + min(0.12, 0.8 * height)), "glass", turning(c, "bulb"))
    if form == "globe":
        ball = Lathe.through(
            *(((1 - math.cos(at * 0.25 + 0.35)) / 2, math.sin(at * 0.25 + 0.35)) for at in range(12))
        )
        return _round(
            "shade", 0.7 * width, (top - 0.68 * width, top), "shade", ball
        ), top - 0.68 * width + 0.004
    if form == "fabric":
        shape = turning(c, "shade", wall=0.002)
        reach = width / 2 * (shape.radii[0] - 0.12 * (shape.radii[0] - shape.radii[-1]) * 0.02 / height)
        spoke = rod("spoke", (0, 0, low + 0.018), (0, reach - 0.002, low + 0.003), 0.004, "metal", 1)
        members = [_round("cover", width, (low, top), "shade", shape), bulb, *radial(spoke, 3)]
        return group("shade", members), low + 0.022
    shape = turning(c, "reflector", wall=0.003)
    if form == "uplighter":
        shape = Lathe.through((0, 0.06), (0.2, 0.45), (0.55, 0.8), (1, 1), wall=0.003)
        cap = _round("socket", 0.12 * width, span(0.03, low), "metal", Lathe())
        return group(
            "shade", [_round("cover", width, (low, top), "metal", shape), cap, bulb.moved(z=-0.004)]
        ), low
    cap = _round("socket", 0.16 * width, (top - 0.02, top + 0.004), "metal", Lathe())
    return group("shade", [_round("cover", width, (low, top), "metal", shape), cap]), top - 0.01


def upright_lamp(c: Choices) -> list[Member]:
    """Return a shade on a vase, a stick, a turned column or a tripod."""
    shade, neck = _shade(c, c["height"])
    form, width, thin = c.pick("stem"), c["shade_width"], 0.012 + 0.008 * c["height"]
    below = shade.box.low[2] - 0.03
    if form == "tripod":
        hub, role = below - 0.04, c.pick("frame_role")
        leg = rod(
            "leg", (0, min(0.26 * hub + 0.04, 0.34), 0.002), (0, 0.014, hub), thin * 1.1, role, Loft(2, 1)
        )
        stand = group("base", [*radial(leg, 3), _round("collar", 0.065, span(0.045, hub), "metal", Lathe())])
        return [stand, _round("stem", thin, (hub, neck), "metal", Lathe()), shade]
    if form == "vase":
        vase = _round("base", width * c.between(0.42, 0.68), (0, below), "ceramic", turning(c, "vase"))
        return [vase, _round("stem", thin, (below - 0.01, neck), "metal", Lathe()), shade]
    foot = _foot(c, max(width * c.between(0.45, 0.65), 0.17 * c["height"]), c.between(0.018, 0.04))
    if form == "turned":
        column = _round("column", 3 * thin, (0.012, below), "timber", turning(c, "baluster"))
        return [foot, column, _round("stem", thin, (below - 0.01, neck), "metal", Lathe()), shade]
    return [foot, _round("stem", thin, (0.01, neck), "metal", Lathe()), shade]


def reaching_lamp(c: Choices) -> list[Member]:
    """Return a reflector that hangs ahead of a heavy foot, on an arc, a crook or a jointed arm."""
    height, reach, width, form = c["height"], c["reach"], c["shade_width"], c.pick("reaching_stem")
    tube, drop, tilt = 0.01 + 0.007 * height, width * c.between(0.55, 0.85), 0.0
    if form == "jointed":
        elbow, end, tilt = (0, 0.25 * reach, 0.6 * height), (0, -reach, height - 0.02), c.between(0.2, 0.7)
        knuckle = block(
            "knuckle", span(2 * tube), span(0.035, elbow[1]), span(0.035, elbow[2]), "metal", Loft(0, 1)
        )
        rods = [
            rod("rod", start, stop, tube, "metal", 1)
            for start, stop in (((0, 0, 0.012), elbow), (elbow, end))
        ]
        stem = group("stem", [*rods, knuckle])
    else:
        end = (0, -reach, height - max(0.45 * reach * (form == "arc"), 0.11 * height))
        path = [(0, 0.01), (0, height), (-reach, height), end[1:]]
        stem = bent(
            "stem", 0, span(tube), path, "metal", thickness=tube, bend=reach if form == "arc" else 0.04
        )
    cover = _round("cover", width, (-drop, 0), "metal", turning(c, "reflector", wall=0.002))
    socket = _round("socket", max(0.2 * width, 0.035), (-0.04, 0.012), "metal", Lathe())
    bulb = _round(
        "bulb",
        0.045,
        (-min(0.11, 0.9 * drop), -0.035),
        "glass",
        Lathe.through((0, 0.2), (0.35, 1), (1, 0.45)),
    )
    shade = group("shade", [cover, socket, bulb]).turned(0, -tilt).moved(*end)
    return [_foot(c, 0.09 + 0.3 * reach + 0.06 * height, 0.025 + 0.014 * height), stem, shade]
