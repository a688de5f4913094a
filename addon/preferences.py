"""The extension's preferences and folders."""

from pathlib import Path

import bpy

PACKAGE = str(__package__).rpartition(".")[0]
ROOT = Path(__file__).resolve().parents[1]


def current() -> bpy.types.AddonPreferences:
    """Return the extension's preferences."""
    return bpy.context.preferences.addons[PACKAGE].preferences


def user_folder(create: bool = False) -> Path:
    """Return the extension's own folder, which survives an update and goes when it is uninstalled."""
    return Path(bpy.utils.extension_path_user(PACKAGE, create=create))
