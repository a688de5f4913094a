"""The worker's requests, as calls on the engine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from . import devices
from .checks.heat_map import painted
from .engine import Engine
from .errors import ShapewrightError
from .files import exporting, shape_json
from .files.writing import write_new
from .geometry.box import Box
from .geometry.mesh import Mesh
from .requests import Check, Generate, Resample
from .scoring import standing_scores
from .shape import Part, Shape

_UNMOVED = 1e-5
"""Blender's matrices are single precision."""
_UNEDITED = 0.003
_HEAT_POINTS = 12_000


@lru_cache(maxsize=1)
def _engine(pack: Path, _trained: float, device: str, encoder: str) -> Engine:
    return Engine(pack, device, Path(encoder) if encoder else None)


def answers(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The replies to one request: one for each of its seeds, or else one."""
    pack = Path(request["pack"])
    trained = max((path.stat().st_mtime for path in pack.glob("pack.json")), default=0)
    engine = _engine(pack, trained, request["device"], request["encoder"])
    for result in _results(engine, request):
        yield {
            "result": shape_json.to_json(result) if isinstance(result, Shape) else result,
            "device": devices.describe(engine.device),
            "has_encoder": "encoder" in vars(engine.prompter),
        }


def _results(engine: Engine, request: dict[str, Any]) -> Iterator[Shape | dict[str, Any]]:
    options = request["options"]
    asked = [Generate(**options, seed=seed) for seed in request.get("seeds", ())]
    match request["action"]:
        case "generate":
            yield from engine.generate_many(asked)
        case "vary":
            source = _from_scene(request["shape"]) if "shape" in request else _placed(request["meshes"])
            yield from engine.vary_many(source, asked, request["strength"])
        case "blend":
            first, second = map(_from_scene, request["shapes"])
            yield engine.blend(first, second, **options)
        case "resample" | "fix":
            yield _without_kept_meshes(_with_new_parts(engine, request))
        case "verify":
            yield _without_kept_meshes(shape_json.from_json(request["shape"], "The variant"))
        case "load":
            yield shape_json.read(Path(options["path"]))
        case "export":
            path = Path(request["path"])
            shape = _from_scene(request["shape"]).scaled(np.array(request["scale"]))
            first_file, *others = exporting.files(shape, request["kind"], path.stem, **options).items()
            write_new(
                {path: first_file[1]} | {path.with_name(path.stem + ending): data for ending, data in others}
            )
            yield {}
        case "check":
            report = engine.checker.check(_placed(request["meshes"]), Check(**options), _HEAT_POINTS)
            marks = report.named(request["names"]).marks
            marks["skin"], marks["heat"] = painted(report.analysed, marks["skin"], marks["heat"])
            encoded = {name: shape_json.encoded(array, "<f4") for name, array in marks.items()}
            yield {
                "scores": report.scores,
                "weakest": report.weakest,
                "loose": report.loose,
                "marks": encoded,
            }
        case unknown:
            raise ShapewrightError(f"The worker has no action {unknown!r}.")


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
        return (
            shape
            if np.allclose(pose, np.eye(4))
            else replace(shape, scores=engine.inspect(shape, check, pose).scores)
        )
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
    try:
        new = {part for path in shape.provenance["resampled"] for part in by_path[path].walk()}
    except (KeyError, TypeError) as error:
        raise ShapewrightError("The variant is damaged.") from error
    for part in set(by_path.values()) - new:
        part.mesh = None
    return shape
