"""The folder of open meshes: `index.tsv`, and the files of `meshes.tar.xz`."""

import csv
import re
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from ...files.meshes.reading import read_meshes
from ...geometry.heading import canonical_frame
from ...geometry.mesh import Mesh, concatenate


class Source(Struct, frozen=True):
    """A row of the index: one artist's mesh, and whom to credit for it."""

    file: str
    """`FOLDER/SPLIT/NAME.obj`."""
    name: str
    source: str
    licence: str
    author: str
    unit: str

    @property
    def test(self) -> bool:
        """Whether it is held out from training."""
        return self.file.split("/")[1] != "train"

    @property
    def real_sized(self) -> bool:
        """Whether it may teach sizes."""
        return self.unit == "metres"


class _Folder(Struct, forbid_unknown_fields=True):
    category: str
    diagonal: float
    alignable: bool = False
    omitted: frozenset[str] = frozenset()
    named: dict[str, str] = {}


class _Facts(Struct, forbid_unknown_fields=True):
    unlicensed: tuple[str, ...]
    unaligned: tuple[str, ...]
    sideways: tuple[str, ...]
    folders: dict[str, _Folder]


def read_sources(data: Path, wanted: Callable[[Source], bool]) -> Iterator[tuple[Source, str, list[Mesh]]]:
    """Yield each wanted, licensed piece of furniture, its category, and its meshes as `adopt` takes them."""
    facts = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Facts)
    with (data / "index.tsv").open(encoding="utf-8", newline="") as index:
        sources = {row["file"]: msgspec.convert(row, Source) for row in csv.DictReader(index, delimiter="\t")}
    with tarfile.open(data / "meshes.tar.xz") as archive, tempfile.TemporaryDirectory() as unpacked:
        for member in archive:
            source, folder = sources.get(member.name), facts.folders.get(member.name.split("/")[0])
            name = Path(member.name).name
            if not (source and folder and wanted(source)) or name.startswith(facts.unlicensed):
                continue
            words = [word.lower() for word in re.findall("[A-Z]?[a-z]+", source.name)]
            if folder.omitted & {*words} or (name.startswith(facts.unaligned) and not folder.alignable):
                continue
            archive.extract(member, unpacked, filter="data")
            meshes = [mesh for _, mesh in read_meshes(Path(unpacked, member.name), "y", "m")]
            matrix = _placement(concatenate(meshes), source, folder, facts)
            category = next((folder.named[word] for word in words if word in folder.named), folder.category)
            yield source, category, [mesh.transformed(matrix) for mesh in meshes]


def _placement(mesh: Mesh, source: Source, folder: _Folder, facts: _Facts) -> np.ndarray:
    """Return the matrix that puts a mesh on the floor under the origin, in metres and facing -Y."""
    matrix, name = np.eye(4), Path(source.file).name
    if name.startswith(facts.sideways):
        matrix[:2, :2] = [[0, 1], [-1, 0]]
    if name.startswith(facts.unaligned):
        heading = canonical_frame(mesh)
        matrix[:3, :3] = heading[:3, :3] / heading[2, 2]
    if not source.real_sized:
        matrix[:3, :3] *= folder.diagonal / np.linalg.norm(mesh.extents)
    low, high = mesh.transformed(matrix).bounds
    matrix[:3, 3] = -np.append((low + high)[:2] / 2, low[2])
    return matrix
