"""Bases with a column in the middle, and casters."""

from ...components.board import Board
from ...components.hardware import SIZES, Hardware
from ...components.lathe import Lathe
from . import legs
from .choices import Choices
from .footprint import Footprint
from .members import (
    LET_IN,
    Member,
    bent,
    block,
    corners,
    grounded,
    group,
    mirrored,
    radial,
    span,
)


def pedestal(c: Choices, under: Footprint) -> list[Member]:
    """Return one column, or two under a long top: a tulip, a drum, or a post on a disc or on curved feet."""
    height, form, role = under.height, c.pick("pedestal"), c.pick("frame_role")
    radius = under.radius * c["pedestal_spread"]
    wide, z = span(2 * radius), (0, height + 0.0005)
    if form == "tulip":
        members = [block("pedestal", wide, wide, z, "shell", legs.turning(c, "tulip"))]
    elif form == "drum":
        wide = span(1.7 * radius)
        members = [block("pedestal", wide, wide, z, "board", legs.turning(c, "drum"))]
    elif form == "disc":
        column, plate = span(c["column"]), span(min(radius, 0.2))
        sole = legs.turning(c, "disc") if under.round or under.width < 0.55 else Board()
        members = [
            block("foot", wide, wide, (0, c.between(0.018, 0.04)), "metal", sole),
            block("pedestal", column, column, (0.01, height - 0.004), "metal", Lathe()),
            block("plate", plate, plate, (height - 0.01, z[1]), "metal", Lathe()),
        ]
    else:
        post, count, rise = max(0.45 * radius, 0.06), c.count("radial_legs"), min(0.3 * height, 0.7 * radius)
        path = [(0, rise), (0.5 * radius, 0.95 * rise), (0.8 * radius, 0.02), (1.2 * radius, 0.015)]
        foot = bent(
            "foot",
            0,
            span(0.4 * post),
            path,
            role,
            thickness=0.5 * post,
            taper=(1, 0.5),
            roundness=0.3,
            bend=0.2,
        )
        foot = grounded(foot)
        z = (foot.box.high[2] - 0.8 * post, z[1] - 0.01)
        members = [
            block("pedestal", span(post), span(post), z, role, legs.turning(c, "baluster")),
            *radial(foot, count, 0.5 * (count == 4)),
            block("plate", span(radius), span(radius), (height - 0.025, height + 0.0005), role),
        ]
    if under.width > 1.7 * under.depth:
        return mirrored(group("support", members).moved(0.27 * under.width))
    return members


def caster(x: float, y: float, top: float) -> Member:
    """Return a caster whose stem is at `x` and `y`."""
    width, depth, _ = SIZES["caster"]
    return block(
        "caster", span(width, x), span(depth, y + 0.33 * depth), (0, top), "metal", Hardware("caster")
    )


def star(c: Choices, under: Footprint) -> list[Member]:
    """Return a column on four or five spokes, with or without casters."""
    height, rolling = under.height, c.chance("casters")
    radius, tip = c["star_radius"] or 0.75 * under.radius, 0.078 if rolling else 0.013
    count, hub = 5 if rolling else 4, min(tip + c.between(0.02, 0.08), height - 0.08)
    path = [(0, hub), (0.6 * radius, 0.55 * hub + 0.45 * tip), (radius, tip)]
    spoke = bent(
        "foot", 0, span(0.034), path, "metal", thickness=0.036, taper=(1, 0.6), roundness=0.5, bend=0.6
    )
    column = Lathe.through((0, 1), (0.55, 1), (0.56, 0.6), (1, 0.6), smooth=0)
    members = [
        block("pedestal", span(0.06), span(0.06), (hub - 0.03, height - 0.01), "metal", column),
        block("plate", span(0.16), span(0.18), (height - 0.025, height + 0.0005), "metal"),
        *radial(spoke if rolling else grounded(spoke), count, 0.5),
    ]
    return members + radial(caster(0, radius - 0.014, tip), count, 0.5) * rolling


def casters(c: Choices, under: Footprint) -> list[Member]:
    """Return a caster under each corner."""
    x, y = under.half
    return corners(caster(x - 0.03, y - 0.05, under.height + LET_IN))
