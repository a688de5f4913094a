"""`shapewright dataset`: many shapes, with a manifest and contact sheets. It can be killed and run again."""

import csv
import io
import itertools
import json
import logging
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from .engine import Engine, shared_engine
from .errors import ShapewrightError
from .files.writing import write, write_new
from .geometry.raster import contact_sheet
from .requests import Generate
from .runtime import distributed
from .runtime.atomic import write_atomically
from .runtime.processes import engine_processes, parallel_map

log = logging.getLogger(__name__)

BLOCK = 48
"""The number of shapes in one folder. A block is finished once its own manifest is written."""
_SCORES = ("pieces", "stands", "tip_angle_deg", "mass_kg", "physical", "geometric", "quality", "estimated")
_COLUMNS = (
    "file",
    "category",
    "generator",
    "seed",
    "width_m",
    "depth_m",
    "height_m",
    "parts",
    "labels",
    *_SCORES,
)


def build(
    engine: Engine, categories: Sequence[str], request: Generate, count: int, points: int, out: Path
) -> bool:
    """Generate this rank's unfinished blocks, and return whether the whole data set is now complete.

    Shape `i` has the request's seed plus `i`, and the categories take turns.
    """
    for category in categories:
        engine.pack.generator_for(category, request.generator)
    weights = {
        path.name: zlib.crc32(path.read_bytes()) for path in sorted(engine.pack.folder.glob("*.safetensors"))
    }
    record = asdict(request) | {
        "category": list(categories),
        "count": count,
        "points": points,
        "weights": weights,
    }
    # Another rank may be writing this very file, under a hidden name.
    if not (out / "request.json").exists() and any(out.glob("[!.]*")) and not (out / "request.json").exists():
        raise ShapewrightError(f"{out} holds other files. Choose an empty folder.")
    write_new({out / "request.json": json.dumps(record, indent=1).encode()})

    folders = {start: out / f"{start // BLOCK:05}" for start in range(0, count, BLOCK)}
    pending = [
        start
        for start in list(folders)[distributed.rank() :: distributed.count()]
        if not (folders[start] / "manifest.csv").exists()
    ]
    jobs = (
        [
            replace(request, category=categories[index % len(categories)], seed=request.seed + index)
            for index in range(start, min(start + BLOCK, count))
        ]
        for start in pending
    )
    columns = (
        itertools.repeat((engine.pack.folder, engine.device.type, points)),
        jobs,
        [folders[start] for start in pending],
    )
    torch.set_num_threads(1)  # The thread count changes rounding, and the files must be reproducible.
    processes = engine_processes(engine.device)
    blocks = (
        parallel_map(_generate_block, *columns, chunk=1, processes=processes)
        if processes > 1
        else map(_generate_block, *columns)
    )
    for done, _ in enumerate(blocks, 1):
        log.info("%d of %d folders", done, len(pending))

    manifests = [folder / "manifest.csv" for folder in folders.values()]
    if complete := all(path.exists() for path in manifests):
        write_atomically(
            out / "manifest.csv",
            _csv([_COLUMNS]) + b"".join(path.read_bytes().partition(b"\n")[2] for path in manifests),
        )
    return complete


def _generate_block(setting: tuple[Path, str, int], requests: list[Generate], folder: Path) -> None:
    pack, device, points = setting
    # A killed run may have left files, perhaps from a machine that rounds differently.
    for leftover in folder.glob("*.*"):
        if leftover.suffix in (".glb", ".json", ".ply", ".partial"):
            leftover.unlink()
    rows: list[Sequence[object]] = [_COLUMNS]
    thumbnails = []
    for shape in shared_engine(pack, device).generate_many(requests):
        path, leaves = write(shape, folder / shape.name, points), shape.root.leaves()
        labels = " ".join(sorted({leaf.label for leaf in leaves}))
        described = (
            shape.category,
            shape.generator,
            shape.seed,
            *shape.root.box.size.round(4),
            len(leaves),
            labels,
        )
        rows.append((f"{folder.name}/{path.name}", *described, *(shape.scores.get(name) for name in _SCORES)))
        thumbnails.append((str(shape.seed), shape.root.placed_meshes()))
    sheet = io.BytesIO()
    contact_sheet(thumbnails, pixels=140).save(sheet, "JPEG", quality=85)
    write_atomically(folder / "sheet.jpg", sheet.getvalue())
    write_atomically(folder / "manifest.csv", _csv(rows))


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
