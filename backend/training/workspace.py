"""The work folder, which holds the prepared data and the checkpoints of training."""

import json
import zlib
from collections.abc import Callable
from functools import cached_property, reduce
from pathlib import Path
from typing import TypedDict

import msgspec
import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file, save

from .. import vocabulary
from ..errors import ShapewrightError
from ..pack import RESEARCH, Pack
from ..runtime.atomic import write_atomically
from ..vocabulary import Vocabulary
from .common.work_format import require_current_format
from .parts.cache import TreeCache
from .sources.categories import SourceCategory, read_categories
from .sources.description import Description, read_description
from .surface.cache import SolidCache

_TERMS = "Non-commercial use only: trained on ModelNet10, PartNet and ShapeAssembly."
_OWN_TERMS = "The terms of the shapes that it was trained on apply."
_CACHES = {"surface": "solids", "parts": "trees"}


class DataSource(TypedDict):
    """What a work folder records in `source.json` about the data that it was prepared from."""

    own: bool
    """Whether the data is a user's folder of shapes, and not the research data sets."""
    terms: str
    description: Description
    need_not_stand: list[str]
    """The categories whose `categories.toml` table has `stands = false`."""
    checksum: int | None
    """For a user's data, a checksum of the files' names and sizes and of the categories' settings."""
    frame: dict[str, str]
    """The `up` and `unit` options that it was prepared with."""


class Workspace:
    """A work folder. Data is prepared on first use, after which the source `data` is not needed.

    Among several processes, the first to need a file prepares it while the others wait.
    """

    def __init__(
        self, folder: Path, data: Path | None, up: str | None = None, unit: str | None = None
    ) -> None:
        """`up` and `unit` apply to the mesh files for which `categories.toml` gives none."""
        SourceCategory(up=up, unit=unit)  # Refuses an unknown one.
        self.folder, self._data = folder, data
        self._frame = {key: value.lower() for key, value in (("up", up), ("unit", unit)) if value}
        self._cache_paths = [self._path(name) for name in _CACHES.values()]
        for path in filter(Path.exists, [*self._cache_paths, *folder.glob("*.checkpoint")]):
            require_current_format(path)

    @property
    def data(self) -> Path:
        """The folder of source data."""
        if self._data is None:
            raise ShapewrightError(
                f"{self.folder} holds no prepared data. Name the source folder with --data."
            )
        return self._data

    @cached_property
    def source(self) -> DataSource:
        """The record of the source data. A folder that was prepared from other data is refused."""
        path = self.folder / "source.json"
        prepared = any(cache.exists() for cache in self._cache_paths)
        stored = _research_source()
        if prepared and path.exists():
            stored = msgspec.json.decode(path.read_bytes(), type=DataSource)
        if self._data is None:
            return stored
        current = _describe_source(self._data)
        if current["own"]:
            self.require_apart(self.folder)
        current["frame"] = stored["frame"] if prepared else self._frame
        same_frame = self._frame.items() <= current["frame"].items()
        if prepared and not (same_frame and stored["checksum"] == current["checksum"]):
            raise ShapewrightError(
                f"{self.folder} was prepared from other data, or with another --up or --unit. "
                "Choose a new --work folder."
            )
        write_atomically(path, msgspec.json.encode(current))
        return current

    @property
    def description(self) -> Description:
        """The contents of the data's `pack.toml`."""
        return self.source["description"]

    def vocabulary(self, *known: Vocabulary) -> Vocabulary:
        """Return these vocabularies, or else the research pack's, merged with the data's own."""
        merged = reduce(Vocabulary.extended, [*(known or [Pack.open(RESEARCH).index]), self.description])
        for name in self.source["need_not_stand"]:
            merged.categories[name] = msgspec.structs.replace(
                merged.categories.get(name, vocabulary.Category()), stands=False
            )
        try:
            merged.require_consistent()
        except ValueError as error:
            raise ShapewrightError(f"The data's pack.toml cannot be used: {error}.") from error
        return merged

    @cached_property
    def generators(self) -> list[str]:
        """The names of the generators that the data can train."""
        if not self.source["own"]:
            return list(_CACHES)
        self._prepared(self.folder / "skipped.txt", self._prepare_own)
        return [generator for generator, name in _CACHES.items() if self._path(name).exists()]

    @cached_property
    def solids(self) -> SolidCache:
        """The surface generator's data, prepared on first use."""

        def prepare(path: Path) -> None:
            from .surface.prepare_solids import prepare_solids  # A training machine may lack trimesh.

            prepare_solids(self.data).save(path)

        return SolidCache.load(self._prepared(self._cache("surface"), prepare))

    @cached_property
    def trees(self) -> TreeCache:
        """The part generator's data, prepared on first use."""

        def prepare(path: Path) -> None:
            from .parts.prepare_trees import prepare_trees

            prepare_trees(self.data, self.vocabulary()).save(path)

        return TreeCache.load(self._prepared(self._cache("parts"), prepare))

    def require_apart(self, folder: Path) -> None:
        """Refuse to write among the user's shapes, where the files would be taken for data."""
        if self._data and folder.resolve().is_relative_to(self._data.resolve()):
            raise ShapewrightError(f"{folder} is inside the data's folder. Choose one outside it.")

    def table(self, name: str, prepare: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """Return a named table of arrays, which `prepare` makes if the folder does not have it yet."""
        return load_file(
            self._prepared(self._path(name), lambda path: write_atomically(path, save(prepare())))
        )

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def _cache(self, generator: str) -> Path:
        if generator not in self.generators:
            raise ShapewrightError(f"The data has nothing for the {generator} generator.")
        return self._path(_CACHES[generator])

    def _prepared(self, path: Path, prepare: Callable[[Path], None]) -> Path:
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".{path.name}.lock"):
                if not path.exists():
                    prepare(path)
        return path

    def _prepare_own(self, listing: Path) -> None:
        from .prepare_user_data import user_solids, user_trees
        from .sources.user_folder import UserFolder

        data = UserFolder(self.data, **self._frame)
        caches = {"solids": user_solids(data), "trees": user_trees(data, self.vocabulary())}
        if not any(caches.values()):
            first = "".join(f" {line}" for line in data.skipped[:1])
            raise ShapewrightError(f"No category in {self.data} has enough usable shapes.{first}")
        for name, cache in caches.items():
            if cache:
                cache.save(self._path(name))
        write_atomically(listing, "".join(f"{line}\n" for line in data.skipped).encode(errors="replace"))


def _research_source() -> DataSource:
    return DataSource(
        own=False, terms=_TERMS, description=Description(), need_not_stand=[], checksum=None, frame={}
    )


def _describe_source(data: Path) -> DataSource:
    if any(data.glob("modelnet10/*.tar.xz")) or any(data.glob("partnet/*.jsonl.xz")):
        return _research_source()
    categories, terms = read_categories(data / "categories.toml"), data / "TERMS.txt"
    files = [
        (path.relative_to(data).as_posix(), path.stat().st_size)
        for path in data.rglob("[!.]*.*")
        if path.is_file() and path != terms
    ]
    return DataSource(
        own=True,
        terms=" ".join(terms.read_text("utf-8-sig", "replace").split()) if terms.exists() else _OWN_TERMS,
        description=read_description(data / "pack.toml"),
        need_not_stand=[name for name, category in categories.items() if not category.stands],
        checksum=zlib.crc32(json.dumps([sorted(files), repr(categories)]).encode()),
        frame={},
    )
