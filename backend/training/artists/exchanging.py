"""Giving one design the base, the back or the arms of another."""

import numpy as np
from scipy.spatial import ConvexHull

from ...adoption.naming import rules
from ...adoption.tree import finished
from ...geometry.box import Box
from ...geometry.obb import OrientedBoxes
from ...shape import Part
from .joining import meshed
from .stretching import Stretch, stretch_leaves

_MAX_STRETCH = 1.5
_ABOVE_DECK = 0.08
"""A base that rises this many metres above the deck also holds a back or arms."""
_NEARLY_TOUCHING = -1.0
"""Boxes are grown by this much of their bite, which is a few millimetres."""
_FLOOR = 0.01
_SLIM = 0.05
"""Metres added to sizes before they are compared, so that all thin things are alike."""
_ROUND = 0.69


def exchanged(host: Part, donor: Part, group: str) -> Part | None:
    """Return the host with the donor's top-level parts of one label, or None if they do not suit it.

    Neither tree has meshes, nor has the result. It may have small gaps, which `made_sound` closes.
    """
    host, donor, deck = host.copy(), donor.copy(), rules().categories[host.label].deck
    given, taken = _labelled(donor, group), _labelled(host, group)
    decks = _labelled(donor, deck), _labelled(host, deck)
    if not (given and all(decks)):
        return None
    old, new = map(_bounds, decks)
    if not _alike(old.size[:2], new.size[:2]):
        return None
    leaves, rest = _leaves(given), [part for part in host.children if part not in taken]
    held = _touching(leaves, _leaves([part for part in donor.children if part not in given]))
    holding = _touching(_leaves(rest), _leaves(taken))

    bounds = _bounds(given)
    if bounds.low[2] < _FLOOR and (np.abs(bounds.to_unit(old.centre)[:2]) < 1).all() and not given[1:]:
        knots = _under_deck(given, taken, decks)
    elif not taken:
        knots = _beside_deck(old, new) if old.low[2] - _ABOVE_DECK < bounds.low[2] < old.high[2] else None
    else:
        knots = _in_place(given, taken)
    if knots is None:
        return None
    stretch_leaves(leaves, [Stretch.between(*knots[axis], leaves, axis) for axis in range(3)])
    # Whatever ended on something must do so again, or a post would hold nothing.
    if held - _touching(leaves, _leaves(rest)) or holding - _touching(_leaves(rest), leaves):
        return None
    for leaf in leaves:
        leaf.twins = None if leaf.twins is None else len(host.leaves()) + leaf.twins
    host.children = sorted([*rest, *given], key=lambda part: part.label)
    return finished(host)


_Knots = list[tuple[list[float], list[float]]]
"""Along each axis, some places in the donor and where they go in the host."""


def _under_deck(given: list[Part], taken: list[Part], decks: tuple[list[Part], list[Part]]) -> _Knots | None:
    """Fit a base between the floor and the deck's underside, and within its outline."""
    old, new = map(_bounds, decks)
    if not taken or _bounds(taken).high[2] > new.high[2] + _ABOVE_DECK:
        return None
    top = _bounds(given).high[2]
    if top > old.low[2] + 0.7 * old.size[2] or min(old.low[2], new.low[2]) < 2 * _FLOOR:
        return None
    if not _alike(old.low[2], new.low[2]):
        return None
    shares = [_share_under(deck) for deck in decks]
    if shares[0] < _ROUND:  # The base of an irregular deck suits no other.
        return None
    half = new.size / 2 * min(shares[1] / shares[0], 1)
    knots = [
        ([old.low[axis], old.high[axis]], [new.centre[axis] - half[axis], new.centre[axis] + half[axis]])
        for axis in (0, 1)
    ]
    # The base must not come up through a thinner deck.
    sunk = max(0, top - old.low[2] - 0.7 * new.size[2])
    return [*knots, ([0, old.low[2]], [0, new.low[2] - sunk])]


def _beside_deck(old: Box, new: Box) -> _Knots | None:
    """Put a group that the host lacks where it was in relation to the donor's deck."""
    knots = [([old.low[axis], old.high[axis]], [new.low[axis], new.high[axis]]) for axis in range(3)]
    return knots if _alike(old.size[2], new.size[2]) else None


def _in_place(given: list[Part], taken: list[Part]) -> _Knots | None:
    """Put a group in the space of the one that it replaces, if each has about the other's size."""
    old, new = _bounds(given), _bounds(taken)
    if not _alike(given[0].box.extents + _SLIM, taken[0].box.extents + _SLIM):
        return None
    return [([old.low[axis], old.high[axis]], [new.low[axis], new.high[axis]]) for axis in range(3)]


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.abs(np.log(first / second)).max() < np.log(_MAX_STRETCH))


def _labelled(root: Part, label: str) -> list[Part]:
    return [part for part in root.children if part.label == label]


def _leaves(parts: list[Part]) -> list[Part]:
    return [leaf for part in parts for leaf in part.leaves()]


def _bounds(parts: list[Part]) -> Box:
    return Box.enclosing(part.box for part in parts)


def _touching(leaves: list[Part], others: list[Part]) -> set[Part]:
    """Return the leaves whose boxes meet any of the others'."""
    meeting = OrientedBoxes([leaf.box for leaf in leaves + others]).overlapping(_NEARLY_TOUCHING)
    return {leaf for leaf, row in zip(leaves, meeting, strict=False) if row[len(leaves) :].any()}


def _share_under(deck: list[Part]) -> float:
    """Return the size of the largest rectangle under a deck, as a share of its box: 0.71 if it is round."""
    points = np.concatenate([mesh.vertices for part in deck for _, mesh in meshed(part, 0.5).placed_meshes()])
    sides = ConvexHull(Box.around(points).to_unit(points)[:, :2]).equations
    return float((-sides[:, 2] / np.abs(sides[:, :2]).sum(axis=1)).min())
