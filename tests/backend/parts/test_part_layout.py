import numpy as np
import pytest
from helpers import box, group, plain_table

from backend.errors import ShapewrightError
from backend.pack import Pack
from backend.parts.assembly import rules, snapping
from backend.parts.model.node_table import from_tensors, to_tensors
from backend.parts.structure import edges, selection
from backend.parts.structure.symmetry import group_symmetric
from backend.shape import Part

TABLE, STORAGE = map(Pack.open().category, ("table", "storage"))
LABELS = ["part", "table", "base", "top", "leg", "slat"]


def sorted_bounds(root):
    return np.array(sorted(tuple(np.round([*leaf.box.low, *leaf.box.high], 4)) for leaf in root.leaves()))


def test_four_legs_and_a_row_of_slats_fold_to_one_pattern_each():
    (legs,) = group_symmetric(plain_table().children[0])
    assert legs.counts.tolist() == [2, 2, 1]
    (slats,) = group_symmetric(
        group("back", [Part("slat", box((0.1 * n, 0, 0), (0.02, 0.02, 0.4))) for n in range(5)])
    )
    assert (slats.counts.tolist(), slats.span[0]) == ([5, 1, 1], pytest.approx(0.4))


def test_splayed_legs_fold_as_mirror_images():
    legs = [Part("leg", box((x * 0.3, 0, 0), (0.04, 0.04, 0.5), (0, x * 0.2, 0))) for x in (-1, 1)]
    (pattern,) = group_symmetric(group("base", legs))
    left, right = pattern.boxes()
    assert left.corners == pytest.approx(right.corners * [-1, 1, 1])
    assert right.axes == pytest.approx(legs[1].box.axes)


def test_a_tree_survives_the_table_of_nodes():
    table = plain_table()
    (copy,) = from_tensors(to_tensors([table], LABELS), LABELS)
    assert copy.structure() == table.structure()
    assert sorted_bounds(copy) == pytest.approx(sorted_bounds(table), abs=1e-4)


def test_edges_are_found_from_geometry():
    table = plain_table()
    assert edges.find(group_symmetric(table), table.box.size)[0, 1].tolist() == [True, False, False]
    cross = group(
        "base", [Part("runner", box((0, 0, 0), size)) for size in ((0.6, 0.05, 0.04), (0.05, 0.6, 0.04))]
    )
    assert edges.find(group_symmetric(cross), cross.box.size)[0, 1, edges.ROTATED]


def test_short_legs_are_let_into_the_top_without_piercing_it():
    table = plain_table(gap=0.02)
    assert snapping.join(table, TABLE, table.leaves())
    assert all(
        0.7 < leg.box.high[2] < 0.73 and abs(leg.box.low[2]) < 1e-9 for leg in table.children[0].children
    )


def test_a_wide_gap_is_left_open_and_fixed_parts_never_move():
    table = plain_table(gap=0.3)
    assert not snapping.join(table, TABLE, table.leaves())
    table = plain_table(gap=0.02)
    top = table.children[1].box
    assert snapping.join(table, TABLE, table.children[0].leaves())
    assert table.children[1].box is top


def test_flush_faces_are_set_apart():
    table = plain_table()
    table.children[1].box = box((0, 0, 0.72), (1.05, 0.65, 0.04))
    snapping.join(table, TABLE, table.leaves())
    assert 0.0005 < table.children[1].box.high[0] - table.children[0].children[-1].box.high[0] < 0.003


def test_duplicate_and_buried_parts_go():
    table = plain_table()
    table.children += [Part("top", table.children[1].box), Part("slat", box((0, 0, 0.72), (0.3, 0.1, 0.02)))]
    snapping.remove_buried(table, [table])
    assert table.structure() == plain_table().structure()


def test_choosing_follows_twins_locks_and_depth():
    (table,) = from_tensors(to_tensors([plain_table()], LABELS), LABELS)
    for part in table.walk():
        part.name_children()
    base, top = table.children
    assert selection.choose(table, ["table/base/leg_1"]) == base.children
    assert selection.choose(table, ["table"], locked=["table/base/leg_2"]) == [top]
    assert selection.choose(table, [], below_depth=1) == [base, top]
    assert selection.choose(table, ["table"], leaves_only=True) == table.leaves()
    with pytest.raises(ShapewrightError, match="table/base, table/top"):
        selection.choose(table, ["table/wing"])
    with pytest.raises(ShapewrightError, match="locked"):
        selection.choose(table, ["table/top"], locked=["table"])


@pytest.mark.parametrize(
    ("label", "extra", "count"),
    [
        ("stretcher", box((0, 0.3, 0.2), (1, 0.02, 0.02)), 0),
        ("stretcher", box((0.25, 0.3, 0.2), (0.5, 0.02, 0.02)), 1),
        ("runner", box((0, 0.3, 0.2), (1, 0.02, 0.02)), 1),
        ("leg", box((0.43, 0.3, 0.35), (0.05, 0.05, 0.7)), 2),
    ],
)
def test_flaws_of_workmanship_are_counted(label, extra, count):
    table = plain_table()
    table.children[0].children.append(Part(label, extra))
    snapping.join(table, TABLE, table.leaves())
    assert rules.count(table, TABLE) == count


@pytest.mark.parametrize(
    ("without", "drawers", "unfinished"),
    [
        (None, (0, 1, 2), False),
        ("back_panel", (0, 1, 2), True),
        ("top_panel", (0, 1, 2), True),
        (None, (0, 2), True),
    ],
)
def test_an_unfinished_cabinet_is_a_flaw(without, drawers, unfinished):
    panels = [Part("side_panel", box((x, 0, 0.45), (0.02, 0.4, 0.9))) for x in (-0.39, 0.39)]
    panels += [
        Part("top_panel", box((0, 0, 0.91), (0.8, 0.4, 0.02))),
        Part("back_panel", box((0, 0.19, 0.45), (0.76, 0.02, 0.9))),
    ]
    fronts = [Part("drawer", box((0, -0.1, 0.15 + 0.3 * n), (0.76, 0.2, 0.3))) for n in drawers]
    cabinet = group(
        "storage",
        [group("frame", [part for part in panels if part.label != without]), group("front", fronts)],
    )
    snapping.join(cabinet, STORAGE, cabinet.leaves())
    assert rules.count(cabinet, STORAGE) == unfinished
    assert not rules.count(cabinet, TABLE)  # A frame alone does not make a cabinet.
