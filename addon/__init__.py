"""The Blender side. It uses only the standard library, bpy and Blender's numpy."""

import bpy

from . import (
    command,
    file_operators,
    gpu_memory,
    install_operators,
    menus,
    operators,
    overlay,
    panel,
    preferences,
    runner,
    scores,
    settings,
)

_CLASSES = (
    preferences.Preferences,
    settings.Settings,
    *operators.CLASSES,
    *file_operators.CLASSES,
    *install_operators.CLASSES,
    *panel.CLASSES,
)
_MODULES = (command, scores, overlay, menus, gpu_memory)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(_CLASSES)


def register() -> None:
    """Add the classes, the scene's settings, the handlers and `blender -c shapewright`."""
    _register_classes()
    bpy.types.Scene.shapewright = bpy.props.PointerProperty(type=settings.Settings)
    for module in _MODULES:
        module.register()


def unregister() -> None:
    """Stop the worker, and take back all that `register` added."""
    runner.WORKER.stop()
    for module in _MODULES:
        module.unregister()
    del bpy.types.Scene.shapewright
    _unregister_classes()
