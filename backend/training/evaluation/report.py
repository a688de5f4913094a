"""A report on a pack that was trained on a user's shapes: pictures, and counts of sound shapes and copies."""

from pathlib import Path

from ...engine import Engine
from ...geometry.raster import contact_sheet
from ...requests import Generate
from ...runtime.atomic import write_atomically
from ..parts.cache import boxes
from ..workspace import Workspace
from . import references
from .metrics import PointCloud, copies

SEEDS = 24


def write_report(engine: Engine, work: Workspace) -> Path:
    """Write `report.md` into the pack, with contact sheets of samples and data, and return its path."""
    folder = engine.pack.folder
    lines = [
        f"Seeds 0 to {SEEDS - 1}, with the defaults. A copy is nearer to a training shape than 90% of",
        "training shapes are to any other.\n",
        "| generator | category | training shapes | in one piece | standing | copies | pictures |",
        "|---|---|---|---|---|---|---|",
    ]
    for generator, categories in engine.pack.generators.items():
        real = references.of(generator, work, engine.checker)
        for category in categories:
            shapes = list(engine.generate_many(Generate(category, generator, seed) for seed in range(SEEDS)))
            train, stem = real.clouds(category, False), f"{generator}_{category}"
            clouds = [
                PointCloud(boxes(each.root) if each.root.children else each.meshes()) for each in shapes
            ]
            copied = copies(clouds, train, train)
            captions = [f"{seed}{' (copy)' * bool(copy)}" for seed, copy in enumerate(copied)]
            made = [
                (caption, each.root.placed_meshes()) for caption, each in zip(captions, shapes, strict=True)
            ]
            data = [real.meshes(index) for index in real.indices(category, False)[:SEEDS]]
            contact_sheet(made).save(folder / f"{stem}.png")
            contact_sheet([("", [(category, mesh) for mesh in each]) for each in data]).save(
                folder / f"{stem}_data.png"
            )
            whole, standing = (
                sum(each.scores[name] == 1 for each in shapes) for name in ("pieces", "stands")
            )
            cells = (
                generator,
                category,
                len(train),
                whole,
                standing,
                copied.sum(),
                f"[made]({stem}.png), [data]({stem}_data.png)",
            )
            lines.append(f"| {' | '.join(map(str, cells))} |")
    write_atomically(folder / "report.md", "\n".join([*lines, ""]).encode())
    return folder / "report.md"
