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

from .. import preferences
from ..jobs import actions

_MATERIALS = tomllib.loads((preferences.ROOT / "backend/materials/library.toml").read_text("utf-8"))
_PROMPT_TIP = "Describe the shape, its materials and its colours"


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
    )
    seed: IntProperty(
        name="Seed", description="The same seed gives the same shape. It advances after each use", min=0
    )
    count: IntProperty(
        name="Count",
        description="How many shapes, from consecutive seeds",
        default=1,
        min=1,
        max=actions.MAX_SHAPES,
        soft_max=36,
    )
    size: FloatVectorProperty(
        name="Size",
        description="Exact width, depth and height in metres. The model chooses any that is zero",
        min=0,
        max=10,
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
    )
    detail: FloatProperty(
        name="Detail", description="How finely the parts' curves are meshed", default=1, min=0.25, max=4
    )
    faces: IntProperty(
        name="Faces", description="The most triangles in a shape. Zero is no limit", default=20_000, min=0
    )
    cells: IntProperty(
        name="Resolution",
        description="How finely a surface is meshed, in cells along each side",
        default=128,
        min=32,
        max=256,
    )
    prior: EnumProperty(
        name="Prior",
        description="Which weights draw the shape",
        items=[
            ("regularized", "Regularized", "Taught by the data and by the checker"),
            ("base", "Base", "Taught by the data alone, for comparison"),
        ],
    )
    prompt: StringProperty(name="Prompt", description=_PROMPT_TIP, options={"SKIP_SAVE"})
    prompt_strength: FloatProperty(
        name="Prompt Strength",
        description="How closely to follow the prompt or picture",
        default=1,
        min=0,
        max=4,
        soft_max=2,
    )
    raw: BoolProperty(name="Raw", description="Take the model's first sample, even if it is broken")


class ResampleOptions:
    """All of Resample's options but the seed."""

    strength: FloatProperty(
        name="Strength",
        description="From a slight variation to anything",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    variants: IntProperty(
        name="Variants",
        description="How many versions to flip through",
        default=1,
        min=1,
        max=actions.MAX_VARIANTS,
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
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
    )


class CheckOptions:
    """All of Check's options."""

    material: EnumProperty(
        name="Material",
        description="What the shape is made of, all through",
        items=[(name, "PLA" if name == "pla" else name.title(), "") for name in _MATERIALS],
    )
    load: FloatProperty(
        name="Load (kg)",
        description="The weight on the seat or the top",
        default=100,
        min=0,
        max=100_000,
        precision=0,
        step=500,
    )
    accurate: BoolProperty(
        name="Accurate", description="Solve for the worst loads on a finer grid. About five times slower"
    )


def values(source: Any, options: type) -> dict[str, Any]:
    """One of the classes' options, read from an operator or from the settings."""
    return {name: getattr(source, name) for name in options.__annotations__}


def category_items(generator: str) -> list[tuple[str, str, str]]:
    """The menu of the chosen pack's categories, then `auto`."""
    by_generator = preferences.pack_index()["categories"]
    return _menu(
        *by_generator.get(generator) or [name for key in sorted(by_generator) for name in by_generator[key]]
    )


@cache
def _menu(*names: str) -> list[tuple[str, str, str]]:
    """Cached, because Blender keeps no reference to the strings of a dynamic menu."""
    items = [(name, name.replace("_", " ").title(), "") for name in dict.fromkeys(names)]
    return [*items, ("auto", "From the Prompt", "The prompt or the picture chooses the category")]


def _categories(settings: "Settings", _: object = None) -> list[tuple[str, str, str]]:
    return category_items(settings.generator)


def _get_category(settings: "Settings") -> int:
    names = [item[0] for item in _categories(settings)]
    return names.index(settings.category_name) if settings.category_name in names else 0


def _set_category(settings: "Settings", index: int) -> None:
    settings.category_name = _categories(settings)[index][0]


def _follow_prompt(settings: "Settings", _: object) -> None:
    """Whoever types "a table" wants one, though the menu still says Chair."""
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
        description="A picture of the furniture to make",
        type=bpy.types.Image,
        update=_follow_prompt,
    )
    part_prompt: StringProperty(name="Part Prompt", description="Describe the new part, such as: pedestal")
    variation: FloatProperty(
        name="Strength",
        description="From a near copy to anything",
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    show_overlay: BoolProperty(
        name="Overlay",
        description="Show the last check's stress, centre of mass and support polygon",
        default=True,
    )
