"""Adopting meshes that the tests build themselves, and varying the adopted designs."""

import io
import tarfile
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh

from backend.adoption import naming
from backend.adoption.cutting import halves
from backend.adoption.fitting import fit_loft, fit_piece, prefer
from backend.adoption.pieces import Piece
from backend.adoption.readers import READERS
from backend.adoption.symmetry import arrangement
from backend.adoption.tree import adopt
from backend.components import board, lathe, shell, sweep
from backend.components.bay import Carcass, Drawer, Front
from backend.components.cushion import Cushion
from backend.components.hardware import SIZES, Hardware
from backend.components.loft import STATIONS, Loft, plain_box
from backend.components.rolled_arm import RolledArm
from backend.errors import ShapewrightError
from backend.geometry import solids
from backend.geometry.box import Box, rotation_matrix
from backend.geometry.mesh import Mesh, concatenate
from backend.pipeline.scoring import standing_scores
from backend.training.artists.designs import Design, corpus_tree, load_designs
from backend.training.artists.exchanging import exchanged
from backend.training.artists.joining import made_sound, meshed
from backend.training.artists.sources import Source
from backend.training.artists.stretching import resized
from backend.training.artists.variations import variation
from bench.adoption import mean_distance


def placed(size, centre=(0, 0, 0), geometry=None, turn=(0, 0, 0)):
    box = Box(np.array(centre, float), np.array(size, float), rotation_matrix(np.array(turn, float)))
    return (geometry.mesh(box.size) if geometry else plain_box(box.size)).transformed(box.frame)


def legs(width, depth, height, geometry=None):
    corners = [(x * width / 2, y * depth / 2, height / 2) for x in (-1, 1) for y in (-1, 1)]
    return [placed((0.04, 0.04, height), corner, geometry) for corner in corners]


def chair():
    meshes = [*legs(0.4, 0.4, 0.43), placed((0.46, 0.46, 0.03), (0, 0, 0.44))]
    meshes += [placed((0.035, 0.03, 0.4), (x, 0.21, 0.65)) for x in (-0.2, 0.2)]
    meshes += [placed((0.03, 0.012, 0.4), (x, 0.21, 0.65)) for x in (-0.1, 0, 0.1)]
    return [*meshes, placed((0.45, 0.036, 0.07), (0, 0.21, 0.875))]


def armchair():
    arms = [placed((0.05, 0.42, 0.025), (x, 0, 0.66)) for x in (-0.21, 0.21)]
    return chair() + arms + [placed((0.025, 0.025, 0.21), (x, -0.18, 0.55)) for x in (-0.21, 0.21)]


def table():
    return [*legs(1.1, 0.7, 0.72, lathe.PRESETS["tapered leg"]), placed((1.2, 0.8, 0.03), (0, 0, 0.73))]


def star_table(arms):
    angles = 0.3 + 2 * np.pi * np.arange(arms) / arms
    feet = [
        placed((0.36, 0.03, 0.04), (0.18 * np.cos(a), 0.18 * np.sin(a), 0.02), turn=(0, 0, a)) for a in angles
    ]
    column = placed((0.08, 0.08, 0.7), (0, 0, 0.36), lathe.Lathe())
    return [*feet, column, placed((0.9, 0.9, 0.03), (0, 0, 0.72), board.Board(oval=1))]


def fused(meshes):
    return solids.union([concatenate([mesh]) for mesh in meshes])


def labels(part):
    return Counter(each.label for each in part.walk())


def labelled(root, label):
    return [part for part in root.walk() if part.label == label]


def surface(root):
    return concatenate([mesh for _, mesh in root.placed_meshes()])


TAPERED = Loft(2, 0.0, Loft().sections * (0.75 + 0.25 * STATIONS)[:, None, None])


