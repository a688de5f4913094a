"""Answering the worker's requests with calls on the engine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import assert_never, cast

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
from . import protocol, scene_sync

_HEAT_POINTS = 12_000
_cuda_problem = cache(devices.cuda_problem)


@lru_cache(maxsize=2)
def _engine(pack: Path, _modified: float, device: str, encoder: str) -> Engine:
    """Return an engine. The time at which the pack was last modified is only part of the cache's key."""
    return Engine(pack, device, Path(encoder) if encoder else None)


def answers(message: protocol.Message) -> Iterator[protocol.Success]:
    """Yield the replies to one message: one for each seed of its request, or else a single one."""
    pack = Path(message["request"].get("pack") or message["pack"])
    modified = max((path.stat().st_mtime for path in pack.glob("pack.json")), default=0)
    engine = _engine(pack, modified, message["device"], message["encoder"])
    fell_back = message["device"] == "auto" and engine.device.type == "cpu"
    for result in _results(engine, message["request"]):
        yield {
            "result": shape_json.to_json(result) if isinstance(result, Shape) else result,
            "device": devices.describe(engine.device),
            "has_encoder": "encoder" in vars(engine.prompt_parser),
            "cuda_problem": _cuda_problem() if fell_back else None,
        }


def _results(engine: Engine, request: protocol.Request) -> Iterator[Shape | protocol.Result]:
    if request["action"] == "generate":
        yield from engine.generate_many(_for_each_seed(request))
    elif request["action"] == "vary":
        source = request["source"]
        original = _placed(source) if isinstance(source, list) else scene_sync.from_scene(source)
        yield from engine.vary_many(original, _for_each_seed(request), request["strength"])
    elif request["action"] == "blend":
        first, second = map(scene_sync.from_scene, request["shapes"])
        yield engine.blend(first, second, request["share"], request["seed"])
    elif request["action"] == "resample" or request["action"] == "fix":
        try:
            shape = _fixed(engine, request) if request["action"] == "fix" else _resampled(engine, request)
        except ShapewrightError as error:
            raise ShapewrightError(f"{error} {request['kept']}".strip()) from error
        yield _without_kept_meshes(shape)
    elif request["action"] == "verify":
        yield _without_kept_meshes(shape_json.from_json(request["shape"], "The variant"))
    elif request["action"] == "load":
        yield shape_json.read(Path(request["path"]))
    elif request["action"] == "export":
        _export(engine, request)
        yield {}
    elif request["action"] == "check":
        yield _check(engine, request)
    else:
        assert_never(request)


def _for_each_seed(request: protocol.GenerateRequest | protocol.VaryRequest) -> list[Generate]:
    return [Generate(**request["options"], seed=seed) for seed in request["seeds"]]


def _placed(records: list[protocol.PlacedMesh]) -> list[Mesh]:
    return [
        shape_json.mesh_from_json(record).transformed(np.reshape(record["matrix"], (4, 4)))
        for record in records
    ]


def _resampled(engine: Engine, request: protocol.ResampleRequest) -> Shape:
    """Return the resampled shape, scored in the pose that it has in the scene."""
    shape, pose = scene_sync.from_scene(request["shape"]), np.reshape(request["pose"], (4, 4))
    resample = Resample(request["paths"], request["seed"], locked=request["locked"], **request["options"])
    scene_sync.fit_to_neighbours(shape, request["shape"], resample)
    shape = engine.resample(shape, resample)
    if not np.allclose(pose[:3, :3], np.eye(3)):
        shape.scores |= standing_scores([mesh.transformed(pose) for mesh in shape.meshes()])
    return shape


def _fixed(engine: Engine, request: protocol.FixRequest) -> Shape:
    """Return the fixed shape, scored in the pose that it has in the scene."""
    check, pose = Check(**request["options"]), np.reshape(request["pose"], (4, 4))
    shape = engine.fix(scene_sync.from_scene(request["shape"]), request["seed"], request["locked"], check)
    if np.allclose(pose, np.eye(4)):
        return shape
    return replace(shape, scores=engine.inspect(shape, check, pose).scores)


def _without_kept_meshes(shape: Shape) -> Shape:
    """Drop the meshes of the parts that were not resampled, since Blender has those already."""
    by_path = shape.root.paths()
    try:
        new = {part for path in shape.provenance["resampled"] for part in by_path[path].walk()}
    except (KeyError, TypeError) as error:
        raise ShapewrightError("The variant is damaged.") from error
    for part in set(by_path.values()) - new:
        part.mesh = None
    return shape


def _export(engine: Engine, request: protocol.ExportRequest) -> None:
    path, source = Path(request["path"]), request["source"]
    if "shape" in source:
        posed = cast(protocol.ShapeSource, source)
        shape = scene_sync.from_scene(posed["shape"]).scaled(scene_sync.scale_of(posed["pose"]))
    else:
        shape = scene_sync.from_objects(source["names"], _placed(source["meshes"]))
    material = engine.pack.material(request["material"])
    files = exporting.files(shape, request["kind"], path.stem, request["longest"], material)
    (_, main_file), *others = files.items()
    write_new({path: main_file} | {path.with_name(path.stem + ending): data for ending, data in others})


def _check(engine: Engine, request: protocol.CheckRequest) -> protocol.CheckResult:
    report = engine.checker.check(_placed(request["meshes"]), Check(**request["options"]), _HEAT_POINTS)
    marks = report.named(request["names"]).marks
    marks["skin"], marks["heat"] = paint_heat_map(report.analysed, marks["skin"], marks["heat"])
    return {
        "scores": report.scores,
        "weakest": report.weakest,
        "loose": report.loose,
        "marks": {name: shape_json.encoded(array, "<f4") for name, array in marks.items()},
    }
