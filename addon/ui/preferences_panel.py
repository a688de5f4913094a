"""The extension's page in Blender's preferences."""

import zlib

import bpy
from bpy.props import EnumProperty, StringProperty

from .. import packs, settings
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
    bundled_pack: EnumProperty(
        name="Model Pack",
        description="Which of the bundled model packs makes new shapes",
        # Blender stores the number, which must not change when another pack is added.
        items=[
            (name, name.replace("_", " ").title(), packs.index(name).terms, zlib.crc32(name.encode()) >> 1)
            for name in packs.BUNDLED
        ],
        default=settings.DEFAULT_PACK,
    )
    pack: StringProperty(
        name="Own Pack",
        description="A folder written by 'shapewright train', to use in place of the bundled pack",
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
        for name in ("python", "bundled_pack", "pack", "encoder", "device"):
            row = self.layout.row()
            row.active = name != "bundled_pack" or not self.pack
            row.prop(self, name)
        draw_in_preferences(self.layout, context)
