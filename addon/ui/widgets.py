"""Pieces of interface that the panels and the preferences share."""

import textwrap

from bpy.types import Context, UILayout

from ..jobs.runner import Activity

_CHARACTER_WIDTH = 7


class InSidebar:
    """Puts a panel in the 3D viewport's Shapewright tab."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Shapewright"


def paragraph(layout: UILayout, context: Context, text: str) -> None:
    """Draw text, wrapped to the region's width."""
    column = layout.column(align=True)
    column.scale_y = 0.75
    characters = int(context.region.width / context.preferences.system.ui_scale / _CHARACTER_WIDTH) - 4
    for line in textwrap.wrap(text, max(characters, 10)):
        column.label(text=line)


def progress_bar(layout: UILayout, work: Activity) -> None:
    """Draw the work's progress, and a button that cancels it."""
    fraction, words = work.progress
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.progress(factor=fraction, text=words)
    row.operator("shapewright.cancel", text="", icon="CANCEL")
