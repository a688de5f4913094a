"""Our entries in Blender's own menus."""

import bpy
from bpy.types import Context, Menu

from .. import packs
from ..install import environment
from . import properties


class Add(Menu):
    """Generate one shape of a category of the model pack"""

    bl_idname = "SHAPEWRIGHT_MT_add"
    bl_label = "Shapewright"

    def draw(self, context: Context) -> None:
        """Draw an entry for each category, which makes one shape from the panel's seed."""
        self.layout.operator_context = "INVOKE_DEFAULT"
        if environment.find_python() is None:
            self.layout.operator(
                "shapewright.set_up", text=f"Set Up ({environment.download()})", icon="IMPORT"
            )
            return
        for name, title, _ in properties.category_items("auto")[:-1]:
            entry = self.layout.operator("shapewright.generate", text=title)
            entry.category, entry.generator, entry.count, entry.size = name, "auto", 1, (0, 0, 0)
            entry.seed = context.scene.shapewright.seed


def _add(menu: Menu, _: Context) -> None:
    title = (packs.index().commonest_tag or Add.bl_label).title()
    menu.layout.menu(Add.bl_idname, text=title, icon="HOME")


def _import(menu: Menu, _: Context) -> None:
    menu.layout.operator("shapewright.load", text="Shapewright Shape (.json)")


def _export(menu: Menu, _: Context) -> None:
    menu.layout.operator("shapewright.export", text="Shapewright Shape (.blend, .stl, .urdf)")
    menu.layout.operator("shapewright.save_for_training", text="Shapewright Training Data")


_ENTRIES = {"VIEW3D_MT_add": _add, "TOPBAR_MT_file_import": _import, "TOPBAR_MT_file_export": _export}


def register() -> None:
    """Add the entries."""
    bpy.utils.register_class(Add)
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).append(entry)


def unregister() -> None:
    """Remove the entries."""
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).remove(entry)
    bpy.utils.unregister_class(Add)
