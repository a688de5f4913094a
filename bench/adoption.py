"""`python -m bench.adoption DATA`: how closely components rebuild Sweet Home 3D's seats, tables and cases.

DATA is the folder of open meshes. The distance is the mean from each surface to the other, over the longest
side. Pieces that kept their own mesh are left out of the rebuilt surface, so they count against it.
"""

import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from trimesh.triangles import closest_point

from backend.adoption.naming import TRIM
from backend.adoption.tree import adopt
from backend.geometry.mesh import Mesh, concatenate, sample_surface, surface_area
from backend.training.artists.sources import Source, read_sources

TARGET = 0.01
_FAMILIES = {
    "seats": ("chair", "stool", "bench", "sofa"),
    "tables": ("table", "desk"),
    "cases": ("cabinet", "shelf", "night_stand"),
}
_FAMILY_OF = {folder: family for family, folders in _FAMILIES.items() for folder in folders}


class Result(NamedTuple):
    """The figures of one mesh."""

    source: Source
    distance: float
    kept_area: float
    """The share of the tree's area that kept its own mesh, trim included."""
    leaves: int
    kept: int
    trim: int
    seconds: float
    """Of one processor."""


def mean_distance(start: Mesh, end: Mesh) -> float:
    """Return the mean distance from one surface to the nearest of a few nearby triangles of another.

    It can only overstate the true distance.
    """
    points = sample_surface(start, 3000, seed=1)[0].astype(float)
    samples, triangle = sample_surface(end, 60_000, seed=2)
    nearby = triangle[KDTree(samples, balanced_tree=False).query(points, 8)[1]].ravel()
    repeated = points.repeat(8, axis=0)
    distances = np.linalg.norm(
        closest_point(end.vertices[end.triangles[nearby]], repeated) - repeated, axis=1
    )
    return float(np.nanmin(distances.reshape(-1, 8), axis=1).mean())


def measure(source: Source, category: str, meshes: list[Mesh]) -> Result:
    """Adopt one piece of furniture, and compare its components with it."""
    started = time.process_time()
    root = adopt(meshes, category)
    seconds = time.process_time() - started
    placed = {leaf: leaf.mesh.transformed(leaf.matrix) for leaf in root.leaves() if leaf.mesh}
    fitted, original = [mesh for leaf, mesh in placed.items() if leaf.geometry], concatenate(meshes)
    distance = np.inf
    if fitted:
        rebuilt = concatenate(fitted)
        distance = (mean_distance(original, rebuilt) + mean_distance(rebuilt, original)) / 2
    share = 1 - sum(map(surface_area, fitted)) / sum(map(surface_area, placed.values()))
    trim = sum(leaf.label == TRIM for leaf in placed)
    return Result(
        source,
        distance / original.extents.max(),
        share,
        len(placed),
        len(placed) - len(fitted),
        trim,
        seconds,
    )


def _row(name: str, results: list[Result]) -> str:
    distances, areas, leaves, kept, trim, seconds = np.array([result[1:] for result in results]).T
    cells = [
        name,
        len(results),
        f"{np.mean(distances <= TARGET):.1%}",
        f"{np.mean(distances <= TARGET / 4):.1%}",
        f"{np.median(distances):.2%}",
        f"{areas.mean():.1%}",
        f"{kept.sum() / leaves.sum():.1%} ({trim.sum() / leaves.sum():.1%})",
        f"{np.median(leaves):.0f}",
        f"{np.median(seconds):.2f}, {seconds.max():.1f}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main(data: str) -> None:
    """Print a table by family and by split, and the meshes that miss the target."""

    def family(source: Source) -> str | None:
        return _FAMILY_OF.get(source.file.split("/")[0]) if source.source.startswith("sh3d") else None

    results = [measure(*each) for each in read_sources(Path(data), lambda source: bool(family(source)))]
    print("| | meshes | within 1% | within 0.25% | median distance | area kept | leaves kept (trim) ", end="")
    print("| median leaves | seconds: median, most |\n" + "|---" * 9 + "|")
    for name in _FAMILIES:
        print(_row(name, [result for result in results if family(result.source) == name]))
    for name, test in (("training split", False), ("test split", True)):
        print(_row(name, [result for result in results if result.source.test == test]))
    print(_row("all", results))
    for result in sorted(results, key=lambda result: -result.distance):
        if result.distance > TARGET:
            print(f"{result.distance:.1%} {result.source.file}")


if __name__ == "__main__":
    main(*sys.argv[1:])
