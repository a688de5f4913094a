"""A shape as JSON: the shape file, and what the worker and Blender send each other."""

import base64
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast

import msgspec
import numpy as np

from ..components.kinds import KINDS, Component
from ..errors import ShapewrightError, require_within
from ..finishing.materials import assign_materials
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..materials.library import PLAIN, PartMaterial
from ..pack import RESEARCH, Pack
from ..records import Provenance, Scores
from ..requests import DETAILS, MAX_SEED, RENAMED_PACKS
from ..shape import STYLE, Joint, Part, Shape
from .shape_record import MeshRecord, ShapeRecord

FORMAT = 2
MAX_PARTS = 400
_FORMAT_1_MATERIALS = {
    "wood": "oak",
    "pale wood": "ash",
    "dark wood": "walnut",
    "metal": "steel",
    "fabric": "weave",
}


def encoded(array: np.ndarray, kind: str) -> str:
    """As base64."""
    return base64.b64encode(array.astype(kind).tobytes()).decode()


def mesh_to_json(mesh: Mesh) -> MeshRecord:
    """Each array as base64 of little-endian numbers."""
    arrays = {
        "vertices": (mesh.vertices, "<f4"),
        "faces": (mesh.faces, "<i4"),
        "uvs": (mesh.uvs, "<f4"),
        "flat": (mesh.flat, "?"),
    }
    present = {name: encoded(array, kind) for name, (array, kind) in arrays.items() if array is not None}
    return cast(MeshRecord, {"corners": mesh.faces.shape[1]} | present)


def mesh_from_json(record: MeshRecord) -> Mesh:
    """The inverse of `mesh_to_json`."""

    def array(name: Literal["vertices", "faces", "uvs", "flat"], kind: str, *shape: int) -> np.ndarray:
        return np.frombuffer(base64.b64decode(record[name]), kind).reshape(shape)

    corners = record["corners"]
    vertices, faces = (
        array("vertices", "<f4", -1, 3).astype(float),
        array("faces", "<i4", -1, corners).astype(np.int64),
    )
    if corners not in (3, 4) or ((faces < 0) | (faces >= len(vertices))).any():
        raise ValueError("a mesh's faces do not match its vertices")
    uvs = array("uvs", "<f4", len(faces), corners, 2) if "uvs" in record else None
    return Mesh(vertices, faces, uvs, array("flat", "?", len(faces)) if "flat" in record else None)


def to_json(shape: Shape) -> ShapeRecord:
    """The format is described in docs/reference/files.md."""
    meshes: dict[Mesh, int] = {}
    parts, paths = [], {part: path for path, part in shape.root.paths().items()}
    for part, path in paths.items():
        record = {"path": path, "label": part.label, "box": part.box.numbers, "mirrored": part.box.mirrored}
        record |= {"room": part.slot_box.numbers, "twins": part.twins, "matrix": part.matrix.ravel().tolist()}
        if part.geometry:
            record |= {"kind": part.geometry.KIND, "code": part.geometry.code.round(6).tolist()}
        if part.joint:
            record["joint"] = _plain(part.joint)
        if part.mesh:
            record["mesh"] = meshes.setdefault(part.mesh, len(meshes))
            record["material"] = _plain(part.material)
        parts.append(record)
    header = {name: getattr(shape, name) for name in ("category", "generator", "seed", "scores", "style")}
    contacts = [[path, paths[other]] for part, path in paths.items() for other in part.contacts]
    record = {
        "format": FORMAT,
        **header,
        "provenance": _plain(shape.provenance),
        "parts": parts,
        "contacts": [pair for pair in contacts if pair[0] < pair[1]],
        "meshes": [mesh_to_json(mesh) for mesh in meshes],
    }
    return cast(ShapeRecord, record)


