"""Parts that repeat around a vertical axis: three legs, star bases and casters."""

import numpy as np
import pytest
from helpers import box, group
from scipy.spatial import KDTree

from backend.geometry.box import rotation_matrix
from backend.parts.model.node_table import from_tensors, to_tensors
from backend.parts.structure.symmetry import MIN_ROTATION, group_symmetric
from backend.shape import Part


def around(model, count, start=0.0):
    parts = []
    for step in range(count):
        turn = np.eye(4)
        turn[:3, :3] = rotation_matrix(np.array([0, 0, start + 2 * np.pi * step / count]))
        parts.append(Part("leg", model.transformed(turn), twins=1))
    return parts


@pytest.mark.parametrize("count", [3, 4, 5, 6])
@pytest.mark.parametrize("start", [0, 0.3, np.pi])
def test_a_ring_is_one_group_and_survives_the_table_of_nodes(count, start):
    legs = around(box((0, -0.25, 0.2), (0.03, 0.05, 0.4), (0.2, 0, 0)), count, start)
    stool = group("stool", [group("base", legs), Part("seat", box((0, 0, 0.42), (0.7, 0.7, 0.04)))])
    (ring,) = group_symmetric(stool.children[0])
    assert ring.ring == count and np.linalg.norm(ring.offset) == pytest.approx(0.25)
    labels = ["stool", "base", "seat", "leg"]
    (copy,) = from_tensors(to_tensors([stool], labels), labels)
    before, after = (
        np.concatenate([leg.box.corners for leg in each.children[0].children]) for each in (stool, copy)
    )
    # The table drops any rotation under MIN_ROTATION, which moves the end of a leg by this much.
    assert len(before) == len(after) and KDTree(before).query(after)[0].max() < 0.2 * MIN_ROTATION


def test_four_legs_of_a_square_table_stay_a_grid():
    (legs,) = group_symmetric(group("base", around(box((0.3, 0.3, 0.2), (0.04, 0.04, 0.4)), 4)))
    assert (legs.ring, legs.counts.tolist()) == (1, [2, 2, 1])


def test_uneven_legs_are_no_ring():
    legs = around(box((0, -0.25, 0.2), (0.04, 0.04, 0.4)), 4)[:3]
    assert all(each.ring == 1 for each in group_symmetric(group("base", legs)))
