"""The operators that generate, change and check shapes."""

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Context, Event, Object, Operator

from .. import packs
from ..errors import ShapewrightError
from ..jobs import actions, checking, place_shapes, resampling
from ..jobs.runner import ActiveJob, Activity
from ..scene import assets, building, ownership, scores, storage
from ..settings import NUMBERS
from . import properties
from .operator_bases import Action, LongAction


def _selection(context: Context) -> list[Object]:
    """Return the selected objects, with the active one first."""
    objects = context.view_layer.objects
    return sorted(objects.selected, key=lambda obj: obj != objects.active)


def _active_root(context: Context) -> Object:
    return storage.require_root(context.view_layer.objects.active)


class Generate(LongAction, properties.GenerateOptions, Operator):
    """Generate shapes at the 3D cursor"""

    bl_idname = "shapewright.generate"
    bl_label = "Generate"

    category: StringProperty(name="Category", description="What to make. Empty is the pack's first category")
    pack: StringProperty(
        name="Model Pack",
        description="A bundled pack's name, or a pack's folder. Empty is the one chosen in the panel",
        options={"SKIP_SAVE"},
    )
    image: StringProperty(
        name="Picture", description="The name of a Blender image, or a file's path", options={"SKIP_SAVE"}
    )

    def begin(self, context: Context) -> Activity:
        self.seeds_used = self.count
        size = [round(length, 6) for length in self.size] if any(self.size) else None
        options = properties.values(self, properties.GenerateOptions)
        prompted = (self.prompt or self.image) and not self.properties.is_property_set(
            "category", ghost=False
        )
        first = next(iter(packs.index(self.pack).made_by(self.generator)), "auto")
        category = "auto" if prompted else self.category or first
        options.update(category=category, size=size, image=self.image, pack=self.pack)
        return actions.generate(**options)


class Resample(LongAction, properties.ResampleOptions, Operator):
    """Make new versions of the selected parts. Their twins follow, and locked parts stay as they are"""

    bl_idname = "shapewright.resample"
    bl_label = "Resample"

    seed: properties.seed_property("The same seed gives the same part")
    prompt: StringProperty(name="Prompt", description="Describe the new part", options={"SKIP_SAVE"})
    below_depth: IntProperty(
        name="Below Depth",
        description="Resample everything below this depth of the selected shapes. At -1, the selected parts",
        default=-1,
        min=-1,
        max=3,
        options={"SKIP_SAVE"},
    )

    def begin(self, context: Context) -> Activity:
        self.seeds_used = self.variants
        depth = None if self.below_depth < 0 else self.below_depth
        return actions.resample(
            _selection(context),
            self.seed,
            below_depth=depth,
            prompt=self.prompt,
            **properties.values(self, properties.ResampleOptions),
        )


class Blend(LongAction, properties.BlendOptions, Operator):
    """Make a new shape between two selected shapes of one category"""

    bl_idname = "shapewright.blend"
    bl_label = "Blend"

    seed: properties.seed_property("The same seed gives the same blend")

    def begin(self, context: Context) -> Activity:
        return actions.blend(reversed(_selection(context)), self.share, self.seed)


class Vary(LongAction, Operator):
    """Make new surfaces like the selected shape, or like your own mesh. It must face -Y"""

    bl_idname = "shapewright.vary"
    bl_label = "Vary"

    seed: properties.seed_property("The same seed gives the same variation")
    count: IntProperty(
        name="Count", description="How many shapes, from consecutive seeds", **NUMBERS["count"]
    )
    strength: properties.vary_strength_property()

    def begin(self, context: Context) -> Activity:
        self.seeds_used = self.count
        return actions.vary(_selection(context), self.count, self.seed, self.strength)


class Check(LongAction, properties.CheckOptions, Operator):
    """Will it stand, will it hold, and where will it break? Takes the selection, or the active collection"""

    bl_idname = "shapewright.check"
    bl_label = "Check"

    def begin(self, context: Context) -> Activity:
        collection = context.view_layer.active_layer_collection.collection
        objects = _selection(context) or (
            checking.contents(collection) if collection != context.scene.collection else []
        )
        return checking.check(objects, **properties.values(self, properties.CheckOptions))


class Fix(LongAction, properties.CheckOptions, Operator):
    """Resample the weakest or the loose part until the shape scores better"""

    bl_idname = "shapewright.fix"
    bl_label = "Fix Weakest Part"
    seeds_used = 1

    seed: properties.seed_property("The same seed gives the same repair")

    def begin(self, context: Context) -> Activity:
        return actions.fix(
            [_active_root(context)], self.seed, **properties.values(self, properties.CheckOptions)
        )


