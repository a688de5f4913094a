"""The pattern book: every kind builds, is sound and real-sized, tells the truth, and moves freely."""

import re
from collections import Counter

import numpy as np
import pytest

from backend.components.sweep import Sweep
from backend.files import shape_json
from backend.geometry.box import rotation_matrix
from backend.geometry.solids import to_manifold
from backend.materials.palettes import PALETTES
from backend.parts.structure.symmetry import group_symmetric
from backend.pipeline.scoring import standing_scores
from backend.training.pattern_book import CATEGORIES, KINDS, STYLES, design

NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
SEAT_HEIGHTS = {
    "dining_chair": (0.43, 0.49),
    "office_chair": (0.42, 0.55),
    "armchair": (0.38, 0.48),
    "sofa": (0.38, 0.48),
    "bar_stool": (0.6, 0.82),
    "dining_bench": (0.42, 0.49),
}
HEIGHTS = {
    "dining_chair": (0.62, 1.1),
    "dining_table": (0.72, 0.78),
    "coffee_table": (0.33, 0.5),
    "writing_desk": (0.72, 0.78),
    "wardrobe": (1.75, 2.4),
    "sideboard": (0.7, 1.05),
    "bunk_bed": (1.45, 1.9),
    "bedside_cabinet": (0.45, 0.7),
    "floor_lamp": (1.35, 1.9),
    "table_lamp": (0.35, 0.75),
}


@pytest.fixture(scope="module")
def designs():
    return [design(seed, kind=kind, style=style) for kind in KINDS for seed, style in enumerate(STYLES)]


def test_the_book_is_broad(designs):
    assert {each.category for each in designs} == set(CATEGORIES) and len(CATEGORIES) == 11
    assert len(KINDS) >= 30 and len(STYLES) >= 8
    assert len({design(seed, "chair").root.structure() for seed in range(100)}) > 60


def test_a_seed_always_gives_the_same_design():
    first, again, other = design(7), design(7), design(8)
    assert [part.box.numbers for part in first.root.walk()] == [
        part.box.numbers for part in again.root.walk()
    ]
    assert first.captions == again.captions != other.captions


def test_styles_change_the_geometry():
    def legs(style):
        made = (design(seed, kind="dining_table", style=style) for seed in range(40))
        return [part for each in made for part in each.root.walk() if part.label == "leg"]

    def splayed(style):
        return np.mean([abs(part.box.axes[2, 2]) < 0.999 for part in legs(style)])

    assert splayed("mid_century") > 0.4 and splayed("shaker") < 0.25


@pytest.mark.parametrize(
    "asked", [{"category": "toilet"}, {"style": "gothic"}, {"category": "bed", "kind": "sofa"}]
)
def test_what_the_book_lacks_is_refused_by_name(asked):
    with pytest.raises(ValueError, match=list(asked.values())[-1]):
        design(0, **asked)


def test_trees_fit_the_networks(designs):
    for made in designs:
        for path, part in made.root.paths().items():
            assert path.count("/") <= 3 or part.label in ("handle", "pane"), path
            groups = Counter(child if child.twins is None else child.twins for child in part.children)
            assert len(groups) <= 8 and max(groups.values(), default=0) <= 14, path
            assert (part.geometry is not None) == (not part.children or part.label in ("door", "drawer")), (
                path
            )
            assert part.box.size.min() > 0.003, path
        assert all(part.material.texture for part in made.roles)
        assert made.attributes.style in PALETTES[made.palette].styles
        if made.category in ("chair", "stool", "bench", "sofa", "table", "desk"):
            assert f"{made.category}/base" in made.root.paths()


def test_twins_are_copies(designs):
    for made in designs:
        first = {}
        for part in made.root.walk():
            if part.twins is not None:
                twin = first.setdefault(part.twins, part)
                assert (twin.label, twin.geometry) == (part.label, part.geometry)
                assert np.abs(twin.box.size - part.box.size).max() < 1e-9


def test_cases_are_of_real_boards(designs):
    boards = [part for made in designs for part in made.root.walk() if part.label in ("door", "divider")]
    assert boards and all(0.016 <= round(part.box.size.min(), 6) <= 0.025 for part in boards)


def test_heights_are_real(designs):
    for made in designs:
        about = made.attributes
        low, high = HEIGHTS.get(about.kind, (0.2, 2.4))
        assert low <= about.size[2] <= high, about
        if about.kind in SEAT_HEIGHTS:
            low, high = SEAT_HEIGHTS[about.kind]
            seat = next(part for part in made.root.walk() if part.label == "seat")
            assert low <= about.seat_height <= high, about
            if seat.box.size[2] < 0.3:  # A taller one is a shell, with the back in it.
                assert seat.box.high[2] == pytest.approx(about.seat_height, abs=0.002)


