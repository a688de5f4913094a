"""The extension's preferences, and the model pack that they choose."""

import json
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

PACKAGE = str(__package__).rpartition(".")[0]
ROOT = Path(__file__).resolve().parents[1]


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
        from .device_panel import draw_in_preferences  # It imports this module.

        for name in ("python", "pack", "encoder", "device"):
            self.layout.prop(self, name)
        draw_in_preferences(self.layout, context)


def current() -> Preferences:
    """The user's preferences."""
    return bpy.context.preferences.addons[PACKAGE].preferences


def user_folder(create: bool = False) -> Path:
    """Return the extension's own folder, which survives an update and goes when it is uninstalled."""
    return Path(bpy.utils.extension_path_user(PACKAGE, create=create))


def pack_folder() -> Path:
    """The chosen model pack."""
    return Path(bpy.path.abspath(current().pack)) if current().pack else ROOT / "weights" / "research"


def pack_index() -> dict[str, Any]:
    """The chosen pack's categories and terms. The worker explains an unreadable pack when it is used."""
    try:
        index = json.loads((pack_folder() / "pack.json").read_bytes())
        listed = index["categories"]
        if index["format"] > 1:  # Format 1 lists them by generator.
            listed = {
                generator: [name for name, each in listed.items() if generator in each["generators"]]
                for generator in ("parts", "surface")
            }
        categories = {key: list(map(str, names)) for key, names in listed.items() if names}
        return {"categories": categories, "terms": str(index["terms"])}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {"categories": {}, "terms": "The model pack cannot be read."}
