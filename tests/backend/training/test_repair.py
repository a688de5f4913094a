"""What the regularizing pool does to solids."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from backend.training.surface import repair, voxel_checks


def table(gap=0, cells=128):
    solid, unit = np.zeros((cells,) * 3, bool), cells // 16
    solid[..., -unit:] = True
    for x in (unit, cells - unit * 3 // 2):
        for y in (unit, cells - unit * 3 // 2):
            solid[x : x + unit // 2, y : y + unit // 2, : cells - unit - gap] = True
    return solid


def as_field(solid):
    return np.where(solid, 5.0, -5.0).astype(np.float32)


def test_loose_legs_are_joined_by_little_and_a_speck_is_dropped():
    broken = table(gap=15)
    broken[60:62, 60:62, 60:62] = True
    repaired = repair.bridge_components(as_field(broken), 1.5)
    assert ndimage.label(repaired)[1] == 1 and not repaired[60, 60, 60]
    assert (repaired >= table(gap=15)).all() and (repaired & ~broken).sum() < 4 * 20 * 36
    assert voxel_checks.whole(torch.from_numpy(as_field([broken, repaired])), 1.5).tolist() == [False, True]


def test_a_short_leg_is_let_down():
    short = table()
    short[:64, :, :3] = False
    assert (repair.grounded(short) == table()).all()
    assert voxel_checks.steady(
        torch.from_numpy(as_field([short, table()])), torch.ones(2, 3), 0
    ).tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_breaks_the_solid_and_takes_little(seed):
    solid = table(cells=64)[32:]
    left = solid & ~repair.cut(solid, np.random.default_rng(seed))
    assert ndimage.label(left)[1] > 1 or left[..., 0].sum() < solid[..., 0].sum()
    assert left.sum() > 0.85 * solid.sum()
