"""Part trees of sofas and beds, from the pieces of their meshes. Rules assign the labels."""

import numpy as np
import trimesh

from ...adoption.fitting import fit_loft
from ...geometry import shells
from ...geometry.box import Box
from ...geometry.mesh import Mesh, sample_surface
from ...shape import Part
from . import pieces
from .partnet_labels import Proportions, group, label_members, merged

_MIN_WALL_HEIGHT = 0.07
"""A back or an arm must rise this many metres above the seat or mattress that it borders."""
_BINS = 48


def leaves_of(mesh: Mesh) -> list[Part]:
    """Return a mesh's pieces as leaves.

    A piece that spans the plan is first cut into deck, walls and legs.
    """
    found = []
    for piece in pieces.pieces_of(mesh):
        spans_floor = (piece.extents[:2] > 0.6 * mesh.extents[:2]).all()
        found += _cut_apart(piece) if spans_floor else [piece]
    return [fit_loft(piece) for piece in found if pieces.solid_enough(piece)]


def _cut(mesh: Mesh, axis: int, at: float, side: int) -> Mesh:
    """Return the part of a mesh on one side of an axis-aligned plane."""
    normal = np.eye(3)[axis]
    vertices, faces, _ = trimesh.intersections.slice_faces_plane(
        mesh.vertices, mesh.faces, side * normal, at * normal
    )
    return shells.compact(vertices, faces)


def _cut_apart(piece: Mesh) -> list[Mesh]:
    points = sample_surface(piece, 60_000)[0]
    low, extents = piece.bounds[0], piece.extents
    x, y = ((points - low) / extents * _BINS).astype(int).clip(0, _BINS - 1).T[:2]
    top, bottom = np.full((_BINS, _BINS), -np.inf), np.full((_BINS, _BINS), np.inf)
    np.maximum.at(top, (x, y), points[:, 2])
    np.minimum.at(bottom, (x, y), points[:, 2])
    middle = (slice(None), slice(_BINS // 5, _BINS // 2))
    if not np.isfinite(top[middle]).any():
        return [piece]
    deck = np.percentile(top[middle][np.isfinite(top[middle])], 40)
    underside = np.median(bottom[_BINS // 3 : -_BINS // 3].min(axis=1))

    parts = []
    if low[2] + 0.03 < underside < deck - 0.02:
        parts += shells.split(shells.weld(_cut(piece, 2, underside - 0.005, -1)))
        piece = _cut(piece, 2, underside - 0.005, 1)
    for axis, profile in ((0, top[middle]), (1, top[_BINS // 3 : -_BINS // 3].T)):
        wall = np.median(profile, axis=1) > deck + _MIN_WALL_HEIGHT
        for side, bins in ((-1, wall[: _BINS * 2 // 5]), (1, wall[::-1][: _BINS * 2 // 5])):
            if bins.any():
                inward = (np.flatnonzero(bins)[-1] + 1.5) / _BINS
                at = low[axis] + extents[axis] * (inward if side < 0 else 1 - inward)
                parts.append(_cut(piece, axis, at, side))
                piece = _cut(piece, axis, at, -side)
    return [*parts, _cut(piece, 2, deck + _MIN_WALL_HEIGHT / 2, -1)]


def sofa(leaves: list[Part]) -> list[Part] | None:
    """Group leaves into base, seat, back and arms, without throw pillows. Return None for a corner sofa."""
    whole = Box.enclosing(leaf.box for leaf in leaves)
    groups: dict[str, list[Part]] = {name: [] for name in ("base", "seat", "back", "left", "right")}
    for leaf in leaves:
        form, box = Proportions.of(leaf.box, whole), leaf.box
        leaf.label = "cushion" if form.span[0] < 0.6 or form.low[2] > -0.35 else "panel"
        if box.high[2] < 0.2 or (form.low[2] < -0.95 and form.span[:2].max() < 0.2 and form.high[2] < 0):
            groups["base"].append(leaf)
        elif abs(form.centre[0]) > 0.7 and form.span[1] > 0.5:
            groups["left" if form.centre[0] < 0 else "right"].append(leaf)
        elif (
            form.centre[1] > 0.25
            and form.high[2] > 0.5
            and form.span[1] < 0.55
            and box.axes[0, 0] > 0.995
            and form.span[0] > 0.18
        ):
            groups["back"].append(leaf)
        elif form.span[1] > 0.45 and form.high[2] < 0.55 and form.span[0] > 0.18:
            groups["seat"].append(leaf)
    if (
        whole.size[1] > 1.25
        or not (groups["seat"] and groups["back"])
        or bool(groups["left"]) != bool(groups["right"])
    ):
        return None
    if any(
        Box.enclosing(leaf.box for leaf in groups[name]).size[0] < 0.6 * whole.size[0]
        for name in ("seat", "back")
    ):
        return None
    parts = merged("base", groups["base"]) + merged("arm", groups["left"]) + merged("arm", groups["right"])
    return (
        [label_members(part, []) for part in parts]
        + merged("seat", groups["seat"])
        + merged("back", groups["back"])
    )


def bed(leaves: list[Part]) -> list[Part] | None:
    """Group leaves into base, mattress, headboard, footboard and pillows, or return None."""
    whole = Box.enclosing(leaf.box for leaf in leaves)
    forms = {leaf: Proportions.of(leaf.box, whole) for leaf in leaves}
    slabs = [
        leaf for leaf, form in forms.items() if (form.span[:2] > 0.7).all() and 0.1 < leaf.box.size[2] < 0.55
    ]
    if not slabs or whole.size[2] > 1.6:
        return None
    mattress = max(slabs, key=lambda leaf: leaf.box.high[2])
    groups: dict[str, list[Part]] = {name: [] for name in ("base", "headboard", "footboard", "bedding")}
    for leaf, form in forms.items():
        box = leaf.box
        if leaf is mattress:
            continue
        if (
            box.low[2] > mattress.box.centre[2]
            and 0.25 < box.size[0] < 1
            and box.size[1:].min() > 0.07
            and 0.2 < form.centre[1] < 0.88
        ):
            leaf.label = "pillow"
            groups["bedding"].append(leaf)
        elif abs(form.centre[1]) > 0.8 and box.high[2] > mattress.box.centre[2]:
            groups["headboard" if form.centre[1] > 0 else "footboard"].append(leaf)
        elif box.high[2] < mattress.box.high[2] - 0.03 and np.sort(box.size)[1] > 0.025:
            groups["base"].append(leaf)
    if (
        not groups["headboard"]
        or Box.enclosing(leaf.box for leaf in groups["headboard"]).size[0] < 0.8 * mattress.box.size[0]
    ):
        return None
    parts = [part for name in ("base", "headboard", "footboard") for part in merged(name, groups[name])]
    return (
        [label_members(part, []) for part in parts]
        + merged("mattress", [mattress])
        + group("bedding", groups["bedding"])
    )


LABELLERS = {"sofa": sofa, "bed": bed}
