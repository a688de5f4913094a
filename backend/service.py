"""The worker's requests, as calls on the engine."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from . import devices
from .checks.heat_map import painted
from .engine import Engine
from .errors import ShapewrightError
from .files import shape_json
from .geometry.box import Box
from .geometry.mesh import Mesh
from .requests import Check, Generate, Resample
from .scoring import standing_scores
from .shape import Part, Shape

_UNMOVED = 1e-5
"""Blender's matrices are single precision."""
_UNEDITED = 0.003


@lru_cache(maxsize=1)
def _engine(pack: str, device: str, encoder: str) -> Engine:
    return Engine(Path(pack), device, Path(encoder) if encoder else None)


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """The reply to one request."""
    engine = _engine(request["pack"], request["device"], request["encoder"])
    options = request["options"]
    match request["action"]:
        case "generate":
            result = shape_json.to_json(engine.generate(Generate(**options)))
        case "vary":
            source = _from_scene(request["shape"]) if "shape" in request else _placed(request["meshes"])
            result = shape_json.to_json(engine.vary(source, Generate(**options), request["strength"]))
        case "blend":
            first, second = map(_from_scene, request["shapes"])
            result = shape_json.to_json(engine.blend(first, second, **options))
        case "resample" | "fix":
            result = shape_json.to_json(_without_kept_meshes(_with_new_parts(engine, request)))
        case "check":
            report = engine.checker.check(_placed(request["meshes"]), Check(**options)).named(
                request["names"]
            )
            marks = report.marks
            marks["skin"], marks["heat"] = painted(report.analysed, marks["skin"], marks["heat"])
            result = {"scores": report.scores, "weakest": report.weakest, "loose": report.loose}
            result["marks"] = {name: shape_json.encoded(array, "<f4") for name, array in marks.items()}
        case unknown:
            raise ShapewrightError(f"The worker has no action {unknown!r}.")
    return {
        "result": result,
        "device": devices.describe(engine.device),
        "has_encoder": "encoder" in vars(engine.prompter),
    }


def _placed(records: list[dict[str, Any]]) -> list[Mesh]:
    return [
        shape_json.mesh_from_json(record).transformed(np.reshape(record["matrix"], (4, 4)))
        for record in records
    ]


def _with_new_parts(engine: Engine, request: dict[str, Any]) -> Shape:
    """Its scores are for the pose that it has in the scene."""
    shape, options, pose = (
        _from_scene(request["shape"]),
        request["options"],
        np.reshape(request["pose"], (4, 4)),
    )
    if request["action"] == "fix":
        check = Check(**options.pop("check"))
        shape = engine.fix(shape, **options, check=check)
        return replace(shape, scores=engine.inspect(shape, check, pose).scores)
    shape = engine.resample(shape, Resample(**options))
    if not np.allclose(pose[:3, :3], np.eye(3)):
        shape.scores |= standing_scores([mesh.transformed(pose) for mesh in shape.meshes()])
    return shape


def _from_scene(record: dict[str, Any]) -> Shape:
    """A stored shape, brought up to date with each part's present matrix (`now`) and mesh."""
    shape = shape_json.from_json(record, "The selected object")
    for part, stored in zip(shape.root.walk(), record["parts"], strict=True):
        now = np.reshape(stored["now"], (4, 4))
        if abs(np.linalg.det(now)) < 1e-9:
            raise ShapewrightError(f"The part {stored['path']} is scaled to nothing.")
        if np.abs(now - part.matrix).max() > _UNMOVED:
            moved = now @ np.linalg.inv(part.matrix)
            part.box, part.room, part.matrix = (
                part.box.transformed(moved),
                part.layout.transformed(moved),
                now,
            )
        _follow_mesh_edits(part)
    # The whole tree may have been scaled under a root whose transform was then applied.
    if shape.root.children:
        present = Box.enclosing(child.box for child in shape.root.children)
        if (np.abs(np.log(present.size / shape.root.box.size)) > 0.1).all():
            shape.root.box = shape.root.room = present
    return shape


def _follow_mesh_edits(part: Part) -> None:
    if part.mesh and not part.children:
        present = Box.around(part.mesh.transformed(part.matrix).vertices, part.box.axes)
        if np.abs(present.corners - part.box.corners).max() > _UNEDITED:
            part.box = part.room = Box(present.centre, present.size.clip(_UNEDITED), present.axes)
            part.code = None


def _without_kept_meshes(shape: Shape) -> Shape:
    """Blender has those already."""
    by_path = shape.root.paths()
    new = {part for path in shape.provenance["resampled"] for part in by_path[path].walk()}
    for part in set(by_path.values()) - new:
        part.mesh = None
    return shape
