"""The texture sets: what draws each, and the pixels and kilobytes that its three maps may take."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL import Image

from . import canes, coatings, fabrics, stones, woods
from .encoding import colour_map, jpeg, normal_map, roughness_map
from .tile import Surface, linear

TEXTURES = Path(__file__).resolve().parents[2] / "backend" / "materials" / "textures"


class TextureSet(NamedTuple):
    """A function from a seed to a surface, and the columns, rows and kilobytes of each map."""

    draw: Callable[[int], Surface]
    colour: tuple[int, int, int]
    roughness: tuple[int, int, int]
    normal: tuple[int, int, int]


def _wood(species: woods.Species, colour_kilobytes: int, normal_kilobytes: int) -> TextureSet:
    draw = partial(woods.wood, species)
    return TextureSet(draw, (1024, 512, colour_kilobytes), (256, 128, 5), (1024, 256, normal_kilobytes))


SETS = {
    "oak": _wood(woods.OAK, 108, 35),
    "ash": _wood(woods.ASH, 85, 58),
    "beech": _wood(woods.BEECH, 70, 16),
    "walnut": _wood(woods.WALNUT, 85, 32),
    "teak": _wood(woods.TEAK, 85, 30),
    "cherry": _wood(woods.CHERRY, 70, 12),
    "pine": _wood(woods.PINE, 80, 10),
    "weave": TextureSet(fabrics.plain_weave, (512, 512, 52), (64, 64, 2), (256, 256, 62)),
    "linen": TextureSet(fabrics.linen, (512, 512, 55), (64, 64, 2), (512, 512, 72)),
    "ticking": TextureSet(fabrics.ticking, (256, 256, 18), (64, 64, 2), (256, 256, 16)),
    "boucle": TextureSet(fabrics.boucle, (384, 384, 40), (64, 64, 2), (256, 256, 80)),
    "velvet": TextureSet(fabrics.velvet, (512, 512, 44), (128, 128, 4), (128, 128, 8)),
    "felt": TextureSet(fabrics.felt, (512, 512, 42), (32, 32, 1), (256, 256, 16)),
    "leather": TextureSet(fabrics.leather, (512, 512, 42), (128, 128, 5), (512, 512, 98)),
    "cane": TextureSet(canes.cane, (384, 384, 34), (96, 96, 12), (256, 256, 56)),
    "wicker": TextureSet(canes.wicker, (384, 384, 26), (64, 64, 2), (256, 256, 22)),
    "marble": TextureSet(stones.marble, (1024, 1024, 70), (64, 64, 2), (16, 16, 1)),
    "travertine": TextureSet(stones.travertine, (1024, 1024, 65), (256, 256, 7), (512, 512, 18)),
    "concrete": TextureSet(stones.concrete, (1024, 1024, 60), (64, 64, 2), (512, 512, 16)),
    "paint": TextureSet(coatings.paint, (256, 128, 4), (256, 128, 6), (512, 128, 16)),
    "brushed": TextureSet(coatings.brushed, (512, 128, 10), (512, 128, 14), (512, 128, 10)),
    "stipple": TextureSet(coatings.stipple, (64, 64, 2), (64, 64, 2), (128, 128, 12)),
    "glaze": TextureSet(coatings.glaze, (512, 512, 9), (64, 64, 2), (128, 128, 7)),
    "polished": TextureSet(coatings.polished, (16, 16, 1), (64, 64, 2), (16, 16, 1)),
}


def write_set(name: str, folder: Path = TEXTURES) -> None:
    """Draw a set from a seed that its name fixes, write its three maps, and record it in `sets.json`."""
    entry = SETS[name]
    surface = entry.draw(crc32(name.encode()))
    for kind, convert in [("colour", colour_map), ("roughness", roughness_map), ("normal", normal_map)]:
        columns, rows, kilobytes = getattr(entry, kind)
        data = jpeg(convert(surface, (columns, rows)), 1000 * kilobytes, is_colour=kind == "colour")
        (folder / f"{name}_{kind}.jpg").write_bytes(data)
    colour, roughness = (
        np.asarray(Image.open(folder / f"{name}_{kind}.jpg")) for kind in ("colour", "roughness")
    )
    index = folder / "sets.json"
    records = json.loads(index.read_bytes()) if index.exists() else {}
    records[name] = {
        "tile": [surface.tile.width / 1000, surface.tile.length / 1000],
        "colour": linear(colour).mean(axis=(0, 1)).round(4).tolist(),
        "roughness": round(roughness[..., 1].mean() / 255, 4),
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(record)}" for key, record in records.items())
    index.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
