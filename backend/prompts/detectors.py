"""Geometric detectors of the attributes that a prompt can ask for. A pack refers to them by name."""

import torch
from torch import Tensor

CELLS = 64


def _runs(cells: Tensor, axis: int) -> Tensor:
    """Count the separate runs of set cells along an axis."""
    cells = cells.movedim(axis, -1)
    return cells[..., 0] + (cells[..., 1:] & ~cells[..., :-1]).sum(-1)


def _fraction(cells: Tensor, among: Tensor) -> Tensor:
    """Return, for each solid, the fraction of the cells in the mask `among` that are set."""
    cells, among = torch.broadcast_tensors(cells, among)
    return (cells & among).flatten(1).sum(1) / among.flatten(1).sum(1).clamp(min=1)


def detect(solid: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
    """Return two `(b,)` masks for each detector: the solids that clearly have it, and clearly lack it.

    `solid` is `(b, CELLS, CELLS, CELLS) bool`. Each shape fills the grid and faces -Y.
    """
    z = torch.arange(CELLS, device=solid.device)
    from_centre = ((z + 0.5) / CELLS - 0.5).abs()
    # These are the silhouettes from three sides, each level's filled fraction, and the seat's or top's level.
    side, front, plan = (solid.any(axis) for axis in (1, 2, 3))
    area = solid.sum((1, 2)) / CELLS**2
    seat = (solid[:, 22:42, 12:30] * z.byte()).amax(3).flatten(1).float().median(1).values[:, None]

    def levels(low: float, high: float) -> Tensor:
        return (z >= low * seat) & (z <= high * seat)

    above_seat = z > seat + 5
    outer = solid[:, :13].any(1) & solid[:, -13:].any(1)
    arms = (outer[:, 16:36] & above_seat[:, None]).any(2).float().mean(1)

    top, disc = solid[..., -8:].any(3), from_centre[:, None] ** 2 + from_centre**2 < 0.25
    roundness, squareness = _fraction(top & disc, top | disc), top.float().mean((1, 2))

    outside = front[:, from_centre > 0.22].any(1) | side[:, from_centre > 0.27].any(1)
    pedestal = (levels(0.3, 0.8) & ~outside & solid[:, 28:36, 22:42].flatten(1, 2).any(1)).any(1)

    narrowest = area.masked_fill(~levels(0.01, 0.5), 1).amin(1)
    runner = side[..., :4].any(2).float().mean(1)
    leg_levels = levels(0.15, 0.6)
    side_cover, front_cover = (_fraction(view, leg_levels[:, None]) for view in (side, front))
    airy = (area.masked_fill(~leg_levels, 0).amax(1) < 0.3) & ~pedestal
    crossing = torch.stack([view[:, 30:34].any(1) for view in (side, front)], dim=1)
    bars = (crossing & leg_levels[:, None]).any(2)
    hanging = bars & (~crossing & levels(0.6, 0.9)[:, None]).any(2) & ~crossing[..., 1:4].all(2)

    boards = (area > 0.35) & levels(0.05, 0.7)
    shelf = ((boards.cumsum(1) > 0) & (area < 0.25) & levels(0, 0.88)).any(1)

    back, behind = solid[:, :, 36:].any(2), above_seat & (z < CELLS - 4)
    within = (back.cumsum(1) > 0) & (back.flip(1).cumsum(1).flip(1) > 0)
    openness = _fraction(~back, within & behind[:, None])
    slatted_rows = ((_runs(back, 1) >= 4) & behind).sum(1)

    fullness, lopsided = area.mean(1), (plan & ~plan.flip(1)).float().mean((1, 2))
    recessed = 1 - solid[:, 6:-6, :30, 12:-4].any(2).float().mean((1, 2))
    return {
        "arms": (arms > 0.6, arms < 0.1),
        "round": (roundness > 0.9, squareness > 0.95),
        "pedestal": (pedestal, ~pedestal),
        "sled": (
            (runner > 0.7) & airy & (side_cover < 0.5) & ~front[:, 28:36, 4:12].flatten(1).all(1),
            runner < 0.55,
        ),
        "slab_ends": ((side_cover > 0.7) & (front_cover < 0.45), side_cover < 0.5),
        "stretchers": (hanging.any(1) & airy, ~bars.any(1)),
        "lower_shelf": (shelf, ~boards.any(1)),
        "raised": (narrowest < 0.22, narrowest > 0.5),
        "open_back": (openness > 0.22, openness < 0.06),
        "slats": (slatted_rows >= 6, slatted_rows < 2),
        "high_back": (seat[:, 0] < 0.49 * CELLS, seat[:, 0] > 0.6 * CELLS),
        "bulky": (fullness > 0.23, fullness < 0.13),
        "corner": (lopsided > 0.12, lopsided < 0.04),
        "open_front": (recessed > 0.5, recessed < 0.12),
    }
