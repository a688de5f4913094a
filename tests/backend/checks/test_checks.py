import numpy as np
import pytest
import trimesh
from helpers import block, box, opened, table_meshes

from backend.checks import body
from backend.errors import ShapewrightError
from backend.geometry.mesh import Mesh, concatenate
from backend.pipeline.scoring import standing_scores as score
from backend.requests import Check


def subdivided(mesh):
    return Mesh(*trimesh.remesh.subdivide_to_size(mesh.vertices, mesh.triangles, 0.1))


def turned(mesh):
    return mesh.transformed(box((5, -3, 2), (1, 1, 1), (0, 0, 0.7)).frame)


FORMS = [lambda mesh: mesh, opened, subdivided, turned]


@pytest.mark.parametrize("form", FORMS)
def test_a_block_tips_where_trigonometry_says(form):
    scores = score([form(block((0, 0, 0.5), (0.3, 0.6, 1)))])
    assert scores["stands"]
    assert scores["tip_angle_deg"] == pytest.approx(np.degrees(np.arctan(0.3)), abs=0.5)
    assert scores["tip_force_n"] == pytest.approx(0.18 * 500 * 9.81 * 0.15, rel=0.03)


@pytest.mark.parametrize("form", FORMS)
def test_overlapping_solids_are_weighed_once(form):
    meshes = [form(block((0, 0, 0.5), (1, 1, 1))), form(block((0.5, 0, 0.5), (1, 0.5, 0.5)))]
    scores = score(meshes)
    assert scores["mass_kg"] == pytest.approx(1.125 * 500, rel=0.03)
    assert scores["pieces"] == 1


def test_solids_that_share_a_corner_in_a_soup_are_weighed_once():
    both = concatenate([block((0.5, 0.5, 0.5), (1, 1, 1)), block((0.4, 0.3, 0.7), (0.8, 0.6, 1.4))])
    soup = Mesh(both.vertices[both.faces].reshape(-1, 3), np.arange(both.faces.size).reshape(-1, 3))
    assert score([soup])["mass_kg"] == pytest.approx(500 * (1 + 0.8 * 0.6 * 0.4), rel=0.01)


def test_an_inside_out_solid_weighs_the_same():
    cube = block((0, 0, 0), (1, 1, 1))
    assert score([Mesh(cube.vertices, cube.faces[:, ::-1])])["mass_kg"] == pytest.approx(500)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("gap", "pieces"), [(0, 1), (0.0018, 1), (0.005, 2)])
def test_parts_touch_within_a_fifth_of_a_percent(form, gap, pieces):
    post, bar = block((0, 0, 0.5), (0.1, 0.1, 1)), block((0.2 + gap, 0, 0.5), (0.3, 0.02, 0.02))
    assert score([form(post), form(bar)])["pieces"] == pieces


def test_crossed_edges_touch_with_no_vertex_near():
    lower, upper = block((0, 0, 0), (1, 0.1, 0.1), (np.pi / 4, 0, 0)), (0.1, 1, 0.1)
    reach = 0.1 * np.sqrt(2)
    assert score([lower, block((0, 0, reach + 0.001), upper, (0, np.pi / 4, 0))])["pieces"] == 1
    assert score([lower, block((0, 0, reach + 0.006), upper, (0, np.pi / 4, 0))])["pieces"] == 2


@pytest.mark.parametrize("form", FORMS[:2])
def test_a_buried_part_is_not_loose(form):
    assert score([form(block((0, 0, 0), (1, 1, 1))), form(block((0, 0, 0), (0.2, 0.2, 0.2)))])["pieces"] == 1


def test_an_overhang_falls():
    scores = score([block((0, 0, 0.25), (0.1, 0.1, 0.5)), block((0.4, 0, 0.55), (1, 0.3, 0.1))])
    assert (scores["stands"], scores["tip_angle_deg"]) == (False, 0)


@pytest.mark.parametrize(("short", "stands"), [(0.004, True), (0.007, False)])
def test_a_leg_within_half_a_percent_is_on_the_floor(short, stands):
    legs = [block((-0.4, 0, 0.25), (0.05, 0.4, 0.5)), block((0.4, 0, 0.25 + short), (0.05, 0.4, 0.5))]
    assert score([*legs, block((0, 0, 0.52), (1, 0.5, 0.06))])["stands"] == stands


def test_what_cannot_be_scored_says_why(engine, monkeypatch):
    cube = block((0, 0, 0), (1, 1, 1))
    with pytest.raises(ShapewrightError, match="no faces"):
        score([Mesh(cube.vertices * 0, cube.faces)])
    with pytest.raises(ShapewrightError, match="not a number"):
        score([Mesh(cube.vertices * np.nan, cube.faces)])
    with pytest.raises(ShapewrightError, match="no material 'cheese'"):
        engine.check([cube], "cheese")
    with pytest.raises(ShapewrightError, match="30,000 separate shells"):
        score([Mesh(np.random.default_rng(0).random((90_000, 3)), np.arange(90_000).reshape(-1, 3))])
    monkeypatch.setattr(body, "MAX_FACES", 10)
    with pytest.raises(ShapewrightError, match="over the limit"):
        score([cube])


