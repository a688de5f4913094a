"""From a seed to a finished design: choose a kind and a style, build it, and describe it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

import numpy as np

from ...geometry.box import Box
from ...geometry.mesh import Mesh
from ...materials.palettes import PALETTES, Palette
from ...shape import Part, Shape
from . import beds, cases, chairs, lamps, loungers, sofas, tables
from .captions import captions
from .choices import CATEGORIES, KINDS, STYLES, Choices, suiting, weighted
from .members import Member, group
from .palettes import material_for, resolved

_BUILDERS: dict[str, Callable[[Choices], list[Member]]] = {
    each.__name__: each
    for each in (
        beds.bunk_bed, beds.cot, beds.daybed, beds.platform_bed, beds.post_bed,
        cases.cabinet, cases.chest, cases.shelving, cases.wall_unit,
        chairs.framed_chair, chairs.seat_on_base, chairs.sheet_chair, chairs.shell_chair, chairs.tube_chair,
        lamps.reaching_lamp, lamps.upright_lamp,
        loungers.chaise_longue, loungers.deck_chair, loungers.lounger,
        sofas.sofa,
        tables.pedestal_desk, tables.table, tables.trolley,
    )
}  # fmt: skip


@dataclass(frozen=True)
class Attributes:
    """What a generator may be conditioned on. Lengths are in metres, and counts are of labelled nodes."""

    kind: str
    style: str
    size: tuple[float, float, float]
    seat_height: float | None
    legs: int
    drawers: int
    doors: int
    shelves: int
    slats: int
    seats: int
    """How many people it seats; 0 if it is not for sitting on."""


@dataclass(frozen=True, eq=False)
class Design:
    """A tree of parts with no meshes, on the floor under the origin and facing -Y.

    Leaves have a geometry, and so do doors and drawers, whose children are their handles and panes.
    """

    category: str
    construction: str
    root: Part
    attributes: Attributes
    roles: dict[Part, str]
    """For each part that has a geometry, the role by which the palette gave it its material."""
    palette: str
    captions: list[str]

    def meshes(self, detail: float = 1.0) -> list[Mesh]:
        """Return the mesh of each part in `roles`, in that order and in the design's space."""
        return [mesh.transformed(part.box.frame) for part, mesh in self._own_meshes(detail).items()]

    def shape(self, detail: float = 1.0) -> Shape:
        """Return a meshed copy with its materials, which can be checked, written and looked at."""
        root, meshes = self.root.copy(), self._own_meshes(detail)
        for part, copy in zip(self.root.walk(), root.walk(), strict=True):
            if part in meshes:
                copy.mesh, copy.matrix = meshes[part], part.box.frame
        return Shape(self.category, "parts", 0, root, {"pack": "pattern_book", "palette": self.palette})

    def _own_meshes(self, detail: float) -> dict[Part, Mesh]:
        """Return each part's mesh in its own coordinates. Twins share one."""
        built: dict[object, Mesh] = {}
        meshes = {}
        for part in self.roles:
            key = part if part.twins is None else part.twins
            if key not in built and part.geometry is not None:
                built[key] = part.geometry.mesh(part.box.size, detail)
            meshes[part] = built[key]
        return meshes


def design(
    seed: int, category: str | None = None, kind: str | None = None, style: str | None = None
) -> Design:
    """Return the design of a seed. What is not given is drawn; the same arguments give the same design."""
    random = Random(f"{seed} {category} {kind} {style}")
    kind, style = _kind_and_style(random, category, kind, style)
    category = str(KINDS[kind]["category"])
    c = Choices(random, kind, style)
    whole = group(category, _BUILDERS[c.pick("build")](c))
    whole = whole.moved(*-whole.box.centre[:2])
    palette = random.choice([name for name, each in PALETTES.items() if style in each.styles])
    root, roles = _as_parts(whole, PALETTES[palette])
    width, depth, _ = whole.box.size.tolist()
    size = (width, depth, float(whole.box.high[2]))
    root.box = Box(np.array([0, 0, size[2] / 2]), np.array(size))

    counts, seat_height = Counter(part.label for part in root.walk()), c.drawn.get("seat_height")
    places = c.drawn.get("places") or (c.count("seats") if seat_height else 0)
    legs, drawers, doors, shelves, slats = (
        counts[each] for each in ("leg", "drawer", "door", "shelf", "slat")
    )
    attributes = Attributes(kind, style, size, seat_height, legs, drawers, doors, shelves, slats, places)
    counts["seat"] = places * (places > 1)
    words = captions(c, kind, counts, size, _main_material(roles))
    return Design(category, c.pick("construction"), root, attributes, roles, palette, words)


def _kind_and_style(
    random: Random, category: str | None, kind: str | None, style: str | None
) -> tuple[str, str]:
    """Draw what is not given. A style is as likely for a kind as the constructions that suit both."""
    for title, name, known in (
        ("category", category, CATEGORIES),
        ("kind", kind, KINDS),
        ("style", style, STYLES),
    ):
        if name is not None and name not in known:
            raise ValueError(f"The pattern book has no {title} {name!r}. It has {', '.join(known)}.")
    if kind and category not in (None, KINDS[kind]["category"]):
        raise ValueError(
            f"The kind {kind!r} is in the category {KINDS[kind]['category']!r}, not {category!r}."
        )

    def fit(kind: str, style: str) -> float:
        weights: Mapping[str, float] = KINDS[kind]["construction"]
        return sum(suiting(style, "construction", weights).values()) / sum(weights.values()) + 1e-9

    if not kind:
        category = category or weighted(random, {name: each["weight"] for name, each in CATEGORIES.items()})
        kinds = {name: each["weight"] for name, each in KINDS.items() if each["category"] == category}
        kind = weighted(
            random, {name: each * (fit(name, style) if style else 1) for name, each in kinds.items()}
        )
    return kind, style or weighted(
        random, {name: each["weight"] * fit(kind, name) for name, each in STYLES.items()}
    )


def _as_parts(whole: Member, palette: Palette) -> tuple[Part, dict[Part, str]]:
    """Return the members as named parts with numbered twins, and the role of each that has a geometry."""
    numbers: dict[object, int] = {}
    roles: dict[Part, str] = {}

    def tokens(member: Member) -> list[object]:
        return [member.twins, *(token for child in member.children for token in tokens(child))]

    copies = Counter(tokens(whole))

    def convert(member: Member) -> Part:
        twins = (
            numbers.setdefault(member.twins, len(numbers))
            if member.twins and copies[member.twins] > 1
            else None
        )
        part = Part(member.label, member.box, twins=twins, geometry=member.geometry, joint=member.joint)
        if member.geometry is not None:
            roles[part] = resolved(member.role, palette)
            part.material = material_for(roles[part], part.label, palette)
        part.children = [convert(child) for child in member.children]
        part.name_children()
        return part

    root = convert(whole)
    root.name = root.label
    return root, roles


def _main_material(roles: dict[Part, str]) -> str:
    """Return the material whose parts have the largest faces in all, leaving bedding aside."""
    areas: dict[str, float] = {}
    for part, role in roles.items():
        if role not in ("bedding", "pillow", "shade"):
            material = part.material.substance
            areas[material] = areas.get(material, 0) + part.box.volume / part.box.size.min()
    return max(areas, key=areas.__getitem__)
