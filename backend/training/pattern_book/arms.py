"""The arms of chairs and benches. Each function returns the right one."""

import numpy as np

from ...components.board import Board
from ...components.loft import Loft
from . import legs, seats
from .choices import Choices
from .members import Member, Point, bent, block, group, rod, span
from .seats import Seat


def joined(c: Choices, anchor: np.ndarray, foot: Point, thickness: float) -> Member:
    """Return an arm from a point on the back to one on the seat: on a post, or bent in one piece."""
    role, (x, y, z) = c.pick("frame_role"), anchor
    if abs(x - foot[0]) < 0.004 and c.pick("arm") != "post":
        path = [(foot[1], foot[2]), (foot[1] - 0.005, z + 0.01), (y, z)]
        roundness = float(role == "metal" or c.pick("leg_profile") not in legs.SQUARE_PROFILES)
        size = min(0.9 * thickness, 0.026)
        tube = bent(
            "rail",
            0,
            span(0.92 * thickness, x),
            path,
            role,
            thickness=size,
            roundness=roundness,
            bend=c["arm_bend"],
        )
        if c.pick("arm") == "bent":
            return Member("arm", tube.box, tube.geometry, role)
        along = (foot[1] + c["arm_bend"], y - 0.06)
        rest = block("armrest", span(0.048, x), along, (z + 0.004, z + 0.03), "board", Board(edge="round"))
        return group("arm", [tube, rest])
    square = c.pick("leg_profile") in legs.SQUARE_PROFILES
    shape = Loft() if square else legs.turning(c, "spindle")
    post = rod("post", foot, (foot[0], foot[1], z), 0.88 * thickness, role, shape)
    top = np.array([foot[0], foot[1], z])
    front = top + 0.035 * (top - anchor) / np.linalg.norm(top - anchor)
    section = (thickness + c["armrest_overhang"], 0.022)
    return group("arm", [post, rod("armrest", front, anchor, section, role, 0.0 if square else 0.5)])


def bracket(c: Choices, seat: Seat) -> Member:
    """Return an arm that is fixed under the seat alone: a pad on a post, or a loop."""
    x, y, _ = seat.member.box.high
    top, z = c["seat_height"] + c["arm_height"], seat.underside - 0.005
    if c.pick("bracket") == "tee":
        path = [(x - 0.1, z), (x + 0.03, z), (x + 0.04, top - 0.015)]
        post = bent("post", 1, span(0.045, 0.04), path, "metal", thickness=0.016, roundness=0.3, bend=0.035)
        pad = Board(corner=0.03, edge="round")
        return group(
            "arm",
            [
                post,
                block(
                    "armrest", span(0.07, x + 0.04), span(0.25, 0.01), (top - 0.028, top), "upholstery", pad
                ),
            ],
        )
    path = [(-0.3 * y, z), (-0.7 * y, top), (0.75 * y, top), (0.5 * y, z)]
    loop = bent("rail", 0, span(0.04, x + 0.018), path, "metal", thickness=0.02, roundness=0.6, bend=0.06)
    plate = block("plate", (x - 0.09, x + 0.04), (-0.3 * y - 0.02, 0.5 * y + 0.02), span(0.014, z), "metal")
    return group("arm", [loop, plate])


def padded(c: Choices, seat: Seat) -> Member:
    """Return an upholstered panel beside the seat."""
    x, y, _ = seat.member.box.high
    z = (seat.underside, c["seat_height"] + c["arm_height"])
    return block(
        "arm", (x - 0.018, x + 0.04), (-0.8 * y, y + 0.02), z, "upholstery", seats.padding(c, 0, crown=0.1)
    )
