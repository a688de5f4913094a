"""Reading a user's folder of shapes, in each layout that docs/how-to/train.md lists."""

import json
import logging
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...adoption.fitting import fit_loft
from ...errors import ShapewrightError
from ...files import shape_json
from ...files.meshes import reading
from ...files.meshes.reading import SUFFIXES, Y_UP_TO_Z_UP, read_meshes
from ...geometry.box import Box
from ...geometry.mesh import Mesh, concatenate
from ...shape import Part
from . import pieces
from .categories import SourceCategory, read_categories

log = logging.getLogger(__name__)

_SYNSETS = {
    "02808440": "bathtub",
    "02818832": "bed",
    "02828884": "bench",
    "02871439": "bookshelf",
    "02933112": "storage",
    "03001627": "chair",
    "03211117": "monitor",
    "03636649": "lamp",
    "04256520": "sofa",
    "04379243": "table",
}
_SHAPENET_TURNS = {"model_normalized.obj": 2, "model.obj": 3}
"""The quarter turns for each of ShapeNet's file names. Version 2 faces -Z, and version 1 faces +X."""
_PARTNET = ("result_after_merging.json", "result.json")
_TEST_EVERY, _MIN_SHAPES_FOR_TESTS = 10, 50
_MIN_THICKNESS = 0.004


@dataclass
class UserShape:
    """One shape in metres, facing -Y, on the floor under the origin."""

    path: Path
    category: str
    settings: SourceCategory
    test: bool
    mesh: Mesh | None
    tree: Part | None
    """The part tree, if the parts are known. A leaf has geometry if a loft fits its mesh."""
    read_as: str = ""
    """For a mesh file, the up axis and the unit that were used, in words."""


