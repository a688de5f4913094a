"""Shapewright: furniture that is editable, real-sized and stands up.

Blender loads this folder as an extension, and pip installs it as the package `shapewright`.
Importing it loads neither bpy nor torch.
"""


def register() -> None:
    """Register the add-on. Blender calls this when the extension is enabled."""
    from . import addon

    addon.register()


def unregister() -> None:
    """Unregister the add-on. Blender calls this when the extension is disabled."""
    from . import addon

    addon.unregister()
