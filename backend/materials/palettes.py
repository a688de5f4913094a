"""Palettes: materials that go together, by the role of the part that wears them."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from .library import Colour

ROLES = ("frame", "panel", "front", "upholstery", "bedding", "pillow", "metal", "handle")
CLASSIC = "classic"
"""The palette of shapes that name none."""


class Swatch(Struct, frozen=True):
    """A material's name, and perhaps a colour in place of its own."""

    material: str
    colour: Colour | None = None


class Palette(Struct, frozen=True, forbid_unknown_fields=True):
    """A swatch for each of the `ROLES`."""

    frame: Swatch
    panel: Swatch
    front: Swatch
    upholstery: Swatch
    bedding: Swatch
    pillow: Swatch
    metal: Swatch
    handle: Swatch
    styles: tuple[str, ...] = ()
    """The furniture styles that it belongs to."""
    general: bool = True
    """Whether it suits parts of any thickness in any category."""

    def swatch(self, name: str) -> Swatch:
        """Return the swatch for a role. Any other name is that of a material."""
        return getattr(self, name) if name in ROLES else Swatch(name)


PALETTES = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, Palette])


def palette_for(seed: int, extra: Sequence[str] = ()) -> str:
    """Return the name of a seed's palette: a general one, or one of the `extra`.

    Each palette has its own rank for a seed, so categories with different extras mostly agree.
    """
    names = [name for name, palette in PALETTES.items() if palette.general or name in extra]
    return min(names, key=lambda name: zlib.crc32(str(zlib.crc32(f"{seed} {name}".encode())).encode()))