class SelectCulprit(Action, Operator):
    """Select the part that the last check found"""

    bl_idname = "shapewright.select_culprit"
    bl_label = "Select Part"

    kind: EnumProperty(
        name="Part",
        description="Which of the check's findings to select",
        items=[("weakest", "Weakest", ""), ("loose", "Loose", "")],
    )

    def act(self, context: Context) -> None:
        score_owner = scores.score_owner_of(context.view_layer.objects.active)
        if not (found := scores.culprits(score_owner, self.kind) if score_owner else []):
            raise ShapewrightError(f"No {self.kind} part is known. Check the shape first.")
        building.select(found)


class Cancel(Operator):
    """Stop the work. Shapes that have arrived stay, and nothing else changes"""

    bl_idname = "shapewright.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> set[str]:
        """Raise the flag that the running operator reads on its next tick."""
        ActiveJob.cancelled = True
        return {"FINISHED"}


class ShowVariant(Action, Operator):
    """Show another variant of the resampled parts"""

    bl_idname = "shapewright.show_variant"
    bl_label = "Show Variant"

    index: IntProperty(name="Variant", description="The variant to show, counted from 0")

    def act(self, context: Context) -> None:
        self.run(actions.variant(_active_root(context), self.index))


class KeepVariant(Action, Operator):
    """Keep this variant, and forget the others"""

    bl_idname = "shapewright.keep_variant"
    bl_label = "Keep"

    def act(self, context: Context) -> None:
        resampling.keep_variant(_active_root(context))


class Lock(Action, Operator):
    """A locked part, its twins and all below them stay as they are when anything is resampled"""

    bl_idname = "shapewright.lock"
    bl_label = "Lock"

    locked: BoolProperty(name="Locked", description="Lock the selected parts, or unlock them", default=True)

    def act(self, context: Context) -> None:
        parts = list(filter(storage.root_of, _selection(context)))
        ownership.require_local(*parts)
        for obj in parts:
            obj[storage.LOCKED] = self.locked


class SelectAbove(Action, Operator):
    """Select this group, to resample or move it as a whole"""

    bl_idname = "shapewright.select_above"
    bl_label = "Select Group"

    levels: IntProperty(name="Levels", description="How far above the active part", default=1, min=0)

    def act(self, context: Context) -> None:
        root, obj = _active_root(context), context.view_layer.objects.active
        for _ in range(self.levels):
            obj = obj if obj == root else obj.parent
        building.select([obj])


class KeepSelected(Action, Operator):
    """Keep the selected shapes, and delete the others of their batch that you have not worked on"""

    bl_idname = "shapewright.keep_selected"
    bl_label = "Keep Only Selected"

    def act(self, context: Context) -> None:
        if spared := place_shapes.keep_only(storage.roots_of(_selection(context))):
            self.report(
                {"INFO"}, f"Also kept, for your work on them: {', '.join(obj.name for obj in spared)}"
            )


class Fit(Action, Operator):
    """Scale the active shape to an exact width, depth and height"""

    bl_idname = "shapewright.fit"
    bl_label = "Fit to Size"

    size: FloatVectorProperty(
        name="Size (m)",
        description="Width, depth and height. Zero follows the others",
        min=0,
        subtype="XYZ",
        precision=3,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Open a dialog that starts from the shape's present size."""
        try:
            self.size = assets.size_of(_active_root(context))
        except ShapewrightError as error:
            return self.fail(error)
        return context.window_manager.invoke_props_dialog(self)

    def act(self, context: Context) -> None:
        assets.fit(_active_root(context), self.size)


class MarkAsset(Action, Operator):
    """Put the active shape in this file's asset library, with a preview, tags and its scores"""

    bl_idname = "shapewright.mark_asset"
    bl_label = "Mark as Asset"

    def act(self, context: Context) -> None:
        self.report({"INFO"}, f"{assets.mark_asset(_active_root(context)).name} is an asset")


CLASSES = (
    KeepSelected,
    Fit,
    MarkAsset,
    Generate,
    Resample,
    Blend,
    Vary,
    Check,
    Fix,
    SelectCulprit,
    Cancel,
    ShowVariant,
    KeepVariant,
    Lock,
    SelectAbove,
)
