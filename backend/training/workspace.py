"""The folder of prepared data and checkpoints."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from ..atomic import write_atomically
from ..errors import ShapewrightError
from .solid_cache import SolidCache
from .tree_cache import TreeCache


class Workspace:
    """A folder of prepared data and checkpoints. Once it is prepared, `data` is not needed."""

    def __init__(self, folder: Path, data: Path | None) -> None:
        self.folder, self._data = folder, data

    @property
    def data(self) -> Path:
        """The source data."""
        if self._data is None:
            raise ShapewrightError(
                f"{self.folder} holds no prepared data. Name the source folder with --data."
            )
        return self._data

    @cached_property
    def solids(self) -> SolidCache:
        """The surface generator's data, prepared on first use."""
        path = self.folder / "solids.safetensors"
        if not path.exists():
            from .prepare_solids import prepare_solids  # A training machine may lack trimesh.

            prepare_solids(self.data).save(path)
        return SolidCache.load(path)

    @cached_property
    def trees(self) -> TreeCache:
        """The part generator's data, prepared on first use."""
        path = self.folder / "trees.safetensors"
        if not path.exists():
            from .prepare_trees import prepare_trees

            prepare_trees(self.data).save(path)
        return TreeCache.load(path)

    def table(self, name: str, prepare: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """Any other columns of data, prepared on first use."""
        path = self.folder / f"{name}.safetensors"
        if not path.exists():
            write_atomically(path, save(prepare()))
        return load_file(path)
