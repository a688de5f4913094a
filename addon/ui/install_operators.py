"""The operators that download and install."""

import re

from bpy.props import EnumProperty
from bpy.types import Context, Event, Operator, OperatorProperties

from .. import preferences
from ..install import environment
from ..jobs import runner
from ..jobs.runner import Activity
from .operator_bases import LongAction


class GetEncoder(LongAction, Operator):
    """Download the model that reads words and pictures, and its libraries. All else works without it"""

    bl_idname = "shapewright.get_encoder"
    bl_label = "Get Prompt Encoder"
    bl_options = {"INTERNAL"}

    def begin(self, context: Context) -> Activity:
        """Stop the worker, whose libraries may change, and start the download."""
        runner.WORKER.stop()
        return environment.get_encoder()


class SetUp(LongAction, Operator):
    """Install torch and the other libraries in a folder of your own, and make a trial shape"""

    bl_idname = "shapewright.set_up"
    bl_label = "Set Up"
    bl_options = {"INTERNAL"}

    build: EnumProperty(
        name="Build",
        description="Which build of torch to install",
        items=[
            ("auto", "Automatic", "CUDA if the GPU and its driver suit it"),
            ("cpu", "CPU", "The smaller download, which works on any supported machine"),
            ("cuda", "CUDA", "For an NVIDIA GPU"),
        ],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        """Return the tooltip, with the size of this button's download."""
        return f"{cls.__doc__}: {environment.download(properties.build)}"

    def begin(self, context: Context) -> Activity:
        """Start the installation."""
        return start_set_up(self.build)

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Run in the main window, so that closing the preferences does not cancel it."""
        with context.temp_override(window=next(iter(context.window_manager.windows), None)):
            return super().invoke(context, event)

    def modal(self, context: Context, event: Event) -> set[str]:
        """Also keep the progress bar in the preferences moving."""
        shown, outcome = self._shown, super().modal(context, event)
        if shown != self._shown or not runner.ActiveJob.work:
            for window in context.window_manager.windows:
                for area in window.screen.areas:
                    area.tag_redraw()
        return outcome


def start_set_up(build: str) -> Activity:
    """Start Set Up for auto, cpu or cuda. When it ends, the panel shows the device of its trial."""

    def note_trial(report: str) -> None:
        chosen, said = preferences.current(), dict(re.findall(r"(?m)^(CUDA|Device): (.*?)\r?$", report))
        if {chosen.device, build} == {"cpu", "cuda"}:
            chosen.device = "auto"
        if not chosen.python:
            runner.WORKER.device = said["Device"]
            runner.WORKER.cuda_problem = said["CUDA"] if said["Device"] == "CPU" else None

    runner.WORKER.stop()
    return environment.set_up(build, note_trial)


CLASSES = (GetEncoder, SetUp)
