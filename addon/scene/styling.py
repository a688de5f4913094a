"""The materials and modifiers that the user gave to parts, and how new parts inherit them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy.types import Material, Modifier, Object

from . import materials, meshes, storage
from .ownership import ScenePart


class _Modifier(NamedTuple):
    """A modifier's settings, which outlive its object."""

    name: str
    type: str
    settings: dict[str, Any]
    inputs: dict[str, Any]

    @classmethod
    def of(cls, modifier: Modifier) -> "_Modifier":
        settings = {
            each.identifier: value[:] if getattr(each, "is_array", False) else value
            for each in modifier.bl_rna.properties
            if not each.is_readonly
            for value in [getattr(modifier, each.identifier)]
        }
        inputs = dict(modifier.items()) if modifier.type == "NODES" else {}
        inputs = {key: each.to_list() if hasattr(each, "to_list") else each for key, each in inputs.items()}
        return cls(modifier.name, modifier.type, settings, inputs)

    def add_to(self, obj: Object) -> None:
        if (modifier := obj.modifiers.new(self.name, self.type)) is None:
            return  # Blender allows only one of some types.
        for name, value in self.settings.items():
            if getattr(modifier, name) != value:
                setattr(modifier, name, value)
        for name, value in self.inputs.items():
            modifier[name] = value


@dataclass
class Style:
    """How one leaf is dressed. The default is its role's material and nothing else."""

    mesh_materials: list[Material | None] = field(default_factory=lambda: [None])
    """The material in each of the mesh's slots. None stands for the role's own material."""
    object_materials: dict[int, Material] = field(default_factory=dict)
    """The slots that are linked to the object."""
    modifiers: list[_Modifier] = field(default_factory=list)

    @classmethod
    def of(cls, part: ScenePart) -> "Style":
        """Read a part's style from its object."""
        obj = part.obj
        return cls(
            [None if _is_default(each, part) else each for each in obj.data.materials] or [None],
            {index: slot.material for index, slot in enumerate(obj.material_slots) if slot.link == "OBJECT"},
            [_Modifier.of(each) for each in obj.modifiers],
        )

    def dress(self, obj: Object) -> None:
        """Give an object what does not come with its mesh. One that has modifiers keeps its own."""
        for index, material in self.object_materials.items():
            obj.material_slots[index].link = "OBJECT"
            obj.material_slots[index].material = material
        for modifier in () if obj.modifiers else self.modifiers:
            modifier.add_to(obj)


def _is_default(material: Material | None, part: ScenePart) -> bool:
    role = materials.role_of(material)
    if "role" in part.record:
        return bool(role == part.record["role"])
    return bool(role and role.startswith(f"{part.obj.get(storage.LABEL)} (".replace("_", " ")))


def has_own_materials(part: ScenePart) -> bool:
    """Say whether the user has assigned any material to the part."""
    return any(slot.material and not _is_default(slot.material, part) for slot in part.obj.material_slots)


class Styles:
    """The styles of the leaves that are about to be replaced."""

    def __init__(self, parts: Iterable[ScenePart]) -> None:
        leaves = [part for part in parts if meshes.has_faces(part.obj)]
        self._all = {part: Style.of(part) for part in leaves}
        self._by_path = {part.path: self._all[part] for part in leaves if has_own_materials(part)}
        self._by_label = {
            part.obj.get(storage.LABEL): self._all[part] for part in sorted(leaves, key=has_own_materials)
        }

    def heir(self, path: str, label: str) -> Style:
        """Return the style of the old leaf at this path or with this label, or else what all had alike."""
        if style := self._by_path.get(path) or self._by_label.get(label):
            return style
        first, *others = list(self._all.values()) or [Style()]
        slots = first.mesh_materials, first.object_materials
        alike = all((each.mesh_materials, each.object_materials) == slots for each in others)
        return first if alike else Style(modifiers=first.modifiers)
