"""The operators that read and write files."""

from bpy.props import EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, Operator

from .. import api
from ..jobs import files
from ..scene import storage
from ..settings import NUMBERS
from .operator_bases import Action


class _Browsing(Action):
    def invoke(self, context: Context, event: Event) -> set[str]:
        """Open the file browser."""
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class Load(_Browsing, Operator):
    """Bring in a shape's JSON file from the command line or a data set, ready to be resampled"""

    bl_idname = "shapewright.load"
    bl_label = "Import Shape"

    filepath: StringProperty(name="File", description="A shape's JSON file", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.load(self.filepath)


class Export(_Browsing, Operator):
    """Write the active shape, or your own selection, to a file. For GLB and OBJ, use Blender's exporters"""

    bl_idname = "shapewright.export"
    bl_label = "Export"
    bl_options = set()

    filepath: StringProperty(name="File", description="It must not exist yet", subtype="FILE_PATH")
    kind: EnumProperty(
        name="Format",
        description="What to write",
        items=[(ending, *words) for ending, words in files.FORMATS.items()],
    )
    longest: FloatProperty(
        name="STL Size",
        description="The longest side in millimetres. Zero is the real size",
        min=0,
        max=NUMBERS["longest"]["max"],
        precision=0,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Open the file browser with the shape's name filled in."""
        root = storage.root_of(context.view_layer.objects.active)
        self.filepath = root.name if root else ""
        return super().invoke(context, event)

    def act(self, context: Context) -> None:
        """Write the file. An extension that the user typed wins over the Format menu."""
        typed = files.ending(self.filepath) in files.FORMATS
        path = self.filepath if typed else f"{self.filepath}.{self.kind}"
        material = context.scene.shapewright.material
        active = context.view_layer.objects.active
        objects = [active] if storage.root_of(active) else list(context.view_layer.objects.selected)
        api.export(objects, path, longest=self.longest or None, material=material)
        self.report({"INFO"}, f"Wrote {path}")


class SaveForTraining(_Browsing, Operator):
    """Write the active collection as training data: name it for a category, with a collection per shape"""

    bl_idname = "shapewright.save_for_training"
    bl_label = "Save for Training"
    bl_options = set()

    directory: StringProperty(name="Folder", description="For shapewright train --data", subtype="DIR_PATH")

    def act(self, context: Context) -> None:
        self.report(
            {"INFO"}, f"Wrote {len(api.save_for_training(context.collection, self.directory))} shapes"
        )


CLASSES = (Load, Export, SaveForTraining)
