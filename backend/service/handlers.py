"""The worker's requests, as calls on the engine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..checks.heat_map import paint_heat_map
from ..engine import Engine
from ..errors import ShapewrightError
from ..files import exporting, shape_json
from ..files.writing import write_new
from ..geometry.mesh import Mesh
from ..pipeline.scoring import standing_scores
from ..requests import Check, Generate, Resample
from ..runtime import devices
from ..shape import Shape
from . import scene_sync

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
            "has_encoder": "encoder" in vars(engine.prompt_parser),
        }


def _results(engine: Engine, request: dict[str, Any]) -> Iterator[Shape | dict[str, Any]]:
    options = request["options"]
    asked = [Generate(**options, seed=seed) for seed in request.get("seeds", ())]
    match request["action"]:
        case "generate":
            yield from engine.generate_many(asked)
        case "vary":
            source = (
                scene_sync.from_scene(request["shape"]) if "shape" in request else _placed(request["meshes"])
            )
            yield from engine.vary_many(source, asked, request["strength"])
        case "blend":
            first, second = map(scene_sync.from_scene, request["shapes"])
            yield engine.blend(first, second, **options)
        case "resample" | "fix":
            try:
                shape = _with_new_parts(engine, request)
            except ShapewrightError as error:
                raise ShapewrightError(f"{error} {request['kept']}".strip()) from error
            yield _without_kept_meshes(shape)
        case "verify":
            yield _without_kept_meshes(shape_json.from_json(request["shape"], "The variant"))
        case "load":
            yield shape_json.read(Path(options["path"]))
        case "export":
            path = Path(request["path"])
            shape = (
                scene_sync.from_scene(request["shape"]).scaled(scene_sync.scale_of(request["pose"]))
                if "shape" in request
                else scene_sync.from_objects(request["names"], _placed(request["meshes"]))
            )
            material = engine.pack.material(options["material"])
            files = exporting.files(shape, request["kind"], path.stem, options["longest"], material)
            first_file, *others = files.items()
            write_new(
                {path: first_file[1]} | {path.with_name(path.stem + ending): data for ending, data in others}
            )
            yield {}
        case "check":
            report = engine.checker.check(_placed(request["meshes"]), Check(**options), _HEAT_POINTS)
            marks = report.named(request["names"]).marks
            marks["skin"], marks["heat"] = paint_heat_map(report.analysed, marks["skin"], marks["heat"])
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
        scene_sync.from_scene(request["shape"]),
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
    asked = Resample(**options)
    scene_sync.fit_to_neighbours(shape, request["shape"], asked)
    shape = engine.resample(shape, asked)
    if not np.allclose(pose[:3, :3], np.eye(3)):
        shape.scores |= standing_scores([mesh.transformed(pose) for mesh in shape.meshes()])
    return shape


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
