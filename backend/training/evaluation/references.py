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

_MAX_COMPARED, _MAX_FEATURES = 200, 200


class References(ABC):
    """Real shapes by category and split, in a fixed random order."""

    def __init__(self, cache: SolidCache | TreeCache, checker: Checker) -> None:
        self.categories, self.checker = cache.categories, checker
        self._category, self._test = np.asarray(cache.category), np.asarray(cache.test)
        self.clouds, self.features = lru_cache(2)(self._clouds), lru_cache(1)(self._features)

    @abstractmethod
    def meshes(self, index: int) -> list[Mesh]:
        """Return the meshes of the shape with this index."""

    def indices(self, category: str, test: bool) -> np.ndarray:
        """Return the indices of a category's shapes in one split."""
        members = (self._category == self.categories.index(category)) & (self._test == test)
        return np.random.default_rng(0).permutation(np.flatnonzero(members))

    def _clouds(self, category: str, test: bool) -> list[PointCloud]:
        """Return the point clouds of a category's shapes in one split."""
        return [
            PointCloud(self.meshes(index))
            for index in self.indices(category, test)[: _MAX_COMPARED if test else None]
        ]

    def _features(self, category: str) -> np.ndarray:
        """Return the geometric network's features of test shapes, topped up with training shapes."""
        chosen = np.concatenate([self.indices(category, test) for test in (True, False)])[:_MAX_FEATURES]
        return np.array([self.features_of(index) for index in chosen], float)

    def features_of(self, index: int) -> np.ndarray:
        """Return the geometric network's features of one shape."""
        return self.checker.features(Body.of(self.meshes(index)).watertight)[0].cpu().numpy()


class Solids(References):
    """ModelNet's meshes, as the solids that the surface generator learns from."""

    def __init__(self, cache: SolidCache, checker: Checker) -> None:
        super().__init__(cache, checker)
        self.cache = cache

    def meshes(self, index: int) -> list[Mesh]:
        right, left = occupancy(torch.from_numpy(self.cache.halves(index))).numpy()
        mesh = contour(np.concatenate([left[::-1], right]) - 0.45)
        assert mesh is not None
        return [fitted(mesh, self.cache.size[index])]

    def features_of(self, index: int) -> np.ndarray:
        """Return the features of the cached solid, which equal those of its source mesh."""
        return (
            self.checker.features_of_solid(decompress(self.cache.solids[index]), self.cache.size[index])[0]
            .cpu()
            .numpy()
        )


class Trees(References):
    """The labelled trees, as boxes."""

    def __init__(self, cache: TreeCache, checker: Checker) -> None:
        super().__init__(cache, checker)
        self.roots = from_tensors(cache.nodes, cache.labels)

    def meshes(self, index: int) -> list[Mesh]:
        return boxes(self.roots[index])


def of(generator: str, work: Workspace, checker: Checker) -> References:
    """Return the real shapes that a generator was trained on."""
    return Trees(work.trees, checker) if generator == "parts" else Solids(work.solids, checker)
