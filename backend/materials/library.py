"""The table of materials, which gives each one its physics and its look."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

TEXTURES = Path(__file__).with_name("textures")
"""Each texture set has `SET_colour.jpg`, `SET_roughness.jpg` (in its green channel) and `SET_normal.jpg`."""

Positive = Annotated[float, Meta(gt=0, lt=1e15)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Colour = tuple[Fraction, Fraction, Fraction]
"""Linear red, green and blue."""


class TextureSet(Struct, frozen=True):
    """The metres that a set's maps cover along U and V, and the means of their pixels."""

    tile: tuple[float, float]
    colour: Colour
    roughness: float


TEXTURE_SETS = msgspec.json.decode((TEXTURES / "sets.json").read_bytes(), type=dict[str, TextureSet])


class Look(Struct, frozen=True, kw_only=True):
    """How a surface looks on average, and the texture set that varies it."""

    colour: Colour
    roughness: Fraction
    metallic: Fraction = 0.0
    transmission: Fraction = 0.0
    texture: str | None = None

    def __post_init__(self) -> None:
        if self.texture not in (None, *TEXTURE_SETS):
            raise ValueError(f"there is no texture {self.texture!r}")


class PartMaterial(Look, frozen=True, kw_only=True):
    """A material as one part wears it, with all that a renderer needs."""

    name: str
    """What files and Blender call it, such as `leg (oak)`."""
    substance: str
    """Its row in the table of materials."""
    colour_factor: Colour
    roughness_factor: Fraction
    """The maps are multiplied by these. With no texture, they are the colour and the roughness."""
    tile: tuple[Positive, Positive]


class Material(Look, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One row of the table. Its physics is in SI units."""

    density: Positive
    youngs_modulus: Positive
    strength: Positive
    family: str = ""
    """Its kind, such as `wood` or `metal`."""
    soft: bool = False
    """Whether it is a cover for padded parts."""
    painted: str | None = None
    """The material that it becomes in a colour that is too light for a stain."""
    words: tuple[str, ...] = ()
    """The words and phrases that ask for it in a prompt."""
    general_words: tuple[str, ...] = ()
    """Further ones that give way to an earlier material's, as "wood" does in "walnut wood"."""

    def overshoot(self, colour: Colour) -> float:
        """Return how many times lighter than its map a colour is, in the channel where that is most."""
        return max(wanted / mean for wanted, mean in zip(colour, self._maps.colour, strict=True))

    def worn(self, substance: str, label: str, colour: Colour | None = None) -> PartMaterial:
        """Return this material, named `substance`, on a part. A colour is dimmed to what its map allows."""
        tinted = colour not in (None, self.colour)
        colour, maps = colour or self.colour, self._maps
        dimming = max(self.overshoot(colour), 1)
        red, green, blue = (round(each / dimming, 4) for each in colour)
        factors = [
            min(round(each / mean, 3), 1) for each, mean in zip((red, green, blue), maps.colour, strict=True)
        ]
        tint = " " + bytes(round(255 * each ** (1 / 2.2)) for each in colour).hex() if tinted else ""
        return PartMaterial(
            name=f"{label} ({substance}{tint})".replace("_", " "),
            substance=substance,
            colour=(red, green, blue),
            roughness=self.roughness,
            metallic=self.metallic,
            transmission=self.transmission,
            texture=self.texture,
            colour_factor=(factors[0], factors[1], factors[2]),
            roughness_factor=min(round(self.roughness / maps.roughness, 2), 1),
            tile=maps.tile,
        )

    @property
    def _maps(self) -> TextureSet:
        return TEXTURE_SETS[self.texture] if self.texture else TextureSet((1, 1), (1, 1, 1), 1)


MATERIALS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, Material])
"""The built-in materials by name. A pack can add its own."""
PLAIN = msgspec.structs.replace(MATERIALS["pine"], texture=None, colour=(0.8, 0.8, 0.8)).worn("pine", "plain")
"""What a part wears until it is given a material."""