@pytest.mark.parametrize(
    ("geometry", "size", "preferred", "fields"),
    [
        (TAPERED, (0.06, 0.06, 0.7), [], {"axis": 0, "roundness": 0.1, "sections": 0.06}),
        (lathe.PRESETS["turned leg"], (0.06, 0.06, 0.7), [], {"axis": 0, "block": 0.03}),
        (lathe.PRESETS["stretcher"], (0.4, 0.03, 0.03), [], {"axis": 0, "wall": 0}),
        (lathe.PRESETS["drum shade"], (0.35, 0.35, 0.25), [], {"wall": 0.001}),
        (
            sweep.PRESETS["tube frame"],
            (0.022, 0.5, 0.44),
            [],
            {"thickness": 0.003, "bend": 0.02, "roundness": 0},
        ),
        (sweep.PRESETS["cantilever"], (0.025, 0.55, 0.8), [], {"thickness": 0.003, "u": 0.15, "v": 0.15}),
        (sweep.PRESETS["rear leg"], (0.03, 0.13, 0.9), [], {"thickness": 0.005, "roundness": 0.2}),
        (board.Board(corner=0.1), (1.2, 0.8, 0.03), [], {"corner": 0.01, "bend": 0}),
        (board.Board(oval=1), (0.9, 0.9, 0.03), ["board"], {"oval": 0}),
        (board.Board(axis=1, bend="x"), (0.42, 0.06, 0.15), [], {"bend": 0, "thickness": 0.004}),
        (shell.Shell(curve=0.7, rake=0.25), (0.48, 0.5, 0.42), [], {"style": 0, "curve": 0.25}),
        (Cushion(corner=0.08), (0.6, 0.6, 0.14), ["cushion"], {"axis": 0, "corner": 0.015}),
        (RolledArm(), (0.24, 0.85, 0.55), ["rolled_arm", "cushion"], {"wall": 0.05, "overhang": 0.1}),
        (Front("shaker", 0.07), (0.45, 0.02, 0.7), ["front"], {"style": 0, "frame": 0.004, "relief": 0.001}),
        (Front("glazed"), (0.45, 0.02, 0.7), ["front"], {"style": 0, "frame": 0.004}),
        (Drawer(), (0.5, 0.4, 0.16), ["front", "drawer"], {}),
        (Carcass(0.022), (0.8, 0.4, 0.9), [], {"board": 0.001}),
        (Hardware("bar"), SIZES["bar"], ["pull"], {"style": 0}),
        (Hardware("knob"), SIZES["knob"], ["pull"], {"style": 0}),
        (Hardware("caster"), SIZES["caster"], ["caster"], {"style": 0}),
    ],
    ids=lambda value: getattr(value, "KIND", ""),
)
def test_each_kind_of_component_is_recovered(geometry, size, preferred, fields):
    fit = prefer(fit_piece(Piece(placed(size, (0.3, -0.2, 0.5), geometry)), 1.0), preferred)
    assert type(fit.geometry) is type(geometry)
    assert fit.close
    assert fit.box.size == pytest.approx(size, abs=0.001)
    for name, slack in fields.items():
        assert getattr(fit.geometry, name) == pytest.approx(getattr(geometry, name), abs=slack), name


def test_a_loft_is_fitted_to_a_round_leg_and_not_to_a_frame():
    leg = replace(TAPERED, roundness=1.0)
    found = fit_loft(leg.mesh(np.array([0.06, 0.06, 0.7]), 3)).geometry
    assert (found.axis, found.roundness) == (2, pytest.approx(1, abs=0.03))
    assert found.sections == pytest.approx(leg.sections, abs=0.02)
    assert fit_loft(placed((0.4, 0.03, 0.4), geometry=Carcass(back=0))).geometry is None


