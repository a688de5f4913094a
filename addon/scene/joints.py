"""Rigging doors, drawers and swivels to their shape's Open slider, and keeping the rigs right.

Drivers act in an object's *parent space*: its parent's world matrix times its `matrix_parent_inverse`.
Applying transforms, setting an origin and parenting all change that space or the mesh within the object. A
handler notices this, finds the joint again from the part's mesh, and renews the drivers.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix, Vector

from ..errors import ShapewrightError
from . import drivers, landmarks, meshes, ownership, placement, storage
from .drivers import LOCATION, OPEN, ROTATION
from .ownership import ScenePart

if TYPE_CHECKING:
    from backend.files.shape_record import JointRecord, ShapeRecord

_RIG = storage.PREFIX + "rig"
"""On a moving part: its `_Signature` when it was rigged, as JSON."""
_NEGLIGIBLE = 1e-5


class _Signature(NamedTuple):
    """Checksums of what a rig depends on. Moving, turning or evenly scaling a shape changes none."""

    contents: int
    """Where the mesh or the children lie within the object."""
    parent_inverse: int
    in_world_space: bool
    """Whether the parent space is the world's, as it is once the parent's transform has been applied."""
    stretch: int
    """How unevenly the parent is scaled."""
    location: int
    pivot_is_fixed: bool
    """Whether the axis stays when the part is moved, as a swivel's does. Only then does `location` matter."""

    @classmethod
    def of(cls, obj: Object, children: Sequence[Object], pivot_is_fixed: bool) -> _Signature:
        if obj.type == "MESH" and obj.data.vertices:
            contents = _checksum([obj.data.vertices[0].co, obj.data.vertices[-1].co])
        else:
            contents = sum(_checksum(child.matrix_parent_inverse) for child in children)
        axes = storage.world(obj.parent)[:3, :3]
        metric = axes.T @ axes
        stretch = (metric / (metric.trace() or 1)).round(4)
        return cls(
            contents,
            _checksum(obj.matrix_parent_inverse),
            np.allclose(storage.parent_space(obj), np.eye(4), atol=_NEGLIGIBLE),
            _checksum(stretch),
            _checksum(obj.location),
            pivot_is_fixed,
        )

    @classmethod
    def then_and_now(cls, obj: Object, children: Sequence[Object]) -> tuple[_Signature, _Signature]:
        then = cls(**storage.load(obj, _RIG))
        return then, cls.of(obj, children, then.pivot_is_fixed)

    @property
    def layout(self) -> tuple[int, int, bool]:
        """The fields that change when Blender rewrites a transform to keep an object where it is seen."""
        return self.contents, self.parent_inverse, self.in_world_space

    def suits(self, other: _Signature) -> bool:
        return self == (other if self.pivot_is_fixed else other._replace(location=self.location))


def _checksum(numbers: object) -> int:
    return zlib.crc32((np.array(numbers, "f4") + 0).tobytes())  # Adding 0 turns -0.0 into 0.0.


class _Motion(NamedTuple):
    """A joint in some space. `travel` is a length along the unit axis, or else radians about it."""

    slides: bool
    axis: np.ndarray
    origin: np.ndarray
    travel: float

    @classmethod
    def of(cls, joint: JointRecord, frame: np.ndarray) -> _Motion:
        """Return a joint's motion in the space to which `frame` maps the shape's coordinates."""
        axis, slides = frame[:3, :3] @ Vector(joint["axis"]).normalized(), joint["type"] == "slide"
        length, (closed, opened) = np.linalg.norm(axis), joint["limits"]
        factor = length if slides else np.sign(np.linalg.det(frame))  # A mirror image turns the other way.
        origin = landmarks.transformed(np.array(joint["origin"], float), frame)
        return cls(slides, axis / (length or 1), origin, float(factor * (opened - closed)))

    def matrix(self, amount: float) -> np.ndarray:
        """Return the `(4, 4)` matrix that opens the joint by this fraction of its travel."""
        if self.slides:
            return np.array(Matrix.Translation(amount * self.travel * self.axis))
        turn = Matrix.Rotation(amount * self.travel, 4, self.axis)
        return np.array(Matrix.Translation(self.origin) @ turn @ Matrix.Translation(-self.origin))

    def expressions(self, position: np.ndarray) -> dict[drivers.Channel, str]:
        """Return the drivers of an object with its origin at `position`. It turns about X, Y or Z."""
        if self.slides:
            return {
                (LOCATION, axis): f"{self.travel * self.axis[axis]:.7g} * {OPEN}"
                for axis in range(3)
                if abs(self.axis[axis]) > _NEGLIGIBLE
            }
        about = int(np.abs(self.axis).argmax())
        angle = f"{self.travel * np.sign(self.axis[about]):.7g} * {OPEN}"
        found = {(ROTATION, about): angle}
        first, second = (about + 1) % 3, (about + 2) % 3
        u, v = (position - self.origin)[[first, second]]
        if np.hypot(u, v) > _NEGLIGIBLE:  # Its origin is off the axis, so that must circle it.
            found[LOCATION, first] = f"{u:.7g} * (cos({angle}) - 1) - {v:.7g} * sin({angle})"
            found[LOCATION, second] = f"{v:.7g} * (cos({angle}) - 1) + {u:.7g} * sin({angle})"
        return found


