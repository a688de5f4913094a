"""Choosing each part's material: from the shape's palette by the part's role, or as a prompt has asked."""

from collections.abc import Collection, Sequence

from ..errors import require_among
from ..materials.library import Material, PartMaterial
from ..materials.palettes import CLASSIC, PALETTES, Palette
from ..records import MaterialRule, Provenance
from ..shape import Part
from ..vocabulary import Category, Vocabulary
from .upholstery import can_be_upholstered, is_upholstered

_THIN = 0.022
"""Metres across under which a rod gets its group's `thin_material`."""


def assign_materials(
    root: Part, vocabulary: Vocabulary, provenance: Provenance, parts: Collection[Part] | None = None
) -> None:
    """Set the material of these parts of a tree, or of all that have a mesh.

    The provenance gives the palette and the prompt's rules, of which later ones win.
    """
    category, materials = vocabulary.category(root.label), vocabulary.all_materials
    require_among("palette", palette := provenance.get("palette", CLASSIC), list(PALETTES))
    rules = provenance.get("finishes", ())
    for path, part in root.paths().items():
        if part.mesh and (parts is None or part in parts):
            part.material = _choose(path, part, category, materials, PALETTES[palette], rules)


def _choose(
    path: str,
    part: Part,
    category: Category,
    materials: dict[str, Material],
    palette: Palette,
    rules: Sequence[MaterialRule],
) -> PartMaterial:
    steps = [step.rstrip("_0123456789") for step in path.split("/")[1:]]
    label, top_level = category.label(part.label), category.label(steps[0] if steps else "")
    width, soft = sorted(part.slot_box.size)[1], can_be_upholstered(path, part, category)

    if not steps:  # A surface has one material, for which the prompt's first rule counts most.
        role, rules = category.surface_material or category.material, rules[::-1]
    elif top_level.thin_material and width < _THIN and not label.trim:
        role = top_level.thin_material
    elif is_upholstered(path, part, category):
        role = label.material or category.upholstery
    else:
        role = label.material or top_level.material or category.material
    substance, colour = palette.swatch(role).material, palette.swatch(role).colour

    def applies(rule: MaterialRule) -> bool:
        if "paths" in rule and not any(f"{path}/".startswith(f"{each}/") for each in rule["paths"]):
            return False
        if label.trim:
            return rule.get("role") == part.label or path in rule.get("paths", ())
        if "paths" in rule:
            return True
        if "role" in rule:
            also_names = category.label(rule["role"]).also_names
            return rule["role"] in steps or also_names == ("soft" if soft else "hard")
        if "finish" in rule and materials[rule["finish"]].soft:
            return soft
        if category.upholstered:
            return materials[substance].soft != ("finish" in rule)
        return "finish" not in rule or not materials[substance].soft

    for rule in rules:
        require_among("material", rule.get("finish", substance), list(materials))
        if not steps or applies(rule):
            substance = rule.get("finish", substance)
            red, green, blue = (
                round(min(value * rule.get("shade", 1), 0.9), 4)
                for value in rule.get("colour", materials[substance].colour)
            )
            colour = red, green, blue
            if "colour" in rule and materials[substance].overshoot(colour) > 1:
                substance = materials[substance].painted or substance
    return materials[substance].worn(substance, part.label, colour)
