"""The table of materials, which gives each one its physics and its look."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

TEXTURES = Path(__file__).with_name("textures")

Positive = Annotated[float, Meta(gt=0, lt=1e15)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Colour = tuple[Fraction, Fraction, Fraction]
"""Linear red, green and blue."""


class Look(Struct, frozen=True, kw_only=True):
    """The inputs of a metallic-roughness shader."""

    colour: Colour
    roughness: Fraction
    metallic: Fraction = 0.0
    texture: str | None = None
    """The name of a picture in `TEXTURES`, by which the colour is multiplied."""

    def __post_init__(self) -> None:
        if self.texture not in (None, *_TEXTURE_NAMES):
            raise ValueError(f"there is no texture {self.texture!r}")


class Material(Look, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One row of the table. Its physics is in SI units."""

    density: Positive
    youngs_modulus: Positive
    strength: Positive
    soft: bool = False
    """Whether it is a cover for padded parts."""
    words: tuple[str, ...] = ()
    """The words that ask for it in a prompt."""
    generic: bool = False
    """Whether its words give way to an earlier material's, as "wood" does in "oak wood"."""


class PartMaterial(Look, frozen=True, kw_only=True):
    """A material as one part wears it, perhaps in another colour."""

    name: str
    """What files and Blender call it, such as `leg (oak)`."""
    substance: str
    """Its row in the table of materials."""


_TEXTURE_NAMES = sorted(path.stem for path in TEXTURES.iterdir())
MATERIALS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, Material])
"""The built-in materials by name. A pack can add its own."""
PLAIN = PartMaterial(name="plain", substance="pine", colour=(0.8, 0.8, 0.8), roughness=0.5)
"""What a part wears until it is given a material."""
