"""The side panel."""

import textwrap

import bpy
from bpy.types import Context, Object, UILayout

from . import environment, preferences, runner, settings, stored

_CHARACTER_WIDTH = 7


class _Side:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Shapewright"


class _WhenReady(_Side):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return environment.find_python() is not None


def _button(
    layout: UILayout, context: Context, operator: str, options: type, icon: str
) -> bpy.types.OperatorProperties:
    """A large button that carries the panel's settings."""
    row = layout.row()
    row.scale_y = 1.4
    button, chosen = row.operator(operator, icon=icon), context.scene.shapewright
    for name, value in (settings.values(chosen, options) | {"seed": chosen.seed}).items():
        setattr(button, name, value)
    return button


def _paragraph(layout: UILayout, context: Context, text: str) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.75
    characters = int(context.region.width / context.preferences.system.ui_scale / _CHARACTER_WIDTH) - 4
    for line in textwrap.wrap(text, max(characters, 10)):
        column.label(text=line)


class Main(_Side, bpy.types.Panel):
    """Set-up, progress and Generate."""

    bl_idname = "SHAPEWRIGHT_PT_main"
    bl_label = "Shapewright"

    def draw(self, context: Context) -> None:
        """Progress takes the button's place, so that nothing moves under the pointer."""
        layout, chosen = self.layout, context.scene.shapewright
        ready = environment.find_python() is not None
        if ready:
            layout.row().prop(chosen, "generator", expand=True)
            layout.prop(chosen, "category", text="")
            row = layout.row(align=True)
            row.prop(chosen, "seed")
            row.prop(chosen, "count")
        else:
            _paragraph(layout, context, f"The models need torch, a download of {environment.DOWNLOAD}.")
        if runner.Panel.work:
            share, words = runner.Panel.work.progress
            row = layout.row(align=True)
            row.scale_y = 1.4
            row.progress(factor=share, text=words)
            row.operator("shapewright.cancel", text="", icon="CANCEL")
        elif ready:
            _button(
                layout, context, "shapewright.generate", settings.GenerateOptions, "ADD"
            ).category = chosen.category
        else:
            layout.operator("shapewright.set_up", icon="IMPORT")


class Options(_WhenReady, bpy.types.Panel):
    """The other options of Generate."""

    bl_idname = "SHAPEWRIGHT_PT_options"
    bl_parent_id = Main.bl_idname
    bl_label = "Options"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        """Only what applies to the chosen generator."""
        layout, chosen = self.layout, context.scene.shapewright
        column = layout.column(align=True)
        for index, name in enumerate(("Width", "Depth", "Height")):
            column.prop(chosen, "size", index=index, text=f"{name} (m)")
        if chosen.generator != "surface":
            layout.row().prop(chosen, "look", expand=True)
            layout.prop(chosen, "detail")
        if chosen.generator != "parts":
            layout.prop(chosen, "faces")
        layout.prop(chosen, "raw")


class Parts(_WhenReady, bpy.types.Panel):
    """Resampling, for the active part."""

    bl_idname = "SHAPEWRIGHT_PT_parts"
    bl_label = "Parts"

    def draw(self, context: Context) -> None:
        """The path down to the active part is a row of buttons."""
        layout, chosen, active = self.layout, context.scene.shapewright, context.view_layer.objects.active
        root = stored.root_of(active)
        if root is None or root.get("shapewright_generator") != "parts":
            _paragraph(layout, context, "Select a part of a shape from the Parts generator to roll it again.")
            return
        chain = [active]
        while chain[-1] != root:
            chain.append(chain[-1].parent)
        row = layout.row(align=True)
        for levels, obj in reversed(list(enumerate(chain))):
            text = str(obj.get(stored.LABEL, "")).replace("_", " ")
            row.operator("shapewright.select_above", text=text, depress=levels == 0).levels = levels
        locked = bool(active.get(stored.LOCKED))
        row.operator(
            "shapewright.lock", text="", icon="LOCKED" if locked else "UNLOCKED", depress=locked
        ).locked = not locked
        column = layout.column(align=True)
        column.prop(chosen, "strength")
        column.prop(chosen, "variants")
        layout.prop(chosen, "shape_only")
        _button(layout, context, "shapewright.resample", settings.ResampleOptions, "FILE_REFRESH")
        if root.get(stored.UNCHANGED):
            _paragraph(layout, context, "The model found no other version of that part. Try its group.")
        if stored.VARIANT in root:
            _variants(layout, root)
        if len(set(map(stored.root_of, context.selected_objects)) - {None}) == 2:
            layout.prop(chosen, "share")
            _button(layout, context, "shapewright.blend", settings.BlendOptions, "ARROW_LEFTRIGHT")


def _variants(layout: UILayout, root: Object) -> None:
    index, count = root[stored.VARIANT]
    row = layout.row(align=True)
    row.operator("shapewright.show_variant", text="", icon="TRIA_LEFT").index = index - 1
    row.operator("shapewright.keep_variant", text=f"Keep {index + 1} of {count}")
    row.operator("shapewright.show_variant", text="", icon="TRIA_RIGHT").index = index + 1


class Scores(_WhenReady, bpy.types.Panel):
    """The selection's scores."""

    bl_idname = "SHAPEWRIGHT_PT_scores"
    bl_label = "Scores"

    def draw(self, context: Context) -> None:
        """Below them, the device and the model pack's terms."""
        layout, active = self.layout, context.view_layer.objects.active
        holder = stored.root_of(active) or active
        if holder is not None and "shapewright_pieces" in holder:
            pieces, stands, angle, mass = (
                holder.get(stored.PREFIX + name, 0)
                for name in ("pieces", "stands", "tip_angle_deg", "mass_kg")
            )
            column = layout.column(align=True)
            column.label(
                text="One piece" if pieces == 1 else f"{pieces} pieces",
                icon="CHECKMARK" if pieces == 1 else "ERROR",
            )
            column.label(
                text=f"Stands; tips at {angle:.0f}°" if stands else "Falls over",
                icon="CHECKMARK" if stands else "ERROR",
            )
            column.label(text=f"{mass:,.1f} kg if solid", icon="RIGID_BODY")
        layout.operator("shapewright.check")
        notes = layout.column()
        notes.active = False
        device = f"Device: {runner.WORKER.device}. " if runner.WORKER.device else ""
        _paragraph(notes, context, device + preferences.pack_index(preferences.pack_folder())["terms"])


CLASSES = (Main, Options, Parts, Scores)
