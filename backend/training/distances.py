"""Chamfer distances between shapes, and the figures that compare two sets of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import linalg, ndimage
from scipy.spatial import KDTree

from ..geometry.mesh import Mesh, concatenate, sample_surface

POINTS = 2048
_CELLS = 24
_SHORTLIST = 8


class Cloud:
    """Points on a shape that is centred, and scaled to a longest side of 1."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        mesh = concatenate(meshes)
        points = (sample_surface(mesh, POINTS)[0] - mesh.bounds.mean(axis=0)) / mesh.extents.max()
        self.points = np.random.default_rng(0).permutation(points).astype(np.float32)

    @cached_property
    def tree(self) -> KDTree:
        """For nearest points."""
        return KDTree(self.points)

    @cached_property
    def sketch(self) -> np.ndarray:
        """For each cell of a coarse grid: its share of the points, and its squared distance to them."""
        shares = np.histogramdd(self.points, _CELLS, [(-0.501, 0.501)] * 3)[0] / POINTS
        return np.array(
            [shares.ravel(), ndimage.distance_transform_edt(shares == 0).ravel() ** 2], np.float32
        )


def chamfer(a: Cloud, b: Cloud) -> float:
    """The mean squared distance to the other's nearest point, summed over both directions."""
    return float(sum(np.mean(one.tree.query(other.points)[0] ** 2) for one, other in ((a, b), (b, a))))


def nearest(queries: Sequence[Cloud], among: Sequence[Cloud]) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the distance to the nearest other cloud, and its index.

    One product of the sketches ranks all pairs, and only the best few are measured exactly.
    """
    rough = (
        np.array([cloud.sketch.ravel() for cloud in queries])
        @ np.array([cloud.sketch[::-1].ravel() for cloud in among]).T
    )
    found = [
        min((chamfer(query, among[index]), index) for index in shortlist if among[index] is not query)
        for query, shortlist in zip(queries, np.argsort(rough, axis=1)[:, :_SHORTLIST], strict=True)
    ]
    distances, indices = zip(*found, strict=True)
    return np.array(distances), np.array(indices)


def compare(samples: Sequence[Cloud], test: Sequence[Cloud], train: Sequence[Cloud]) -> dict[str, float]:
    """The figures that docs/measurements.md defines, for as many samples as test shapes."""
    to_test, which = nearest(samples, test)
    to_samples = nearest(test, samples)[0]
    own_set = np.concatenate([nearest(samples, samples)[0] < to_test, nearest(test, test)[0] < to_samples])
    to_train = nearest([*samples, *test], train)[0]
    return {
        "one_nna": own_set.mean(),
        "coverage": len(set(which)) / len(test),
        "copies": np.mean(to_train[: len(samples)] < np.percentile(to_train[len(samples) :], 10)),
        "quality_distance": 1000 * to_test.mean(),
        "coverage_distance": 1000 * to_samples.mean(),
    }


def frechet(a: np.ndarray, b: np.ndarray) -> float:
    """The Frechet distance between Gaussians fitted to two `(n, width)` sets of features."""
    first, second = np.cov(a.T), np.cov(b.T)
    root_trace = np.sqrt(linalg.eigvals(first @ second).real.clip(0)).sum()
    return float(
        np.square(a.mean(axis=0) - b.mean(axis=0)).sum() + first.trace() + second.trace() - 2 * root_trace
    )
