"""Where the networks run, why a GPU is unused, and the buttons that change it."""

import sys

import bpy
from bpy.types import Context, UILayout

from .. import preferences
from ..install import environment, platforms, torch_builds
from ..jobs import runner
from .widgets import InSidebar, paragraph, progress_bar


def _gpu_problem() -> str | None:
    return torch_builds.gpu_problem(sys.platform, torch_builds.nvidia_report())


def status() -> str:
    """Return the device that requests go to and, if that is the CPU, the reason."""
    worker, build = runner.WORKER, environment.installed_build()
    if preferences.current().device == "cpu":
        return "Running on the CPU, as the preferences ask."
    if worker.device.startswith("CUDA"):
        return f"Running on {worker.device}."
    wants_cuda = preferences.current().device == "cuda"
    lead = "The preferences ask for CUDA." if wants_cuda else "Running on the CPU."
    if build == "cpu":
        return f"{lead} {_gpu_problem() or 'The installed torch has no CUDA.'}"
    if worker.cuda_problem:
        return f"{lead} {_gpu_problem() or f'CUDA cannot be used: {worker.cuda_problem}.'}"
    return "The device is chosen when a shape is made."


def set_up_notice() -> str:
    """Return what to say beside the Set Up button."""
    if problem := platforms.problem():
        return problem
    again = (
        "Blender or Shapewright has changed since the last Set Up. " if environment.is_out_of_date() else ""
    )
    unused = f" They will run on the CPU. {problem}" if (problem := _gpu_problem()) else ""
    return f"{again}The models need torch and other libraries: {environment.download()}.{unused}"


def _set_up_buttons(layout: UILayout, texts: dict[str, str]) -> None:
    for build, text in texts.items():
        if build != "cuda" or sys.platform != "darwin":
            layout.operator("shapewright.set_up", text=text, icon="IMPORT").build = build


def draw_in_preferences(layout: UILayout, context: Context) -> None:
    """Draw the state of the installation, and a Set Up button for each build."""
    box = layout.box()
    paragraph(box, context, status() if environment.find_python() else set_up_notice())
    if preferences.current().python:
        paragraph(box, context, "What Set Up installs is used only while Python, above, is empty.")
    if runner.ActiveJob.work:
        progress_bar(box, runner.ActiveJob.work)
    else:
        _set_up_buttons(box.row(), {"cpu": "Set Up for CPU", "cuda": "Set Up for CUDA"})


class Device(InSidebar, bpy.types.Panel):
    """The device in use, and Set Up once it has been run."""

    bl_idname = "SHAPEWRIGHT_PT_device"
    bl_label = "Device"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Until there is a Python, the main panel shows Set Up."""
        return environment.find_python() is not None

    def draw(self, context: Context) -> None:
        """Offer CUDA only where a build of it suits the GPU."""
        paragraph(self.layout, context, status())
        if (build := environment.installed_build()) is None:
            return
        texts = {build: "Set Up Again"}
        if build == "cuda":
            texts["cpu"] = "Switch to CPU"
        elif not _gpu_problem():
            texts["cuda"] = "Switch to CUDA"
        _set_up_buttons(self.layout.column(align=True), texts)
