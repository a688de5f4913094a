"""The operators' base classes. From a script they block; from the panel they run while Blender stays live."""

from typing import Any

import bpy
from bpy.types import Context, Event

from ..errors import ShapewrightError
from ..jobs import runner
from ..jobs.runner import ActiveJob, Activity

_POLL_SECONDS = 0.02


class Action:
    """An operator that is one undo step. Any failure is reported, and leaves the scene as it was."""

    bl_options = {"UNDO"}
    report: Any

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Require Object Mode. A button that was disabled while busy would stay so until the pointer left."""
        return context.mode == "OBJECT"

    def act(self, context: Context) -> None:
        """Carry out the action. A `ShapewrightError` becomes its report."""
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        """Run the action to its end."""
        try:
            ActiveJob.require_idle()
            self.act(context)
        except (ShapewrightError, OSError) as error:
            return self.fail(error)
        return {"FINISHED"}

    def run(self, work: Activity) -> None:
        """Block until the work is done, and show its notes."""
        runner.run(work)
        self.show_notes(work)

    def show_notes(self, work: Activity) -> None:
        """Report what a finished job left as it was."""
        for note in work.notes if isinstance(work, runner.Job) else ():
            self.report({"WARNING"}, note)

    def fail(self, error: Exception) -> set[str]:
        """Report an error, and cancel the operator."""
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class LongAction(Action):
    """An action that waits for another process, with progress and Cancel."""

    seeds_used = 0
    _shown: object = None

    def begin(self, context: Context) -> Activity:
        """Start the work, and return it."""
        raise NotImplementedError

    def act(self, context: Context) -> None:
        """Start the work, and block until it is done."""
        self.run(self.begin(context))

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Start the work, and poll it from a timer."""
        if bpy.app.background:
            return self.execute(context)
        try:
            ActiveJob.require_idle()
            ActiveJob.work, ActiveJob.cancelled = self.begin(context), False
        except (ShapewrightError, OSError) as error:
            return self.fail(error)
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """Poll the work on each timer event, and pass every other event on to Blender."""
        work = ActiveJob.work
        if work is None or ActiveJob.cancelled:
            self.cancel(context)
            return {"FINISHED" if work and work.changed_scene else "CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        done = True
        try:
            if not (done := work.advance(0) and context.mode == "OBJECT"):
                if (progress := work.progress) != self._shown:
                    self._shown = progress
                    _redraw(context)
                return {"PASS_THROUGH"}
            work.finish()
            self.show_notes(work)
        except (ShapewrightError, OSError) as error:
            self.fail(error)
            return {"FINISHED" if work.changed_scene else "CANCELLED"}
        except BaseException:
            work.cancel()  # Or its other replies would be taken for the next request's.
            raise
        finally:
            if done:
                self._end(context)
        context.scene.shapewright.seed += self.seeds_used
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        """Stop the work. Blender also calls this when it loads another file or quits."""
        if ActiveJob.work:
            ActiveJob.work.cancel()
        self._end(context)

    def _end(self, context: Context) -> None:
        ActiveJob.work = None
        context.window_manager.event_timer_remove(self._timer)
        _redraw(context)


def _redraw(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type in ("UI", "WINDOW"):
                    region.tag_redraw()