def _plain(value: object) -> Any:
    """Return a typed record as the dictionaries and lists that JSON gives."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=lambda number: number.item()))


def from_json(record: Any, source: str) -> Shape:
    """The inverse of `to_json`. `source` names the origin in messages."""
    try:
        if record["format"] > FORMAT:
            raise ShapewrightError(
                f"{source} has format {record['format']}, which needs a newer Shapewright."
            )
        meshes = [mesh_from_json(mesh) for mesh in record["meshes"]]
        root = _tree(record["parts"], list(map(_with_metre_uvs, meshes)) if record["format"] == 1 else meshes)
        if root.label != record["category"]:
            raise ValueError("its root is not labelled with its category")
        provenance = msgspec.convert(record["provenance"], Provenance)
        require_within(f"detail in {source}", provenance.get("detail", 1), DETAILS)
        require_within(f"seed in {source}", record["seed"], (0, MAX_SEED))
        if record["generator"] not in ("parts", "surface"):
            raise ValueError("its generator is unknown")
        _migrate(record, root, provenance)
        root.find_contacts()
        style = None if record["style"] is None else _numbers(record["style"], STYLE).tolist()
        return Shape(
            root.label,
            record["generator"],
            int(record["seed"]),
            root,
            provenance,
            style,
            msgspec.convert(record["scores"], Scores),
        )
    except KeyError as error:
        raise ShapewrightError(f"{source} is not a Shapewright shape: it lacks {error}.") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise ShapewrightError(f"{source} is not a Shapewright shape: {error}.") from error


def _migrate(record: dict[str, Any], root: Part, provenance: Provenance) -> None:
    """Add what format 1 lacks. A shape in a .blend keeps parts of that format after it is resampled."""
    if record["format"] == 1:
        provenance["commercial_use"] = False
        for rule in provenance.get("finishes", ()):
            if rule.get("finish") in _FORMAT_1_MATERIALS:
                rule["finish"] = _FORMAT_1_MATERIALS[rule["finish"]]
        if provenance.get("pack") in RENAMED_PACKS:
            provenance["pack"] = RENAMED_PACKS[provenance["pack"]]
    if bare := [part for part in root.walk() if part.mesh and part.material is PLAIN]:
        assign_materials(root, Pack.open(RESEARCH).index, provenance, bare)


def _with_metre_uvs(mesh: Mesh) -> Mesh:
    """Format 1 has UVs in the unit square."""
    if mesh.uvs is None:
        return mesh
    u, v = np.moveaxis(mesh.uvs, 2, 0)
    area = np.abs((u * np.roll(v, 1, axis=1) - v * np.roll(u, 1, axis=1)).sum(axis=1)).sum() / 2
    return replace(mesh, uvs=mesh.uvs * np.sqrt(mesh.areas.sum() / area)) if area > 0 else mesh


def read(path: Path) -> Shape:
    """A shape file."""
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ShapewrightError(f"{path} is not JSON ({error}). Give the shape's .json file.") from error
    return from_json(record, str(path))


def _tree(records: list[dict[str, Any]], meshes: list[Mesh]) -> Part:
    if not 0 < len(records) <= MAX_PARTS:
        raise ValueError(f"it has {len(records)} parts, and the limit is 1 to {MAX_PARTS}")
    parts: dict[str, Part] = {}
    for record in records:
        above, _, name = record["path"].rpartition("/")
        if record["path"] in parts or not name or (parts and above not in parts):
            raise ValueError(f"the path {record['path']!r} is repeated, or comes before its parent")
        part = Part(str(record["label"]), _box(record, "box"), name=name, predicted_box=_box(record, "room"))
        part.twins = None if record["twins"] is None else int(record["twins"])
        part.matrix = _numbers(record["matrix"], 16).reshape(4, 4)
        part.mesh = meshes[record["mesh"]] if "mesh" in record else None
        part.geometry = _component(record) if "code" in record else None
        part.joint = msgspec.convert(record.get("joint"), Joint | None)
        if "substance" in record.get("material", ()):
            part.material = msgspec.convert(record["material"], PartMaterial)
        if part.mesh and not (len(part.mesh.faces) and np.isfinite(part.mesh.vertices).all()):
            raise ValueError(
                f"the mesh of {record['path']} is empty, or has a coordinate that is not a number"
            )
        if parts:
            parts[above].children.append(part)
        parts[record["path"]] = part
    return next(iter(parts.values()))


def _component(record: dict[str, Any]) -> Component:
    kind = record.get("kind", "loft")
    if kind not in KINDS:
        raise ValueError(f"{record['path']} is of the unknown kind {kind!r}")
    return KINDS[kind].from_code(_numbers(record["code"], len(KINDS[kind]().code)))


def _box(record: dict[str, Any], key: str) -> Box:
    box = Box.from_numbers(_numbers(record[key], 12).tolist(), bool(record["mirrored"]))
    if box.size.min() <= 0 or not np.allclose(box.axes.T @ box.axes, np.eye(3), atol=1e-3):
        raise ValueError(f"the {key} of {record['path']} is flat or skewed")
    return box


def _numbers(values: Any, count: int) -> np.ndarray:
    array = np.array(values, float)
    if array.shape != (count,) or not (np.abs(array) < 1e6).all():
        raise ValueError(f"a list should hold {count} finite numbers")
    return array
