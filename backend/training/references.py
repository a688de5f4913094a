"""The real shapes that samples are measured against, as the caches hold them."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ..geometry.loft import Loft
from ..geometry.mesh import Mesh
from ..parts.nodes import unfold
from ..shape import Part
from ..surface.meshing import contour, fitted
from . import pointnet
from .distances import Cloud
from .solid_cache import SolidCache
from .surface_tasks import occupancy
from .tree_cache import TreeCache

_CLASSIFIER_EXAMPLES = 200


class References(ABC):
    """Real shapes by category and split, in a fixed random order."""

    def __init__(self, cache: SolidCache | TreeCache, checkpoint: Path) -> None:
        self.categories, self._checkpoint = cache.categories, checkpoint
        self._category, self._test = np.asarray(cache.category), np.asarray(cache.test)

    @abstractmethod
    def meshes(self, index: int) -> list[Mesh]:
        """One shape."""

    def indices(self, category: str, test: bool) -> np.ndarray:
        """The shapes of one split."""
        members = (self._category == self.categories.index(category)) & (self._test == test)
        return np.random.default_rng(0).permutation(np.flatnonzero(members))

    def clouds(self, category: str, test: bool, most: int | None = None) -> list[Cloud]:
        """The shapes of one split, as points."""
        return [Cloud(self.meshes(index)) for index in self.indices(category, test)[:most]]

    @cached_property
    def pointnet(self) -> pointnet.PointNet:
        """Trained on first use."""
        groups = [self.clouds(name, test=False, most=_CLASSIFIER_EXAMPLES) for name in self.categories]
        return pointnet.trained(groups, self._checkpoint)


class Solids(References):
    """ModelNet's meshes, as the solids that the surface generator learns from."""

    def __init__(self, cache: SolidCache, work: Path) -> None:
        super().__init__(cache, work / "pointnet_surface.checkpoint")
        self.cache = cache

    def meshes(self, index: int) -> list[Mesh]:
        """See `References`."""
        right, left = occupancy(torch.from_numpy(self.cache.halves(index))).numpy()
        mesh = contour(np.concatenate([left[::-1], right]) - 0.45)
        assert mesh is not None
        return [fitted(mesh, self.cache.size[index])]


class Trees(References):
    """The named trees, as boxes."""

    def __init__(self, cache: TreeCache, work: Path) -> None:
        super().__init__(cache, work / "pointnet_parts.checkpoint")
        self.roots = unfold(cache.nodes, cache.labels)

    def meshes(self, index: int) -> list[Mesh]:
        """See `References`."""
        return boxes(self.roots[index])


_CUBE = Loft().mesh(np.ones(3))


def boxes(root: Part) -> list[Mesh]:
    """A tree's leaves as the boxes that were laid out for them, which is all that real trees have."""
    return [_CUBE.transformed(leaf.layout.frame * [*leaf.layout.size, 1]) for leaf in root.leaves()]
