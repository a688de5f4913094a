"""The Blender side. It uses only the standard library, bpy and Blender's numpy."""

import bpy

from . import command
from .jobs import gpu_memory, runner
from .scene import joints, overlay, scores
from .ui import file_operators, install_operators, menus, operators, panels, preferences_panel, properties

_CLASSES = (
    preferences_panel.Preferences,
    properties.Settings,
    *operators.CLASSES,
    *file_operators.CLASSES,
    *install_operators.CLASSES,
    *panels.CLASSES,
)
_MODULES = (command, joints, scores, overlay, menus, gpu_memory)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(_CLASSES)


def register() -> None:
    """Add the classes, the scene's settings, the handlers and `blender -c shapewright`."""
    _register_classes()
    bpy.types.Scene.shapewright = bpy.props.PointerProperty(type=properties.Settings)
    for module in _MODULES:
        module.register()


def unregister() -> None:
    """Stop the worker, and take back all that `register` added."""
    runner.WORKER.stop()
    for module in _MODULES:
        module.unregister()
    del bpy.types.Scene.shapewright
    _unregister_classes()