@pytest.mark.parametrize("form", FORMS[1:])
def test_no_verdict_depends_on_place_heading_or_tessellation(engine, form):
    plain, other = engine.check(table_meshes(0.04)), engine.check([form(mesh) for mesh in table_meshes(0.04)])
    for name in ("pieces", "tip_angle_deg", "first_frequency_hz", "deflection_mm", "physical", "geometric"):
        assert other[name] == pytest.approx(plain[name], rel=0.08), name
    assert other["safety_factor"] == pytest.approx(plain["safety_factor"], rel=0.15)


@pytest.mark.parametrize("accurate", [False, True])
def test_the_one_thin_leg_is_named_as_weakest(engine, accurate):
    *legs, top = table_meshes(0.06)
    legs[1] = table_meshes(0.015)[1]
    names = [f"table/leg_{number}" for number in range(4)] + ["table/top"]
    report = engine.checker.check([*legs, top], Check(accurate=accurate), 5000).named(names)
    assert (report.weakest, report.scores["weakest"]) == (1, "rear left leg")
    hot = report.marks["skin"][report.marks["heat"] > 0.7]
    assert np.abs(hot[:, :2] - [-0.5, 0.3]).max() < 0.12


def test_loose_parts_are_found_and_bear_nothing(engine):
    strays = [block((0, 0, 0.9), (0.1, 0.1, 0.1)), block((0.2, 0, 0.3), (0.01, 0.01, 0.01))]
    report = engine.checker.check([*table_meshes(0.05), *strays], Check())
    assert (report.scores["pieces"], report.scores["physical"], report.loose) == (3, 0, [5, 6])


@pytest.mark.parametrize(("degrees", "axis"), [(0.4, (1, 0)), (1, (1, 0)), (1, (0, -1)), (8, (0.6, 0.8))])
def test_a_tilted_shape_settles_onto_its_feet(engine, chair, degrees, axis):
    tilt = box((0, 0, 0), (1, 1, 1), np.radians(degrees) * np.array([*axis, 0])).frame
    level, tilted = (engine.inspect(chair, pose=pose) for pose in (None, tilt))
    assert "settled_deg" not in level.scores
    assert tilted.scores["settled_deg"] == pytest.approx(degrees, abs=0.1)
    for name in ("mass_kg", "tip_angle_deg", "tip_force_n"):
        assert tilted.scores[name] == pytest.approx(level.scores[name], rel=0.01), name
    assert tilted.marks["centre"][0] == pytest.approx(tilt[:3, :3] @ level.marks["centre"][0], abs=1e-6)


def test_what_would_topple_or_lean_does_not_settle(engine):
    tilt = box((0, 0, 0), (1, 1, 1), (np.radians(8), 0, 0)).frame
    assert not engine.check([block((0, 0, 0), (0.4, 0.1, 1)).transformed(tilt)])["stands"]
    legs = [block((-0.4, 0, 0.25), (0.05, 0.4, 0.5)), block((0.4, 0, 0.3), (0.05, 0.4, 0.4))]
    assert not engine.check([*legs, block((0, 0, 0.52), (1, 0.5, 0.06))])["stands"]


def test_materials_scale_as_their_constants_do(engine):
    pine, steel = (engine.check(table_meshes(0.04), name, load=0) for name in ("pine", "steel"))
    assert steel["mass_kg"] / pine["mass_kg"] == pytest.approx(7850 / 500, rel=1e-3)
    assert steel["first_frequency_hz"] / pine["first_frequency_hz"] == pytest.approx(
        (200 / 7850 * 500 / 9) ** 0.5, rel=1e-2
    )
    assert steel["physical"] == pine["physical"]


def test_damage_lowers_the_geometric_score(engine):
    whole = table_meshes(0.05)
    snapped = [block((0.5, 0.3, z), (0.05, 0.05, 0.3)) for z in (0.15, 0.56)]
    floaters = [block((x, 0.1, 0.3 + x / 4), (0.05, 0.04, 0.06), (x, 1, 0)) for x in (-0.3, 0.1, 0.3)]
    good, *bad = (
        engine.check(each)["geometric"]
        for each in (whole, [*whole[:3], *snapped, whole[4]], whole + floaters)
    )
    assert good > 0.5 > max(bad)


@pytest.mark.parametrize("seed", range(8))
def test_any_soup_of_triangles_gets_an_answer(engine, seed):
    random = np.random.default_rng(seed)
    vertices = random.normal(size=(3 + 5 * seed, 3)) * np.exp(random.normal(size=3)) * [1, 1, seed % 4 > 0]
    scores = engine.check(
        [Mesh(vertices, np.array([random.permutation(len(vertices))[:3] for _ in range(1 + 4 * seed)]))]
    )
    assert all(np.isfinite(value) and value >= 0 for value in scores.values() if isinstance(value, float))
