"""Which parts are upholstered, and the cushions and bedding that they become."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..components.cushion import PRESETS, Cushion
from ..components.duvet import Duvet
from ..geometry.box import Box
from ..shape import Part
from ..vocabulary import Category
from .bounds import HIGH, LOW, OUTWARD, X, Y, Z, bounds_of, box_of, overlap, size_of
from .style import FinishStyle

_PADDED = 0.075
"""Metres of thickness from which a seat, a back or an arm is taken to be upholstered."""
_MIN_FULLNESS = 0.72
"""A loft that fills less of its box than this has an outline of its own, which a cushion would lose."""
_SINK = 0.02
"""How far a cushion is pressed into its neighbours, so that its rounded edges leave no gap."""
_GAPS = (0, 0.02, 0.04, 0.06)
"""The gaps, in metres, that a cushion grows across to reach a neighbour."""
_PAD_THICKNESS, _PAD_WIDTH, _MIN_PLATFORM = 0.14, 0.7, 0.09
_PILLOW = np.array([0.66, 0.44, 0.16])
_MIN_MATTRESS = np.array([0.5, 1.2, 0.05])


def can_be_upholstered(path: str, part: Part, category: Category) -> bool:
    """Return whether a soft cover suits the part at this path, should a prompt ask for one."""
    broad = np.median(part.slot_box.size) > 2 * _PADDED
    return category.label(part.label).soft or bool(category.label(_top_label(path)).padded and broad)


def is_upholstered(path: str, part: Part, category: Category) -> bool:
    """Return whether the part at this path has a soft cover by default."""
    label = category.label(part.label)
    if label.material:
        return label.soft
    return can_be_upholstered(path, part, category) and bool(part.slot_box.size.min() > _PADDED)


def _top_label(path: str) -> str:
    """Return the label of the top-level part that a path runs through, or nothing for the root."""
    return "".join(path.split("/")[1:2]).rstrip("_0123456789")


def upholster(root: Part, targets: Collection[Part], category: Category, style: FinishStyle) -> None:
    """Turn the boxy upholstered leaves at or below the targets into cushions, and add their fittings."""
    leaves, free = root.leaves(), {leaf for target in targets for leaf in target.leaves()}
    forms: dict[Part, str | None] = {
        part: category.label(part.label).cushion or category.label(_top_label(path)).cushion
        for path, part in root.paths().items()
        if part in leaves and is_upholstered(path, part, category)
    }
    boxes = {part: part.box for leaf in leaves for part in leaf.walk()}
    for top in root.children:
        has_loose_cushions = any(category.label(leaf.label).soft for leaf in top.leaves())
        for leaf in top.leaves():
            label, form = category.label(leaf.label), forms.get(leaf)
            if leaf not in free or not form or (leaf.loft.fullness < _MIN_FULLNESS and not label.soft):
                continue
            others = [
                box
                for other, box in boxes.items()
                if other is not leaf and (leaf.twins is None or other.twins != leaf.twins)
            ]
            if form == "seat" and (pad := category.fitting(leaf.label, "cushion")):
                _add_seat_pads(leaf, pad, style)
            if (has_loose_cushions and not label.soft) or leaf.children:
                form = "frame"
            leaf.geometry = _cushion(form, leaf.box.upright().size, leaf.loft.fullness, style)
            if form in ("seat", "back", "pillow"):
                leaf.box = _pressed_in(leaf, others, form == "seat", root.slot_box.low[Z])
            if form == "mattress" and (leaf.box.extents > _MIN_MATTRESS).all():
                pillows = [other.box for other in forms if forms[other] == "pillow"]
                hard = [box for other, box in boxes.items() if forms.get(other) not in ("mattress", "pillow")]
                leaf.box = _inside_frame(leaf.box, hard)
                _make_bed(leaf, pillows, hard, category, style)


def _cushion(form: str, size: np.ndarray, fullness: float, style: FinishStyle) -> Cushion:
    """Return the cushion of one form for an upright box, in which a loft filled the fraction `fullness`."""
    piping, plump = 0.004 * (style.seams in ("piped", "buttoned")), 0.75 + 0.5 * style.boldness
    thickness = float(size.min())

    def crown(metres: float) -> float:
        return min(plump * metres / thickness, 0.55)

    if form == "pillow":
        return replace(PRESETS["pillow"], axis=int(size.argmin()), pinch=0.07 * plump)
    if form == "mattress":
        return replace(PRESETS["mattress"], crown=crown(0.012), corner=0.06 * plump)
    if form == "frame":
        return Cushion(int(size.argmin()), crown(0.004), 0, corner=0.025 * plump, edge=0.018)
    edge = 0.018 if piping else 0.032
    if form == "arm":
        corner = min(0.25 * thickness, 0.04) * plump
        return replace(PRESETS["arm"], corner=corner, edge=edge, piping=piping)
    if form == "seat":
        return Cushion(Z, crown(0.036), 0, corner=0.03, edge=edge, piping=piping)
    taper = min(0.12 + 2 * (1 - fullness), 0.5)
    back = Cushion(Y, crown(0.05), 0, corner=0.045, edge=edge, piping=piping, taper=taper)
    if style.seams == "buttoned":
        rows = 1 + (min(size[X], size[Z]) > 0.48)
        return replace(back, columns=max(round(size[X] / 0.24), 2), rows=rows, tuft=0.036)
    if style.seams == "channelled":
        return replace(back, crown=crown(0.025), columns=max(round(size[X] / 0.15) - 1, 2), tuft=0.022)
    return back


def _pressed_in(leaf: Part, others: list[Box], lies_flat: bool, floor: float) -> Box:
    """Return a leaf's box grown backward and downward past its slot, wherever a neighbour hides that."""
    box, slot = leaf.box, leaf.slot_box.upright()
    for axis, sign, depth in ((Y, 1, _SINK), (Z, -1, _SINK * (0.4 if lies_flat else 2))):
        upright = box.upright()
        normal = sign * upright.axes[:, axis]
        face = upright.centre + normal * upright.size[axis] / 2
        step = normal * max(slot.size[axis] / 2 + depth - (face - slot.centre) @ normal, 0)
        probes = face + np.outer([-0.3, 0.3], upright.size[X] * upright.axes[:, X])
        for gap in _GAPS:
            reach = step + gap * normal
            inside = [
                np.abs(other.to_unit(probes + reach + 0.004 * normal)).max(axis=1) < 1 for other in others
            ]
            grown = Box(box.centre + reach / 2, box.size + np.abs(reach @ box.axes), box.axes)
            if np.any(inside, axis=0).all() and grown.low[Z] > floor + _SINK:
                box = grown
                break
    return box


