"""Doors and drawers as single nodes, each holding its boards and its handle."""

from dataclasses import replace

from ..geometry.box import Box
from ..geometry.mesh import concatenate
from ..shape import Part
from .boxes import protrusion
from .fitting import Fit, prefer
from .naming import TRIM, rules
from .pieces import Piece


def assemble(groups: dict[Part, str], whole: Box) -> dict[Part, str]:
    """Take leaves with their groups' names, and return them with assemblies in their members' place."""
    groups, fittings = dict(groups), (*rules().merged, TRIM)
    for label, assembly in rules().assemblies.items():
        hosts = [leaf for leaf in groups if leaf.label == label]
        hosts.sort(key=lambda leaf: (-round(leaf.box.extents[[0, 2]].prod(), 3), leaf.box.low[1]))
        models: dict[object, Part] = {}
        for host in hosts:
            taken = [
                leaf
                for leaf in groups
                if leaf is not host
                and not leaf.children
                and leaf.label in (*assembly.takes, TRIM)
                and (protrusion(leaf.box, host.box) < assembly.reach).all()
                and _overhang(leaf, host)
                <= min(_overhang(leaf, other) for other in hosts if other is not leaf)
            ]
            if host not in groups or not taken:
                continue
            group = groups[host]
            for leaf in (host, *taken):
                del groups[leaf]
            boards = [replace(leaf, label="board") for leaf in taken if leaf.label not in fittings]
            members = [replace(host, label="front"), *boards]
            if boards and assembly.kinds and (single := _as_one(members, assembly.kinds, whole)):
                model = models.setdefault((host.mesh, *single.box.size.round(3)), single)
                box = replace(single.box, size=model.box.size)
                members = [replace(model, box=box, matrix=box.frame, children=[])]
            members += [leaf for leaf in taken if leaf.label in fittings]
            groups[Part(label, host.box, members) if members[1:] else replace(members[0], label=label)] = (
                group
            )
    return groups


def _as_one(boards: list[Part], kinds: tuple[str, ...], whole: Box) -> Part | None:
    """Return one leaf for all the boards, if a component of these kinds fits them."""
    piece = Piece(concatenate([mesh for board in boards for _, mesh in board.placed_meshes()]))
    fit = prefer(Fit.unfitted(piece, whole.size.max()), kinds)
    return fit.to_part("box") if fit.passable else None


def _overhang(leaf: Part, front: Part) -> float:
    """Return how far a leaf sticks out beyond a front, as seen from before it."""
    return max(float(protrusion(leaf.box, front.box)[[0, 2]].max()), 0)