def rig(obj: Object, joint: JointRecord, frame: np.ndarray, children: Sequence[Object]) -> None:
    """Make a closed part follow its shape's slider. `frame` maps the joint's coordinates to the world."""
    if joint["type"] != "slide":
        if obj.rotation_mode in ("QUATERNION", "AXIS_ANGLE") and not ownership.is_animated(obj):
            obj.rotation_mode = "XYZ"
        _align_parent_space(obj, joint, frame)
    motion = _Motion.of(joint, np.linalg.solve(storage.parent_space(obj), frame))
    drivers.add(obj, storage.require_root(obj), motion.expressions(np.array(obj.matrix_basis)[:3, 3]))
    obj[_RIG] = json.dumps(_Signature.of(obj, children, joint["type"] == "swivel")._asdict())


def unrig(obj: Object, close: bool = True) -> None:
    """Free a part from the slider, and either close it or leave it where it is."""
    drivers.remove(obj, close)
    obj.pop(_RIG, None)


def update_kept(parts: dict[str, ScenePart], shape: ShapeRecord, frame: np.ndarray) -> None:
    """Give or take the joints of parts that were not replaced. A seat swivels only while it has a column."""
    children = storage.children_by_parent()
    for record in shape["parts"]:
        part = parts.get(record["path"])
        if part and part.parent and part.native and ("joint" in record) != ("joint" in part.record):
            unrig(part.obj)
            if not part.record.pop("joint", None):
                part.record["joint"] = record["joint"]
                rig(part.obj, record["joint"], frame, children[part.obj])
            part.obj[storage.PART] = json.dumps(part.record)


def _align_parent_space(obj: Object, joint: JointRecord, frame: np.ndarray) -> None:
    """Without moving the part, give its parent space an axis along the joint's, and an even scale.

    In an unevenly scaled space a door would change its shape as it turned. The scale goes to the object
    instead, unless that would take a shear. The user's keyframes are in the old space, which then stays.
    """
    if not obj.parent or ownership.is_animated(obj):
        return
    space = storage.parent_space(obj)
    _, scales, directions = np.linalg.svd(space[:3, :3])
    even = np.eye(4)
    even[:3, :3] = directions.T @ np.diag(scales.prod() ** (1 / 3) / scales) @ directions
    for change in (even, np.eye(4)):
        axis = _Motion.of(joint, np.linalg.solve(space @ change, frame)).axis
        nearest = Vector(axis * (np.arange(3) == np.abs(axis).argmax()))
        if not np.allclose(nearest, axis, atol=_NEGLIGIBLE):
            change = change @ np.array(nearest.rotation_difference(axis).to_matrix().to_4x4())
        if np.allclose(change, np.eye(4), atol=_NEGLIGIBLE):
            return
        if not placement.is_sheared(basis := np.linalg.solve(change, obj.matrix_basis)):
            obj.matrix_parent_inverse = obj.matrix_parent_inverse @ Matrix(change)
            obj.matrix_basis = Matrix(basis)
            return


def set_open(shape: Object, amount: float) -> None:
    """Set a shape's Open slider, from 0, which is closed, to 1, and update the scene."""
    root = storage.require_root(shape)
    if OPEN not in root:
        raise ShapewrightError(f"{root.name} has no doors, drawers or other parts that move.")
    if not 0 <= amount <= 1:
        raise ShapewrightError(f"Open must be from 0 to 1, not {amount}.")
    root[OPEN] = float(amount)
    root.update_tag()
    bpy.context.view_layer.update()


