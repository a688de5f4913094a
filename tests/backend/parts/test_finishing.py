"""Finished cases, upholstery and joints from the shipped weights, on consecutive seeds."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import box, group, outside

from backend.components.bay import Carcass, Front, Tray
from backend.components.cushion import Cushion
from backend.components.loft import Loft
from backend.files.shape_json import from_json, to_json
from backend.finishing import fronts, upholstery
from backend.finishing.style import FinishStyle
from backend.geometry.box import Box, rotation_matrix
from backend.geometry.mesh import concatenate
from backend.geometry.solids import signed_volume, to_manifold
from backend.parts.assembly import meshing
from backend.pipeline.finishing import finished
from backend.requests import Generate, Resample
from backend.shape import Part


def motion(joint, fraction):
    amount, matrix = np.interp(fraction, (0, 1), joint.limits) * np.array(joint.axis), np.eye(4)
    if joint.type != "slide":
        matrix[:3, :3] = rotation_matrix(amount)
    matrix[:3, 3] = amount if joint.type == "slide" else joint.origin - matrix[:3, :3] @ joint.origin
    return matrix


def collisions(root, fractions=(0, 0.05, 0.3, 0.7, 1)):
    """The pairs that share more than a cubic millimetre, with all the joints equally far open."""
    joints = {part: top.joint for top in root.walk() if top.joint for part in top.walk()}
    solids = [
        (path, joints.get(part), to_manifold(part.mesh.transformed(part.matrix)))
        for path, part in root.paths().items()
        if part.mesh
    ]
    found = set()
    for fraction in fractions:
        posed = [
            (path, joint, solid.transform(motion(joint, fraction)[:3]) if joint else solid)
            for path, joint, solid in solids
        ]
        for (first, joint, a), (second, other, b) in itertools.combinations(posed, 2):
            if joint != other and (a ^ b).volume() > 1e-9:
                found.add((first, second))
    return found


def labelled(root, *labels):
    return {path: part for path, part in root.paths().items() if part.label in labels}


def finish(engine, root):
    """Finish a hand-made block-out."""
    resolution = meshing.Resolution(1, 0)
    for part in root.walk():
        part.name_children()
        part.geometry = None if part.children else Loft()
    meshing.build(root, [root], resolution)
    return finished(
        root, [root.label], engine.pack.category(root.label), FinishStyle.sample(0, 0), resolution
    )


@pytest.fixture(scope="module")
def cabinets(engine):
    return list(engine.generate_many(Generate("storage", seed=seed) for seed in range(12)))


def test_cases_are_boards_and_their_fronts_open_without_colliding(cabinets):
    for shape in cabinets:
        assert shape.sound and not collisions(shape.root)
        for path, part in shape.root.paths().items():
            if part.mesh and path.startswith(("storage/frame", "storage/interior")):
                assert 0.016 <= part.mesh.extents.min() <= 0.025
        for front in labelled(shape.root, "door", "drawer").values():
            assert front.children[-1].label == "handle" and front in shape.root.leaves()
            assert front.matrix[:3, 3] == pytest.approx(front.joint.origin)
            assert front.joint.type == {"door": "hinge", "drawer": "slide"}[front.label]
            assert 0.016 <= front.mesh.extents[1] <= 0.025
            if front.label == "door":
                assert front.joint.limits[1] > 1.2
            else:
                tray = front.children[0]
                assert signed_volume(tray.mesh) < 0.4 * tray.box.volume and front.joint.limits[1] > 0.1


@pytest.mark.parametrize(("count", "hinges"), [(1, "L"), (2, "LR"), (3, "LLR"), (4, "LRLR")])
def test_doors_in_a_row_open_from_the_middle_of_each_pair(count, hinges):
    doors = [np.array([[0.4 * index, 0, 0], [0.4 * (index + 1), 1, 1]]) for index in range(count)]
    face = np.array([doors[0][0], doors[-1][1]])
    assert "".join("LR"[fronts.hinge_side(door, doors, face)] for door in doors) == hinges


def test_a_solid_carcass_becomes_hollow_and_takes_a_drawer(engine):
    frame = group("frame", [Part("carcass", box((0, 0.02, 0.3), (0.5, 0.4, 0.6)))])
    front = group("front", [Part("drawer", box((0, -0.2, 0.3), (0.5, 0.07, 0.6)))])
    root = finish(engine, group("storage", [frame, front]))
    carcass, drawer = root.leaves()
    assert isinstance(carcass.geometry, Carcass) and isinstance(drawer.children[0].geometry, Tray)
    assert signed_volume(carcass.mesh) < 0.3 * carcass.box.volume and not collisions(root)


@pytest.mark.parametrize("seed", [0, 5])
def test_any_part_of_a_cabinet_is_resampled_in_its_style_and_nothing_else_changes(engine, cabinets, seed):
    shape = from_json(to_json(cabinets[seed]), "a file")

    def styles(root):
        return {part.geometry.style for part in labelled(root, "door", "drawer", "handle").values()}

    door = next(iter(labelled(shape.root, "door")))
    for path in (
        door,
        f"{door}/handle",
        *(f"storage/{part.name}" for part in shape.root.children),
        "storage",
    ):
        new = engine.resample(shape, Resample([path], seed=1))
        assert new.sound and not collisions(new.root, (0, 0.5, 1))
        assert styles(new.root) <= styles(shape.root)
        assert outside(new, *new.provenance["resampled"]) == outside(shape, *new.provenance["resampled"])
        assert not path.endswith("handle") or door in new.provenance["resampled"]
    locked = engine.resample(shape, Resample(["storage"], locked=[f"{door}/handle"], shape_only=True))
    assert door not in locked.provenance["resampled"] and not collisions(locked.root, (0, 1))


def test_a_blend_has_the_fronts_of_its_nearer_source(engine, cabinets):
    blend = engine.blend(cabinets[2], cabinets[5], 0.9)
    styles = {part.geometry.style for part in blend.root.walk() if isinstance(part.geometry, Front)}
    assert blend.sound and styles == {FinishStyle.sample(5, 0).front} and not collisions(blend.root)


@pytest.mark.parametrize(("category", "size"), [("storage", (0.9, 0.45, 1.2)), ("bed", (1.7, 2.1, 1.0))])
def test_a_size_includes_the_fittings_and_scales_no_thickness(engine, category, size):
    for shape in engine.generate_many(Generate(category, seed=seed, size=size) for seed in range(3)):
        assert concatenate(shape.meshes()).extents == pytest.approx(size, abs=1e-6)
        assert labelled(shape.root, "handle", "duvet", "shelf")
        for door in labelled(shape.root, "door").values():
            assert door.mesh.extents[1] == pytest.approx(fronts.THICKNESS, abs=1e-4)


def test_a_mattress_ends_in_the_middle_of_a_footboard_that_it_ran_through():
    mattress = Box(np.array([0, 0, 0.4]), np.array([1.5, 2.0, 0.3]))
    footboard = Box(np.array([0, -0.98, 0.3]), np.array([1.6, 0.04, 0.6]))
    platform = Box(np.array([0, 0, 0.24]), np.array([1.6, 2.0, 0.04]))
    cut = upholstery._inside_frame(mattress, [footboard, platform])
    assert cut.low == pytest.approx([-0.75, -0.98, 0.25]) and cut.high == pytest.approx(mattress.high)


def test_sofas_have_cushions_and_plain_boxes_have_no_fittings(engine):
    for seed in range(3):
        sofa = engine.generate(Generate("sofa", seed=seed))
        assert sum(isinstance(part.geometry, Cushion) for part in sofa.root.walk()) >= 3
    boxes = engine.generate(Generate("storage", look="boxes"))
    assert {len(mesh.faces) for mesh in boxes.meshes()} == {6}
    assert not any(part.joint for part in boxes.root.walk())


def test_a_chair_swivels_on_its_column_and_not_on_legs(engine):
    base = [
        Part("pedestal", box((0, 0, 0.02), (0.5, 0.5, 0.04))),
        Part("column", box((0, 0, 0.23), (0.05, 0.05, 0.42))),
    ]
    upper = [
        Part("seat", box((0, 0, 0.45), (0.45, 0.45, 0.1))),
        Part("back", box((0, 0.2, 0.7), (0.44, 0.04, 0.44))),
    ]
    root = finish(engine, group("chair", [group("base", base), *upper]))
    base, seat, back = root.children
    assert not base.joint and seat.joint == back.joint and seat.joint.type == "swivel"
    assert back.matrix[:3, 3] == pytest.approx(seat.joint.origin) and seat.joint.origin[:2] == (0, 0)
    assert base.box.high[2] == pytest.approx(0.4, abs=1e-4) and not collisions(root)

    base.children[1] = replace(base.children[1], label="leg")
    legged = finished(
        root,
        ["chair/base"],
        engine.pack.category("chair"),
        FinishStyle.sample(0, 0),
        meshing.Resolution(1, 0),
    )
    assert not any(part.joint for part in legged.walk())


@pytest.mark.parametrize(("category", "seed"), [("sofa", 4), ("storage", 0)])
def test_varying_only_the_shapes_again_and_again_moves_nothing(engine, category, seed):
    shape = first = engine.generate(Generate(category, seed=seed))
    for number in range(3):
        shape = engine.resample(shape, Resample([category], number, shape_only=True))
    assert list(shape.root.paths()) == list(first.root.paths())
    for old, new in zip(first.root.leaves(), shape.root.leaves(), strict=True):
        assert new.box.corners == pytest.approx(old.box.corners, abs=0.012)
