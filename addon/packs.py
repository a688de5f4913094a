"""Model packs as the add-on sees them: where they are, what they make, and on what terms."""

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import bpy

from . import preferences, settings

_FOLDER = preferences.ROOT / "weights"
BUNDLED = {path.parent.name: path.parent for path in sorted(_FOLDER.glob("*/pack.json"))}
"""The folder of each pack that comes with the extension, by name."""


class Category(NamedTuple):
    """The generators that can make a category, and its tags in an asset library."""

    generators: list[str]
    tags: list[str]


@dataclass(frozen=True)
class PackIndex:
    """What the add-on needs of a `pack.json`."""

    terms: str
    commercial_use: bool = False
    categories: dict[str, Category] = field(default_factory=dict)

    def made_by(self, generator: str) -> list[str]:
        """Return the categories that a generator makes. With `auto`, or one that makes none, return all."""
        able = {name: each.generators for name, each in self.categories.items() if each.generators}
        return [name for name in able if generator in able[name]] or list(able)

    def tags(self, category: str) -> list[str]:
        """Return a category's tags. An unknown category has none."""
        return self.categories[category].tags if category in self.categories else []

    @property
    def commonest_tag(self) -> str | None:
        """The tag that most of the categories have, which says what kind of thing the pack makes."""
        counts = Counter(tag for each in self.categories.values() for tag in each.tags)
        return max(counts, key=counts.__getitem__, default=None)


def folder(pack: str | Path | None = None) -> Path:
    """Return the folder of a bundled pack's name or of a path, or by default that of the chosen pack."""
    name = str(
        pack or preferences.current().pack or preferences.current().bundled_pack or settings.DEFAULT_PACK
    )
    return BUNDLED.get(name) or Path(bpy.path.abspath(name)).absolute()


def maker_of(*names: str) -> Path | None:
    """Return the folder of the first of these packs that is the chosen one or is bundled, if any is."""
    available = BUNDLED | {folder().name: folder()}
    return next((available[name] for name in names if name in available), None)


def index(pack: str | Path | None = None) -> PackIndex:
    """Return a pack's index, by default the chosen pack's. The worker says why one is unreadable."""
    file = folder(pack) / "pack.json"
    try:
        return _read(file, file.stat().st_mtime_ns)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return PackIndex("The model pack cannot be read.")


@lru_cache(maxsize=8)
def _read(file: Path, _modified: int) -> PackIndex:
    """The panel asks on every redraw. The time of the file's last change is only part of the cache's key."""
    record = json.loads(file.read_bytes())
    listed = record["categories"]
    if record["format"] == 1:  # It lists the categories by generator.
        shared = index(settings.FORMAT_1_VOCABULARY)
        categories = {
            str(name): Category([each for each in listed if name in listed[each]], shared.tags(name))
            for generator in sorted(listed)
            for name in listed[generator]
        }
        return PackIndex(str(record["terms"]), False, categories)
    categories = {
        name: Category(*([*map(str, each.get(key, ()))] for key in Category._fields))
        for name, each in listed.items()
    }
    return PackIndex(str(record["terms"]), record["commercial_use"] is True, categories)
