"""The shipped weights, on consecutive seeds."""

import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import outside, table_meshes
from scipy.spatial import KDTree

from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.files.shape_json import to_json
from backend.geometry.mesh import concatenate
from backend.geometry.solids import to_manifold
from backend.pack import RESEARCH, Pack
from backend.requests import Generate, Resample
from backend.training.evaluation.metrics import PointCloud, chamfer, smoothness
from backend.training.sources.categories import CATEGORIES

MADE = Pack.open().generators


def assert_placed(shape):
    whole = concatenate(shape.meshes())
    assert [*whole.bounds.mean(axis=0)[:2], whole.bounds[0, 2]] == pytest.approx([0, 0, 0], abs=1e-6)
    assert 0.5 < np.prod(whole.extents / CATEGORIES[shape.category].size) ** (1 / 3) < 2


@pytest.mark.parametrize("category", MADE["parts"])
def test_part_shapes_are_sound_closed_and_real_sized(engine, category):
    shapes = [engine.generate(Generate(category, "parts", seed)) for seed in range(12)]
    assert all(shape.sound for shape in shapes)
    assert len({shape.root.structure() for shape in shapes}) > 3
    for shape in shapes:
        assert_placed(shape)
        assert all(to_manifold(mesh).volume() > 0 for mesh in shape.meshes())
        heights = [mesh.bounds[0, 2] for mesh in shape.meshes()]
        assert not [height for height in heights if 1e-6 < height < 0.002]
        assert len(shape.root.paths()) == len(list(shape.root.walk()))


@pytest.mark.parametrize("category", MADE["surface"])
def test_surfaces_are_sound_closed_and_within_budget(engine, category):
    shape = engine.generate(Generate(category, "surface", faces=6000))
    assert shape.sound
    assert_placed(shape)
    assert to_manifold(shape.root.mesh).num_tri() <= 6000
    assert shape.root.mesh.uvs.shape == (len(shape.root.mesh.faces), 3, 2)


def test_a_surface_is_the_same_at_any_resolution_and_its_top_is_flat(engine):
    coarse, fine = (
        engine.generate(Generate("table", "surface", raw=True, faces=0, cells=cells)).root.mesh
        for cells in (128, 256)
    )
    assert len(fine.faces) > 3 * len(coarse.faces)
    assert to_manifold(fine).volume() == pytest.approx(to_manifold(coarse).volume(), rel=0.05)
    assert smoothness(coarse) > 0.7


@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_generated_shapes_carry_estimates_that_follow_the_checker(engine, generator):
    shapes = [
        engine.generate(Generate(category, generator, seed, faces=0))
        for category in ("chair", "sofa")
        for seed in range(3)
    ]
    assert all(shape.scores["estimated"] and shape.scores["first_frequency_hz"] is None for shape in shapes)
    assert (
        np.mean(
            [abs(shape.scores["physical"] - engine.inspect(shape).scores["physical"]) for shape in shapes]
        )
        < 0.15
    )


@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_the_base_prior_is_another_model(engine, generator):
    default, base = (
        engine.generate(Generate("table", generator, faces=0, **asked)) for asked in ({}, {"prior": "base"})
    )
    assert (default.provenance["prior"], base.provenance["prior"]) == ("regularized", "base")
    assert default.scores != base.scores


def test_fixing_strengthens_a_shape_and_spares_what_is_locked(engine, frail_chair):
    chair = frail_chair
    before = engine.inspect(chair).scores
    spared = "chair/base" if before["weakest_part"].startswith("chair/back") else "chair/back"
    fixed = engine.fix(chair, locked=[spared])
    assert fixed.sound and fixed.scores["physical"] > before["physical"]
    assert not any(path.startswith(spared) for path in fixed.provenance["resampled"])


def test_a_variation_of_the_users_mesh_strays_with_its_strength(engine):
    table = table_meshes(0.05)
    slight, strong = (
        [engine.vary(table, Generate("auto", seed=seed, faces=0), strength) for seed in range(3)]
        for strength in (0.15, 1)
    )
    assert all(shape.sound and shape.category == "table" for shape in slight + strong)
    assert slight[0].root.box.size == pytest.approx([1.2, 0.8, 0.74])
    near, far = (
        np.mean([chamfer(PointCloud(table), PointCloud(shape.meshes())) for shape in each])
        for each in (slight, strong)
    )
    assert near < 0.7 * far


def test_surfaces_blend_and_do_not_grow_when_varied(engine):
    first, second = (engine.generate(Generate("chair", "surface", seed, faces=0)) for seed in (0, 1))
    blends = [engine.blend(first, second, share) for share in (0.1, 0.9)]
    assert all(shape.sound for shape in blends)
    assert np.less(*(chamfer(PointCloud(first.meshes()), PointCloud(shape.meshes())) for shape in blends))
    same = engine.vary(first, Generate("auto", faces=0), 0)
    assert same.scores["mass_kg"] == pytest.approx(first.scores["mass_kg"], rel=0.12)


