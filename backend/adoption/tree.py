"""From the meshes of one piece of furniture to its tree of named, fitted parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ShapewrightError
from ..geometry import shells
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..shape import Part
from . import naming, pieces
from .assemblies import assemble
from .boxes import THINNEST, protrusion
from .fitting import Fit, fit_piece, prefer
from .members import fit_members
from .naming import TRIM, Role
from .symmetry import congruence

MAX_TRIANGLES = 500_000
_TOUCHING = 0.003


@dataclass(frozen=True, eq=False)
class _Member:
    fit: Fit
    role: Role


def adopt(meshes: Sequence[Mesh], category: str) -> Part:
    """Return the tree of a piece of furniture that is in metres, with Z up, facing -Y. It is not moved.

    Every leaf has a mesh: its component's, or the piece's own where `geometry` is None.
    """
    roles = naming.rules().roles_of(category)
    meshes = [mesh for mesh in meshes if len(mesh.faces)]
    if (count := sum(len(mesh.triangles) for mesh in meshes)) > MAX_TRIANGLES:
        raise ShapewrightError(
            f"{count:,} triangles is over the limit of {MAX_TRIANGLES:,}. Decimate the mesh first."
        )
    if not all(np.isfinite(mesh.vertices).all() for mesh in meshes):
        raise ShapewrightError("The mesh has a coordinate that is not a number.")
    found, trim = pieces.split(meshes)
    if not found:
        raise ShapewrightError("The mesh has no surface to adopt.")
    surface = pieces.merged(found).mesh
    whole = Box(surface.bounds.mean(axis=0), surface.extents.clip(THINNEST))
    deck = naming.deck_height(surface)
    members = [
        _Member(fit, naming.best_role(roles, naming.measure(fit, whole, deck)))
        for fit in fit_members(found, whole)
    ]
    members = _merge_touching(members, whole)
    groups = _leaves(members)
    hosts = list(groups)
    for piece in trim:
        host = min(hosts, key=lambda leaf: protrusion(piece.box, leaf.box).max())
        groups[Fit.unfitted(piece, whole.size.max()).to_part(TRIM)] = groups[host]
    root = Part(category, whole, _grouped(groups, whole))
    _number_twins(root)
    return finished(root)


def finished(root: Part) -> Part:
    """Fit the boxes of a tree's groups to its leaves, name all parts and find their contacts."""
    for part in reversed(list(root.walk())):
        if part.children:
            # The corner of a leaning leg's box is below the floor, so meshes are used where there are any.
            points = [mesh.bounds for _, mesh in part.placed_meshes()] or [
                each.box.corners for each in part.children
            ]
            bounds = Box.around(np.concatenate(points))
            part.box, part.predicted_box = Box(bounds.centre, bounds.size.clip(THINNEST)), None
            part.matrix = np.eye(4) if part is root else part.box.frame
            part.name_children()
    root.find_contacts()
    return root


def _number_twins(root: Part) -> None:
    """Give one number to the leaves that share a mesh and a label."""
    sets: dict[object, list[Part]] = {}
    for leaf in root.leaves():
        sets.setdefault((leaf.mesh, leaf.label), []).append(leaf)
    for number, twins in enumerate(sets.values()):
        for leaf in twins:
            leaf.twins = number if twins[1:] else None


def _merge_touching(members: list[_Member], whole: Box) -> list[_Member]:
    """Return the members, with the several pieces of each handle or caster as one."""
    for label, shortest in naming.rules().merged.items():
        alike = [each for each in members if each.role.label == label or each.fit.box.size.max() < shortest]
        if not alike:
            continue
        low, high = np.array([member.fit.piece.mesh.bounds for member in alike]).swapaxes(0, 1)
        near = (low[:, None] < high + _TOUCHING).all(axis=2)
        cluster = shells.components(len(alike), np.argwhere(near & near.T))
        models: list[Fit] = []
        for index in range(cluster.max() + 1):
            chosen = [alike[each] for each in np.flatnonzero(cluster == index)]
            if role := next((member.role for member in chosen if member.role.label == label), None):
                fit = _hardware(pieces.merged([member.fit.piece for member in chosen]), models, whole)
                members = [*(member for member in members if member not in chosen), _Member(fit, role)]
    return members


def _hardware(piece: pieces.Piece, models: list[Fit], whole: Box) -> Fit:
    """Return the fit of a handle or a caster, which is a twin of one of the models or is added to them."""
    for model in models:
        if (matrix := congruence(model.piece, piece, whole.centre)) is not None:
            return model.moved(matrix)
    fit = fit_piece(piece, whole.size.max())
    # One knob or caster does for another, so they are judged leniently.
    models.append(replace(fit, tolerance=max(fit.tolerance, 0.005)))
    return models[-1]


def _leaves(members: list[_Member]) -> dict[Part, str]:
    """Return a leaf for each member, and its group. Twins in one role share a component and a mesh."""
    sets: dict[object, list[_Member]] = {}
    for member in members:
        sets.setdefault((member.fit.model or member.fit, member.role.label, member.role.group), []).append(
            member
        )
    groups = {}
    for twins in sets.values():
        role = twins[0].role
        model = prefer(twins[0].fit, role.kinds).to_part(role.label)
        for twin in twins:
            box = twin.fit.box
            groups[replace(model, box=box, matrix=box.frame, children=[])] = role.group
    return groups


def _grouped(groups: dict[Part, str], whole: Box) -> list[Part]:
    """Return the top-level parts."""
    rules = naming.rules()
    members: dict[tuple[str, bool], list[Part]] = {}
    for part, group in assemble(groups, whole).items():
        right = group in rules.paired and part.box.centre[0] > whole.centre[0]
        members.setdefault((group, bool(right)), []).append(part)
    parts = []
    for (group, _), children in sorted(members.items()):
        children.sort(key=lambda part: (part.label, *part.box.centre.round(3)))
        parts.append(collapsed(Part(group, whole, children)))
    return parts


def collapsed(group: Part) -> Part:
    """Return a group's only member under the group's label, unless its own is counted; or else the group."""
    if len(group.children) == 1 and group.children[0].label not in naming.rules().counted:
        return replace(group.children[0], label=group.label)
    return group
