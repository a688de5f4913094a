"""Chamfer distances between shapes, and the metrics that compare two sets of shapes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import linalg, ndimage
from scipy.spatial import KDTree

from ...geometry.mesh import Mesh, concatenate, sample_surface

POINTS = 2048
_CELLS = 24
_SHORTLIST = 8


class PointCloud:
    """Points on a shape that is centred, and scaled to a longest side of 1."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        mesh = concatenate(meshes)
        points = (sample_surface(mesh, POINTS)[0] - mesh.bounds.mean(axis=0)) / mesh.extents.max()
        self.points = np.random.default_rng(0).permutation(points).astype(np.float32)

    @cached_property
    def tree(self) -> KDTree:
        """A k-d tree of the points."""
        return KDTree(self.points)

    @cached_property
    def coarse_descriptor(self) -> np.ndarray:
        """Each coarse cell's fraction of the points, and its squared distance to them: `(2, cells)`."""
        fractions = np.histogramdd(self.points, _CELLS, [(-0.501, 0.501)] * 3)[0] / POINTS
        return np.array(
            [fractions.ravel(), ndimage.distance_transform_edt(fractions == 0).ravel() ** 2], np.float32
        )


def chamfer(a: PointCloud, b: PointCloud) -> float:
    """Return the mean squared distance to the other cloud's nearest point, summed over both directions."""
    return float(sum(np.mean(one.tree.query(other.points)[0] ** 2) for one, other in ((a, b), (b, a))))


def nearest(queries: Sequence[PointCloud], among: Sequence[PointCloud]) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's Chamfer distance to the nearest other cloud, and that cloud's index.

    One product of the coarse descriptors ranks all pairs, and only the best few are measured exactly.
    """
    approximate = (
        np.array([cloud.coarse_descriptor.ravel() for cloud in queries])
        @ np.array([cloud.coarse_descriptor[::-1].ravel() for cloud in among]).T
    )
    found = [
        min((chamfer(query, among[index]), index) for index in shortlist if among[index] is not query)
        for query, shortlist in zip(queries, np.argsort(approximate, axis=1)[:, :_SHORTLIST], strict=True)
    ]
    distances, indices = zip(*found, strict=True)
    return np.array(distances), np.array(indices)


def copies(
    samples: Sequence[PointCloud], real: Sequence[PointCloud], train: Sequence[PointCloud]
) -> np.ndarray:
    """Return a mask of the samples that are nearer to a training shape than 90% of the real shapes are."""
    return nearest(samples, train)[0] < np.percentile(nearest(real, train)[0], 10)


def compare(
    samples: Sequence[PointCloud], test: Sequence[PointCloud], train: Sequence[PointCloud]
) -> dict[str, float]:
    """Return 1-NNA, coverage and the fraction of copies, over groups of as many samples as test shapes.

    They need two samples, two test shapes and a training shape. With fewer, only `compared` is returned.
    docs/reference/measurements.md defines them.
    """
    test = test[: len(samples)]
    if len(test) < 2 or not train:
        return {"compared": 0}
    within_test, copied = nearest(test, test)[0], copies(samples, test, train)
    rows = []
    for start in range(0, len(samples) - len(test) + 1, len(test)):
        group = samples[start : start + len(test)]
        (to_test, which), to_samples = nearest(group, test), nearest(test, group)[0]
        own_set = np.concatenate([nearest(group, group)[0] < to_test, within_test < to_samples])
        rows.append((own_set.mean(), len(set(which)) / len(test), copied[start : start + len(test)].mean()))
    return {"compared": len(test)} | dict(
        zip(("one_nna", "coverage", "copies"), np.mean(rows, axis=0), strict=True)
    )


def smoothness(mesh: Mesh) -> float:
    """Return the fraction of 8,000 surface points whose nearest neighbour's normal is within 3 degrees."""
    # The points are independent. `sample_surface` stratifies them, which would lower this metric.
    random, areas = np.random.default_rng(0), mesh.area_vectors
    sizes = np.linalg.norm(areas, axis=1)
    faces = random.choice(len(sizes), 8000, p=sizes / sizes.sum())
    points = np.einsum("nk,nkx->nx", random.dirichlet([1, 1, 1], 8000), mesh.vertices[mesh.triangles[faces]])
    normals = areas[faces] / sizes[faces, None]
    return float(
        np.mean(
            (normals * normals[KDTree(points).query(points, 2)[1][:, 1]]).sum(axis=1) > np.cos(np.radians(3))
        )
    )


def kernel_distance(a: np.ndarray, b: np.ndarray) -> float:
    """Return the unbiased squared MMD of two `(n, width)` sets of features, with KID's cubic kernel."""
    (aa, bb, ab) = ((x @ y.T / a.shape[1] + 1) ** 3 for x, y in ((a, a), (b, b), (a, b)))
    return float(sum((own.sum() - own.trace()) / (own.size - len(own)) for own in (aa, bb)) - 2 * ab.mean())


def frechet(a: np.ndarray, b: np.ndarray) -> float:
    """Return the Frechet distance between Gaussians fitted to two `(n, width)` sets of features."""
    first, second = np.cov(a.T), np.cov(b.T)
    root_trace = np.sqrt(linalg.eigvals(first @ second).real.clip(0)).sum()
    return float(
        np.square(a.mean(axis=0) - b.mean(axis=0)).sum() + first.trace() + second.trace() - 2 * root_trace
    )
