"""The extension's preferences, and the model pack that they choose."""

import json
from pathlib import Path
from typing import Any

import bpy

PACKAGE = str(__package__).rpartition(".")[0]
ROOT = Path(__file__).resolve().parents[1]


def current() -> bpy.types.AddonPreferences:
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