@pytest.mark.parametrize("seed", range(4))
def test_a_leaning_leg_gets_a_leaning_box(seed):
    turn = np.append(np.random.default_rng(seed).uniform(0.1, 0.3, 2), 0)
    box = Piece(placed((0.03, 0.04, 0.5), turn=turn)).box
    assert box.size == pytest.approx([0.03, 0.04, 0.5], abs=0.003)
    assert box.axes[:, 2] == pytest.approx(rotation_matrix(turn)[:, 2], abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_the_halves_of_a_ring_are_closed_and_share_its_volume(seed):
    ring = placed((0.3, 0.3, 0.2), geometry=lathe.Lathe(wall=0.02))
    normal = np.random.default_rng(seed).normal(size=3) * [1, 1, 3 * seed]
    for half in halves(ring, (normal / np.linalg.norm(normal), 0)):
        assert half.closed
        assert solids.signed_volume(half) == pytest.approx(solids.signed_volume(ring) / 2)


def test_a_chair_is_named_and_its_twins_share_a_code():
    root = adopt(armchair(), "chair")
    assert root.top_level() == "arm arm back base seat"
    assert labels(root.paths()["chair/base"]) == {"base": 1, "leg": 4}
    assert labels(root.paths()["chair/back"]) == {"back": 1, "post": 2, "slat": 3, "top_rail": 1}
    for label, expected in {"leg": "mirror", "post": "mirror", "rest": "mirror", "slat": "row"}.items():
        twins = labelled(root, label)
        assert twins[0].twins is not None
        assert len({(twin.twins, twin.geometry.code.tobytes(), twin.mesh) for twin in twins}) == 1
        assert arrangement([twin.box for twin in twins], root.box.centre) == expected
    assert mean_distance(concatenate(armchair()), surface(root)) < 0.0005


def test_a_mirror_twin_is_a_mirror_image():
    bent = Loft(2, 0.0, Loft().sections * 0.5 + (0.5 * STATIONS**3)[:, None, None])
    right = placed((0.09, 0.09, 0.7), (0.5, 0.3, 0.35), bent)
    left = right.transformed(np.diag([-1.0, 1, 1, 1]))
    first, second = labelled(adopt([left, right, table()[-1]], "table"), "leg")
    assert (first.box.mirrored, second.box.mirrored, first.mesh) == (True, False, second.mesh)
    assert mean_distance(left, first.mesh.transformed(first.matrix)) < 0.002


@pytest.mark.parametrize(("arms", "prepare"), [(3, list), (5, list), (5, fused)])
def test_a_star_base_is_radial(arms, prepare):
    root = adopt(prepare(star_table(arms)), "table")
    feet = labelled(root, "runner")
    assert (root.top_level(), len(feet), len({foot.mesh for foot in feet})) == ("base top", arms, 1)
    assert arrangement([foot.box for foot in feet], root.box.centre) == "radial"


def test_a_fused_chair_is_cut_into_its_members():
    (solid,) = fused(chair())
    root = adopt([solid], "chair")
    assert root.top_level() == "back base seat"
    assert (labels(root)["leg"], labels(root)["slat"]) == (4, 3)
    assert mean_distance(solid, surface(root)) < 0.001


def test_loose_triangles_wound_any_way_give_the_same_tree():
    mesh, random = concatenate(chair()), np.random.default_rng(0)
    faces = np.arange(mesh.faces.size).reshape(-1, 3)
    faces = np.where(random.random((len(faces), 1)) < 0.5, faces, faces[:, ::-1])
    soup = Mesh(mesh.vertices[mesh.faces.ravel()], random.permutation(faces))
    assert adopt([soup], "chair").structure() == adopt(chair(), "chair").structure()


def test_each_door_and_drawer_is_one_node_with_its_handle():
    meshes = [placed((0.9, 0.45, 0.9), (0, 0, 0.55), Carcass()), *legs(0.8, 0.35, 0.1)]
    meshes += [placed((0.44, 0.02, 0.66), (x, -0.235, 0.44), Front("shaker")) for x in (-0.223, 0.223)]
    meshes += [placed(SIZES["knob"], (x, -0.258, 0.6), Hardware()) for x in (-0.04, 0.04)]
    meshes += [placed((0.86, 0.45, 0.18), (0, -0.02, 0.88), Drawer())]
    meshes += [placed(SIZES["bar"], (0, -0.261, 0.88), Hardware("bar"))]
    root = adopt(meshes, "storage")
    assert [labels(root)[label] for label in ("door", "drawer", "handle", "leg")] == [2, 1, 3, 4]
    assert [labels(part)["handle"] for part in root.paths()["storage/front"].children] == [1, 1, 1]
    kinds = [
        root.paths()[f"storage/{path}"].geometry.KIND
        for path in ("frame", "front/drawer/box", "front/door_1/front")
    ]
    assert kinds == ["carcass", "drawer", "front"]


def test_what_nothing_fits_keeps_its_own_mesh():
    ball = trimesh.creation.icosphere(2, 0.07)
    spikes = np.random.default_rng(0).choice([0.15, 1], (len(ball.vertices), 1), p=[0.85, 0.15])
    urchin = Mesh(ball.vertices * spikes + [0, 0, 0.8], np.array(ball.faces))
    screw = placed((0.006, 0.006, 0.004), (0.5, 0.3, 0.745))
    kept = [leaf for leaf in adopt([*table(), urchin, screw], "table").leaves() if not leaf.geometry]
    assert len(kept) == 2
    for leaf in kept:
        own = screw if leaf.label == "trim" else urchin
        assert leaf.mesh.transformed(leaf.matrix).vertices == pytest.approx(own.vertices)


def test_bad_input_is_refused_by_name():
    with pytest.raises(ShapewrightError, match="Choose one of chair"):
        adopt(chair(), "piano")
    with pytest.raises(ShapewrightError, match="over the limit"):
        adopt([Mesh(np.eye(3), np.tile([0, 1, 2], (500_001, 1)))], "chair")
    with pytest.raises(ShapewrightError, match="no surface"):
        adopt([Mesh(np.zeros((3, 3)), np.array([[0, 1, 2]]))], "chair")
    with pytest.raises(ShapewrightError, match="not a number"):
        adopt([Mesh(np.full((3, 3), np.nan), np.array([[0, 1, 2]]))], "chair")


@pytest.mark.parametrize("category", naming.rules().categories)
def test_the_rules_of_each_category_are_whole(category):
    roles, layout = naming.rules().roles_of(category), naming.rules().categories[category]
    assert {kind for role in roles for kind in role.kinds} <= READERS.keys()
    assert {layout.deck, *layout.swaps} <= {role.group for role in roles}
    sheet = Mesh(np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]]), np.array([[0, 1, 2]]))
    assert len(adopt([sheet], category).leaves()) >= 1


