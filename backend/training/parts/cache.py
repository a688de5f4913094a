"""The part generator's training data: trees with their symmetric parts grouped, and real parts' lofts."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from ...components.loft import plain_box
from ...geometry.mesh import Mesh
from ...parts.model.node_table import NodeTable
from ...runtime.atomic import write_atomically
from ...shape import Part
from ..common.work_format import WORK_FORMAT

GLOBAL_LOG_SIZE = slice(3, 6)
"""The columns of a `global_pose` that hold the logarithm of the size."""
_STORED_DTYPES = {torch.int64: torch.int32, torch.float32: torch.float16}


@dataclass
class TreeCache:
    """Trees of every part category, under one list of labels."""

    categories: list[str]
    labels: list[str]
    report: dict[str, Any]
    """What preparation kept and measured."""
    category: Tensor
    test: Tensor
    nodes: NodeTable
    lofts: dict[str, Tensor]
    """Columns with a row per real part: `category`, `label`, `global_pose`, `style`, `code` and `test`."""

    def top_levels(self) -> dict[str, list[str]]:
        """Return, for each category, the sets of top-level labels that its training trees have.

        In a category of over 100 trees, a set must occur at least three times.
        """
        tops = self.nodes.select((self.nodes.depth == 1) & ~self.test[self.nodes.tree])
        labels: dict[int, list[str]] = defaultdict(list)
        for tree, label, copies in zip(
            tops.tree.tolist(), tops.label.tolist(), tops.counts.prod(1).tolist(), strict=True
        ):
            labels[tree] += [self.labels[label]] * copies
        seen = Counter(
            (self.categories[self.category[tree]], " ".join(sorted(names))) for tree, names in labels.items()
        )
        return {
            name: [top for (of, top), count in sorted(seen.items()) if of == name and count >= min_count]
            for index, name in enumerate(self.categories)
            for min_count in [3 if (self.category == index).sum() > 100 else 1]
        }

    def save(self, path: Path) -> None:
        """Write the cache as safetensors."""
        tensors = {"category": self.category, "test": self.test}
        tensors |= {
            f"nodes/{name}": column.to(_STORED_DTYPES.get(column.dtype, column.dtype))
            for name, column in self.nodes.tensors().items()
        }
        tensors |= {f"lofts/{name}": column for name, column in self.lofts.items()}
        header = {"categories": self.categories, "labels": self.labels, "report": self.report}
        write_atomically(path, save(tensors, {"header": json.dumps(header)} | WORK_FORMAT))

    @classmethod
    def load(cls, path: Path) -> "TreeCache":
        """Read what `save` wrote."""
        tables: dict[str, dict[str, Any]] = {"": {}, "nodes": {}, "lofts": {}}
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["header"])
            for key in file.keys():  # noqa: SIM118
                table, _, name = key.rpartition("/")
                tables[table][name] = file.get_tensor(key)
        wide = {narrow: wide for wide, narrow in _STORED_DTYPES.items()}
        nodes = {
            name: column.to(wide.get(column.dtype, column.dtype)) for name, column in tables["nodes"].items()
        }
        return cls(**header, **tables[""], nodes=NodeTable(**nodes), lofts=tables["lofts"])


_CUBE = plain_box(np.ones(3))


def boxes(root: Part) -> list[Mesh]:
    """Return the meshes of the leaves' slot boxes, which is all the geometry that real trees have."""
    return [_CUBE.transformed(leaf.slot_box.frame * [*leaf.slot_box.size, 1]) for leaf in root.leaves()]
