"""Rule-based labels for PartNet's unlabelled chairs, tables and storage, from order and geometry.

Each function in `LABELLERS` takes a source tree and returns its top-level parts, or None for a broken tree.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.box import Box, is_rod
from ...parts.assembly.rules import wall_cover
from ...shape import Part
from .partnet import PartNetTree

_ROD_RATIO, _MAX_ROD_WIDTH = 0.33, 0.16
"""Labelling is stricter than `is_rod` is by default, so that a narrow board is not taken for a leg."""


@dataclass(frozen=True)
class Proportions:
    """A box's proportions, and its place within a larger one."""

    size: np.ndarray
    low: np.ndarray
    """From -1 to 1 across the larger box, as are `high` and `centre`."""
    high: np.ndarray
    centre: np.ndarray

    @classmethod
    def of(cls, box: Box, within: Box) -> "Proportions":
        """Measure `box` relative to the larger box `within`."""
        unit = within.to_unit(box.corners)
        return cls(box.size, unit.min(axis=0), unit.max(axis=0), unit.mean(axis=0))

    @property
    def span(self) -> np.ndarray:
        """The fraction of the larger box that it spans on each axis."""
        return (self.high - self.low) / 2

    @property
    def rod(self) -> int | None:
        """The long axis, if the other two are much shorter."""
        slender = is_rod(self.size, _ROD_RATIO) and np.median(self.size) < _MAX_ROD_WIDTH
        return int(self.size.argmax()) if slender else None

    @property
    def plate(self) -> int | None:
        """The thin axis, if it is no rod and the other two are much longer."""
        shortest, middle, _ = np.sort(self.size)
        return int(self.size.argmin()) if self.rod is None and shortest < 0.4 * middle else None


def group(label: str, members: list[Part]) -> list[Part]:
    """Return the members under one new parent, as a list, which is empty if there are no members."""
    return [Part(label, Box.enclosing(member.box for member in members), members)] if members else []


def merged(label: str, members: list[Part]) -> list[Part]:
    """Work like `group`, but flatten one level of nesting, and make a lone member the parent itself."""
    if len(members) == 1:
        return [replace(members[0], label=label)]
    return group(label, [part for member in members for part in member.children or [member]])


def base_member(form: Proportions, names: list[str]) -> str:
    """Return the label of one leaf of a base. `names` are the part names known to occur in the shape."""
    on_floor, at_top = form.low[2] < -0.9, form.high[2] > 0.8
    if form.rod == 2 or (form.span[2] > 0.5 and form.span[:2].max() < 0.45):
        return "column" if np.abs(form.centre[:2]).max() < 0.15 else "leg"
    if on_floor and form.span[:2].max() < 0.3:
        return "foot"
    if form.rod is not None:
        return "runner" if on_floor else "apron" if at_top else "stretcher"
    if form.plate == 2:
        return "pedestal" if on_floor else "mount" if at_top else "shelf"
    if form.plate is not None:
        return "apron" if at_top and form.span[2] < 0.4 else "side_panel" if form.plate == 0 else "panel"
    if on_floor:
        return "column" if form.size[2] > form.size[:2].max() and abs(form.centre[0]) < 0.15 else "plinth"
    return "drawer" if "drawer" in names else "mount"


def _back_member(form: Proportions, _: list[str]) -> str:
    if form.span[0] < 0.3 and form.size[2] > form.size[0]:
        return "post" if abs(form.centre[0]) > 0.7 else "slat"
    if form.span[2] < 0.35:
        return "top_rail" if form.high[2] > 0.9 else "rail"
    return "panel"


def _flat_member(form: Proportions, _: list[str]) -> str:
    """Return the label of one leaf of a seat or of a table's top."""
    if form.span[:2].min() > 0.3:
        return "surface"
    return "rail" if np.abs(form.centre[:2]).max() > 0.75 else "slat"


def _arm_member(form: Proportions, _: list[str]) -> str:
    if form.span[1] > 0.5:
        return "panel" if form.span[2] > 0.55 else "rest" if form.centre[2] > 0 else "rail"
    return "support"


_MEMBERS: dict[str, Callable[[Proportions, list[str]], str]] = {
    "base": base_member,
    "back": _back_member,
    "head": _back_member,
    "headboard": _back_member,
    "footboard": _back_member,
    "seat": _flat_member,
    "top": _flat_member,
    "arm": _arm_member,
}


def label_members(part: Part, names: list[str]) -> Part:
    """Label everything below a top-level part, in place, and return that part."""
    for below in list(part.walk())[1:]:
        form = Proportions.of(below.box, part.box)
        if below.children:
            below.label = "side" if abs(form.centre[0]) > 0.3 else "section"
        else:
            below.label = _MEMBERS[part.label](form, names)
    return part


def chair(source: PartNetTree) -> list[Part] | None:
    """Label a chair. Its parts are listed as base, seat, back and head; arms are narrow, at the sides."""
    whole = Box.enclosing(leaf.box for leaf in source.root.leaves())
    forms = {part: Proportions.of(part.box, whole) for part in source.root.children}
    arms = [part for part, form in forms.items() if abs(form.centre[0]) > 0.4 and form.span[0] < 0.5]
    middle = [part for part in forms if part not in arms]
    if len(middle) < 3:
        return None
    base, seat, back, rest = middle[:1], middle[1], middle[2], middle[3:]
    if (
        len(arms) not in (0, 2)
        or forms[back].centre[1] <= forms[seat].centre[1]
        or forms[back].high[2] <= forms[seat].high[2]
    ):
        return None
    head = [part for part in rest if forms[part].centre[2] > forms[back].centre[2]]
    base += [part for part in rest if part not in head]
    parts = merged("base", base) + merged("seat", [seat]) + merged("back", [back]) + merged("head", head)
    parts += [part for arm in arms for part in merged("arm", [arm])]
    return [label_members(part, source.names) for part in parts]