class UserFolder:
    """A folder of meshes and part trees. Files that cannot be used are left out, and listed in `skipped`."""

    def __init__(self, folder: Path, up: str | None = None, unit: str | None = None) -> None:
        """`up` and `unit` apply to the mesh files for which `categories.toml` gives none."""
        if not folder.is_dir():
            raise ShapewrightError(f"{folder} is not a folder.")
        self.folder, self._settings = folder, read_categories(folder / "categories.toml")
        self._up, self._unit = up, unit
        self._meshes: list[Path] = []
        self._trees: list[Path] = []
        self.skipped: list[str] = []
        self._search(folder)
        if not self._meshes and not self._trees:
            raise ShapewrightError(
                f"{folder} holds no mesh ({', '.join(SUFFIXES)}) and no tree of parts (.json)."
            )

    def settings(self, category: str) -> SourceCategory:
        """Return a category's settings from the folder's `categories.toml`."""
        return self._settings.get(category, SourceCategory())

    def skip(self, what: object, reason: str) -> None:
        """List a file or a category as unusable."""
        if (line := f"Skipped {what}: {reason}") not in self.skipped:
            self.skipped.append(line)
            log.warning("%s", line)

    def solids(self) -> Iterator[UserShape]:
        """Yield the shapes that have meshes."""
        return (model for model in self._read([*self._meshes, *self._trees]) if model.mesh)

    def trees(self) -> Iterator[UserShape]:
        """Yield the shapes that have parts."""
        return (model for model in self._read(self._trees) if model.tree)

    def _search(self, folder: Path) -> None:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
        if partnet := [folder / name for name in _PARTNET if (folder / name).is_file()]:
            self._trees.append(partnet[0])
            return
        for path in entries:
            if path.is_dir():
                self._search(path)
            elif path.suffix.lower() in SUFFIXES:
                self._meshes.append(path)
            elif path.suffix.lower() == ".json" and path.stem not in ("model_normalized", "taxonomy"):
                self._trees.append(path)

    def _category(self, path: Path) -> str:
        """Return a file's category: its first subfolder's name, or else the name of the folder itself."""
        first, *below = path.relative_to(self.folder).parts
        own = not below or first.lower() in ("train", "test")
        return _name(self.folder.resolve().name if own else first)

    def _in_shapenet(self, path: Path) -> bool:
        return path.name in _SHAPENET_TURNS and any(len(part) == 8 and part.isdigit() for part in path.parts)

    def _read(self, paths: list[Path]) -> Iterator[UserShape]:
        for path in paths:
            folders = [part.lower() for part in path.relative_to(self.folder).parts]
            held_out = (
                len(paths) >= _MIN_SHAPES_FOR_TESTS
                and not zlib.crc32("/".join(folders).encode()) % _TEST_EVERY
            )
            test = "test" in folders or (held_out and "train" not in folders)
            try:
                yield self._tree(path, test) if path.suffix.lower() == ".json" else self._mesh(path, test)
            except (ShapewrightError, OSError) as error:
                self.skip(path, str(error))
            except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError) as error:
                self.skip(path, f"It is not a tree of parts ({error!r}).")

    def _mesh(self, path: Path, test: bool) -> UserShape:
        name = self._category(path)
        settings, shapenet = self.settings(name), self._in_shapenet(path)
        if shapenet:
            settings = replace(settings.unitless(name), up="y", turn=_SHAPENET_TURNS[path.name])
        elif path.suffix.lower() == ".off" and path.parent.name in ("train", "test"):  # ModelNet
            settings = settings.unitless(name, turned=True)
            settings = replace(settings, up=settings.up or self._up or "z")
        imported = reading.read(
            path, settings.up or self._up, "m" if settings.size else settings.unit or self._unit
        )
        mesh = concatenate(imported.without_floor())
        mesh = mesh.transformed(replace(settings, unit="m").placement(mesh.vertices))
        read_as = (
            f"read as {imported.up.upper()} up, at the category's size" if settings.size else imported.read_as
        )
        return UserShape(path, name, settings, test, mesh, None, read_as)

    def _tree(self, path: Path, test: bool) -> UserShape:
        record = json.loads(path.read_bytes())
        record = record[0] if path.name in _PARTNET else record
        from_blender = "mesh" in _first_leaf(record)  # From Blender's collections.
        root = _part(record, path.parent / "objs")
        name = _name(root.label)
        settings, leaves = self.settings(name), root.leaves()
        points = np.concatenate([leaf.mesh.vertices if leaf.mesh else leaf.box.corners for leaf in leaves])
        matrix = (replace(settings, unit="m") if from_blender else settings.unitless(name)).placement(points)
        meshes = []
        for part in reversed(list(root.walk())):
            part.label = _name(part.label).removeprefix(f"{name}_")
            if part.children:
                part.box = Box.enclosing(child.box for child in part.children)
                continue
            part.box = part.box.transformed(matrix).upright()
            if part.mesh:
                meshes.append(mesh := part.mesh.transformed(matrix))
                fitted = fit_loft(mesh) if pieces.solid_enough(mesh) else part
                part.box, part.geometry, part.mesh = fitted.box, fitted.geometry, None
            part.box = replace(part.box, size=part.box.size.clip(_MIN_THICKNESS))
        return UserShape(
            path,
            name,
            settings,
            test,
            concatenate(meshes) if meshes else None,
            root if root.children else None,
        )


def _name(text: str) -> str:
    """Return a category's or a label's name in a form that is safe in paths and file names."""
    words = "".join(letter if letter.isalnum() else " " for letter in text.lower()).split()
    name = "_".join(words) or "part"
    return "storage" if name == "storage_furniture" else _SYNSETS.get(name, name)


def _first_leaf(node: dict[str, Any]) -> dict[str, Any]:
    return _first_leaf(node["children"][0]) if node.get("children") else node


def _part(node: dict[str, Any], objs: Path) -> Part:
    label = str(node["label"] if "label" in node else node["name"])
    if children := [_part(child, objs) for child in node.get("children", ())]:
        return Part(label, children[0].box, children)
    if "mesh" in node:
        mesh = shape_json.mesh_from_json(node["mesh"])
        mesh = mesh.transformed(np.reshape(node["mesh"]["matrix"], (4, 4)))
    elif "objs" in node:
        files = [objs / f"{Path(name).name}.obj" for name in node["objs"]]
        mesh = concatenate([mesh for file in files for _, mesh in read_meshes(file, "y", "m")])
    else:
        return Part(label, Box.from_numbers(node["box"]).transformed(Y_UP_TO_Z_UP))
    return Part(label, Box.around(mesh.vertices), mesh=mesh)
