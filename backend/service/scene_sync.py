"""Bringing a stored shape up to date with what the user has done to it in Blender."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ..errors import ShapewrightError
from ..files import shape_json
from ..files.shape_record import ShapeRecord
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..parts.structure import selection
from ..requests import Resample
from ..shape import Part, Shape
from .protocol import ScenePartRecord

_SAME = 0.003
"""Boxes whose corners are this close, in metres, are the same."""
_MAX_TENON = 0.05
"""The most metres by which a part's end is let into its neighbour."""


def from_scene(record: ShapeRecord) -> Shape:
    """Return the shape with each part's present mesh, and with boxes around where the parts are now."""
    shape = shape_json.from_json(record, "The selected object")
    by_path = shape.root.paths()
    records = {by_path[path]: each for path, each in _part_records(record).items()}
    _follow(shape.root, records, is_root=True)
    shape.root.find_contacts()
    return shape


def _part_records(record: ShapeRecord) -> dict[str, ScenePartRecord]:
    return {each["path"]: cast(ScenePartRecord, each) for each in record["parts"]}


def from_objects(labels: Sequence[str], meshes: Sequence[Mesh]) -> Shape:
    """Return the user's own meshes as the parts of one shape, moved to the floor under the origin."""
    whole, shift = Box.around(np.concatenate([mesh.vertices for mesh in meshes])), np.eye(4)
    shift[:3, 3] = -np.append(whole.centre[:2], whole.low[2])
    root = Part("object", Box(whole.centre + shift[:3, 3], whole.size))
    for label, mesh in zip(labels, meshes, strict=True):
        placed = _welded(mesh).transformed(shift)
        root.children.append(Part(label, Box.around(placed.vertices), mesh=placed))
    root.name_children()
    root.find_contacts()
    return Shape(root.label, "parts", 0, root)


def scale_of(pose: Sequence[float]) -> np.ndarray:
    """Return how far a flat `(4, 4)` matrix stretches each axis. The first is negative if it mirrors."""
    axes = np.reshape(pose, (4, 4))[:3, :3]
    return np.linalg.norm(axes, axis=0) * [np.sign(np.linalg.det(axes)), 1, 1]


def _follow(part: Part, records: dict[Part, ScenePartRecord], is_root: bool = False) -> np.ndarray | None:
    """Update a sub-tree, and return the matrix by which all of it has moved, if there is one."""
    record, made = records[part], {child: child.box for child in part.children}
    moves = {child: _follow(child, records) for child in part.children}
    now, moved = np.reshape(record["now"], (4, 4)), None
    own = [
        child
        for child in part.children
        if not records[child]["added"] and any(each.mesh for each in child.walk())
    ]
    if "moved" in record:
        moved = np.reshape(record["moved"], (4, 4))
        if abs(np.linalg.det(moved)) < 1e-9:
            raise ShapewrightError(f"The part {record['path']} is scaled to nothing.")
        _move(part, moved)
    elif "unmodified" in record:
        moved = _measure(part, shape_json.mesh_from_json(record["unmodified"]).transformed(now), now)
    elif own:
        moved = _follow_children(part, {child: made[child] for child in own}, moves, is_root)
    part.matrix, part.mesh = now, part.mesh and _welded(part.mesh)
    return moved


def _move(part: Part, matrix: np.ndarray) -> None:
    if not np.array_equal(matrix, np.eye(4)):
        part.box, part.predicted_box = part.box.transformed(matrix), part.slot_box.transformed(matrix)
        if part.joint and part.joint.type != "swivel":  # A swivel's axis is its column's, which has stayed.
            part.joint = part.joint.transformed(matrix)


def _same(first: Box, second: Box) -> bool:
    return bool(np.abs(first.corners - second.corners).max() < _SAME)


def _measure(part: Part, mesh: Mesh, now: np.ndarray) -> np.ndarray | None:
    """Fit a leaf's box to an edited mesh. Its object's axes mean nothing if its rotation was applied."""
    turned = part.box.transformed(now @ np.linalg.pinv(part.matrix)).axes
    present, other = (Box.around(mesh.vertices, axes) for axes in (part.box.axes, turned))
    if _same(present, part.box):
        return np.eye(4)
    if other.volume < 0.99 * present.volume:
        present = other
    part.box = part.predicted_box = Box(present.centre, present.size.clip(_SAME), present.axes)
    part.geometry = None
    return None


