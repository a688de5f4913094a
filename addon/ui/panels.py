"""The side panel."""

import bpy
from bpy.types import Context, Object, UILayout

from .. import packs, preferences
from ..install import environment
from ..jobs import place_shapes, runner
from ..scene import drivers, provenance, scores, storage, verdicts
from . import device_panel, properties
from .widgets import InSidebar, paragraph, progress_bar


class _WhenReady(InSidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return environment.find_python() is not None


def _button(
    layout: UILayout, context: Context, operator: str, options: type, icon: str
) -> bpy.types.OperatorProperties:
    """Draw a large button that carries the panel's settings, and return its operator's properties."""
    row = layout.row()
    row.scale_y = 1.4
    button, chosen = row.operator(operator, icon=icon), context.scene.shapewright
    for name, value in properties.values(chosen, options).items():
        setattr(button, name, value)
    if hasattr(button, "seed"):
        button.seed = chosen.seed
    return button


class Main(InSidebar, bpy.types.Panel):
    """The top panel, with Set Up, Generate, the progress bar and the Open slider."""

    bl_idname = "SHAPEWRIGHT_PT_main"
    bl_label = "Shapewright"

    def draw(self, context: Context) -> None:
        """Draw the panel. A progress bar replaces the button, so that nothing moves under the pointer."""
        layout, chosen = self.layout, context.scene.shapewright
        ready = environment.find_python() is not None
        if ready:
            layout.row().prop(chosen, "generator", expand=True)
            layout.prop(chosen, "category", text="")
            layout.prop(chosen, "palette", text="", icon="MATERIAL")
            layout.prop(chosen, "prompt", text="", icon="TEXT", placeholder="Describe it")
            layout.template_ID(chosen, "picture", open="image.open", text="Picture")
            row = layout.row(align=True)
            row.prop(chosen, "seed")
            row.prop(chosen, "count")
        else:
            paragraph(layout, context, device_panel.set_up_notice())
        if runner.ActiveJob.work:
            progress_bar(layout, runner.ActiveJob.work)
        elif ready:
            button = _button(layout, context, "shapewright.generate", properties.GenerateOptions, "ADD")
            button.category, button.image = chosen.category, chosen.picture.name if chosen.picture else ""
            prompted = chosen.prompt or chosen.picture or chosen.part_prompt
            if prompted and not (runner.WORKER.has_encoder or environment.has_encoder()):
                layout.operator(
                    "shapewright.get_encoder",
                    text=f"Get Prompt Encoder ({environment.ENCODER_DOWNLOAD})",
                    icon="IMPORT",
                )
        else:
            layout.operator("shapewright.set_up", icon="IMPORT")
        root = storage.root_of(context.view_layer.objects.active)
        if root and drivers.OPEN in root:
            layout.prop(root, f'["{drivers.OPEN}"]', text="Open", slider=True)
        if place_shapes.is_candidate(root):
            layout.operator("shapewright.keep_selected", icon="TRASH")


class Options(_WhenReady, bpy.types.Panel):
    """The other options of Generate."""

    bl_idname = "SHAPEWRIGHT_PT_options"
    bl_parent_id = Main.bl_idname
    bl_label = "Options"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        """Draw the options that apply to the chosen generator."""
        layout, chosen = self.layout, context.scene.shapewright
        column = layout.column(align=True)
        for index, name in enumerate(("Width", "Depth", "Height")):
            column.prop(chosen, "size", index=index, text=f"{name} (m)")
        if chosen.generator != "surface":
            layout.row().prop(chosen, "look", expand=True)
            layout.prop(chosen, "detail")
        layout.prop(chosen, "faces")
        if chosen.generator != "parts":
            layout.prop(chosen, "cells")
        layout.prop(chosen, "prompt_strength")
        layout.row().prop(chosen, "prior", expand=True)
        layout.prop(chosen, "raw")


class Parts(_WhenReady, bpy.types.Panel):
    """The panel that resamples the active part."""

    bl_idname = "SHAPEWRIGHT_PT_parts"
    bl_label = "Parts"

    def draw(self, context: Context) -> None:
        """Draw the path down to the active part as a row of buttons, and then the options."""
        layout, chosen, active = self.layout, context.scene.shapewright, context.view_layer.objects.active
        root = storage.root_of(active)
        if root is None or root.get("shapewright_generator") != "parts":
            paragraph(layout, context, "Select a part of a shape from the Parts generator to resample it.")
            return
        chain = [active]
        while chain[-1] != root:
            chain.append(chain[-1].parent)
        row = layout.row(align=True)
        for levels, obj in reversed(list(enumerate(chain))):
            text = str(obj.get(storage.LABEL, "")).replace("_", " ")
            row.operator("shapewright.select_above", text=text, depress=levels == 0).levels = levels
        locked = bool(active.get(storage.LOCKED))
        row.operator(
            "shapewright.lock", text="", icon="LOCKED" if locked else "UNLOCKED", depress=locked
        ).locked = not locked
        column = layout.column(align=True)
        column.prop(chosen, "strength")
        row = column.row(align=True)
        row.prop(chosen, "variants")
        row.prop(chosen, "shape_only", toggle=True)
        layout.prop(chosen, "replace_edited")
        layout.prop(chosen, "part_prompt", text="", icon="TEXT", placeholder="Describe the part")
        _button(
            layout, context, "shapewright.resample", properties.ResampleOptions, "FILE_REFRESH"
        ).prompt = chosen.part_prompt
        if root.get(storage.UNCHANGED):
            paragraph(layout, context, "The model found no other sound version of that part. Try its group.")
        if storage.VARIANT in root:
            _variants(layout, root)


def _variants(layout: UILayout, root: Object) -> None:
    index, count = root[storage.VARIANT]
    row = layout.row(align=True)
    row.operator("shapewright.show_variant", text="", icon="TRIA_LEFT").index = index - 1
    row.operator("shapewright.keep_variant", text=f"Keep {index + 1} of {count}")
    row.operator("shapewright.show_variant", text="", icon="TRIA_RIGHT").index = index + 1


class Variations(_WhenReady, bpy.types.Panel):
    """Vary one shape, or blend two."""

    bl_idname = "SHAPEWRIGHT_PT_variations"
    bl_label = "Variations"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        """Draw Blend if two shapes are selected, and otherwise Vary."""
        layout, chosen = self.layout, context.scene.shapewright
        if len(storage.roots_of(context.selected_objects)) == 2:
            layout.prop(chosen, "share")
            _button(layout, context, "shapewright.blend", properties.BlendOptions, "ARROW_LEFTRIGHT")
            return
        layout.prop(chosen, "variation")
        button = layout.operator("shapewright.vary", icon="DUPLICATE")
        button.seed, button.count, button.strength = chosen.seed, chosen.count, chosen.variation
        paragraph(layout, context, "Select two shapes to blend them.")


class Scores(_WhenReady, bpy.types.Panel):
    """The Check button, and the scores of the selection."""

    bl_idname = "SHAPEWRIGHT_PT_scores"
    bl_label = "Check"

    def draw(self, context: Context) -> None:
        layout = self.layout
        _button(layout, context, "shapewright.check", properties.CheckOptions, "PHYSICS")
        score_owner = scores.score_owner_of(context.view_layer.objects.active)
        if score_owner is not None and "shapewright_pieces" in score_owner:
            _verdicts(layout, context, score_owner)


class CheckOptions(_WhenReady, bpy.types.Panel):
    """The options of Check."""

    bl_idname = "SHAPEWRIGHT_PT_check_options"
    bl_parent_id = Scores.bl_idname
    bl_label = "Material and Load"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        for name in ("material", "load", "accurate", "show_overlay"):
            self.layout.prop(context.scene.shapewright, name)


class Use(_WhenReady, bpy.types.Panel):
    """The buttons that fit, mark and export a finished shape."""

    bl_idname = "SHAPEWRIGHT_PT_use"
    bl_label = "Use"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        """Draw the buttons, dimmed until a shape is active."""
        column = self.layout.column(align=True)
        column.active = storage.root_of(context.view_layer.objects.active) is not None
        for name, icon in (
            ("fit", "FULLSCREEN_ENTER"),
            ("mark_asset", "ASSET_MANAGER"),
            ("export", "EXPORT"),
        ):
            column.operator(f"shapewright.{name}", icon=icon)


class Model(_WhenReady, bpy.types.Panel):
    """The choice of model pack, its terms, and those of the active shape."""

    bl_idname = "SHAPEWRIGHT_PT_notes"
    bl_label = "Model"

    def draw(self, context: Context) -> None:
        """A folder of the user's own takes the place of the bundled pack, whose menu is then dimmed."""
        layout, chosen = self.layout, preferences.current()
        row = layout.row()
        row.active = not chosen.pack
        row.prop(chosen, "bundled_pack", text="")
        layout.prop(chosen, "pack", text="", placeholder="Or your own pack's folder")
        terms = layout.column()
        terms.active = False
        paragraph(terms, context, packs.index().terms)
        if root := storage.root_of(context.view_layer.objects.active):
            if provenance.allows_commercial_use(root):
                layout.label(text="This shape: commercial use allowed", icon="CHECKMARK")
            else:
                layout.label(text="This shape: no commercial use", icon="ERROR")


def _verdicts(layout: UILayout, context: Context, score_owner: Object) -> None:
    if score_owner.get(scores.STALE):
        layout.label(text="Edited; check again", icon="FILE_REFRESH")
    column = layout.column(align=True)
    column.active = not score_owner.get(scores.STALE)
    for text, icon in verdicts.lines(score_owner):
        column.label(text=text, icon=icon)
    if "shapewright_weakest" in score_owner:
        row = layout.row(align=True)
        for kind in ("weakest", "loose")[: score_owner["shapewright_pieces"]]:
            row.operator("shapewright.select_culprit", text=f"Select {kind.title()}").kind = kind
    if score_owner.get("shapewright_generator") == "parts":
        _button(layout, context, "shapewright.fix", properties.CheckOptions, "MODIFIER")


CLASSES = (Main, Options, Parts, Scores, CheckOptions, Variations, Use, Model, device_panel.Device)
