"""A prompt's picture, as a file that the worker can read."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image

from ..errors import ShapewrightError


def path_of(picture: str | Path | Image | None) -> str | None:
    """Return the path of a file for a Blender image, an image's name or a path. No picture gives None."""
    if not picture:
        return None
    image = picture if isinstance(picture, Image) else bpy.data.images.get(str(picture))
    if image is None:
        return str(Path(bpy.path.abspath(str(picture))).absolute())
    file = Path(bpy.app.tempdir) / f"{bpy.path.clean_name(image.name)}.png"
    if image.source != "FILE" or image.is_dirty or image.is_float:
        _save_pixels(image, file)
    elif image.packed_file:
        file.write_bytes(image.packed_file.data)
    else:  # The file itself, since Blender ignores a photo's rotation.
        file = Path(bpy.path.abspath(image.filepath, library=image.library))
    return str(file)


def _save_pixels(image: Image, file: Path) -> None:
    """Save an image's pixels through a copy, since saving it directly would change the user's image."""
    if not all(image.size) or image.channels != 4:
        raise ShapewrightError(
            f"The image {image.name} has no pixels that can be read. Save it as a file first."
        )
    pixels = np.empty(len(image.pixels), "f4")
    image.pixels.foreach_get(pixels)
    if image.is_float:
        pixels.reshape(-1, 4)[:, :3] = pixels.reshape(-1, 4)[:, :3].clip(0, 1) ** (1 / 2.2)
    copy = bpy.data.images.new("Shapewright prompt", *image.size, alpha=True)
    try:
        copy.pixels.foreach_set(pixels)
        copy.save(filepath=str(file))
    finally:
        bpy.data.images.remove(copy)
