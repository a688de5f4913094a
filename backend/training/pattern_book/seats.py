"""What is sat on: boards, saddles, pads, cushions and planks."""

from dataclasses import replace
from typing import Any, NamedTuple

from ...components.board import Board
from ...components.cushion import Cushion
from .choices import Choices
from .members import Member, Span, block, fitting, group, grown, mirrored, row, span

TAPERED_SEATS = ("board", "saddle")


class Seat(NamedTuple):
    """A seat, centred over the origin."""

    member: Member
    underside: float
    round: bool
    rear_width: float
    margin: float
    """How far its rounded edges and corners keep a base from its outline."""


def padding(c: Choices, axis: int = 2, **others: Any) -> Cushion:
    """Return a cushion that is as soft, and as piped, as the design's others."""
    soft = c["softness"]
    fields: dict[str, Any] = {"crown": 0.15 + 0.25 * soft, "underside": 0.1, "edge": 0.012 + 0.03 * soft}
    fields |= {"corner": 0.025 + 0.05 * soft, "piping": 0.004 * c.chance("piped")}
    return Cushion(axis, **(fields | others))


def tufted(c: Choices, width: float, height: float, axis: int = 1, **others: Any) -> Cushion:
    """Return a cushion with a face of this size that is plain, buttoned, channelled or ribbed."""
    tufting = c.pick("tufting")
    columns = {"buttons": fitting(width, 0.22, 2, 8), "channels": fitting(width, 0.13, 3, 9)}.get(tufting, 0)
    rows = {"buttons": fitting(height, 0.25, 1, 3), "ribs": fitting(height, 0.14, 2, 5)}.get(tufting, 0)
    return padding(c, axis, columns=columns, rows=rows, **others)


def cushions(c: Choices, x: Span, y: Span, z: Span, count: int, geometry: Cushion) -> list[Member]:
    """Return a row of cushions that fills a width, each pressed a little into the next."""
    pitch = (x[1] - x[0]) / count
    first = block("cushion", (x[0] - 0.004, x[0] + pitch + 0.004), y, z, "upholstery", geometry)
    return row(first, count, 0, pitch)


def seat(c: Choices, width: float, depth: float, top: float, narrowing: float = 1) -> Seat:
    """Return the design's seat. A board or a saddle is `narrowing` times as wide at its rear."""
    form, x, y = c.pick("seat"), span(width), span(depth)
    circular, corner = form in ("disc", "round_pad", "pouffe"), c["seat_corner"]
    margin = 0.25 * corner * (not circular) + 0.005
    narrowing = narrowing if form in TAPERED_SEATS else 1
    widths = tuple(1 + (narrowing - 1) * at / 4 for at in range(5))
    if circular:
        y = x
    if form in ("board", "disc", "saddle"):
        thickness = c.between(0.032, 0.042) if form == "saddle" else c["seat_board"]
        scoop, edge = 0.014 * (form == "saddle"), "round" if form == "saddle" else c.pick("edge")
        shape = Board(2, corner, float(circular), widths, edge=edge, scoop=scoop)
        member = block("seat", x, y, (top - thickness, top), "board", shape)
    elif form in ("cushion", "pouffe"):
        thickness = c["seat_cushion"]
        stuffed = padding(c, underside=0, crown=min(0.3, 0.025 / thickness))
        stuffed = replace(stuffed, corner=0.5) if circular else stuffed
        member = block("seat", x, y, (top - thickness, top), "upholstery", stuffed)
        margin = 0.7 * stuffed.edge + 0.008 * (not circular)
        if thickness > 0.2 and not circular and c.chance("boxed_seat"):
            frame = block("frame", x, y, (top - thickness, top - 0.1), "upholstery", stuffed)
            member = group(
                "seat",
                [frame, *cushions(c, grown(x, -0.01), y, (top - 0.12, top), c.count("seats"), padding(c))],
            )
    elif form == "planks":
        thickness, count = 0.036, fitting(depth, c["plank"], 3)
        pitch = (depth + 0.008) / count
        plank = block("plank", x, (y[0], y[0] + pitch - 0.008), (top - 0.018, top), "board")
        z, inside = (top - thickness, top - 0.017), span(depth - 0.01)
        bearer = block("bearer", (x[1] - 0.07, x[1] - 0.004), inside, z, "board")
        edging = block(
            "bearer", span(width - 0.138), (max(inside[1] - 0.13, 0.01), inside[1] - 0.0005), z, "board"
        )
        member = group("seat", row(plank, count, 1, pitch) + mirrored(bearer) + mirrored(edging, axis=1))
    else:
        pad = c["loose_cushion" if form == "loose" else "seat_pad"]
        thickness, rim = pad + 0.014, c.between(0.004, 0.014)
        z = (top - thickness, top - thickness + 0.018)
        board = block("board", x, y, z, "board", Board(2, corner, float(circular)))
        soft = padding(c, underside=0, corner=0.5 if circular else max(corner, 0.03))
        x, y, z = span(width - 2 * rim), span(y[1] - y[0] - rim), (top - pad, top)
        member = group(
            "seat", [board, *cushions(c, x, y, z, c.count("seats") if form == "loose" else 1, soft)]
        )
    return Seat(member, top - thickness, circular, width * narrowing, margin)