@cache
def designs():
    sled = [placed((0.02, 0.44, 0.45), (x, 0, 0.225), sweep.PRESETS["sled"]) for x in (-0.22, 0.22)]
    plain = [*sled, placed((0.5, 0.48, 0.03), (0, 0, 0.46)), placed((0.44, 0.02, 0.36), (0, 0.22, 0.65))]
    meshes = {"armchair": armchair(), "sled": plain}
    return [
        Design(
            corpus_tree(each, "chair"), (Source(f"chair/train/{name}.obj", name, "", "CC0", name, "metres"),)
        )
        for name, each in meshes.items()
    ]


def is_sound(root):
    scores = standing_scores([mesh for _, mesh in meshed(root).placed_meshes()])
    return scores["pieces"] == 1 and scores["stands"]


def test_resizing_keeps_the_thickness_of_members():
    root = designs()[0].root
    size = root.box.size * [1.3, 0.9, 1.1]
    wide = resized(root, size)
    assert surface(meshed(wide)).extents == pytest.approx(size, abs=0.004)
    for before, after in zip(root.leaves(), wide.leaves(), strict=True):
        thin = before.box.size < 0.08
        assert after.box.size[thin] == pytest.approx(before.box.size[thin])
    assert len({leg.twins for leg in labelled(wide, "leg")} - {None}) == 1
    assert is_sound(wide)


@pytest.mark.parametrize("group", ["base", "back", "arm"])
def test_an_exchanged_group_is_the_donors_and_the_rest_stays(group):
    donor, host = (design.root for design in designs())
    root = made_sound(exchanged(host, donor, group))
    assert [labels(part) for part in labelled(root, group)] == [
        labels(part) for part in labelled(donor, group)
    ]
    assert root.paths()["chair/seat"].box.size == pytest.approx(host.paths()["chair/seat"].box.size)
    assert is_sound(root)


def test_variations_are_seeded_sound_and_credited():
    made = [variation(designs(), "chair", seed) for seed in range(6)]
    assert all(is_sound(design.root) for design in made)
    assert len({tuple(design.root.box.size) for design in made}) == 6
    assert any(len(design.sources) == 2 for design in made)
    assert variation(designs(), "chair", 3).root.box.numbers == made[3].root.box.numbers


def test_a_design_with_no_unit_gives_no_variation():
    design = designs()[0]
    source = Source(design.sources[0].file, "", "", "", "", "none")
    with pytest.raises(ShapewrightError, match="no sound variation"):
        variation([replace(design, sources=(source,))], "chair", 0)


def test_the_cache_holds_only_licensed_training_meshes(tmp_path):
    mesh = concatenate(table())
    text = (
        trimesh.Trimesh(mesh.vertices[:, [0, 2, 1]] * [1, 1, -1], mesh.faces).export(file_type="obj").encode()
    )
    files = ["table/train/ours.obj", "table/test/held_out.obj", "table/train/quaternius_house_Table.obj"]
    with tarfile.open(tmp_path / "meshes.tar.xz", "w:xz") as archive:
        for file in files:
            entry = tarfile.TarInfo(file)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
    rows = [
        "file\tname\tsource\tlicence\tauthor\tunit",
        *(f"{file}\tTable\tus\tCC0-1.0\tZoë\tmetres" for file in files),
    ]
    (tmp_path / "index.tsv").write_text("\n".join(rows), "utf-8")

    load_designs(tmp_path / "work", tmp_path)
    (design,) = load_designs(tmp_path / "work", tmp_path / "gone")
    assert design.sources == (Source(files[0], "Table", "us", "CC0-1.0", "Zoë", "metres"),)
    assert design.root.paths()["table/base/leg_1"].geometry.KIND == "lathe"
    assert mean_distance(mesh, surface(meshed(design.root))) < 0.001


def test_the_benchmarks_distance_is_exact_for_nested_boxes():
    assert mean_distance(placed((1, 1, 1)), placed((1.02, 1.02, 1.02))) == pytest.approx(0.01, rel=0.01)
