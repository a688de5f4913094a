"""Components give sound, true-sized meshes for any code and any box."""

from dataclasses import replace
from importlib import import_module

import manifold3d
import numpy as np
import pytest
from scipy.spatial import KDTree

from backend.components import board, cushion, hardware, lathe, shell, sweep
from backend.components.bay import Carcass, Drawer, Front
from backend.components.board import Board
from backend.components.duvet import Duvet
from backend.components.kinds import KINDS
from backend.components.lathe import Lathe
from backend.components.loft import STATIONS, Loft, plain_box
from backend.components.sweep import Sweep
from backend.geometry import shells, solids
from backend.geometry.box import Box

pytestmark = pytest.mark.usefixtures("installed")  # Starts Blender, whose mathutils finds crossings.

PRESETS = [each for module in (board, cushion, lathe, shell, sweep) for each in module.PRESETS.values()]
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def cases(kind, count, seed=0):
    """Yield wild, uniform, nearly usual and blended codes, in boxes from 5 mm to 2.5 m a side."""
    rng = np.random.default_rng(seed)
    usual = [each.code for each in [kind(), *PRESETS] if type(each) is kind]
    for index in range(count):
        first, second = (usual[at] for at in rng.integers(len(usual), size=2))
        code = [
            rng.normal(size=len(first)) * 10.0 ** rng.choice([0, 1, 300]),
            rng.uniform(-1, 1, len(first)),
            first + rng.normal(0, 0.15, len(first)),
            first + rng.random() * (second - first),
        ][index % 4]
        size = np.exp(rng.uniform(np.log(0.005 if index % 3 == 0 else 0.1), np.log(2.5), 3))
        yield kind.from_code(code), size, rng.choice([0.5, 1, 1, 2])


def crossings(mesh):
    """Count the pairs of triangles of one shell that cut each other and share no vertex."""
    count = 0
    for piece in shells.split(mesh):
        tree = import_module("mathutils.bvhtree").BVHTree.FromPolygons(
            (piece.vertices / piece.extents).tolist(), piece.triangles.tolist()
        )
        pairs = piece.triangles[np.array(tree.overlap(tree), int).reshape(-1, 2)]
        count += (pairs[:, 0, :, None] != pairs[:, 1, None]).all(axis=(1, 2)).sum()
    return count


def uv_areas(mesh):
    a, b, c, d = mesh.uvs.transpose(1, 2, 0)
    return ((c - a)[0] * (d - b)[1] - (c - a)[1] * (d - b)[0]) / 2


def volume(component, *size):
    return solids.signed_volume(component.mesh(np.array(size)))


def spans(mesh, axis, point):
    """Return the lengths of solid along a line through the point, from low to high."""
    size = np.where(np.arange(3) == axis, 10, 1e-5)
    probe = manifold3d.Manifold.cube(size, center=True).translate(point)
    boxes = sorted(piece.bounding_box() for piece in (solids.to_manifold(mesh) ^ probe).decompose())
    return [box[axis + 3] - box[axis] for box in sorted(boxes, key=lambda box: box[axis])]


@every_kind
def test_any_code_fills_any_box_with_a_sound_solid(kind):
    for component, size, detail in cases(kind, 24):
        mesh = component.mesh(size, detail)
        assert mesh.faces.shape[1] == 4 and mesh.closed
        assert np.allclose(mesh.bounds, [-size / 2, size / 2], atol=1e-9)
        assert mesh.areas.min() > 1e-14
        assert mesh.uvs.shape == (*mesh.faces.shape, 2) and np.isfinite(mesh.uvs).all()
        assert mesh.flat.shape == (len(mesh.faces),)
        assert all(solids.to_manifold(piece).volume() > 0 for piece in shells.split(mesh))
        assert crossings(mesh) == 0, (component, size, detail)


@every_kind
def test_a_code_has_one_length_and_survives_a_round_trip(kind):
    for component, _, _ in cases(kind, 8):
        assert component.code.shape == kind().code.shape
        assert np.allclose(kind.from_code(component.code).code, component.code)
    for wrong in (kind().code[:-1], np.append(kind().code, 0)):
        with pytest.raises(ValueError):
            kind.from_code(wrong)


def test_presets_equal_their_codes():
    assert all(type(each).from_code(each.code) == each for each in PRESETS)


@every_kind
def test_uvs_are_in_metres_and_do_not_overlap(kind):
    mesh = kind().mesh(np.array([0.6, 0.5, 0.3]))
    areas = uv_areas(mesh)
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(mesh.areas.sum(), rel=0.15)
    covered = manifold3d.CrossSection(list(mesh.uvs)).area()
    assert covered == pytest.approx(areas.sum(), rel=1e-4)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("longest", range(3))
def test_grain_runs_along_the_longest_side(axis, longest):
    size = np.roll([0.8, 0.1, 0.04], longest)
    for mesh in (Loft(axis).mesh(size), plain_box(size), Board(axis).mesh(size)):
        along, v = np.ptp(mesh.vertices[mesh.faces][..., longest], axis=1), np.ptp(mesh.uvs[..., 1], axis=1)
        assert (along > 0.6).sum() >= 4
        assert np.allclose(v[along > 0.6], along[along > 0.6], rtol=0.03)


