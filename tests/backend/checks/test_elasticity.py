"""Against beam theory, and against CalculiX."""

import shutil

import numpy as np
import pytest
from helpers import block, box, opened, table_meshes
from scipy import sparse

from backend.checks.body import Body
from backend.checks.fem import rays
from backend.checks.fem.cholesky import CholeskyFactor
from backend.checks.fem.elasticity import ElasticBody, stress, von_mises
from backend.checks.fem.volume_mesh import VolumeMesh
from backend.checks.fem.worst_case import worst_stress
from backend.checks.learned import physical
from backend.geometry.mesh import Mesh
from bench import calculix

TURNS = [(0, 0, 0), (0, 0, 0.5), (0.3, 0.5, 0.7), (0, np.pi / 4, 0)]
STEEL_SOUND = np.sqrt(200e9 / 7850)


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("size", [(2, 0.06, 0.04), (1, 0.006, 0.005), (1, 0.25, 0.004)])
def test_a_beam_rings_as_theory_says(engine, size, turn):
    theory = 4.730**2 / (2 * np.pi * size[0] ** 2) * STEEL_SOUND * size[2] / np.sqrt(12)
    scores = engine.check([block((1, 2, 3), size, turn)], "steel")
    assert scores["first_frequency_hz"] == pytest.approx(theory, rel=0.03)


def test_a_beam_that_cannot_be_closed_rings_alike(engine):
    beam, label = (
        block((0, 0, 0), (1, 0.06, 0.04)),
        Mesh(np.array([[0, 0, 0.02], [0.01, 0, 0.02], [0, 0, 0.03]]), np.array([[0, 1, 2]])),
    )
    assert not Body.of([beam, label]).closed
    sound, messy = (engine.check(meshes)["first_frequency_hz"] for meshes in ([beam], [beam, label]))
    assert messy == pytest.approx(sound, rel=0.03)


def test_an_open_and_doubled_beam_rings_alike(engine):
    beam = block((0, 0, 0), (1, 0.03, 0.02), TURNS[2])
    doubled = Mesh(beam.vertices, np.tile(opened(beam).faces, (2, 1)))
    sound, *others = (engine.check([mesh])["first_frequency_hz"] for mesh in (beam, opened(beam), doubled))
    assert others == pytest.approx([sound] * 2, rel=0.05)


@pytest.mark.parametrize("max_elements", [100, 360, 1000])
@pytest.mark.parametrize("turn", TURNS)
def test_a_cantilever_bends_as_theory_says_on_any_grid(turn, max_elements):
    width, depth = 0.03, 0.015
    along, _, down = box((0, 0, 0), (1, 1, 1), turn).axes.T
    body = ElasticBody(VolumeMesh.of(block((0, 0, 0), (1, width, depth), turn), True, max_elements))
    place = body.mesh.surface_points.points @ along
    tip, root = np.flatnonzero(place > 0.4999), np.flatnonzero(place < -0.4999)
    force = np.kron(body.mesh.interpolation_matrix(tip).mean(axis=0), down)
    # The wall holds the end face's mean position and mean rotation.
    arms = body.mesh.surface_points.points[root] - body.mesh.surface_points.points[root].mean(axis=0)
    motions = np.concatenate(
        [np.tile(np.eye(3), (len(root), 1, 1)), np.cross(np.eye(3), arms[:, None])], axis=1
    )
    wall = sparse.kron(body.mesh.interpolation_matrix(root), np.eye(3)).T @ motions.transpose(
        0, 2, 1
    ).reshape(-1, 6)
    moved = body.supported(force, wall / np.linalg.norm(wall, axis=0))
    assert force @ moved == pytest.approx(4 / (width * depth**3), rel=0.05)
    middle = np.flatnonzero(np.abs(place) < 0.01)
    highest = np.percentile(von_mises(stress(body.slopes(middle), moved[:, None])), 90)
    assert highest == pytest.approx(3 / (width * depth**2), rel=0.1)


