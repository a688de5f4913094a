"""`python -m tools.trial ZIP [PYTHON]`: a new user's first steps, in whichever `bpy` this Python has.

With no PYTHON for the worker it presses Set Up, so give it a per-platform zip.
"""

import sys
import tempfile
from pathlib import Path

from .blender import PACKAGE, empty_scene, extension


def main(zipped: str, python: str = "") -> None:
    """Install the zip and use each main feature. Any failure raises an exception."""
    with extension("shape wright Стол ", zipped) as api, tempfile.TemporaryDirectory() as folder:
        import bpy

        empty_scene()
        operators = bpy.ops.shapewright
        bpy.context.preferences.addons[PACKAGE].preferences.python = python
        if not python:
            operators.set_up()
        (toilet,) = api.generate("toilet")
        operators.generate(category="chair", count=12)
        operators.check()
        chair = bpy.context.object
        api.resample([api.parts_of(chair)["chair/base"]], variants=2)
        operators.show_variant(index=1)
        operators.keep_selected()
        operators.fit(size=(0.5, 0.5, 0.9))
        operators.mark_asset()
        for ending in ("blend", "stl", "urdf"):
            operators.export(filepath=str(Path(folder) / f"chair.{ending}"))
        assert toilet["shapewright_stands"] and len(bpy.data.objects) == len(api.parts_of(chair)) + 1
        print(f"Shapewright works in Blender {bpy.app.version_string}")


if __name__ == "__main__":
    main(*sys.argv[1:])
