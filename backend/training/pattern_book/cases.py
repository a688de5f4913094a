"""Hollow cases divided into bays, and the cabinets, shelving and chests that are made of them."""

from dataclasses import replace

from ...components.bay import Carcass
from ...components.board import Board
from ...components.loft import Loft
from ...shape import Joint
from .bases import base
from .bays import FRONT, Cell, bay
from .choices import Choices
from .footprint import Footprint
from .members import Member, Span, block, corners, fitting, group, mirrored, rod, row, span

_OPEN = {"open", "niche", "staggered"}


def case(c: Choices, width: float, y: Span, z: Span, layout: str) -> Member:
    """Return a carcass about x = 0 with the bays of a layout. A lone bay repeats across the width."""
    board, stacks = c["board"], [each.strip() for each in layout.split("|")]
    names = {cell.split(":")[0].strip() for stack in stacks for cell in stack.split("/")}
    if len(stacks) == 1 and "sliding" not in names:
        stacks *= fitting(width, c["bay_width"], 1, 6)
    overlay = not names <= _OPEN and "sliding" not in names and c.pick("fitting") == "overlay"
    shape = Carcass(board, 0 if names <= _OPEN and c.chance("backless") else 0.008)
    carcass = block("carcass", span(width), y, z, "board", shape)
    cavity = shape.cavity(carcass.box.size).placed_in(carcass.box)
    _, inside_y, inside_z = zip(cavity.low.tolist(), cavity.high.tolist(), strict=True)
    count = len(stacks)
    pitch = (width if overlay else width - board) / count

    def built(at: int) -> list[Member]:
        lane = span(pitch, (at - (count - 1) / 2) * pitch)
        x = (max(lane[0] + board / 2, board - width / 2), min(lane[1] - board / 2, width / 2 - board))
        cell = Cell(x, inside_y, inside_z, lane if overlay else x, z if overlay else inside_z, overlay)
        return bay(c, cell, stacks[at], (count - at) % 2 == 0)

    if len(set(stacks)) == 1 and not overlay and not names & {"door", "glazed", "hanging"}:
        bays = [copy for each in built(0) for copy in row(each, count, 0, pitch)]
    elif stacks == stacks[::-1]:
        bays = mirrored(*(each for at in range((count + 1) // 2, count) for each in built(at)))
        bays += built(count // 2) if count % 2 else []
    else:
        bays = [each for at in range(count) for each in built(at)]
    x = span(board, pitch * (1 - count / 2))
    divider = block("divider", x, inside_y, (inside_z[0] - 0.001, inside_z[1] + 0.001), "board")
    return group("case", [carcass, *row(divider, count - 1, 0, pitch), *bays])


def _top(c: Choices, form: str, width: float, y: Span, z: float) -> list[Member]:
    """Return what lies on a case whose top is at `z`."""
    if form == "none":
        return []
    front = y[0] - FRONT * (c.drawn.get("fitting") == "overlay")
    out, shape = (c["overhang"], Board(corner=0.005, edge=c.pick("edge")))
    if form == "cornice":
        out, shape = 0.032, Board(corner=0.003, edge="undercut")
    top = block(
        "top", span(width + 2 * out), (front - out, y[1]), (z, z + _top_thickness(c, form)), "panel", shape
    )
    if form != "gallery":
        return [top if z < 1.3 else replace(top, role="board")]
    rise = (top.box.high[2] - 0.001, top.box.high[2] + c.between(0.04, 0.08))
    upstand = Board(1, 0.004, arches=(0, 0.35 * c.chance("arched")))
    rails = [block("rail", span(width), (y[1] - 0.019, y[1] - 0.001), rise, "board", upstand)]
    if c.chance("gallery_sides"):
        x, z_side = (width / 2 - 0.019, width / 2 - 0.001), (rise[0], 0.35 * rise[0] + 0.65 * rise[1])
        rails += mirrored(block("rail", x, (y[0] + 0.02, y[1] - 0.017), z_side, "board", Board(0, 0.012)))
    return [top, group("gallery", rails)]


def _top_thickness(c: Choices, form: str) -> float:
    return {"none": 0, "cornice": 0.055}.get(form, c["case_top"])


def cabinet(c: Choices) -> list[Member]:
    """Return a case on a base, perhaps with a top, and perhaps with a shallower case standing on that."""
    width, depth, height, form = c["width"], c["depth"], c["height"], c.pick("case_top_form")
    y, ceiling, stand = span(depth), height - _top_thickness(c, form), c.pick("base")
    floor = {"none": 0, "casters": 0.06, "plinth": c["plinth"], "skirting": c["plinth"]}.get(stand)
    if floor is None:
        floor = ceiling - c["case_height"] if c["case_height"] else min(c["base_height"], 0.4 * height)
    if stand == "posts":
        c.fix("fitting", "inset")
        x, post_y = span(0.04, width / 2 + 0.012), span(0.04, depth / 2 - 0.014)
        parts = [group("base", corners(block("leg", x, post_y, (0, ceiling + 0.001), "timber")))]
    else:
        parts = [base(c, Footprint(width, depth, floor))] if floor else []
    parts.append(case(c, width, y, (floor, ceiling), c.pick("layout")))
    parts += _top(c, form, width + 0.064 * (stand == "posts"), y, ceiling)
    if c["hutch_height"]:
        y, z = (y[1] - c["hutch_depth"], y[1]), (height, height + c["hutch_height"])
        parts.append(case(c, width, y, z, c.pick("hutch_layout")))
        parts += [replace(each, label="cornice") for each in _top(c, c.pick("hutch_top"), width, y, z[1])]
    return parts


def wall_unit(c: Choices) -> list[Member]:
    """Return a low case between two towers, perhaps with a bridge of shelves over it."""
    width, tower, height, floor = c["width"], c["tower_width"], c["height"], c["plinth"]
    y = span(c["depth"])
    towers = mirrored(case(c, tower, y, (floor, height), c.pick("tower_layout")).moved((width + tower) / 2))
    parts = [case(c, width, y, (floor, floor + c["case_height"]), c.pick("layout")), *towers]
    if c.chance("bridge"):
        parts.append(case(c, width, (y[0] + 0.08, y[1]), (height - c.between(0.3, 0.42), height), "niche"))
    return [base(c, Footprint(width + 2 * tower, c["depth"], floor)), *parts]


def shelving(c: Choices) -> list[Member]:
    """Return open shelves on four posts, which may be braced, or may lean like a ladder."""
    width, depth, height, role = c["width"], c["depth"], c["height"], c.pick("frame_role")
    post, form = c["bar"] * (1 if role == "metal" else 1.4), c.pick("shelving")
    x, y, low = (width - post) / 2, (depth - post) / 2, c.between(0.07, 0.16)
    count = fitting(height - low, c["shelf_pitch"] + 0.04, 1, 4 if form == "ladder" else 6) + 1
    pitch = (height - low - c.random.choice([0.014, 0.08])) / (count - 1)
    shape = Loft(2, float(role == "metal" and c.chance("round_posts")))

    def shelf(front: float, z: float) -> Member:
        return block(
            "shelf", span(2 * x + 0.3 * post), (front - 0.15 * post, y + 0.15 * post), span(0.024, z), "board"
        )

    if form == "ladder":
        lean = 2 * y - 0.14
        rear = block("leg", span(post, x), span(post, y), (0, height), role, shape)
        front = rod("leg", (x, -y, 0.002), (x, lean - y, height), post, role, shape)
        levels = [low + at * pitch for at in range(count)]
        shelves = [shelf(lean * z / height - y, z) for z in levels]
        return [group("base", mirrored(rear, front)), group("shelves", shelves)]
    members = corners(block("leg", span(post, x), span(post, y), (0, height), role, shape))
    rung = rod("rail", (x, -y, low - 0.015), (x, y, low - 0.015), 0.7 * post, role, shape.roundness)
    members += mirrored(*row(rung, count, 2, pitch))
    if form == "braced":
        top = low + (count - 1) * pitch
        members += [
            rod("brace", (s * x, y + 0.2 * post, low), (-s * x, y + 0.2 * post, top), 0.009, "metal", 1)
            for s in (-1, 1)
        ]
    return [group("base", members), group("shelves", row(shelf(-y, low), count, 2, pitch))]


def chest(c: Choices) -> list[Member]:
    """Return a box of boards on a base, with a lid that is hinged at the rear."""
    width, depth, height, board = c["width"], c["depth"], c["height"], c["board"]
    floor, rim = c["plinth"], height - 0.022
    x, y = width / 2, depth / 2
    walls = [
        *mirrored(block("side", span(width), (y - board, y), (floor, rim), "front"), axis=1),
        *mirrored(
            block(
                "side",
                (x - board - 0.0005, x - 0.0005),
                span(depth - 2 * board + 0.002),
                (floor, rim),
                "front",
            )
        ),
        block("bottom", span(width - board), span(depth - board), (floor + 0.0005, floor + board), "board"),
    ]
    shape = Board(corner=0.005, edge=c.pick("edge"))
    lid = block("lid", span(width + 0.02), (-y - 0.012, y), (rim + 0.0004, height), "board", shape)
    hinge = Joint("hinge", (-1, 0, 0), (0, y, rim + 0.0004), (0, 1.6))
    return [base(c, Footprint(width, depth, floor + 0.001)), group("case", walls), replace(lid, joint=hinge)]