def test_a_loaded_plank_sags_and_breaks_as_theory_says(engine):
    span, width, depth, force = 1.56, 0.3, 0.02, 40 * 9.81
    feet = [block((side * span / 2, 0, 0.01), (0.012, width, 0.021)) for side in (-1, 1)]
    scores = engine.check([block((0, 0, 0.03), (1.58, width, depth)), *feet], "pine", load=40)
    weight, inertia, patch = 500 * 9.81 * span * width * depth, width * depth**3 / 12, 0.45
    # The factor of 0.93 is for a load that is spread over the patch.
    sag = (0.93 * force / 48 + 5 * weight / 384) * span**3 / (9e9 * inertia)
    moment = force * (span / 4 - patch / 8) + weight * span / 8
    assert scores["deflection_mm"] == pytest.approx(1000 * sag, rel=0.1)
    assert scores["safety_factor"] == pytest.approx(40e6 * inertia / (moment * depth / 2), rel=0.1)


def test_two_slats_in_one_cell_bend_apart(engine):
    prongs = [block((0.02, 0, z), (0.96, 0.05, 0.008)) for z in (-0.02, 0.02)]
    fork = engine.check([*prongs, block((-0.48, 0, 0), (0.06, 0.05, 0.048))], "steel")
    cantilever = 1.875**2 / (2 * np.pi * 0.95**2) * STEEL_SOUND * 0.008 / np.sqrt(12)
    assert fork["first_frequency_hz"] == pytest.approx(cantilever, rel=0.1)


def test_the_worst_load_on_a_beam_is_near_three_point_bending():
    width, depth = 0.04, 0.02
    body = physical.analysed(Body.of([block((0, 0, 0), (1, width, depth))]), physical.FAST)
    stresses = worst_stress(body, body.probes)
    # Half of the unit force pushes in the middle, and a quarter at each end; it may not be at a point.
    assert 0.75 < physical.peak(stresses) / (1 / 8 * 6 / (width * depth**2)) < 1.05
    assert np.abs(body.mesh.surface_points.points[body.probes[stresses.argmax()], :2]).max() < 0.15


@pytest.mark.parametrize("seed", range(5))
def test_chords_add_up_to_the_volume(seed):
    random = np.random.default_rng(seed)
    size = np.exp(random.uniform(-5, 0, 3))
    found = rays.chords(block(random.normal(size=3), size, random.normal(size=3)), True, 20_000)
    assert np.linalg.norm(np.diff(found.ends, axis=1), axis=2).sum() * found.spacing**2 == pytest.approx(
        size.prod(), rel=0.02
    )


@pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX")
def test_eigenvalues_agree_with_calculix_on_the_same_cells_and_elements(tmp_path):
    cell = 1 / 15
    legs = [
        block((x * 7 * cell, y * 4.5 * cell, 4.5 * cell), (cell, cell, 9 * cell))
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    body = physical.analysed(Body.of([*legs, block((0, 0, 9.5 * cell), (1, 10 * cell, cell))]), physical.FAST)
    mesh = body.mesh
    assert len(mesh.cell) == 15 * 10 + 4 * 9
    calculix.write_job(mesh, tmp_path)
    assert body.modes[0] == pytest.approx(calculix.eigenvalues(tmp_path), rel=0.02)


@pytest.mark.parametrize("accurate", [False, True])
def test_thinner_legs_score_lower(engine, accurate):
    rows = [engine.check(table_meshes(leg), accurate=accurate) for leg in (0.08, 0.04, 0.02, 0.01, 0.005)]
    assert (np.diff([row["physical"] for row in rows]) < 0).all()
    assert rows[0]["physical"] > 0.7 > 0.3 > rows[-1]["physical"]


def test_nested_dissection_solves_as_a_dense_solver_does():
    mesh = physical.analysed(Body.of(table_meshes(0.1)), 60).mesh
    random = np.random.default_rng(0)
    roots = random.normal(size=(len(mesh.nodes), 20, 3, 70))
    blocks, dense = np.einsum("eaik,ebjk->eabij", roots, roots), np.zeros((mesh.positions.size,) * 2)
    for nodes, root in zip(mesh.nodes, roots.reshape(-1, 60, 70), strict=True):
        unknowns = (3 * nodes[:, None] + np.arange(3)).ravel()
        dense[np.ix_(unknowns, unknowns)] += root @ root.T
    expected = random.normal(size=(len(dense), 3))
    assert CholeskyFactor(blocks, mesh.nodes, mesh.cell).solve(dense @ expected) == pytest.approx(expected)
