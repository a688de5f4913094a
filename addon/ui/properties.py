"""The options of each action. The operators and the panel's settings share them."""

import tomllib
from functools import cache
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .. import packs, preferences
from ..settings import DEFAULTS, NUMBERS

_MATERIALS = tomllib.loads((preferences.ROOT / "backend/materials/library.toml").read_text("utf-8"))
_PALETTES = tomllib.loads((preferences.ROOT / "backend/materials/palettes.toml").read_text("utf-8"))
_PROMPT_TIP = "Describe the shape, its materials and its colours"


def seed_property(description: str) -> Any:
    """Return the definition of a Seed property."""
    return IntProperty(name="Seed", description=description, **NUMBERS["seed"])


def vary_strength_property() -> Any:
    """Return the definition of Vary's Strength property."""
    description = "From a near copy to anything"
    return FloatProperty(
        name="Strength", description=description, subtype="FACTOR", **NUMBERS["vary_strength"]
    )


def _material_items() -> list[tuple[str, str, str, int]]:
    """A .blend stores an item's number, so that is its position in the whole library."""
    return [
        (name, "PLA" if name == "pla" else name.replace("_", " ").title(), "", position)
        for position, (name, material) in enumerate(_MATERIALS.items())
        if not material.get("soft")
    ]


class GenerateOptions:
    """All of Generate's options but the category."""

    generator: EnumProperty(
        name="Generator",
        description="Which model makes the shape",
        items=[
            ("auto", "Auto", "Parts for the categories that have them, and a surface for the rest"),
            ("parts", "Parts", "Named parts that can be resampled"),
            ("surface", "Surface", "One closed, free-form mesh"),
        ],
        default=DEFAULTS["generator"],
    )
    seed: seed_property("The same seed gives the same shape. It advances after each use")
    count: IntProperty(
        name="Count",
        description="How many shapes, from consecutive seeds",
        soft_max=36,
        **NUMBERS["count"],
    )
    size: FloatVectorProperty(
        name="Size",
        description="Exact width, depth and height in metres. The model chooses any that is zero",
        min=0,
        max=NUMBERS["size"]["max"],
        precision=3,
        subtype="XYZ",
    )
    look: EnumProperty(
        name="Look",
        description="The geometry of the parts",
        items=[
            ("shaped", "Shaped", "Learned shapes: tapered, turned, curved, padded"),
            ("boxes", "Boxes", "A plain box for each part"),
        ],
        default=DEFAULTS["look"],
    )
    detail: FloatProperty(
        name="Detail", description="How finely the parts' curves are meshed", **NUMBERS["detail"]
    )
    faces: IntProperty(
        name="Faces",
        description="The most triangles in a shape. Zero is no limit",
        default=DEFAULTS["faces"],
        min=0,
    )
    cells: IntProperty(
        name="Resolution",
        description="How finely a surface is meshed, in cells along each side",
        **NUMBERS["cells"],
    )
    prior: EnumProperty(
        name="Prior",
        description="Which weights sample the shape",
        items=[
            ("regularized", "Regularized", "Taught by the data and by the checker"),
            ("base", "Base", "Taught by the data alone, for comparison"),
        ],
        default=DEFAULTS["prior"],
    )
    palette: EnumProperty(
        name="Palette",
        description="The materials that the parts wear",
        items=[
            ("auto", "Any Palette", "The seed chooses the materials"),
            *((name, name.replace("_", " ").title(), "") for name in _PALETTES),
        ],
        default=DEFAULTS["palette"],
    )
    prompt: StringProperty(name="Prompt", description=_PROMPT_TIP, options={"SKIP_SAVE"})
    prompt_strength: FloatProperty(
        name="Prompt Strength",
        description="How closely to follow the prompt or picture",
        soft_max=2,
        **NUMBERS["prompt_strength"],
    )
    raw: BoolProperty(name="Raw", description="Take the model's first sample, even if it is broken")


class ResampleOptions:
    """All of Resample's options but the seed."""

    strength: FloatProperty(
        name="Strength",
        description="From a slight variation to anything",
        subtype="FACTOR",
        **NUMBERS["resample_strength"],
    )
    variants: IntProperty(
        name="Variants",
        description="How many versions to flip through",
        **NUMBERS["variants"],
    )
    shape_only: BoolProperty(
        name="Shape Only", description="Keep the parts and their boxes, and give them new shapes"
    )
    replace_edited: BoolProperty(
        name="Replace Edited", description="Also replace parts whose meshes you have edited or joined"
    )


class BlendOptions:
    """All of Blend's options but the seed."""

    share: FloatProperty(
        name="Share",
        description="How much of the active shape to take",
        subtype="FACTOR",
        **NUMBERS["share"],
    )


class CheckOptions:
    """All of Check's options."""

    material: EnumProperty(
        name="Material",
        description="What the shape is made of, all through",
        items=_material_items(),
        default=DEFAULTS["material"],
    )
    load: FloatProperty(
        name="Load (kg)",
        description="The weight on the seat or the top",
        precision=0,
        step=500,
        **NUMBERS["load"],
    )
    accurate: BoolProperty(
        name="Accurate", description="Solve for the worst loads on a finer grid. About five times slower"
    )


def values(source: Any, options: type) -> dict[str, Any]:
    """Return by name the options that a class defines, read from an operator or from the settings."""
    return {name: getattr(source, name) for name in options.__annotations__}


def category_items(generator: str) -> list[tuple[str, str, str]]:
    """Return the menu items for the chosen pack's categories, followed by `auto`."""
    return _menu(*packs.index().made_by(generator))


@cache
def _menu(*names: str) -> list[tuple[str, str, str]]:
    """Return menu items. They are cached, because Blender keeps no reference to a dynamic menu's strings."""
    items = [(name, name.replace("_", " ").title(), "") for name in names]
    return [*items, ("auto", "From the Prompt", "The prompt or the picture chooses the category")]


def _categories(settings: "Settings", _: object = None) -> list[tuple[str, str, str]]:
    return category_items(settings.generator)


def _get_category(settings: "Settings") -> int:
    names = [item[0] for item in _categories(settings)]
    return names.index(settings.category_name) if settings.category_name in names else 0


def _set_category(settings: "Settings", index: int) -> None:
    settings.category_name = _categories(settings)[index][0]


def _follow_prompt(settings: "Settings", _: object) -> None:
    """Let a prompt choose the category once one is filled in, since "a table" should not make a chair."""
    prompted = bool(settings.prompt or settings.picture)
    if prompted != settings.prompted:
        settings.prompted = prompted
        if prompted or settings.category_name == "auto":
            settings.category_name = "auto" if prompted else ""


class Settings(GenerateOptions, ResampleOptions, BlendOptions, CheckOptions, bpy.types.PropertyGroup):
    """What the panel shows, as `Scene.shapewright`."""

    # Stored by name, since each generator and each pack has a list of its own.
    category_name: StringProperty(options={"HIDDEN"})
    category: EnumProperty(
        name="Category", description="What to make", items=_categories, get=_get_category, set=_set_category
    )
    prompted: BoolProperty(options={"HIDDEN"})
    prompt: StringProperty(name="Prompt", description=_PROMPT_TIP, update=_follow_prompt)
    picture: PointerProperty(
        name="Picture",
        description="A picture of what to make",
        type=bpy.types.Image,
        update=_follow_prompt,
    )
    part_prompt: StringProperty(name="Part Prompt", description="Describe the new part, such as: pedestal")
    variation: vary_strength_property()
    show_overlay: BoolProperty(
        name="Overlay",
        description="Show the last check's stress, centre of mass and support polygon",
        default=True,
    )
