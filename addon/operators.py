"""The operators. Called from a script they block; pressed in the panel they run while Blender stays live."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, Operator

from . import actions, building, environment, runner, settings, stored
from .errors import ShapewrightError
from .runner import Panel, Work

_POLL_SECONDS = 0.02


class Action:
    """One undo step. Any failure is reported, and leaves the scene as it was."""

    bl_options = {"UNDO"}
    report: Any

    @classmethod
    def poll(cls, context: Context) -> bool:
        """In Object Mode. A button disabled while busy would stay so until the pointer left it."""
        return context.mode == "OBJECT"

    def act(self, context: Context) -> None:
        """Do it."""
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        """Block until it is done."""
        try:
            Panel.require_idle()
            self.act(context)
        except ShapewrightError as error:
            return self.fail(error)
        return {"FINISHED"}

    def fail(self, error: ShapewrightError) -> set[str]:
        """Show the cause."""
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class LongAction(Action):
    """An action that waits for another process, with progress and Cancel."""

    seeds_used = 0

    def begin(self, context: Context) -> Work:
        """Start the work."""
        raise NotImplementedError

    def act(self, context: Context) -> None:
        """See `Action`."""
        runner.run(self.begin(context))

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Start the work, and poll it from a timer."""
        if bpy.app.background:
            return self.execute(context)
        try:
            Panel.require_idle()
            Panel.work, Panel.cancelled = self.begin(context), False
        except ShapewrightError as error:
            return self.fail(error)
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """Every other event goes on to Blender."""
        work = Panel.work
        if work is None or Panel.cancelled:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        done = True
        try:
            before = work.progress
            if not (done := work.advance(0)):
                if work.progress != before:
                    _redraw(context)
                return {"PASS_THROUGH"}
            work.finish()
        except ShapewrightError as error:
            return self.fail(error)
        finally:
            if done:
                self._end(context)
        context.scene.shapewright.seed += self.seeds_used
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        """Also called by Blender when it loads another file or quits."""
        if Panel.work:
            Panel.work.cancel()
        self._end(context)

    def _end(self, context: Context) -> None:
        Panel.work = None
        context.window_manager.event_timer_remove(self._timer)
        _redraw(context)


def _redraw(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()


def _selection(context: Context) -> list[Object]:
    """The selected objects, the active one first."""
    objects = context.view_layer.objects
    return sorted(objects.selected, key=lambda obj: obj != objects.active)


def _active_root(context: Context) -> Object:
    if (root := stored.root_of(context.view_layer.objects.active)) is None:
        raise ShapewrightError("Select a part of a generated shape first.")
    return root


class Generate(LongAction, settings.GenerateOptions, Operator):
    """Generate furniture at the 3D cursor"""

    bl_idname = "shapewright.generate"
    bl_label = "Generate"

    category: StringProperty(name="Category", description="What to make", default="chair")

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        self.seeds_used = self.count
        size = [round(length, 6) for length in self.size] if any(self.size) else None
        options = settings.values(self, settings.GenerateOptions)
        options.update(category=self.category, size=size)
        return actions.generate(**options)


class Resample(LongAction, settings.ResampleOptions, Operator):
    """Roll the selected parts again. Their twins follow, and locked parts and all others stay as they are"""

    bl_idname = "shapewright.resample"
    bl_label = "Resample"

    seed: IntProperty(name="Seed", description="The same seed gives the same part", min=0)
    below_depth: IntProperty(
        name="Below Depth",
        description="Resample everything below this depth of the selected shapes. At -1, the selected parts",
        default=-1,
        min=-1,
        max=3,
        options={"SKIP_SAVE"},
    )

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        self.seeds_used = self.variants
        depth = None if self.below_depth < 0 else self.below_depth
        return actions.resample(
            _selection(context),
            self.seed,
            below_depth=depth,
            **settings.values(self, settings.ResampleOptions),
        )


class Blend(LongAction, settings.BlendOptions, Operator):
    """Make a new shape between two selected part shapes of one category"""

    bl_idname = "shapewright.blend"
    bl_label = "Blend"

    seed: IntProperty(name="Seed", description="The same seed gives the same blend", min=0)

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        return actions.blend(reversed(_selection(context)), self.share, self.seed)


class Check(LongAction, Operator):
    """Score the selection as it is now: its pieces, stance and mass"""

    bl_idname = "shapewright.check"
    bl_label = "Check"

    material: EnumProperty(
        name="Material",
        description="What the shape is made of, all through",
        items=[("pine", "Pine", ""), ("oak", "Oak", ""), ("steel", "Steel", ""), ("pla", "PLA", "")],
    )

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        return actions.check(_selection(context), self.material)


class SetUp(LongAction, Operator):
    """Download torch and the other libraries into a folder of your own. No admin rights are needed"""

    bl_idname = "shapewright.set_up"
    bl_label = "Set Up"
    bl_options = {"INTERNAL"}

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        runner.WORKER.stop()
        return environment.SetUp()


class Cancel(Operator):
    """Stop the work, and leave the scene as it is"""

    bl_idname = "shapewright.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> set[str]:
        """The running operator sees this on its next tick."""
        Panel.cancelled = True
        return {"FINISHED"}


class ShowVariant(Action, Operator):
    """Show another variant of the resampled parts"""

    bl_idname = "shapewright.show_variant"
    bl_label = "Show Variant"

    index: IntProperty(name="Variant", description="Counted from 0")

    def act(self, context: Context) -> None:
        """See `Action`."""
        actions.show_variant(_active_root(context), self.index)


class KeepVariant(Action, Operator):
    """Keep this variant, and forget the others"""

    bl_idname = "shapewright.keep_variant"
    bl_label = "Keep"

    def act(self, context: Context) -> None:
        """See `Action`."""
        actions.keep_variant(_active_root(context))


class Lock(Action, Operator):
    """A locked part, its twins and all below them stay as they are when anything is resampled"""

    bl_idname = "shapewright.lock"
    bl_label = "Lock"

    locked: BoolProperty(name="Locked", description="Lock the selected parts, or unlock them", default=True)

    def act(self, context: Context) -> None:
        """See `Action`."""
        for obj in filter(stored.root_of, _selection(context)):
            obj[stored.LOCKED] = self.locked


class SelectAbove(Action, Operator):
    """Select this group, to resample or move it as a whole"""

    bl_idname = "shapewright.select_above"
    bl_label = "Select Group"

    levels: IntProperty(name="Levels", description="How far above the active part", default=1, min=0)

    def act(self, context: Context) -> None:
        """See `Action`."""
        root, obj = _active_root(context), context.view_layer.objects.active
        for _ in range(self.levels):
            obj = obj if obj == root else obj.parent
        building.select([obj])


CLASSES = (Generate, Resample, Blend, Check, SetUp, Cancel, ShowVariant, KeepVariant, Lock, SelectAbove)
