import numpy as np
import pytest
import torch
from helpers import block, box

from backend.components.loft import Loft, plain_box
from backend.geometry import voxels
from backend.geometry.box import Box, rotation_matrix, rotation_vector
from backend.geometry.mesh import Mesh, sample_surface
from backend.geometry.solids import signed_volume, to_manifold, volume_and_centre
from backend.surface import field, meshing
from backend.surface.sharpening import sharpened


def random_loft(seed):
    random = np.random.default_rng(seed)
    sections = Loft().sections + random.normal(0, 0.15, Loft().sections.shape).cumsum(axis=0) / 2
    return Loft(seed % 3, random.random(), sections).tidied()


@pytest.mark.parametrize("seed", range(12))
def test_a_loft_is_closed_quads_that_fill_the_box(seed):
    size = np.array([0.2, 0.5, 0.9])
    mesh = random_loft(seed).mesh(size)
    assert mesh.faces.shape[1] == 4
    assert to_manifold(mesh).volume() > 0
    assert mesh.bounds == pytest.approx(np.array([-size, size]) / 2)
    flat = np.pad(mesh.uvs.reshape(-1, 2), ((0, 0), (0, 1)))
    areas = Mesh(flat, np.arange(len(flat)).reshape(-1, 4)).area_vectors[:, 2]
    assert np.abs(areas).sum() == pytest.approx(mesh.areas.sum(), rel=0.25)  # UVs are in metres.


@pytest.mark.parametrize("axis", range(3))
def test_a_flipped_loft_is_the_mirror_image(axis):
    loft, points = random_loft(4), np.random.default_rng(0).uniform(-1, 1, (500, 3))
    mirrored = points * np.where(np.arange(3) == axis, -1, 1)
    assert (loft.flipped(axis).contains(mirrored) == loft.contains(points)).all()


def test_a_cylinder_has_its_volume_and_detail_adds_faces():
    coarse, fine = (Loft(2, 1.0).mesh(np.ones(3), detail) for detail in (1, 3))
    assert signed_volume(fine) == pytest.approx(np.pi / 4, rel=0.003)
    assert len(fine.faces) > 2 * len(coarse.faces)
    assert len(plain_box(np.ones(3)).faces) == 6


@pytest.mark.parametrize("seed", range(8))
def test_box_forms_agree(seed):
    random = np.random.default_rng(seed)
    first = box(random.normal(size=3), random.uniform(0.1, 1, 3), random.normal(size=3))
    mirrored = first.transformed(np.diag([-1.0, 1, 1, 1]))
    assert Box.from_numbers(mirrored.numbers, mirrored.mirrored).corners == pytest.approx(
        first.corners * [-1, 1, 1]
    )
    upright = mirrored.upright()
    assert np.sort(upright.corners, axis=0) == pytest.approx(np.sort(mirrored.corners, axis=0))
    assert rotation_matrix(rotation_vector(upright.axes)) == pytest.approx(upright.axes)


def test_samples_follow_area():
    points, _ = sample_surface(block((0, 0, 0), (1, 1, 4)), 9000)
    assert np.mean(np.abs(points[:, 2]) > 1.9999) == pytest.approx(2 / 18, abs=0.005)


def test_a_box_with_no_underside_becomes_a_solid():
    cube = block((16, 16, 16), (21, 21, 21))
    lid = Mesh(cube.vertices, cube.faces[cube.vertices[cube.faces, 2].max(axis=1) > 16])
    assert voxels.fill(voxels.shell(lid, 32), voxels.VIEWS_FROM_ABOVE_FLOOR)[7:25, 7:25, 8:25].all()


def test_only_thin_members_are_thickened():
    solid = np.zeros((24, 24, 24), bool)
    solid[2:10, 2:10, 2:10] = solid[18, 18, 2:20] = True
    assert voxels.thicken(solid).sum() == 8**3 + 9 * 20


def test_the_field_reproduces_a_plane_and_its_contour_closes_at_the_walls():
    heights = (torch.arange(16) + 0.5) / 16
    values = field.evaluate((100 * (0.4 - heights)).expand(1, 16, 16, 16), 40)[0].numpy()
    mesh = meshing.contour(values)
    assert mesh.bounds == pytest.approx(np.array([[0, 0, 0], [1, 1, 0.4]]), abs=0.003)
    assert to_manifold(mesh).volume() == pytest.approx(0.4, rel=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_a_mirrored_half_is_the_whole_contour(seed):
    """The fields are rough, so that every kind of cell lies on the mirror."""
    right = torch.randn(1, 6, 12, 12, generator=torch.Generator().manual_seed(seed))
    coefficients, cpu = torch.cat([right.flip(1), right], dim=1), torch.device("cpu")
    whole, half = (meshing.contour(field.evaluate(coefficients, 48, h)[0].numpy(), h) for h in (False, True))
    assert signed_volume(meshing.mirrored(half)) == pytest.approx(signed_volume(whole), rel=1e-3)
    sharp = meshing.mirrored(sharpened(half, cpu, half=True))
    assert sharp.closed and to_manifold(sharp).genus() == to_manifold(whole).genus()
    volume, centre = volume_and_centre(sharp)
    assert volume == pytest.approx(signed_volume(sharpened(whole, cpu)), rel=0.01)
    assert centre[0] == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(4))
def test_closed_means_that_each_edge_is_run_once_each_way(seed):
    mesh = random_loft(seed).mesh(np.ones(3))
    faces = np.random.default_rng(seed).permutation(mesh.triangles)
    assert Mesh(mesh.vertices, faces).closed
    for spoiled in (faces[1:], faces[2:], [faces[0, ::-1], *faces[1:]], [*faces, *faces], [*faces, faces[0]]):
        assert not Mesh(mesh.vertices, np.array(spoiled)).closed


def test_volume_and_centre_of_a_pyramid():
    vertices = np.array([[0, 0, 0], [2, 0, 0], [0, 3, 0], [0, 0, 4.0]]) + np.array([5, 6, 7])
    volume, centre = volume_and_centre(Mesh(vertices, np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])))
    assert volume == pytest.approx(4) and centre == pytest.approx([5.5, 6.75, 8])


def test_uvs_are_in_metres_and_mirror_no_side():
    cube = block((0, 0, 1), (1, 2, 3))
    mesh = meshing.with_uvs(Mesh(cube.vertices, cube.triangles))
    u, v = (mesh.uvs[:, 1:] - mesh.uvs[:, :1]).swapaxes(0, 1)
    assert (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2 == pytest.approx(mesh.areas)