def test_chairs_have_the_documented_parts_and_face_the_front(engine):
    for seed in range(20):
        shape = engine.generate(Generate("chair", seed=seed))
        parts = shape.root.paths()
        assert (
            parts["chair/base"].box.centre[2]
            < parts["chair/seat"].box.centre[2]
            < parts["chair/back"].box.centre[2]
        )
        assert parts["chair/back"].box.centre[1] > parts["chair/seat"].box.centre[1]
        assert sum(len(mesh.faces) for mesh in shape.meshes()) < 10_000


def test_symmetry_is_exact_and_twins_share_meshes(engine):
    exact = 0
    for seed in range(10):
        shape = engine.generate(Generate("chair", seed=seed))
        points = concatenate(shape.meshes()).vertices
        exact += KDTree(points).query(points * [-1, 1, 1])[0].max() < 1e-6
        assert (
            len({leaf.mesh for leaf in shape.root.leaves()}) < len(shape.root.leaves())
            or len(shape.root.leaves()) < 6
        )
    assert exact >= 9


@pytest.mark.parametrize("category", MADE["parts"])
def test_no_part_is_buried_and_no_faces_z_fight(engine, category):
    for seed in range(12):
        meshes = engine.generate(Generate(category, "parts", seed, look="boxes")).meshes()
        solids = [to_manifold(mesh) for mesh in meshes]
        for (a, first), (b, second) in itertools.permutations(zip(meshes, solids, strict=True), 2):
            assert (first - second).volume() > 0
            if (first ^ second).volume() > 1e-8:
                normals, others = (mesh.area_vectors[::2] for mesh in (a, b))
                normals, others = (
                    each / np.linalg.norm(each, axis=1, keepdims=True) for each in (normals, others)
                )
                offsets = np.einsum(
                    "ix,ijx->ij", normals, a.vertices[a.faces[:, :1]] - b.vertices[b.faces[:, 0]]
                )
                flush = (normals @ others.T > 0.999999) & (np.abs(offsets) < 1e-4)
                assert not flush[a.vertices[a.faces, 2].max(axis=1) > 1e-4].any()


@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_a_seed_repeats_and_a_size_is_met(engine, generator):
    request = Generate("table", generator, 5, size=(1.6, 0.8, 0.75))
    shape = engine.generate(request)
    assert to_json(shape) == to_json(engine.generate(request))
    assert to_json(shape)["meshes"] != to_json(engine.generate(replace(request, seed=6)))["meshes"]
    assert concatenate(shape.meshes()).extents == pytest.approx(request.size, abs=1e-6)


@pytest.mark.parametrize("generator", ["parts", "surface"])
def test_a_length_of_zero_is_left_to_the_model(engine, generator):
    shape = engine.generate(Generate("table", generator, size=(1.8, 0, 0), faces=0))
    width, depth, height = concatenate(shape.meshes()).extents
    assert width == pytest.approx(1.8) and 0.4 < depth < 1.4 and 0.35 < height < 1.1
    assert Generate("table", size=(0, 0, 0)).size is None


@pytest.mark.parametrize("category", MADE["parts"])
def test_a_part_shape_keeps_to_its_face_budget_also_when_resampled(engine, category):
    for seed in range(3):
        shape = engine.generate(Generate(category, "parts", seed, faces=500))
        new = engine.resample(shape, Resample([f"{category}/{shape.root.children[0].name}"]))
        assert all(each.sound and each.root.triangle_count() <= 500 for each in (shape, new))


def test_a_chair_stays_sound_through_forty_slight_resamplings(engine, chair):
    for seed in range(40):
        chair = engine.resample(chair, Resample(["chair"], seed, strength=0.2))
        assert chair.sound


def test_the_old_part_stays_when_no_draw_is_sound(engine, chair):
    """The space for the seat is put far above the chair, where no new seat can touch anything."""
    root = chair.root.copy()
    seat = root.paths()["chair/seat"]
    seat.predicted_box = replace(seat.slot_box, centre=seat.slot_box.centre + np.array([0, 0, 2]))
    shape = replace(chair, root=root)
    new = engine.resample(shape, Resample(["chair/seat"]))
    assert new.sound and new.provenance["changed"] is False
    assert [to_json(new)[key] for key in ("parts", "meshes")] == [
        to_json(shape)[key] for key in ("parts", "meshes")
    ]


