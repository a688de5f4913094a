"""A Blender of our own, with the freshly built zip installed, that leaves the user's settings alone."""

import importlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from build import build_zip

PACKAGE = "bl_ext.user_default.shapewright"


@contextmanager
def extension(prefix: str = "shapewright", zipped: str = "") -> Iterator[ModuleType]:
    """Install this zip, or a new one, and yield its scripting API."""
    if "bpy" in sys.modules:
        raise RuntimeError("bpy is already imported, so it would install into the user's own Blender.")
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        os.environ["BLENDER_USER_RESOURCES"] = folder
        import bpy

        archive = zipped or str(build_zip(Path(folder)))
        bpy.ops.extensions.package_install_files(
            filepath=archive, repo="user_default", enable_on_install=True
        )
        try:
            yield importlib.import_module(f"{PACKAGE}.addon.api")
        finally:
            bpy.ops.preferences.addon_disable(
                module=PACKAGE
            )  # The module hangs at exit with a class registered.


def empty_scene() -> None:
    """Start a new file."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