def _add_seat_pads(seat: Part, label: str, style: FinishStyle) -> None:
    """Turn the top of a thick, level seat into loose cushions."""
    platform = bounds_of(seat.box)
    platform[HIGH, Z] = max(platform[HIGH, Z], seat.slot_box.high[Z])  # It may have had cushions before.
    if (
        size_of(platform)[Z] < _PAD_THICKNESS + _MIN_PLATFORM
        or np.abs(seat.box.axes.diagonal()).min() < 0.9999
    ):
        return
    pads = platform.copy()
    pads[LOW, Z] = platform[HIGH, Z] - _PAD_THICKNESS
    platform[HIGH, Z] = pads[LOW, Z] + 0.006
    seat.box = box_of(platform, seat.box)
    count = max(round(size_of(pads)[X] / _PAD_WIDTH), 1)
    size = size_of(pads) / [count, 1, 1]
    for index in range(count):
        box = Box(pads[LOW] + size * [index + 0.5, 0.5, 0.5], size)
        seat.children.append(Part(label, box, geometry=_cushion("seat", size, 1, style)))


def _inside_frame(mattress: Box, hard: list[Box]) -> Box:
    """Return a mattress's box cut back to end inside the boards round it, so that no seam shows through."""
    if np.abs(mattress.axes.diagonal()).min() < 0.99:
        return mattress
    whole, bounds = bounds_of(mattress), bounds_of(mattress)
    for board in map(bounds_of, hard):
        shared = overlap(whole, board)
        for across, along in ((X, Y), (Y, X)):
            offset = (board.mean(axis=0) - whole.mean(axis=0))[across] / size_of(whole)[across]
            is_wall = shared[Z] > 2 * _SINK and shared[along] > size_of(whole)[along] / 2
            if is_wall and abs(offset) > 0.4 and shared[across] > size_of(board)[across] / 2:
                bounds[HIGH if offset > 0 else LOW, across] = board[:, across].mean()
    return mattress if (bounds == whole).all() else box_of(bounds, mattress)


def _make_bed(
    mattress: Part, pillows: list[Box], hard: list[Box], category: Category, style: FinishStyle
) -> None:
    """Give a mattress a duvet that clears the frame, and pillows if the bed has none."""
    bounds = bounds_of(mattress.box)
    top, (width, length, _), middle = bounds[HIGH, Z], size_of(bounds), bounds.mean(axis=0)
    frame = [bounds_of(box) for box in hard]
    tall = [each for each in frame if each[HIGH, Z] > top]
    head = min([bounds[HIGH, Y], *(each[LOW, Y] for each in tall if each[LOW, Y] > middle[Y])])
    if not pillows and (label := category.fitting(mattress.label, "cushion")):
        count = 1 + (width > 1.2)
        size = np.minimum(_PILLOW, [0.88 * width / count, length / 4, 1])
        for x in middle[X] + 0.47 * width * (np.arange(count) - (count - 1) / 2):
            pillows = [Box(np.array([x, head - size[Y] / 2 - 0.02, top + size[Z] / 2 - 0.04]), size)]
            mattress.children.append(Part(label, pillows[0], geometry=_cushion("pillow", size, 1, style)))
    if label := category.fitting(mattress.label, "duvet"):
        at_foot = [each for each in frame if each[HIGH, Y] < middle[Y] and each[HIGH, Z] > top - 0.12]
        foot = max([bounds[LOW, Y], *(each[HIGH, Y] for each in at_foot)])
        rails = [each[HIGH, Z] for each in frame if each[LOW, Y] < middle[Y] and each[HIGH, Z] <= top - 0.12]
        drop = np.clip(top - max([0.04, *rails]) - 0.01, 0.12, 0.32)
        edge = min([head - 0.4, *(box.low[Y] - 0.03 for box in pillows)])
        duvet = Duvet("short" if at_foot else "hanging", 0.03, 0.035, 0.02, 0.3, style.boldness)
        covered = bounds - 0.008 * OUTWARD
        covered[LOW, Y] = foot
        if top > 0.15 and edge > middle[Y]:
            box = duvet.over(box_of(covered), drop, covered[HIGH, Y] - edge)
            mattress.children.append(Part(label, box, geometry=duvet))
