"""The material that each member's role takes from a palette."""

from ...materials.library import MATERIALS, PartMaterial
from ...materials.palettes import Palette

_FIXED_ROLES = {"shade": "linen", "shell": "plastic"}
"""The materials of the roles that palettes leave open."""
_WOODEN_ROLES = {"timber": ("frame", "panel", "front"), "board": ("panel", "frame", "front")}
_NOT_WOODEN = ("metal", "stone", "cane")


def resolved(role: str, palette: Palette) -> str:
    """Return the palette's role for a member's. `timber` and `board` avoid metal, stone and cane."""
    options = _WOODEN_ROLES.get(role, (role,))
    if len(options) == 1:
        return role
    families = {each: MATERIALS[palette.swatch(each).material].family for each in options}
    return next((each for each in options if families[each] not in _NOT_WOODEN), options[0])


def material_for(role: str, label: str, palette: Palette) -> PartMaterial:
    """Return what a part with this resolved role and this label wears."""
    swatch = palette.swatch(_FIXED_ROLES.get(role, role))
    return MATERIALS[swatch.material].worn(swatch.material, label, swatch.colour)
