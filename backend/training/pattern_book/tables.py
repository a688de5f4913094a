"""Tables, desks and trolleys."""

import math

from ...components.board import Board
from ...components.hardware import Hardware
from ...components.lathe import Lathe
from ...components.loft import Loft
from .bases import base
from .cases import case
from .choices import Choices
from .footprint import Footprint
from .members import Member, Span, block, corners, fitting, group, mirrored, row, span
from .pedestals import caster


def _tray(label: str, width: float, depth: float, z: Span, circular: bool = False) -> Member:
    """Return a board with a raised rim."""
    floor = Board(corner=0.003, oval=float(circular))
    members = [block("board", span(width - 0.01), span(depth - 0.01), (z[0], z[0] + 0.016), "board", floor)]
    z = (z[0] - 0.001, z[1])
    if circular:
        return group(label, [*members, block("rim", span(width), span(depth), z, "board", Lathe(wall=0.012))])
    members += mirrored(block("rim", span(width), (depth / 2 - 0.014, depth / 2), z, "board"), axis=1)
    members += mirrored(block("rim", (width / 2 - 0.014, width / 2), span(depth - 0.027), z, "board"))
    return group(label, members)


def top(c: Choices) -> tuple[Member, Footprint]:
    """Return a table's top, and the underside that it offers to a base."""
    outline, height, form = c.pick("outline"), c["height"], c.pick("top")
    width, depth = (c["diameter"],) * 2 if outline in ("round", "square") else (c["width"], c["depth"])
    circular = outline in ("round", "oval")
    if form == "planks" and outline != "rectangle":
        c.fix("top", form := "board")
    thickness = {"glass": 0.012, "tray": 0.05}.get(form) or c["top_thickness"]
    x, y, z = span(width), span(depth), (height - thickness, height)
    corner = {"rounded": c.between(0.06, 0.16) * depth}.get(outline) or c["top_corner"]
    if form == "tray":
        member, corner = _tray("top", width, depth, z, circular), 0
    elif form == "planks":
        count = fitting(depth, 0.15, 3)
        plank = block("plank", x, (y[0], y[0] + depth / count + 0.0002), z, "board")
        member, corner = group("top", row(plank, count, 1, depth / count)), 0
    else:
        shape = Board(2, corner, float(circular), edge="eased" if form == "glass" else c.pick("edge"))
        member = block("top", x, y, z, "glass" if form == "glass" else "panel", shape)
        corner += 1.8 * thickness * (shape.edge != "eased")
    shy = 0.6 * (corner - 0.003) * (not circular)
    return member, Footprint(width - shy, depth - shy, z[0], circular)


def table(c: Choices) -> list[Member]:
    """Return a top on a base."""
    member, under = top(c)
    return [base(c, under), member]


def pedestal_desk(c: Choices) -> list[Member]:
    """Return a top on a case at one end or at both, with room for the knees."""
    member, under = top(c)
    width, x, y = c["pedestal_width"], under.width / 2 - 0.012, under.depth / 2 - 0.025
    hung = c.chance("hung_pedestal")
    floor = under.height - c.between(0.28, 0.4) if hung else 0.06
    drawers = case(c, width, span(2 * y), (floor, under.height), c.pick("layout")).moved(x - width / 2)
    stand = base(c, Footprint(width, 2 * y, floor)) if hung else None
    plinth = [block("plinth", span(width - 0.004), (0.03 - y, y - 0.002), (0, floor + 0.001), "board")]
    feet = [each.moved(x - width / 2) for each in (stand.children if stand else plinth)]
    if under.width > 2 * width + 0.6 and c.chance("two_pedestals"):
        cases, feet, reach = mirrored(drawers), mirrored(*feet), (width - x - 0.002, x - width + 0.002)
    else:
        cases, reach = [drawers], (0.012 - x, x - width + 0.002)
        if stand:
            end = base(c, Footprint(2 * x, 2 * y, under.height))
            feet += [each for each in end.children if each.box.high[0] < 0]
        else:
            feet.append(block("side", (-x, 0.022 - x), span(2 * y), (0, under.height + 0.0005), "board"))
    drop = 0.07 if hung else c.between(0.25, 0.45)
    rail = block("rail", reach, (y - 0.04, y - 0.022), (under.height - drop, under.height + 0.0005), "board")
    parts = [group("base", [*feet, rail]), *cases, member]
    if c.chance("desk_hutch"):
        z = (c["height"], c["height"] + c.between(0.4, 0.6))
        ends = mirrored(block("side", (x - 0.018, x), (y - 0.22, y), z, "board"))
        parts += [group("riser", ends), case(c, 2 * x, (y - 0.22, y), (z[1], z[1] + 0.3), "niche")]
    return [each.flipped() for each in parts] if len(cases) == 1 and c.chance("left_handed") else parts


def trolley(c: Choices) -> list[Member]:
    """Return two or three trays on four posts and casters, with a bar to push it by."""
    width, depth, height, role = c["width"], c["depth"], c["height"], c.pick("frame_role")
    post, count = c["bar"], c.count("trays")
    x, y = width / 2 + 0.3 * post, depth / 2 - post
    shape = Loft(2, float(role == "metal"))
    legs = corners(block("leg", span(post, x), span(post, y), (0.065, height - 0.004), role, shape))
    shelves = row(_tray("shelf", width, depth, (0.15, 0.2)), count - 1, 2, (height - 0.2) / (count - 1))
    grip = block(
        "handle", span(2 * y - post), (-0.06, 0), span(0.014, height - 0.025), "handle", Hardware("bow")
    )
    stand = group("base", [*legs, *corners(caster(x, y, 0.068)), *shelves])
    return [
        stand,
        _tray("top", width, depth, (height - 0.05, height)),
        grip.turned(2, math.pi / 2).moved(width / 2 - 0.002),
    ]
