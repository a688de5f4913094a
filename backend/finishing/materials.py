"""Choosing each part's material: by its label, its size and its place, or as a prompt has asked."""

from collections.abc import Collection, Sequence

from ..errors import require_among
from ..materials.library import Material, PartMaterial
from ..records import MaterialRule
from ..shape import Part
from ..vocabulary import Category, Vocabulary

_PADDED = 0.075
"""Metres of thickness from which a seat, a back or an arm is taken to be upholstered."""
_THIN = 0.022
"""Metres across under which a rod gets its group's `thin_material`."""


def assign_materials(
    root: Part, vocabulary: Vocabulary, rules: Sequence[MaterialRule], parts: Collection[Part] | None = None
) -> None:
    """Set the material of these parts of a tree, or of all that have a mesh. Later rules win."""
    category, materials = vocabulary.category(root.label), vocabulary.all_materials
    for path, part in root.paths().items():
        if part.mesh and (parts is None or part in parts):
            part.material = _choose(path, part, category, materials, rules)


def _choose(
    path: str, part: Part, category: Category, materials: dict[str, Material], rules: Sequence[MaterialRule]
) -> PartMaterial:
    steps = [step.rstrip("_0123456789") for step in path.split("/")[1:]]
    label, top_level = category.label(part.label), category.label(steps[0] if steps else "")
    thickness, width, _ = sorted(part.slot_box.size)
    soft = label.soft or (top_level.padded and width > 2 * _PADDED)

    if not steps:  # A surface has one material, for which the prompt's first rule counts most.
        substance, rules = category.surface_material or category.material, rules[::-1]
    elif top_level.thin_material and width < _THIN:
        substance = top_level.thin_material
    else:
        substance = label.material or (
            category.upholstery if soft and thickness > _PADDED else category.material
        )

    def applies(rule: MaterialRule) -> bool:
        if "paths" in rule:
            return any(f"{path}/".startswith(f"{each}/") for each in rule["paths"])
        if "role" in rule:
            also_names = category.label(rule["role"]).also_names
            return rule["role"] in steps or also_names == ("soft" if soft else "hard")
        if "finish" in rule and materials[rule["finish"]].soft:
            return soft
        if category.upholstered:
            return materials[substance].soft != ("finish" in rule)
        return "finish" not in rule or not label.keeps_cover

    colour = materials[substance].colour
    for rule in rules:
        require_among("material", rule.get("finish", substance), list(materials))
        if not steps or applies(rule):
            substance = rule.get("finish", substance)
            red, green, blue = (
                round(min(value * rule.get("shade", 1), 0.9), 4)
                for value in rule.get("colour", materials[substance].colour)
            )
            colour = red, green, blue

    look = materials[substance]
    tint = (
        "" if colour == look.colour else " " + bytes(round(255 * each ** (1 / 2.2)) for each in colour).hex()
    )
    return PartMaterial(
        name=f"{part.label.replace('_', ' ')} ({substance}{tint})",
        substance=substance,
        colour=colour,
        roughness=look.roughness,
        metallic=look.metallic,
        texture=look.texture,
    )
