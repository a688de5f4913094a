"""What both generators return: a tree of named parts, with scores and provenance."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from .components.kinds import Component
from .components.loft import Loft
from .geometry.box import Box
from .geometry.mesh import Mesh
from .geometry.obb import OrientedBoxes
from .materials.library import PLAIN, PartMaterial
from .records import Provenance, Scores

STYLE = 3
"""A style has three numbers: the roundness of rods, that of other parts, and how far all are from boxes."""
_MIN_CHANGE = 0.004
"""Metres by which a resampled part must differ from the old one."""
_TOUCHING = -0.05
"""Boxes are grown by this fraction of their bite, so that faces that only touch count as a contact."""

Vector = tuple[float, float, float]


class Joint(Struct, frozen=True):
    """How a part, with all below it, moves against the rest. It is in the shape's space."""

    type: Literal["hinge", "slide", "swivel"]
    axis: Vector
    origin: Vector
    limits: tuple[float, float]
    """Closed and fully open: metres for a slide, and otherwise radians about the axis."""

    def transformed(self, matrix: np.ndarray) -> "Joint":
        """Return the joint as it is after a `(4, 4)` matrix has been applied to the shape."""
        axis = matrix[:3, :3] @ self.axis
        length = float(np.linalg.norm(axis))
        scale, handedness = (length, 1) if self.type == "slide" else (1, np.sign(np.linalg.det(matrix)))
        return Joint(
            self.type,
            tuple((handedness * axis / length).tolist()),
            tuple((matrix[:3] @ [*self.origin, 1]).tolist()),
            (scale * self.limits[0], scale * self.limits[1]),
        )


@dataclass(eq=False)
class Part:
    """A node of the tree. Boxes and matrices are in the shape's space, not the parent's."""

    label: str
    box: Box
    children: list["Part"] = field(default_factory=list)
    name: str = ""
    """Its name is unique among its siblings."""
    twins: int | None = None
    """Parts with the same number are copies of each other, and change together."""
    predicted_box: Box | None = None
    """The box that the networks gave it, before snapping and finishing, if that differs."""
    geometry: Component | None = None
    """What a leaf's mesh is built from. None is a plain box, or a mesh from elsewhere."""
    mesh: Mesh | None = None
    """The mesh is in the part's own coordinates, and identical parts share one object."""
    matrix: np.ndarray = field(default_factory=lambda: np.eye(4))
    """The `(4, 4)` matrix from the part's own coordinates to the shape's. A joint is at its origin."""
    material: PartMaterial = PLAIN
    joint: Joint | None = None
    contacts: list["Part"] = field(default_factory=list, repr=False)
    """The parts whose boxes meet this one's, as `find_contacts` last found them."""

    @property
    def loft(self) -> Loft:
        """Its geometry as the loft prior sees it: a box, unless it is a loft."""
        return self.geometry if isinstance(self.geometry, Loft) else Loft()

    @property
    def slot_box(self) -> Box:
        """The space that the generator gave this part, and that resampling fills."""
        return self.predicted_box or self.box

    def walk(self) -> Iterator["Part"]:
        """Yield this part and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def members(self) -> list["Part"]:
        """The children of a group. A part with a mesh is a leaf, and its children are its fittings."""
        return [] if self.mesh else self.children

    def leaves(self) -> list["Part"]:
        """Return the parts at or below this one that have no members. Fittings are not among them."""
        return [leaf for member in self.members for leaf in member.leaves()] or [self]

    def paths(self, above: str = "") -> dict[str, "Part"]:
        """Return every part by its path, such as `chair/back/slat_2`, parents first."""
        path = above + (self.name or self.label)
        found = {path: self}
        for child in self.children:
            found |= child.paths(f"{path}/")
        return found

    def name_children(self) -> None:
        """Name each child by its label, with a number where several have the same label."""
        totals, seen = Counter(child.label for child in self.children), Counter[str]()
        for child in self.children:
            seen[child.label] += 1
            child.name = child.label + (f"_{seen[child.label]}" if totals[child.label] > 1 else "")

    def prune(self, unwanted: Callable[["Part"], bool]) -> bool:
        """Remove unwanted leaves and the groups that this empties. Return whether this part should go too."""
        if not self.members:
            return unwanted(self)
        kept = [child for child in self.children if not child.prune(unwanted)]
        self.children = kept or self.children
        return not kept

    def copy(self) -> "Part":
        """Return a new tree that shares the boxes and meshes, which never change."""
        return replace(self, children=[child.copy() for child in self.children], contacts=[])

    def find_contacts(self) -> None:
        """Set the `contacts` of every part in this tree that has a mesh."""
        if parts := [part for part in self.walk() if part.mesh]:
            for part, touching in zip(
                parts, OrientedBoxes([part.box for part in parts]).overlapping(_TOUCHING), strict=True
            ):
                part.contacts = [parts[index] for index in np.flatnonzero(touching)]

    def triangle_count(self) -> int:
        """Return the number of triangles at or below this part."""
        return sum(len(part.mesh.triangles) for part in self.walk() if part.mesh)

    def placed_meshes(self) -> list[tuple[str, Mesh]]:
        """Return the label and the mesh, in the shape's space, of each meshed part at or below this one."""
        return [(part.label, part.mesh.transformed(part.matrix)) for part in self.walk() if part.mesh]

    def top_level(self) -> str:
        """Return the children's labels in order, such as `arm arm back base seat`."""
        return " ".join(sorted(child.label for child in self.children))

    def structure(self) -> tuple[Any, ...]:
        """Return the tree of labels as nested tuples, ignoring order, geometry and fittings."""
        return (self.label, tuple(sorted(child.structure() for child in self.members)))


@dataclass(eq=False)
class Shape:
    """One piece of furniture: metres, Z up, facing -Y, on the floor under the origin."""

    category: str
    generator: str
    seed: int
    root: Part
    provenance: Provenance = field(default_factory=Provenance)
    style: list[float] | None = None
    """What the shapes of a part tree's leaves have in common. None in box mode."""
    scores: Scores = field(default_factory=Scores)

    @property
    def name(self) -> str:
        """The stem of its files' names, such as `chair_parts_0010`."""
        return f"{self.category}_{self.generator}_{self.seed:04}"

    @property
    def sound(self) -> bool:
        """Whether it is in one piece and stands."""
        return self.scores["pieces"] == 1 and self.scores["stands"]

    def scaled(self, factors: np.ndarray) -> "Shape":
        """Return a copy that is stretched by these factors along the three axes."""
        root, matrix = self.root.copy(), np.diag([*factors, 1])
        for part in root.walk():
            part.box, part.predicted_box, part.matrix = (
                part.box.transformed(matrix),
                None,
                matrix @ part.matrix,
            )
            part.joint = part.joint and part.joint.transformed(matrix)
        return replace(self, root=root)

    def meshes(self) -> list[Mesh]:
        """Return every mesh, in the shape's space."""
        return [mesh for _, mesh in self.root.placed_meshes()]

    def mesh_paths(self) -> list[str]:
        """Return the path of each mesh, in the order of `meshes`."""
        return [path for path, part in self.root.paths().items() if part.mesh]


def differs(old: Part, new: Part) -> bool:
    """Return whether the new part differs visibly from the old one."""
    if old.structure() != new.structure() or not old.placed_meshes():
        return True
    before, after = (
        np.concatenate([mesh.vertices for _, mesh in part.placed_meshes()]) for part in (old, new)
    )
    return before.shape != after.shape or bool(np.abs(before - after).max() > _MIN_CHANGE)
