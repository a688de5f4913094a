"""What belongs to a shape, and which of it the user has taken over. Every action asks here.

Blender copies custom properties along with an object, so they alone cannot tell a part from its copy. Each
part therefore has an id, and its parent lists the ids of the children that were made for it.
"""

import uuid
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object

from ..errors import ShapewrightError
from . import drivers, landmarks, meshes, storage

GROUP = storage.PREFIX + "group"
"""Marks the collections that Shapewright made."""
LOCKED, RESHAPED, REBUILT = "is locked", "has an edited mesh", "has added geometry or shape keys"
MODIFIED = "has a modifier"
_SESSION = uuid.uuid4().hex[:12]
_STRUCTURAL_MODIFIERS = {"ARRAY", "BOOLEAN", "MIRROR"}
"""These are set up for one particular part, and would be wrong on another."""


@dataclass(eq=False)
class ScenePart:
    """An object in a shape's tree, with the record that is stored on it."""

    obj: Object
    path: str
    record: dict[str, Any]
    parent: "ScenePart | None" = None
    added: bool = False
    """Whether the user put it under this parent, as a copy or from somewhere else."""

    def lineage(self) -> Iterator["ScenePart"]:
        """Yield this part and then each one above it."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    @property
    def native(self) -> bool:
        """Whether neither it nor anything above it was added by the user."""
        return not any(part.added for part in self.lineage())

    @property
    def twins(self) -> int | None:
        """The number that it shares with its twins. What the user added has none."""
        number = self.record.get("twins")
        return number if self.native and isinstance(number, int) else None


def new_id(obj: Object) -> str:
    """Return an id that no other object, in this or any other session, would be given."""
    return f"{_SESSION}:{obj.session_uid}"


def id_of(part: ScenePart) -> str:
    """Return the stored id. Parts from files that have none go by their path."""
    return str(part.record.get("id") or part.obj.get(storage.PATH, "part"))


def tree(root: Object, children: storage.Children | None = None) -> dict[str, ScenePart]:
    """Return the shape's parts by path, parents first. An added part gets a path of its own."""
    family = children or storage.children_by_parent()
    found: dict[str, ScenePart] = {}

    def below(obj: Object) -> Iterator[Object]:
        for child in family[obj]:
            if storage.PART not in child:
                yield from below(child)
            elif storage.SHAPE not in child and child.users > child.use_fake_user:
                yield child

    def visit(part: ScenePart, above: str) -> None:
        part.path = above + (str(part.obj.get(storage.PATH, "")).rpartition("/")[2] or "part")
        while part.path in found:
            part.path += "_copy"
        found[part.path] = part
        parts = [ScenePart(obj, "", storage.load(obj, storage.PART), part) for obj in below(part.obj)]
        _mark_added(part, parts)
        for child in sorted(parts, key=lambda child: (child.added, order_of(child))):
            # A leaf with something added to it is still a leaf, so that goes beside it.
            beside = child.added and above and meshes.has_faces(part.obj)
            visit(child, above if beside else f"{part.path}/")

    visit(ScenePart(root, "", storage.load(root, storage.PART)), "")
    return found


def parts_of(root: Object, children: storage.Children | None = None) -> dict[str, Object]:
    """Return the shape's objects by path, parents first."""
    return {path: part.obj for path, part in tree(root, children).items()}


def order_of(part: ScenePart) -> int:
    """Return a part's place among its siblings."""
    order = part.record.get("order")
    return order if isinstance(order, int) else 0


def _mark_added(parent: ScenePart, children: list[ScenePart]) -> None:
    claims: dict[str, list[ScenePart]] = {}
    for child in children:
        child.added = True
        if _was_made_for(child, parent):
            claims.setdefault(id_of(child), []).append(child)
    for rivals in claims.values():
        (min(rivals, key=_signs_of_copying) if len(rivals) > 1 else rivals[0]).added = False


def has_left_its_parent(obj: Object) -> bool:
    """Say whether a part is no longer directly under the object that it was made for."""
    if storage.PART not in obj or storage.SHAPE in obj:
        return False
    if obj.parent is None or storage.PART not in obj.parent:
        return True
    return not _was_made_for(
        *(ScenePart(each, "", storage.load(each, storage.PART)) for each in (obj, obj.parent))
    )


def _was_made_for(child: ScenePart, parent: ScenePart) -> bool:
    listed, own = parent.record.get("children"), id_of(child)
    if not isinstance(listed, list):
        above = str(child.obj.get(storage.PATH, "")).rpartition("/")[0]
        return above == parent.obj.get(storage.PATH)
    # Until the file is reopened, a copy is known for certain, even once its original has gone.
    copied = id_of(parent) == new_id(parent.obj) and own.startswith(_SESSION) and own != new_id(child.obj)
    return own in listed and not copied