def _renew(root: Object, changed: set[Object], children: storage.Children) -> None:
    """Rig these parts of a shape again."""
    parts = ownership.tree(root, children)
    shape_frame = placement.frame_of(parts)
    for part in parts.values():
        if (obj := part.obj) not in changed:
            continue
        members = [part] if meshes.has_faces(obj) else ownership.made_with(parts, part)
        frame = placement.agreed_frame(members, shape_frame)
        then, now = _Signature.then_and_now(obj, children[obj])
        if root.get(OPEN) and then.layout != now.layout:
            # Editing the mesh also changes the contents, but then the location stays as it was.
            applied = then.contents != now.contents and not any(obj.location)
            applied &= frame is not None or then.location != now.location
            pose = _true_pose(part, frame, shape_frame, root[OPEN], applied)
            # Blender placed the children for the transform with the deltas in it, so they are right already.
            correction = Matrix(np.linalg.solve(pose.seen, obj.matrix_basis))
            for child in children[obj]:
                child.matrix_parent_inverse = correction @ child.matrix_parent_inverse
            unrig(obj)
            obj.matrix_basis, frame = Matrix(pose.closed), pose.frame
        unrig(obj)
        own_frame = None if _turns_with_shape(part) else frame
        rig(obj, part.record["joint"], shape_frame if own_frame is None else own_frame, children[obj])


def _turns_with_shape(part: ScenePart) -> bool:
    """A hinge goes wherever its door is moved, but everything on a swivel shares the shape's one axis."""
    return part.native and part.record["joint"]["type"] == "swivel"


class _Pose(NamedTuple):
    """A part's `matrix_basis` as it should be seen and when it is closed, and its frame when it is closed."""

    seen: np.ndarray
    closed: np.ndarray
    frame: np.ndarray | None


def _true_pose(
    part: ScenePart, frame: np.ndarray | None, shape_frame: np.ndarray, amount: float, applied: bool
) -> _Pose:
    """Return the pose of a part whose transform Blender rewrote while it was open by `amount`.

    Applying a transform folds the delta location, the delta rotation or both into a mesh, and the drivers
    then add them a second time. The true case is the one in which the part closes onto the place where it
    was made. If the user has moved it from there, `applied` decides. `frame` is where `placement` finds the
    part now, if its mesh shows that.
    """
    obj, joint = part.obj, part.record["joint"]
    space, both = storage.parent_space(obj), (LOCATION, ROTATION)

    def case(folded: tuple[str, ...]) -> _Pose:
        seen = drivers.closed_basis(obj, folded)
        own = None if frame is None else seen @ np.linalg.solve(storage.world(obj), frame)
        within = np.linalg.solve(space, shape_frame) if own is None or _turns_with_shape(part) else own
        back = _Motion.of(joint, within).matrix(-amount)
        return _Pose(seen, back @ seen, None if own is None else space @ back @ own)

    def is_in_place(pose: _Pose) -> bool:
        made = landmarks.corners_of(part.record)
        now = None if pose.frame is None else landmarks.transformed(made, pose.frame)
        return now is not None and placement.Track(made, now).error(shape_frame) < landmarks.SAME_PLACE

    has_mesh = meshes.has_faces(obj)
    cases = [case(folded) for folded in ([(), both, (LOCATION,), (ROTATION,)] if has_mesh else [()])]
    # It may also have been closed at the time, with the extension not enabled to see it.
    cases.append(_Pose(np.array(obj.matrix_basis), drivers.closed_basis(obj), frame))
    return next(filter(is_in_place, cases), cases[applied and has_mesh])


@bpy.app.handlers.persistent
def _on_update(_: Scene, depsgraph: Depsgraph) -> None:
    updated = [update.id.original for update in depsgraph.updates if isinstance(update.id, Object)]
    rigged = [obj for obj in updated if _RIG in obj and drivers.own(obj) and obj.mode == "OBJECT"]
    if not rigged:
        return
    children = storage.children_by_parent()
    # A damaged record leaves the old drivers in place. Any action on the shape then names the damage.
    with suppress(ShapewrightError, KeyError, TypeError, ValueError):
        changed = {
            obj
            for obj in rigged
            if not (obj.library or obj.override_library)
            and not _Signature.suits(*_Signature.then_and_now(obj, children[obj]))
            and np.linalg.matrix_rank(storage.world(obj)[:3, :3]) == 3
        }
        for root in storage.roots_of(changed):
            _renew(root, changed, children)


def register() -> None:
    """Watch for edits that would put a rig out."""
    bpy.app.handlers.depsgraph_update_post.append(_on_update)


def unregister() -> None:
    """Stop watching."""
    bpy.app.handlers.depsgraph_update_post.remove(_on_update)
