"""The extension's page in Blender's preferences."""

import bpy
from bpy.props import EnumProperty, StringProperty

from ..preferences import PACKAGE
from .device_panel import draw_in_preferences


class Preferences(bpy.types.AddonPreferences):
    """Where and how the worker runs."""

    bl_idname = PACKAGE

    python: StringProperty(
        name="Python",
        description="A Python with Shapewright's libraries, such as a checkout's .venv. Empty uses Set Up",
        subtype="FILE_PATH",
    )
    pack: StringProperty(
        name="Model Pack",
        description="A folder written by 'shapewright train'. Leave empty for the bundled weights",
        subtype="DIR_PATH",
    )
    encoder: StringProperty(
        name="Prompt Encoder",
        description="A folder with google/siglip-base-patch16-224. Leave empty for the downloaded copy",
        subtype="DIR_PATH",
    )
    device: EnumProperty(
        name="Device",
        description="Where the networks run",
        items=[
            ("auto", "Automatic", "CUDA where it works, and otherwise the CPU"),
            ("cpu", "CPU", "Leave the GPU to Blender"),
            ("cuda", "CUDA", "Fail if CUDA cannot be used"),
        ],
    )

    def draw(self, context: bpy.types.Context) -> None:
        """Draw a row for each preference, and then Set Up."""

        for name in ("python", "pack", "encoder", "device"):
            self.layout.prop(self, name)
        draw_in_preferences(self.layout, context)