def _signs_of_copying(part: ScenePart) -> tuple[bool, bool, bool, int]:
    """Return a sort key by which, of several objects with one id, the original comes first."""
    name = part.record.get("name") or str(part.obj.get(storage.PATH)).rpartition("/")[2]
    obj = part.obj
    return id_of(part) != new_id(obj), obj.name != name, not _has_its_matrix(part), obj.session_uid


def _has_its_matrix(part: ScenePart) -> bool:
    return np.allclose(drivers.closed_basis(part.obj).ravel(), part.record.get("matrix", 0), atol=1e-4)


def made_with(parts: dict[str, ScenePart], top: ScenePart) -> list[ScenePart]:
    """Return `top` and all that was made below it, which leaves out what the user added."""
    found = {top: None}
    for part in parts.values():
        if part.parent in found and not part.added:
            found[part] = None
    return list(found)


def owner_of(part: ScenePart) -> ScenePart:
    """Return the leaf that a fitting belongs to, as a handle does to its door, or else the part itself."""
    if part.parent and not part.added and meshes.has_faces(part.parent.obj):
        return owner_of(part.parent)
    return part


def without_cutters(objects: Iterable[Object]) -> list[Object]:
    """Return the objects that are not the operands of the others' Boolean modifiers."""
    objects, cutters = list(objects), set()
    for obj in objects:
        for modifier in obj.modifiers:
            if modifier.type == "BOOLEAN" and modifier.operand_type == "OBJECT":
                cutters.add(modifier.object)
            elif modifier.type == "BOOLEAN" and modifier.collection:
                cutters |= set(modifier.collection.all_objects) - {obj}
    return [obj for obj in objects if obj not in cutters or storage.SHAPE in obj]


def body_of(root: Object, children: storage.Children | None = None) -> dict[str, Object]:
    """Return by path the objects that are scored and exported as this shape, hidden ones included."""
    parts = parts_of(root, children)
    solid = set(without_cutters(parts.values()))
    return {path: obj for path, obj in parts.items() if obj in solid}


def shown(objects: Iterable[Object]) -> list[Object]:
    """Of the user's own objects, return the visible ones, or all if none with faces is visible."""
    objects = list(objects)
    visible = [obj for obj in objects if obj.visible_get()]
    return visible if any(map(meshes.has_faces, visible)) else objects


def require_local(*blocks: ID) -> None:
    """Refuse data that is linked from another file, or is an override of such data."""
    for block in blocks:
        if block.library or block.override_library:
            raise ShapewrightError(f"{block.name} is linked from another file. Append it, or make it local.")


def takeovers(parts: Collection[ScenePart]) -> dict[ScenePart, str]:
    """For each part that holds the user's work, return a phrase that says how, such as "is animated"."""
    users = bpy.data.user_map(subset=[part.obj for part in parts])
    used = collections_in_use()
    return {part: reason for part in parts if (reason := _takeover(part, users[part.obj], used))}


def _takeover(part: ScenePart, users: set[ID], used: set[bpy.types.Collection]) -> str | None:
    obj, root = part.obj, [*part.lineage()][-1].obj
    if obj.get(storage.LOCKED):
        return LOCKED
    if edit := _mesh_edit(part):
        return edit
    if is_animated(obj):
        return "is animated or constrained"
    if obj.asset_data or obj.use_fake_user or _has_own_properties(obj) or _heads_one_of(used, obj, root):
        return "is marked"
    if any(_refers_to(user, obj, root) for user in users):
        return "is used by something else"
    inherited = _stack(part.parent) if part.parent else ()
    if obj.vertex_groups or _STRUCTURAL_MODIFIERS.intersection(_stack(part)).difference(inherited):
        return "has its own set-up"
    return MODIFIED if obj.modifiers else None


def _stack(part: ScenePart) -> tuple[str, ...]:
    return tuple(each.type for each in part.obj.modifiers)


def _mesh_edit(part: ScenePart) -> str | None:
    """Return how the user has edited a part's mesh, or None. Applied transforms and origins do not count."""
    obj = part.obj
    if obj.type == "EMPTY":
        return None
    if obj.type != "MESH" or obj.data.shape_keys:
        return REBUILT
    vertices, count = meshes.vertices_of(obj), part.record.get("vertices")
    if obj.data.color_attributes:
        return RESHAPED
    if count is None:  # In a file from version 0.1.0, only the box can show an edit.
        return RESHAPED if _has_its_matrix(part) and not landmarks.fills_box(part.record, vertices) else None
    if len(vertices) != count:  # A round trip through glTF only splits vertices.
        return None if len(np.unique(vertices, axis=0)) == count else REBUILT
    return RESHAPED if count and landmarks.matching(part.record, vertices) is None else None