def _follow_children(
    group: Part, made: dict[Part, Box], moves: dict[Part, np.ndarray | None], is_root: bool
) -> np.ndarray | None:
    """Move a group's box with most of its children, then shift its walls to follow the others.

    Return the matrix by which all of the group has moved, if there is one.
    """

    def followers(matrix: np.ndarray) -> int:
        return sum(_same(box.transformed(matrix), child.box) for child, box in made.items())

    options = [] if is_root else [move for child in made if (move := moves[child]) is not None]
    common = max([np.eye(4), *options], key=followers)
    _move(group, common)
    # A child that was put aside says nothing about the group's size.
    reach = (0.5 if is_root else 0.25) * group.box.size.max()
    near = [child for child in made if _gap(child.box, group.box) < reach]
    if near:
        axes = group.box.axes
        before = _walls(Box.enclosing((made[child].transformed(common) for child in near), axes))
        after = _walls(Box.enclosing((child.box for child in near), axes))
        shifts = after - before
        # A child that was moved and then resampled no longer remembers where it began.
        beyond = after - _walls(group.box) - shifts
        shifts += beyond * (beyond * [[-1], [1]] > _MAX_TENON)
        if np.abs(shifts).max() > _SAME:
            group.box, group.predicted_box = (_shifted(box, shifts) for box in (group.box, group.slot_box))
            return None
    return common if followers(common) == len(made) else None


def _gap(first: Box, second: Box) -> float:
    return float(np.maximum(first.low - second.high, second.low - first.high).max())


def _walls(box: Box) -> np.ndarray:
    """Return the `(2, 3)` positions of a box's low and high faces along its own axes."""
    return box.centre @ box.axes + np.outer([-0.5, 0.5], box.size)


def _shifted(box: Box, shifts: np.ndarray) -> Box:
    low, high = _walls(box) + shifts
    return Box(box.axes @ (low + high) / 2, (high - low).clip(_SAME), box.axes)


def _welded(mesh: Mesh) -> Mesh:
    """Join the vertices that a format such as glTF has split, if that closes the mesh."""
    if mesh.closed:
        return mesh
    vertices, index = np.unique(mesh.vertices, axis=0, return_inverse=True)
    welded = Mesh(vertices, index.reshape(-1)[mesh.faces])
    return welded if welded.closed else mesh


def fit_to_neighbours(shape: Shape, record: ShapeRecord, request: Resample) -> None:
    """Adapt the slot boxes of the top-level parts to be resampled to a seat or top that has been resized.

    The others are built around the flattest top-level part. One that the user has placed keeps its slot box.
    """
    root = shape.root
    records = _part_records(record)
    tops = {
        part: records[path]
        for path, part in root.paths().items()
        if part in root.children and not records[path]["added"]
    }
    if not tops or request.shape_only:
        return
    deck = max(tops, key=lambda part: part.slot_box.extents[:2].prod() / part.slot_box.extents[2])
    for part in selection.choose(root, request.paths, request.locked, request.below_depth):
        if part is deck or part not in tops:
            continue
        made = Box.from_numbers(tops[part]["room"], tops[part]["mirrored"])
        was = Box.from_numbers(tops[part].get("made_beside", {}).get(tops[deck]["path"], tops[deck]["room"]))
        resized = np.abs([was.low - deck.slot_box.low, was.high - deck.slot_box.high]).max() > _SAME
        in_place = (np.abs(deck.slot_box.centre - was.centre) < was.extents.max() / 2).all()
        if resized and in_place and _same(made, part.slot_box) and _gap(made, was) < _MAX_TENON:
            part.predicted_box = made.transformed(_adaptation(made, was, deck.slot_box, root.slot_box.low[2]))


def _adaptation(slot_box: Box, was: Box, now: Box, floor: float) -> np.ndarray:
    """Return the matrix that keeps a slot box's relation to a neighbour that has gone from `was` to `now`."""
    walls = np.array([slot_box.low, slot_box.high])
    nearest = np.array([*walls, slot_box.centre]).clip(was.low, was.high)
    shifts = now.low + (nearest - was.low) * now.extents / was.extents - nearest
    # Along an axis where it spans much of the neighbour it stretches, and along any other it slides.
    spans = nearest[1] - nearest[0] > 0.5 * was.extents
    low, high = walls + np.where(spans & [True, True, False], shifts[:2], shifts[2])
    if slot_box.low[2] < floor + _MAX_TENON:
        low[2] = slot_box.low[2]
    matrix = np.diag([*((high - low).clip(_SAME) / slot_box.extents), 1])
    matrix[:3, 3] = low - matrix.diagonal()[:3] * slot_box.low
    return matrix
