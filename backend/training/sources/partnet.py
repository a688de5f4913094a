"""Reading the PartNet box hierarchies, which have no labels, and the labelled chairs."""

import json
import lzma
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...files.meshes.reading import Y_UP_TO_Z_UP
from ...geometry.box import Box
from ...shape import Part
from .categories import CATEGORIES

_MIN_THICKNESS = 0.004


@dataclass
class PartNetTree:
    """One unlabelled tree, in the project's axes and units."""

    identity: int
    model: str
    """The ShapeNet model, which captions refer to."""
    root: Part
    names: list[str]
    """Coarse part names known to occur somewhere in the shape."""
    test: bool


def files(data: Path) -> dict[str, Path]:
    """Return the file of trees for each category under `data/partnet`."""
    return {
        name: path for name in CATEGORIES if (path := data / "partnet" / f"{name}-trees.jsonl.xz").is_file()
    }


def read(path: Path, category: str) -> Iterator[PartNetTree]:
    """Yield every tree whose boxes are usable. A model that was annotated twice gives its last tree."""
    for record in {record["model_id"]: record for record in _records(path)}.values():
        root = _part(record["tree"])
        whole = Box.enclosing(leaf.box for leaf in root.leaves())
        if not np.isfinite(whole.size).all():
            continue
        scale = CATEGORIES[category].metres_per_unit(whole.size)
        origin = np.append(whole.centre[:2], whole.low[2])
        for part in root.walk():
            size = np.maximum(part.box.size * scale, _MIN_THICKNESS)
            part.box = Box((part.box.centre - origin) * scale, size, part.box.axes)
        yield PartNetTree(
            record["anno_id"], record["model_id"], root, record["part_names"], record["split"] == "test"
        )


def labelled(data: Path, category: str) -> dict[int, list[Part]]:
    """Return PartNet-Symh's labelled top-level boxes by identity, if the category has a file of them."""
    path = data / "partnet" / f"{category}-labelled.jsonl.xz"
    records = _records(path) if path.is_file() else ()
    return {record["anno_id"]: [_part(part) for part in record["parts"]] for record in records}


def captions(data: Path) -> dict[str, list[str]]:
    """Return the captions of each model in the training split."""
    path, found = data / "partnet" / "captions.jsonl.xz", defaultdict(list)
    for record in _records(path) if path.is_file() else ():
        if record["split"] == "train":
            found[record["model_id"]].append(record["text"])
    return found


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def _part(node: dict[str, Any]) -> Part:
    box = Box.from_numbers(node["box"]).transformed(Y_UP_TO_Z_UP).upright()
    return Part(node.get("label", ""), box, [_part(child) for child in node.get("children", [])])