def test_counts_and_captions_are_true(designs):
    nouns = {"leg": "legs", "drawer": "drawers", "door": "doors", "shelf": "shelves", "slat": "slats"}
    checked = 0
    for made in designs:
        labels, text = Counter(part.label for part in made.root.walk()), " ".join(made.captions)
        for label, plural in nouns.items():
            assert getattr(made.attributes, plural) == labels[label]
            for number in re.findall(rf"\b(\d+|{'|'.join(NUMBERS)}) (?:{plural}|{label})\b", text):
                assert labels[label] == (int(number) if number.isdigit() else NUMBERS.index(number)), text
                checked += 1
        assert not re.search("knobs|pulls|bow handles|bar handles", text) or labels["handle"], text
        assert not re.search(r"(with|and|,) (arms|armrests)", text) or labels["arm"], text
        assert "no arms" not in text or (labels["seat"] and not labels["arm"]), text
        assert "no handles" not in text or (labels["door"] + labels["drawer"] and not labels["handle"]), text
        assert "glass top" not in text or made.roles[made.root.paths()[f"{made.category}/top"]] == "glass"
    assert checked > 200


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_sound_and_within_its_budget(kind):
    made = design(0, kind=kind)
    meshes = made.meshes()
    assert sum(len(mesh.triangles) for mesh in meshes) < (8000 if kind == "dining_chair" else 30000)
    bounds = np.array([mesh.bounds for mesh in meshes])
    assert bounds[:, 0, 2].min() == pytest.approx(0, abs=0.003)
    assert bounds[:, 1].max(axis=0) - bounds[:, 0].min(axis=0) == pytest.approx(
        made.attributes.size, abs=0.06
    )
    scores = standing_scores(meshes)
    assert scores["pieces"] == 1 and scores["stands"]


def motion(joint, share):
    matrix, amount = np.eye(4), share * joint.limits[1] * np.array(joint.axis)
    if joint.type == "slide":
        matrix[:3, 3] = amount
    else:
        matrix[:3, :3] = rotation_matrix(amount)
        matrix[:3, 3] = joint.origin - matrix[:3, :3] @ joint.origin
    return matrix


def collisions(made, shares):
    """Return the pairs of labels that overlap when every joint is at each of these shares of its travel."""
    mover = {below: part for part in made.root.walk() if part.joint for below in part.walk()}
    meshes = dict(zip(made.roles, made.meshes(0.5), strict=True))
    found = []
    for share in shares:
        parts = list(meshes)
        posed = [
            meshes[p].transformed(motion(mover[p].joint, share)) if p in mover else meshes[p] for p in parts
        ]
        low, high = np.array([mesh.bounds for mesh in posed]).swapaxes(0, 1)
        near = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low) > 1e-5).all(axis=2)
        for a, b in np.argwhere(np.triu(near, 1)):
            movers = mover.get(parts[a]), mover.get(parts[b])
            # A swivel's plate is let into the seat that turns on it.
            apart = movers[0] is not movers[1] and not {parts[a].label, parts[b].label} & {
                "plate",
                "pedestal",
            }
            if apart and (to_manifold(posed[a]) ^ to_manifold(posed[b])).volume() > 1e-9:
                found.append((share, parts[a].label, parts[b].label))
    return found


@pytest.mark.parametrize("category", ["storage", "dresser", "night_stand", "desk"])
def test_joints_do_not_collide(category):
    moving = 0
    for seed in range(16 if category == "storage" else 4):
        made = design(seed, category)
        for part in made.root.walk():
            assert bool(part.joint) == (part.label in ("door", "drawer", "lid"))
            if part.joint:
                moving += 1
                assert np.abs(part.box.to_unit(np.array(part.joint.origin))).max() < 1.2
        assert collisions(made, [0, 0.05, 0.5, 1]) == []
    assert moving


def test_a_door_that_swung_inward_would_collide():
    assert collisions(design(0, kind="wall_cabinet"), [-0.2])


def test_doors_and_drawers_open_outward(designs):
    for made in designs:
        for part in made.root.walk():
            if part.label == "drawer" or (part.label == "door" and part.joint.type == "hinge"):
                assert (motion(part.joint, 1) @ [*part.box.centre, 1])[1] < part.box.centre[1] - 0.08


def test_an_office_chair_swivels_on_five_casters():
    for seed in range(4):
        made = design(seed, kind="office_chair")
        casters = [part for part in made.root.walk() if part.label == "caster"]
        assert len(casters) == 5 and len({part.twins for part in casters}) == 1
        assert made.root.paths()["chair/body"].joint.type == "swivel"
        assert collisions(made, [0.1, 0.37]) == []


def test_a_sweep_along_a_path_runs_where_the_path_does():
    sweep, bounds, line = Sweep.along(np.array([[0, 0], [0, 0.4], [0.3, 0.4]]), thickness=0.02, bend=0.05)
    assert bounds == pytest.approx(np.array([[-0.01, 0], [0.3, 0.41]]))
    points = sweep.mesh(np.array([0.02, *np.ptp(bounds, axis=0)])).vertices[:, 1:] + bounds.mean(axis=0)
    assert np.linalg.norm(points[:, None] - line, axis=2).min(axis=1).max() < 0.0115
    with pytest.raises(ValueError, match="too short"):
        Sweep.along(np.array([[0, 0], [0, 2], [0.5, 2], [0.5, 1.95]]))


def test_a_design_is_a_shape_that_a_file_can_hold():
    made = design(0, kind="sideboard")
    copy = shape_json.from_json(shape_json.to_json(made.shape()), "it")
    assert np.array([mesh.bounds for mesh in copy.meshes()]) == pytest.approx(
        np.array([mesh.bounds for mesh in made.shape().meshes()]), abs=1e-5
    )
    assert len(copy.meshes()) == len(made.roles) and any(part.joint for part in copy.root.walk())


def test_a_star_base_is_one_ring_to_the_networks():
    bases = (design(seed, kind="office_chair").root.paths()["chair/base"] for seed in range(4))
    assert all(any(each.ring > 1 for each in group_symmetric(base)) for base in bases)
