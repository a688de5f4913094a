"""Reading users' pictures."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ..errors import ShapewrightError

SIDE = 224
MAX_PIXELS = 150_000_000
_MIN_CONTRAST = 8
"""A picture with less contrast than this, out of 255, is blank."""
_DARKENED_MEAN = 170
"""A cut-out that is brighter than `_MAX_MEAN` would hardly show on white, and is darkened to this."""
_MAX_MEAN = 215
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "TGA")


def read(path: Path) -> Image.Image:
    """Read a picture file, apply its EXIF rotation, and return it `squared`."""
    with (
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
    ):
        try:
            picture: Image.Image = Image.open(file, formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            picture.draft(None, (4 * SIDE, 4 * SIDE))
            return squared(ImageOps.exif_transpose(picture), str(path))
        except Image.DecompressionBombError as error:
            raise ShapewrightError(
                f"{path} has over {MAX_PIXELS // 10**6} megapixels. Scale it down first."
            ) from error
        except (OSError, ValueError, SyntaxError) as error:
            raise ShapewrightError(
                f"{path} is damaged, or is not a picture in one of: {', '.join(_FORMATS)}."
            ) from error


def squared(picture: Image.Image, name: str = "The picture") -> Image.Image:
    """Return the picture as `SIDE` x `SIDE` RGB on white. It is padded, so proportions are kept."""
    if picture.mode.startswith("I"):  # Pillow's own conversion clips 16 bits to 8.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA")
    if (bounds := picture.getbbox()) and bounds != (0, 0, *picture.size):
        picture = picture.crop(bounds)
        picture = ImageOps.expand(picture, max(picture.size) // 16)
    picture = picture.resize(
        [max(round(SIDE * side / max(picture.size)), 1) for side in picture.size], reducing_gap=3
    )
    pixels = np.array(picture, float)
    colour, alpha = pixels[..., :3], pixels[..., 3] / 255
    if (
        alpha.min() < 0.5 < alpha.max()
        and (mean := np.average(colour.mean(axis=2), weights=alpha)) > _MAX_MEAN
    ):
        colour *= _DARKENED_MEAN / mean
        picture = Image.fromarray(pixels.astype(np.uint8))
    if np.ptp((255 - colour) * alpha[..., None], axis=(0, 1)).max() < _MIN_CONTRAST:
        raise ShapewrightError(f"{name} is blank: it is transparent, or of one colour.")
    canvas = Image.new("RGB", (SIDE, SIDE), "white")
    canvas.paste(picture, ((SIDE - picture.width) // 2, (SIDE - picture.height) // 2), picture)
    return canvas


def from_bytes(pixels: bytes) -> Image.Image:
    """Rebuild a `squared` picture from the result of its `tobytes`."""
    return Image.frombytes("RGB", (SIDE, SIDE), pixels)
