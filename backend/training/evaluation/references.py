"""The real shapes that samples are measured against, as the caches hold them."""

from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np
import torch

from ...checks.body import Body
from ...checks.checker import Checker
from ...geometry.mesh import Mesh
from ...parts.model.node_table import from_tensors
from ...surface.meshing import contour, fitted
from ..parts.cache import TreeCache, boxes
from ..surface.augment import occupancy
from ..surface.cache import SolidCache, decompress
from ..workspace import Workspace
from .metrics import PointCloud

_MOST_COMPARED, _MOST_FEATURES = 200, 200


class References(ABC):
    """Real shapes by category and split, in a fixed random order."""

    def __init__(self, cache: SolidCache | TreeCache, checker: Checker) -> None:
        self.categories, self.checker = cache.categories, checker
        self._category, self._test = np.asarray(cache.category), np.asarray(cache.test)
        self.clouds, self.features = lru_cache(2)(self._clouds), lru_cache(1)(self._features)

    @abstractmethod
    def meshes(self, index: int) -> list[Mesh]:
        """One shape."""

    def indices(self, category: str, test: bool) -> np.ndarray:
        """The shapes of one split."""
        members = (self._category == self.categories.index(category)) & (self._test == test)
        return np.random.default_rng(0).permutation(np.flatnonzero(members))

    def _clouds(self, category: str, test: bool) -> list[PointCloud]:
        """The shapes of one split, as points."""
        return [
            PointCloud(self.meshes(index))
            for index in self.indices(category, test)[: _MOST_COMPARED if test else None]
        ]

    def _features(self, category: str) -> np.ndarray:
        """The geometric network's, of the test shapes and, as those are too few, of training shapes."""
        chosen = np.concatenate([self.indices(category, test) for test in (True, False)])[:_MOST_FEATURES]
        return np.array([self.features_of(index) for index in chosen], float)

    def features_of(self, index: int) -> np.ndarray:
        """One shape's."""
        return self.checker.features(Body.of(self.meshes(index)).watertight)[0].cpu().numpy()


class Solids(References):
    """ModelNet's meshes, as the solids that the surface generator learns from."""

    def __init__(self, cache: SolidCache, checker: Checker) -> None:
        super().__init__(cache, checker)
        self.cache = cache

    def meshes(self, index: int) -> list[Mesh]:
        """See `References`."""
        right, left = occupancy(torch.from_numpy(self.cache.halves(index))).numpy()
        mesh = contour(np.concatenate([left[::-1], right]) - 0.45)
        assert mesh is not None
        return [fitted(mesh, self.cache.size[index])]

    def features_of(self, index: int) -> np.ndarray:
        """From the solid itself, which is what the checker would make of the source mesh."""
        return (
            self.checker.features_of_solid(decompress(self.cache.solids[index]), self.cache.size[index])[0]
            .cpu()
            .numpy()
        )


class Trees(References):
    """The named trees, as boxes."""

    def __init__(self, cache: TreeCache, checker: Checker) -> None:
        super().__init__(cache, checker)
        self.roots = from_tensors(cache.nodes, cache.labels)

    def meshes(self, index: int) -> list[Mesh]:
        """See `References`."""
        return boxes(self.roots[index])


def of(generator: str, work: Workspace, checker: Checker) -> References:
    """What a generator learned from."""
    return Trees(work.trees, checker) if generator == "parts" else Solids(work.solids, checker)
