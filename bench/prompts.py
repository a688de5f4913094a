"""`python -m bench.prompts words|pictures`: how well shapes follow prompts, as Markdown tables.

`words [GENERATOR [SEEDS]]` uses wording that is in no synthetic caption. `pictures FOLDER` takes the folder
with Sweet Home 3D's `.sh3f` files.
"""

import sys
import tempfile
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from backend.engine import Engine
from backend.errors import ShapewrightError
from backend.pack import Pack
from backend.prompts.attributes import AttributeSet
from backend.requests import Generate
from backend.shape import Shape
from backend.training.evaluation.metrics import PointCloud, chamfer

from . import catalogue

Test = Callable[[Shape], bool]
_ATTRIBUTES = AttributeSet(Pack.open().index)


def has(attribute: str, sign: int = 1) -> Test:
    """Return a test for an attribute. Its detector also labels training shapes and rejects samples."""
    return lambda shape: _attribute_vector(shape)[_ATTRIBUTES.names.index(attribute)] == sign


@cache
def _attribute_vector(shape: Shape) -> list[float]:
    return _ATTRIBUTES.of_shape(shape.meshes(), {part.label for part in shape.root.walk()}).tolist()


def _square(shape: Shape) -> bool:
    width, depth, _ = shape.root.box.size
    return has("round", -1)(shape) and 1 / 1.15 < width / depth < 1.15


WORDS: list[tuple[str, str, Test, list[str]]] = [
    (
        "arms",
        "chair",
        has("arms"),
        ["a chair that supports your forearms", "dining seat equipped with two armrests"],
    ),
    (
        "no arms",
        "chair",
        has("arms", -1),
        ["a chair, leave off the armrests", "an armless seat for a waiting room"],
    ),
    (
        "slatted back",
        "chair",
        has("slats"),
        ["chair with a backrest built from parallel slats", "a country chair, spindles running up its back"],
    ),
    (
        "solid back",
        "chair",
        has("open_back", -1),
        ["chair with one continuous board as its backrest", "a chair whose back is a flat, solid slab"],
    ),
    (
        "swivel base",
        "chair",
        has("pedestal"),
        ["a chair that spins, for my home office", "chair perched on one column"],
    ),
    (
        "bulky",
        "chair",
        has("bulky"),
        ["a huge, squashy armchair", "fat upholstered chair for a library"],
    ),
    (
        "round top",
        "table",
        has("round"),
        ["a table in the form of a circle", "little cafe table, round"],
    ),
    (
        "square top",
        "table",
        _square,
        ["a table in the form of a square", "little chess table, square"],
    ),
    (
        "tall",
        "table",
        lambda shape: shape.root.box.size[2] > 0.8,
        ["a very high table for a nightclub", "table tall enough to lean on while standing"],
    ),
    (
        "low",
        "table",
        lambda shape: shape.root.box.size[2] < 0.56,
        ["a very low table for a lounge", "stubby coffee table that barely clears the rug"],
    ),
    (
        "pedestal",
        "table",
        has("pedestal"),
        ["a table sitting on top of a single column", "table whose only support is a central pedestal"],
    ),
    (
        "legs",
        "table",
        has("pedestal", -1),
        ["a table sitting on top of four legs", "table whose supports are four corner legs"],
    ),
    (
        "lower shelf",
        "table",
        has("lower_shelf"),
        ["a table with an additional shelf down low", "table that stores things on a shelf below"],
    ),
    (
        "L-shaped",
        "sofa",
        has("corner"),
        ["a sectional that fits into the corner of a room", "couch bent into an L"],
    ),
    (
        "drawers",
        "storage",
        has("drawers"),
        ["a unit made entirely of drawers", "cabinet having five drawers, one above another"],
    ),
    (
        "doors",
        "storage",
        has("doors"),
        ["a cupboard that shuts with doors", "cabinet fronted by a couple of doors"],
    ),
    (
        "open shelves",
        "storage",
        has("open_front"),
        ["a place to display my novels on shelves", "uncovered shelving for a study"],
    ),
]


def words(generator: str = "parts", seeds: str = "20") -> None:
    """Print how often each attribute appears in default, raw and unprompted shapes.

    Default shapes are resampled until the same detector passes them, so only the raw rate tests the model.
    """
    engine, count = Engine(), int(seeds)
    unprompted = cache(
        lambda category: [
            engine.generate(Generate(category, generator, seed, faces=0)) for seed in range(count)
        ]
    )
    print(
        "| attribute | prompted | prompted, raw | unprompted | sound | raw sound |\n|---|---|---|---|---|---|"
    )
    rows = []
    for name, category, test, prompts in WORDS:
        if category not in engine.pack.able(generator) or (generator, name) == ("parts", "L-shaped"):
            continue

        def shapes(raw: bool, category: str = category, prompts: list[str] = prompts) -> list[Shape]:
            return [
                engine.generate(
                    Generate(category, generator, seed, raw=raw, faces=0, prompt=prompts[seed % 2])
                )
                for seed in range(count)
            ]

        default, raw = shapes(False), shapes(True)
        rows.append([np.mean(list(map(test, each))) for each in (default, raw, unprompted(category))])
        rows[-1] += [np.mean([shape.sound for shape in each]) for each in (default, raw)]
        print(
            f"| {category}, {name} | {' | '.join(f'{fraction:.0%}' for fraction in rows[-1])} |", flush=True
        )
        _attribute_vector.cache_clear()
    print(f"| mean | {' | '.join(f'{fraction:.1%}' for fraction in np.mean(rows, axis=0))} |")


def pictures(folder: str) -> None:
    """Print how well shapes follow pictures, against unprompted ones of the true category and same seed."""
    engine, listed = Engine(), tomllib.loads(Path(__file__).with_name("pictures.toml").read_text("utf-8"))
    print("| category | pictures | category right | nearer than unprompted | sound |\n|---|---|---|---|---|")
    rows: list[tuple[bool, bool, bool]] = []
    with tempfile.TemporaryDirectory() as unpacked:
        items = {item.identity: item for item in catalogue.items(Path(folder), Path(unpacked))}
        for category, identities in listed.items():
            for item in map(items.__getitem__, identities):
                try:
                    shape = engine.generate(
                        Generate("auto", seed=len(rows), faces=0, image=str(item.picture))
                    )
                except ShapewrightError:
                    rows.append((False, False, False))
                    continue
                true, unprompted = (
                    PointCloud([item.mesh()]),
                    engine.generate(Generate(category, seed=len(rows), faces=0)),
                )
                nearer = chamfer(PointCloud(shape.meshes()), true) < chamfer(
                    PointCloud(unprompted.meshes()), true
                )
                rows.append((shape.category == category, nearer, shape.sound))
            cells = " | ".join(f"{rate:.0%}" for rate in np.mean(rows[-len(identities) :], axis=0))
            print(f"| {category} | {len(identities)} | {cells} |", flush=True)
    print(f"| all | {len(rows)} | {' | '.join(f'{fraction:.1%}' for fraction in np.mean(rows, axis=0))} |")


if __name__ == "__main__":
    (words if sys.argv[1] == "words" else pictures)(*sys.argv[2:])
