"""What a pack knows about its categories, part labels, attributes and materials.

No other code names a category or a label: it asks these records. docs/reference/packs.md describes them.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from .materials.library import MATERIALS, Fraction, Material
from .materials.palettes import PALETTES, ROLES

Name = Annotated[str, Meta(pattern=r"^[\w-]+\Z")]
"""Categories' names end up in file names."""
Axis = Literal[0, 1, 2]
Generator = Literal["parts", "surface"]
ComponentKind = Literal["board", "carcass", "front", "tray", "hardware", "cushion", "duvet"]
BoardRole = Literal["top", "side", "bottom", "back", "shelf", "divider", "trim", "partition", "kick"]
StyleRanges = tuple[tuple[Fraction, Fraction], tuple[Fraction, Fraction], tuple[Fraction, Fraction]]


class _Record(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Label(_Record, frozen=True):
    """How parts with one label are joined, judged and given a material."""

    words: tuple[str, ...] = ()
    """The words that name such parts in a prompt."""
    also_names: Literal["soft", "hard"] | None = None
    """Those words also name every part that can be upholstered (`soft`), or every other part (`hard`)."""

    loose_fitting: bool = False
    """It keeps an even gap from its loose-fitting neighbours, as doors do."""
    held_beyond: Fraction | None = None
    """As a rod, it must be held at least this far from its middle on each side, where its ends are 1."""
    grounded: bool = False
    """It must touch the floor."""
    clearance: Fraction = 0.0
    """Metres of free floor that it needs around it, from other parts with its label."""
    min_fullness: Fraction = 0.0
    """In training, a mesh that fills less of its box than this is not an example of the label."""

    in_case: Literal["base", "top", "front"] | None = None
    """Under the rule `case`: it is below the case, closes its top, or is a door or a drawer."""
    wall_axis: Axis | None = None
    """Under the rule `case`: it is a wall that faces this axis, and keeps its whole outline."""
    held_axis: Axis | None = None
    """Under the rule `case`: it must be held at both ends of this axis."""

    component: ComponentKind | None = None
    """What a leaf or a fitting is finished as. All but `cushion` and `duvet` need the rule `case`."""
    board: BoardRole | None = None
    """For a `board`: its place in the case. Walls that are missing are added, and `trim` is dropped."""
    cushion: Literal["seat", "back", "arm", "mattress", "pillow"] | None = None
    """The form that it takes if it is upholstered. On a top-level part, it applies to all the leaves."""
    joint: Literal["hinge", "slide", "swivel"] | None = None
    """A front hinges or slides. The top-level parts above a `swivel` turn about it."""
    fittings: tuple[str, ...] = ()
    """The labels of what finishing may add to it as children. The networks never see these."""

    material: str | None = None
    """A role in the palette, or a material. That of a top-level part is the default for all below it."""
    thin_material: str | None = None
    """On a top-level part: the material of its thin rods."""
    soft: bool = False
    """It can always be upholstered."""
    padded: bool = False
    """On a top-level part: its broad leaves can be upholstered, and its thick ones are by default."""
    trim: bool = False
    """It keeps its material unless a prompt names it, as a handle does."""


class Attribute(_Record, frozen=True):
    """Something that a prompt can ask a shape to have or to lack."""

    detector: str | None = None
    """The function in `prompts.detectors` that reads it from the geometry."""
    label: str | None = None
    """Or else the label of the parts that show it."""
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    """Phrases that ask for it and for its opposite, besides those that the prompt head has learned."""
    asymmetric: bool = False
    """Shapes with it have no mirror symmetry, so only the surface generator can make them."""
    style_with: StyleRanges | None = None
    style_without: StyleRanges | None = None
    """The range of each number of a part shape's style, when the attribute or its opposite is asked for."""

    def __post_init__(self) -> None:
        if (self.detector is None) == (self.label is None):
            raise ValueError("an attribute needs either a detector or a label")


class Category(_Record, frozen=True):
    """One kind of thing that a pack makes."""

    generators: tuple[Generator, ...] = ()
    """The generators that can make it, the default first. Training fills this in."""
    top_levels: tuple[str, ...] = ()
    """The sets of top-level parts that its training shapes have, as `Part.top_level` gives them."""
    stands: bool = True
    """Whether a shape that falls over is sampled again."""
    rules: tuple[Literal["case"], ...] = ()
    """The assembly rules that apply to it, besides those that apply to everything."""
    nouns: tuple[str, ...] = ()
    """The words that name it in a prompt."""
    tags: tuple[str, ...] = ()
    """Its tags in an asset library."""
    attributes: tuple[str, ...] = ()
    redirects: dict[str, str] = {}
    """From an attribute to the category that is made instead, when words ask for that attribute."""
    material: str = "frame"
    upholstery: str = "upholstery"
    """The defaults for its hard and its padded parts: each is a role in the palette, or a material."""
    palettes: tuple[str, ...] = ()
    """The palettes that a seed may choose, besides the general ones."""
    surface_material: str | None = None
    """The material of a whole surface, if that is not `material`."""
    upholstered: bool = False
    """Whether a colour that names no part means its upholstery, and not its frame."""
    labels: dict[str, Label] = {}
    """Labels that mean something else here than in the rest of the pack."""

    def label(self, name: str) -> Label:
        """Return what is known about a label. An unknown label has no rules."""
        return self.labels.get(name, _PLAIN)

    def fitting(self, owner: str, component: ComponentKind) -> str | None:
        """Return the label of the fitting of this kind that parts with the label `owner` get, if any."""
        return next(
            (name for name in self.label(owner).fittings if self.label(name).component == component), None
        )


class Vocabulary(_Record, frozen=True):
    """All that a pack knows, by name."""

    categories: dict[Name, Category] = {}
    labels: dict[str, Label] = {}
    attributes: dict[str, Attribute] = {}
    materials: dict[str, Material] = {}
    """Materials besides the built-in ones, or in their place."""

    @property
    def all_materials(self) -> dict[str, Material]:
        """The built-in materials and the pack's own."""
        return MATERIALS | self.materials

    def category(self, name: str) -> Category:
        """Return a category with every label that applies in it. An unknown category has no rules."""
        own = self.categories.get(name, Category())
        return structs.replace(own, labels=self.labels | own.labels)

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """Return this vocabulary with the other's entries added. Of two with one name, the other's wins."""
        tables = (getattr(self, name) | getattr(other, name) for name in Vocabulary.__struct_fields__)
        return Vocabulary(*tables)

    def require_consistent(self) -> None:
        """Raise `ValueError` if an entry refers to a material or an attribute that does not exist."""
        for category in map(self.category, self.categories):
            materials = {category.material, category.upholstery, category.surface_material}
            materials |= {each.painted for each in self.materials.values()}
            for label in category.labels.values():
                materials |= {label.material, label.thin_material}
            for kind, used, known in (
                ("material", materials - {None, *ROLES}, self.all_materials),
                ("palette", set(category.palettes), PALETTES),
                ("attribute", {*category.attributes, *category.redirects}, self.attributes),
            ):
                if unknown := used - known.keys():
                    raise ValueError(f"there is no {kind} {unknown.pop()!r}")


_PLAIN = Label()
