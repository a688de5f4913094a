import numpy as np
import pytest
import trimesh
from helpers import block, box

from backend.checks import body
from backend.checks.scores import score
from backend.errors import ShapewrightError
from backend.geometry.mesh import Mesh


def opened(mesh):
    """With a triangle gone, and the rest wound at random."""
    faces = mesh.triangles[1:].copy()
    flip = np.random.default_rng(0).random(len(faces)) < 0.5
    faces[flip] = faces[flip, ::-1]
    return Mesh(mesh.vertices, faces)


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


@pytest.mark.parametrize("form", FORMS)
def test_overlapping_solids_are_weighed_once(form):
    meshes = [form(block((0, 0, 0.5), (1, 1, 1))), form(block((0.5, 0, 0.5), (1, 0.5, 0.5)))]
    scores = score(meshes, "steel")
    assert scores["mass_kg"] == pytest.approx(1.125 * 7850, rel=0.03)
    assert scores["pieces"] == 1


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


def test_what_cannot_be_scored_says_why(monkeypatch):
    cube = block((0, 0, 0), (1, 1, 1))
    with pytest.raises(ShapewrightError, match="no faces"):
        score([Mesh(cube.vertices * 0, cube.faces)])
    with pytest.raises(ShapewrightError, match="not a number"):
        score([Mesh(cube.vertices * np.nan, cube.faces)])
    with pytest.raises(ShapewrightError, match="no material 'cheese'"):
        score([cube], "cheese")
    monkeypatch.setattr(body, "MOST_FACES", 10)
    with pytest.raises(ShapewrightError, match="over the limit"):
        score([cube])
