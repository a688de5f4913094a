"""The shipped texture maps, their generator, and the table that describes them."""

import json

import numpy as np
import pytest
from PIL import Image

from backend.materials.library import TEXTURE_SETS
from tools.texture_maps.encoding import normal_map
from tools.texture_maps.sets import SETS, TEXTURES, write_set
from tools.texture_maps.tile import Surface, Tile, linear

KINDS = ("colour", "roughness", "normal")


def read(name, kind, folder=TEXTURES):
    with Image.open(folder / f"{name}_{kind}.jpg") as picture:
        return np.asarray(picture, dtype=np.float32)


def has_seam(pixels):
    """Whether opposite edges differ more than neighbours do across the other borders of JPEG's blocks."""
    steps = [
        abs(rows - np.roll(rows, 1, axis=0)).mean(axis=(1, 2))[::8]
        for rows in (pixels, pixels.swapaxes(0, 1))
    ]
    return any(step[0] > 1.25 * step[1:].max() + 0.5 for step in steps)


@pytest.mark.parametrize("name", SETS)
def test_tiles_are_seamless(name):
    assert [kind for kind in KINDS if has_seam(read(name, kind))] == []


@pytest.mark.parametrize("name", ["oak", "marble", "leather", "wicker"])
def test_a_cropped_tile_has_a_seam(name):
    assert has_seam(read(name, "colour")[:-77, :-77])


@pytest.mark.parametrize("name", SETS)
def test_normals_are_unit_length_and_level_on_average(name):
    normals = read(name, "normal") / 127.5 - 1
    error = abs(np.linalg.norm(normals, axis=-1) - 1)
    assert error.mean() < 0.03
    assert np.quantile(error, 0.99) < 0.12
    assert abs(normals[..., :2].mean(axis=(0, 1))).max() < 0.01


def test_normals_follow_opengl():
    tile = Tile(0, (64, 64), (64, 64))
    rising_rightward_and_downward = Surface(tile, None, None, tile.u + 2 * tile.v)
    normal = 2 * normal_map(rising_rightward_and_downward, (64, 64))[32, 32] - 1
    assert normal == pytest.approx(np.array([-1, 2, 1]) / 6**0.5)


@pytest.mark.parametrize("name", SETS)
def test_roughness_maps_leave_metalness_to_the_factor(name):
    assert read(name, "roughness")[..., 2].mean() > 252


def test_maps_are_within_budget():
    sizes = [sum((TEXTURES / f"{name}_{kind}.jpg").stat().st_size for kind in KINDS) for name in SETS]
    assert max(sizes) <= 150_000
    assert sum(sizes) <= 2_000_000


@pytest.mark.parametrize("name", ["paint", "ticking", "brushed"])
def test_the_generator_gives_the_shipped_maps(name, tmp_path):
    write_set(name, tmp_path)
    for kind in KINDS:
        assert abs(read(name, kind, tmp_path) - read(name, kind)).mean() < 2
    assert json.loads((tmp_path / "sets.json").read_bytes())[name]["tile"] == list(TEXTURE_SETS[name].tile)


@pytest.mark.parametrize("name", SETS)
def test_the_recorded_means_are_those_of_the_maps(name):
    recorded = TEXTURE_SETS[name]
    assert linear(read(name, "colour")).mean(axis=(0, 1), dtype=float) == pytest.approx(
        recorded.colour, rel=0.01
    )
    assert read(name, "roughness")[..., 1].mean() / 255 == pytest.approx(recorded.roughness, rel=0.01)