def test_volumes_are_those_of_the_true_solids():
    assert len(plain_box(np.ones(3)).faces) == 6
    assert solids.signed_volume(plain_box(np.array([1, 2, 3.0]))) == pytest.approx(6)
    assert volume(Loft(), 0.4, 0.3, 0.2) == pytest.approx(0.024 - 4 * 0.9 * 0.0025**2 / 2, rel=1e-5)
    for cylinder in (Loft(2, 1.0), Lathe(), Board(oval=1)):
        assert volume(cylinder, 0.4, 0.4, 0.1) == pytest.approx(np.pi * 0.2**2 * 0.1, rel=0.012)
    cone = Lathe.through((0, 1), (1, 0.5))
    assert volume(cone, 0.4, 0.4, 0.6) == pytest.approx(np.pi * 0.2 * (0.04 + 0.02 + 0.01), rel=0.02)
    assert volume(Carcass(), 0.8, 0.4, 1.0) == pytest.approx(0.32 - 0.764 * 0.392 * 0.964, rel=0.002)
    assert volume(Front("glazed"), 0.4, 0.02, 0.6) == pytest.approx(0.02 * (0.24 - 0.28 * 0.48), rel=0.01)
    length = 2 * 0.39 + 0.48 - 2 * 0.06 * (2 - np.pi / 2)
    assert volume(Sweep(thickness=0.02), 0.02, 0.5, 0.4) == pytest.approx(np.pi * 1e-4 * length, rel=0.04)


@pytest.mark.parametrize("scale", [1, 2.5])
def test_thicknesses_do_not_scale_with_the_box(scale):
    size = scale * np.array([0.5, 0.4, 0.3])
    near = {"abs": 3e-4}
    assert spans(Carcass().mesh(size), 0, [0, 0, 0]) == pytest.approx([0.018, 0.018])
    assert spans(Carcass().mesh(size), 1, [0, 0, 0]) == pytest.approx([0.008])
    assert Carcass().cavity(size).size == pytest.approx(size - [0.036, 0.008, 0.036])
    assert spans(Drawer().mesh(size), 0, [0, 0, 0]) == pytest.approx([0.012, 0.012])
    assert spans(Drawer().mesh(size), 1, [0, 0, size[2] / 2 - 0.01]) == pytest.approx([0.018])
    assert spans(Front("glazed").mesh(size * [1, 0, 1] + [0, 0.02, 0]), 0, [0, 0, 0]) == pytest.approx(
        [0.06] * 2
    )
    assert spans(Sweep().mesh(size * [0, 1, 1] + [0.022, 0, 0]), 1, [0, 0, 0]) == pytest.approx(
        [0.022] * 2, **near
    )
    assert spans(Board(bend="x").mesh(size * [1, 1, 0.2]), 2, [0, 0, 0]) == pytest.approx([0.018], **near)
    assert spans(Lathe(wall=0.003).mesh(size), 0, [0, 0, 0]) == pytest.approx([0.003] * 2, **near)
    assert spans(shell.Shell().mesh(size), 2, [0, -0.2 * size[1], 0]) == pytest.approx([0.009], **near)
    top = Loft().mesh(size).vertices
    assert size[0] / 2 - top[top[:, 2] > size[2] / 2 - 1e-9, 0].max() == pytest.approx(0.0025)


@pytest.mark.parametrize("axis", range(3))
def test_a_symmetric_loft_has_a_symmetric_mesh(axis):
    for loft, size, detail in cases(Loft, 12):
        vertices = loft.symmetric(axis).mesh(size, detail).vertices
        mirrored = vertices * np.where(np.arange(3) == axis, -1, 1)
        assert KDTree(vertices).query(mirrored)[0].max() < 1e-9


def test_a_loft_follows_its_sections():
    sections = (0.75 + 0.25 * STATIONS)[:, None, None] * np.array([[-1, 1], [-1, 1]])
    loft = Loft.from_code(Loft(2, 0.0, sections).code)
    assert np.array_equal(loft.sections, sections)
    assert spans(loft.mesh(np.array([0.04, 0.04, 0.4])), 0, [0, 0, 0]) == pytest.approx([0.03], rel=0.005)


def test_slots_go_through_a_board():
    assert solids.to_manifold(Board(slots=3).mesh(np.array([0.4, 0.3, 0.02]))).genus() == 3


def test_a_duvet_hides_the_mattress_that_it_lies_on():
    mattress = Box(np.array([0, 0, 0.4]), np.array([1.5, 2.0, 0.24]))
    box = Duvet().over(mattress)
    duvet = Duvet().mesh(box.size).transformed(box.frame)
    under = cushion.PRESETS["mattress"].mesh(mattress.size).transformed(mattress.frame)
    assert len(spans(duvet, 0, [0, 0, 0.4])) == 2 and len(spans(duvet, 1, [0, 0, 0.4])) == 1
    assert (solids.to_manifold(duvet) ^ solids.to_manifold(under)).volume() < 0.02 * solids.signed_volume(
        duvet
    )


def test_pieces_stay_within_their_triangle_budgets():
    def triangles(*parts):
        return sum(count * len(part.mesh(np.array(size)).triangles) for count, part, size in parts)

    turned, soft = lathe.PRESETS, cushion.PRESETS
    windsor = triangles(
        (4, turned["baluster"], (0.04, 0.04, 0.43)),
        (4, turned["stretcher"], (0.4, 0.025, 0.025)),
        (10, turned["spindle"], (0.018, 0.018, 0.45)),
        (1, board.PRESETS["saddle seat"], (0.46, 0.43, 0.038)),
        (1, board.PRESETS["crest rail"], (0.46, 0.06, 0.1)),
    )
    sofa = triangles(
        (3, soft["seat"], (0.62, 0.62, 0.15)),
        (3, replace(soft["buttoned back"], piping=0.004), (0.62, 0.16, 0.48)),
        (2, soft["arm"], (0.18, 0.9, 0.55)),
        (2, soft["frame"], (1.9, 0.85, 0.2)),
        (4, hardware.Hardware("caster"), hardware.SIZES["caster"]),
    )
    assert windsor < 8000 and sofa < 30000
