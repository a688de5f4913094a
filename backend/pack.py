"""Model packs: folders of weights, with an index that says what they make and on what terms."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

import msgspec
from msgspec import Struct, structs

from .errors import ShapewrightError, require_among
from .materials.library import Material
from .requests import DEFAULT_PACK
from .vocabulary import Category, Generator, Name, Vocabulary

BUNDLED = Path(__file__).resolve().parents[1] / "weights"
"""Each folder in here is a pack that can be chosen by its name."""
RESEARCH = BUNDLED / "research"
FORMAT = 2


class PackIndex(Vocabulary, frozen=True, kw_only=True):
    """The contents of `pack.json`."""

    format: int
    terms: str
    commercial_use: bool
    training: dict[str, dict[str, str | int | float]] = msgspec.field(default_factory=dict)
    """How each network was trained."""


@dataclass(frozen=True)
class Pack:
    """A pack's folder and its index."""

    folder: Path
    index: PackIndex

    @classmethod
    def open(cls, pack: Path | str | None = None) -> "Pack":
        """Open a pack by its folder, or a bundled pack by its name."""
        folder = Path(pack or BUNDLED / DEFAULT_PACK)
        if not (folder / "pack.json").exists() and str(pack) in bundled_names():
            folder = BUNDLED / folder
        if not folder.is_dir():
            raise ShapewrightError(
                f"There is no model pack {str(pack)!r}. Give a pack's folder, "
                f"or one of: {', '.join(bundled_names())}."
            )
        try:
            return cls(folder, _read_index(folder))
        except (OSError, ValueError, RecursionError) as error:
            raise ShapewrightError(
                f"The model pack's index {folder / 'pack.json'} is missing or damaged ({error})."
            ) from error

    @property
    def name(self) -> str:
        """The name that its shapes record."""
        return self.folder.name

    @property
    def terms(self) -> str:
        """The terms of use of its weights."""
        return self.index.terms

    @cached_property
    def generators(self) -> dict[str, list[str]]:
        """The names of the categories, for each generator that has any."""
        return {name: categories for name in get_args(Generator) if (categories := self.able(name))}

    def category(self, name: str) -> Category:
        """Return what the pack knows about a category."""
        return self.index.category(name)

    def material(self, name: str) -> Material:
        """Return a built-in material or one of the pack's own, and refuse an unknown name."""
        require_among("material", name, list(materials := self.index.all_materials))
        return materials[name]

    def able(self, generator: str) -> list[str]:
        """Return the names of the categories that a generator makes, or with `auto` that either makes."""
        return [
            name
            for name, category in self.index.categories.items()
            if category.generators and generator in ("auto", *category.generators)
        ]

    def generator_for(self, category: str, generator: str) -> str:
        """Resolve `auto` to a generator, and refuse a category that the generator lacks."""
        require_among("category", category, sorted(self.able("auto")))
        supported = self.index.categories[category].generators
        if generator not in ("auto", *supported):
            raise ShapewrightError(
                f"The {generator} generator has no category {category!r}. Use the {supported[0]} generator."
            )
        return supported[0] if generator == "auto" else generator

    def variant(self, network: str, prior: str) -> str:
        """Return the file-name suffix of the named prior's weights. The base prior has an empty suffix."""
        others = [
            path.stem.removeprefix(f"{network}_") for path in self.folder.glob(f"{network}_*.safetensors")
        ]
        require_among("prior", prior, sorted({"regularized", "base", *others}))
        return prior if prior in others else ""

    def provider(self, network: str) -> "Pack":
        """Return this pack if it has the named network's weights, and otherwise the default pack."""
        return self if (self.folder / f"{network}.safetensors").exists() else self._default

    @cached_property
    def _default(self) -> "Pack":
        return Pack.open()


def bundled_names() -> list[str]:
    """Return the names of the packs that come with Shapewright."""
    return sorted(path.parent.name for path in BUNDLED.glob("*/pack.json"))


def _read_index(folder: Path) -> PackIndex:
    text = (folder / "pack.json").read_text("utf-8-sig")
    version = msgspec.json.decode(text, type=_Versioned).format
    if version > FORMAT:
        raise ShapewrightError(f"The model pack {folder} needs a newer Shapewright.")
    if version < FORMAT:
        return _migrated(msgspec.json.decode(text, type=_Format1))
    index = msgspec.json.decode(text, type=PackIndex)
    index.require_consistent()
    return index


class _Versioned(Struct):
    format: int


class _Format1(Struct):
    terms: str
    categories: dict[Generator, list[Name]]
    top_levels: dict[str, tuple[str, ...]]
    need_not_stand: list[str] = []
    training: dict[str, dict[str, str | int | float]] = {}


def _migrated(old: _Format1) -> PackIndex:
    """Convert a format 1 index. It has no vocabulary, so it takes the research pack's."""
    shared = Pack.open(RESEARCH).index
    categories = {
        name: structs.replace(
            shared.categories.get(name, Category()),
            generators=tuple(each for each in get_args(Generator) if name in old.categories.get(each, ())),
            top_levels=old.top_levels.get(name, ()),
            stands=name not in old.need_not_stand,
        )
        for generator in sorted(old.categories)
        for name in old.categories[generator]
    }
    return structs.replace(
        shared, categories=categories, terms=old.terms, commercial_use=False, training=old.training
    )
