"""Floors on what the networks make before any redraw, since redraws would hide much worse weights.

Each test uses consecutive seeds from 0. Another processor's rounding can turn a few seeds into other
shapes, so each floor is well under the measured value, which docs/reference/measurements.md gives.
"""

import numpy as np
import pytest

from backend.training.evaluation.diversity import count_structures, resample_below_top_level
from backend.training.evaluation.metrics import PointCloud, nearest
from bench.raw_quality import generate, measure_parts, share_sound

PART_SEEDS = 20
SURFACE_SEEDS = {"chair": 32, "table": 8, "sofa": 8}


@pytest.fixture(scope="module")
def parts(engine):
    return {
        category: measure_parts(engine, category, PART_SEEDS) for category in engine.pack.generators["parts"]
    }


@pytest.fixture(scope="module")
def surfaces(engine):
    return [
        shape
        for category, count in SURFACE_SEEDS.items()
        for shape in generate(engine, category, "surface", count, raw=True)
    ]


def test_most_raw_part_shapes_are_sound(parts):
    shares = {category: quality.raw_sound for category, quality in parts.items()}
    assert min(shares.values()) >= 0.75, shares
    assert np.mean(list(shares.values())) >= 0.88, shares


def test_most_raw_part_shapes_need_no_redraw(parts):
    shares = {category: quality.raw_faultless for category, quality in parts.items()}
    # Cabinets have the most rules to meet, and most of them are drawn again.
    assert all(share >= (0.15 if category == "storage" else 0.55) for category, share in shares.items()), (
        shares
    )
    assert np.mean(list(shares.values())) >= 0.64, shares


def test_raw_part_shapes_have_many_structures(parts):
    counts = {category: quality.raw_structures for category, quality in parts.items()}
    assert min(counts.values()) >= PART_SEEDS / 2, counts


def test_raw_resamples_are_sound_and_have_many_structures(engine):
    chairs = generate(engine, "chair", "parts", 3, raw=False)
    results = [resample_below_top_level(engine, chair, raw=True, count=20) for chair in chairs]
    assert np.mean([share_sound(shapes) for shapes in results]) >= 0.8
    assert np.mean([count_structures(shape.root for shape in shapes) for shapes in results]) >= 10


def test_most_raw_surfaces_are_sound(surfaces):
    assert share_sound(surfaces) >= 0.72


def test_raw_surfaces_look_well_made(surfaces):
    assert np.mean([shape.scores["geometric"] for shape in surfaces]) >= 0.62


@pytest.mark.parametrize("category", SURFACE_SEEDS)
def test_raw_surfaces_differ_in_more_than_their_size(surfaces, category):
    meshes = [shape.root.mesh for shape in surfaces if shape.category == category]
    in_unit_cubes = [PointCloud([mesh.transformed(np.diag([*1 / mesh.extents, 1]))]) for mesh in meshes]
    distances, _ = nearest(in_unit_cubes, in_unit_cubes)
    # A shape and a slight variation of it are about 0.0013 apart.
    assert np.median(distances) >= 0.0028