def table(source: PartNetTree) -> list[Part] | None:
    """Label a table. Its parts are listed as base, then top."""
    if len(source.root.children) != 2:
        return None
    base, top = source.root.children
    whole = Box.enclosing(leaf.box for leaf in source.root.leaves())
    if Proportions.of(top.box, whole).centre[2] < 0.3 or _covered(top.leaves(), top.box, 2, 1) < 0.7:
        return None
    for leaf in base.leaves():  # Many legs run on through the top.
        box, excess = leaf.box, leaf.box.high[2] - top.box.low[2]
        under = (np.abs(top.box.to_unit(box.centre)[:2]) < 1).all()
        if under and not top.children and 0 < excess < 0.7 * box.size[2]:
            leaf.box = Box(box.centre - box.axes[:, 2] * excess / 2, box.size - [0, 0, excess], box.axes)
    return [label_members(part, source.names) for part in merged("base", [base]) + merged("top", [top])]


def storage(source: PartNetTree) -> list[Part] | None:
    """Label a cabinet. The data nests its parts in several ways, so they are regrouped by function."""
    leaves = source.root.leaves()
    whole, first = Box.enclosing(leaf.box for leaf in leaves), source.root.children[0]
    above = [leaf for leaf in leaves if leaf not in first.leaves()]
    has_base = (
        "cabinet_base" in source.names
        and above
        and Proportions.of(first.box, whole).high[2] < 0.2
        and min(leaf.box.low[2] for leaf in above) > 0.015
    )
    members = above if has_base else leaves
    body = Box.enclosing(leaf.box for leaf in members)
    if (
        _covered(members, body, 2, 1) < 0.75
        or min(_covered(members, body, 0, side) for side in (-1, 1)) < 0.6
    ):
        return None
    for leaf in members:
        leaf.label = _cabinet_member(Proportions.of(leaf.box, body), source.names)
    askew = any(leaf.box.axes.diagonal().min() < 0.99 for leaf in members if leaf.label)
    if askew or not {"top_panel", "carcass"} & {leaf.label for leaf in members}:
        return None
    inner = {"interior": ("shelf", "divider"), "front": ("door", "drawer")}
    parts = [label_members(part, []) for part in merged("base", [first] if has_base else [])]
    others = ("", *inner["interior"], *inner["front"])
    parts += group("frame", [leaf for leaf in members if leaf.label not in others])
    for label, labels in inner.items():
        parts += group(label, [leaf for leaf in members if leaf.label in labels])
    return parts if any(part.label in inner for part in parts) else None


def _cabinet_member(form: Proportions, names: list[str]) -> str:
    """Return a leaf's label, or an empty one for an ornament or loose object, which is left out."""
    thin = int(form.span.argmin()) if form.span.min() < 0.3 else None
    if form.span.min() > 0.7:
        return "carcass"
    at_front = form.low[1] < -0.7
    if at_front and form.span[1] < 0.35 and min(form.size[0], form.size[2]) > 0.11:
        wide = form.size[0] > 1.3 * form.size[2] and form.size[2] < 0.45
        return "drawer" if "drawer" in names and (wide or "cabinet_door" not in names) else "door"
    if at_front and "drawer" in names and form.span[1] > 0.5 and form.size.min() > 0.085:
        return "drawer"
    if form.centre[1] > 0.55 and min(form.size[0], form.size[2]) > 0.11:
        return "back_panel"
    if form.span[1] < 0.35:
        return "stile" if form.rod == 2 else "rail" if form.rod == 0 else ""
    if thin == 2 or form.plate == 2:
        return "top_panel" if form.high[2] > 0.9 else "bottom_panel" if form.low[2] < -0.85 else "shelf"
    if thin == 0 or form.plate == 0:
        return "side_panel" if max(form.high[0], -form.low[0]) > 0.88 else "divider"
    return ""


def _covered(leaves: list[Part], box: Box, axis: int, side: int) -> float:
    """Return the fraction of one wall of the box that has a leaf just behind it."""
    return sum(wall_cover(leaves, box, axis, side).values())


LABELLERS = {"chair": chair, "table": table, "storage": storage}


def agreement(parts: list[Part], labelled: list[Part]) -> tuple[int, int]:
    """Return how many leaves have the top-level label of the true box they overlap most, and the total."""
    ours = [(part.label.replace("head", "back"), leaf.box) for part in parts for leaf in part.leaves()]
    bounds = []
    for boxes in ([box for _, box in ours], [part.box for part in labelled]):
        whole = Box.enclosing(boxes)
        bounds.append(
            whole.to_unit(np.array([(box.low, box.high) for box in boxes])) + np.array([[-0.03], [0.03]])
        )
    a, b = bounds[0][:, None], bounds[1][None]
    shared = (
        (np.minimum(a[..., 1, :], b[..., 1, :]) - np.maximum(a[..., 0, :], b[..., 0, :])).clip(0).prod(-1)
    )
    overlap = shared / (np.ptp(a, axis=-2).prod(-1) + np.ptp(b, axis=-2).prod(-1) - shared)
    best = overlap.argmax(axis=1)
    return sum(labelled[index].label == label for index, (label, _) in zip(best, ours, strict=True)), len(
        ours
    )