def is_animated(obj: Object) -> bool:
    """Say whether the user's keyframes, drivers, constraints or physics act on the object.

    A driver is Shapewright's own if all of its variables have names that start with `storage.PREFIX`.
    """
    data = obj.animation_data
    if obj.constraints or obj.rigid_body or (data and (data.action or data.nla_tracks)):
        return True
    return any(
        {each.name.startswith(storage.PREFIX) for each in curve.driver.variables} != {True}
        for curve in (data.drivers if data else ())
    )


def _has_own_properties(obj: Object) -> bool:
    names = obj.keys()
    return any(not name.startswith(storage.PREFIX) and name not in obj.bl_rna.properties for name in names)


def collections_in_use() -> set[bpy.types.Collection]:
    """Return the collections that the user has marked, or has made an asset or an instance of."""
    instanced = {obj.instance_collection for obj in bpy.data.objects}
    return {
        each for each in bpy.data.collections if each.asset_data or each.use_fake_user or each in instanced
    }


def _heads_one_of(collections: set[bpy.types.Collection], obj: Object, root: Object) -> bool:
    """Say whether the object is the empty of a group whose own collection is among these."""
    return obj.type == "EMPTY" and any(
        GROUP in each and obj in each.objects[:] and (obj == root or root not in each.objects[:])
        for each in collections
    )


def _refers_to(user: ID, obj: Object, root: Object) -> bool:
    if isinstance(user, bpy.types.Scene):
        return len(bpy.data.scenes) > 1 and user not in root.users_scene  # The second is slow.
    if isinstance(user, Object) and (user.parent == obj or storage.root_of(user) == root):
        # Being a child, or having one of our drivers, also makes it a user.
        return (user.parent == obj and user.parent_type != "OBJECT") or obj in _targets_of(user)
    return user.id_type not in ("COLLECTION", "SCREEN", "WORKSPACE", "WINDOWMANAGER")


def _targets_of(obj: Object) -> Iterator[Any]:
    for each in (*obj.constraints, *obj.modifiers):
        yield from (getattr(each, own.identifier) for own in each.bl_rna.properties if own.type == "POINTER")
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        for variable in curve.driver.variables:
            if not variable.name.startswith(storage.PREFIX):
                yield from (target.id for target in variable.targets)


@dataclass
class Scope:
    """What one resampling may replace."""

    free: set[ScenePart]
    held: dict[ScenePart, str]
    """The parts within its reach that must stay as they are, each with the reason."""
    parted: set[ScenePart]
    """Held twins of the chosen parts, and what is below them. They do not hold back the others."""


def scope(
    parts: dict[str, ScenePart], tops: Collection[ScenePart], chosen: bool, replaceable: Collection[str] = ()
) -> Scope:
    """Decide what is replaced at and below `tops`.

    If the user has `chosen` those very parts, they get new geometry even when they are animated or marked,
    since their objects survive. `replaceable` names the mesh edits that they may lose.
    """
    reasons, edits = takeovers(parts.values()), (RESHAPED, REBUILT)
    twins = {
        twin: top
        for top in tops
        for twin in parts.values()
        if top.twins is not None and twin.twins == top.twins and twin not in tops
    }
    found = Scope(set(), {part: LOCKED for part, why in reasons.items() if why == LOCKED}, set())
    for top in (*tops, *twins):
        members, why = made_with(parts, top), reasons.get(top)
        if chosen and top in twins and why not in (None, LOCKED, MODIFIED):
            model = twins[top]
            if why != reasons.get(model) or (why in edits and top.obj.data != model.obj.data):
                found.held[top] = why or ""
                found.parted |= set(members)
                continue
        # Modifiers that every leaf has are a finish, and go to the new leaves.
        stacks = {_stack(part) for part in members if meshes.has_faces(part.obj)}
        for part in members:
            why = reasons.get(part)
            if why in edits:
                free = why in replaceable and (part == top or REBUILT in replaceable)
            else:
                requested = part == top and (chosen or not part.parent)
                free = requested or (why == MODIFIED and len(stacks) == 1)
            if why and not free:
                found.held[part] = why
        found.free |= set(members)
    locked = {part.twins for part in parts.values() if part in found.held and part not in found.parted}
    found.free = {
        part
        for part in found.free
        if not any(each in found.held or each.twins in locked - {None} for each in part.lineage())
    }
    return found