def test_a_table_twice_as_wide_does_not_have_legs_twice_as_wide(engine):
    def leg_width(width):
        shapes = [
            engine.generate(Generate("table", seed=seed, size=(width, 0.8, 0.75))) for seed in range(16)
        ]
        return np.median(
            [leaf.box.size[0] for shape in shapes for leaf in shape.root.leaves() if leaf.label == "leg"]
        )

    assert leg_width(2.0) < 1.5 * leg_width(1.0)


def test_raw_is_the_first_draw_and_boxes_are_boxes(engine):
    shape = engine.generate(Generate("chair", raw=True, look="boxes"))
    assert shape.provenance["draws"] == 1
    assert {len(mesh.faces) for mesh in shape.meshes()} == {6}


@pytest.mark.parametrize("path", ["chair/back", "chair/seat", "chair/base"])
def test_resampling_changes_one_part_and_nothing_else(engine, chair, path):
    before = to_json(chair)
    for seed in range(5):
        new = engine.resample(chair, Resample([path], seed))
        assert new.sound
        assert outside(new, path) == outside(chair, path)
        assert to_json(new)["meshes"] != before["meshes"]
    assert to_json(chair) == before


def test_a_part_turns_from_one_piece_to_several_and_back(engine, chair):
    shape, kinds = chair, []
    for seed in range(25):
        shape = engine.resample(shape, Resample(["chair/back"], seed))
        kinds.append("s" if shape.root.paths()["chair/back"].children else "1")
    assert "1s" in "".join(kinds) and "s1" in "".join(kinds)
    assert shape.root.paths()["chair/back"].slot_box.corners == pytest.approx(
        chair.root.paths()["chair/back"].slot_box.corners
    )


def test_arms_change_together(engine):
    shapes = (engine.generate(Generate("chair", seed=seed)) for seed in range(30))
    armchair = next(shape for shape in shapes if "chair/arm_2" in shape.root.paths())
    new = engine.resample(armchair, Resample(["chair/arm_1"]))
    assert new.provenance["resampled"] == ["chair/arm_1", "chair/arm_2"]
    left, right = (
        concatenate([mesh for _, mesh in new.root.paths()[f"chair/arm_{n}"].placed_meshes()]) for n in (1, 2)
    )
    assert KDTree(left.vertices).query(right.vertices * [-1, 1, 1])[0].max() < 1e-6


def test_strength_runs_from_slight_to_anything(engine):
    chairs = list(engine.generate_many(Generate("chair", seed=seed) for seed in range(6)))

    def change(strength):
        shapes = [engine.resample(chair, Resample(["chair"], chair.seed, strength)) for chair in chairs]
        return np.mean(
            [
                chamfer(PointCloud(a.meshes()), PointCloud(b.meshes()))
                for a, b in zip(chairs, shapes, strict=True)
            ]
        )

    assert change(0.1) < 0.5 * change(1)


def test_locks_and_shape_only(engine, chair):
    new = engine.resample(chair, Resample(["chair"], locked=["chair/back"]))
    assert "chair/back" not in new.provenance["resampled"] and "chair/base" in new.provenance["resampled"]
    new = engine.resample(chair, Resample(["chair/base"], shape_only=True))
    assert list(new.root.paths()) == list(chair.root.paths())
    assert to_json(new)["meshes"] != to_json(chair)["meshes"]


def test_a_blend_moves_from_one_shape_to_the_other(engine):
    first, second = (
        engine.generate(Generate("table", seed=n, size=size))
        for n, size in enumerate([(0.6, 0.6, 0.8), (1.6, 0.8, 0.5)])
    )
    blends = [engine.blend(first, second, share) for share in (0, 0.5, 1)]
    assert all(shape.sound for shape in blends)
    distances = [chamfer(PointCloud(first.meshes()), PointCloud(shape.meshes())) for shape in blends]
    assert distances == sorted(distances)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"category": "dragon"}, "no category 'dragon'. Choose from: .*chair"),
        ({"category": "toilet", "generator": "parts"}, "Use the surface generator"),
        ({"category": "chair", "seed": -1}, "seed must be from 0"),
        ({"category": "chair", "size": (1, 1, float("nan"))}, "size in metres"),
    ],
)
def test_bad_requests_name_the_cause(engine, options, message):
    with pytest.raises(ShapewrightError, match=message):
        engine.generate(Generate(**options))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9] + b"flipped!!"), "checksum"),
    ],
)
def test_bad_weights_name_the_file(tmp_path, damage, message):
    damage(shutil.copytree(RESEARCH, tmp_path / "pack") / "part_trees.safetensors")
    with pytest.raises(ShapewrightError, match=f"part_trees.safetensors.*{message}"):
        Engine(tmp_path / "pack").generate(Generate("chair"))


def test_the_bundled_weights_are_small():
    sizes = [sum(path.stat().st_size for path in pack.iterdir()) for pack in RESEARCH.parent.iterdir()]
    assert max(sizes) < 45e6 and sum(sizes) < 80e6
