"""`python -m bench.raw_quality parts|surfaces|resampling`: quality before rejection, as Markdown tables.

No table needs the training data. All use consecutive seeds from 0.
"""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backend.engine import Engine
from backend.requests import Generate
from backend.shape import Shape
from backend.training.evaluation.diversity import count_structures, resample_below_top_level


class PartQuality(NamedTuple):
    """The raw and the default shapes of the same seeds. Fractions run from 0 to 1."""

    raw_sound: float
    raw_faultless: float
    """The fraction of seeds whose first sample, which is the raw shape, was accepted."""
    raw_structures: int
    default_sound: float
    mean_draws: float


def generate(engine: Engine, category: str, generator: str, count: int, raw: bool) -> list[Shape]:
    """Return the shapes of the first `count` seeds. Surfaces are not simplified."""
    requests = (Generate(category, generator, seed, raw=raw, faces=0) for seed in range(count))
    return list(engine.generate_many(requests))


def share_sound(shapes: Sequence[Shape]) -> float:
    """Return the fraction of the shapes that are in one piece and stand."""
    return sum(shape.sound for shape in shapes) / len(shapes)


def measure_parts(engine: Engine, category: str, count: int) -> PartQuality:
    """Generate the first `count` seeds both raw and with the defaults, and summarize them."""
    raw, default = (generate(engine, category, "parts", count, raw) for raw in (True, False))
    draws = np.array([shape.provenance["draws"] for shape in default])
    return PartQuality(
        share_sound(raw),
        float(np.mean(draws == 1)),
        count_structures(shape.root for shape in raw),
        share_sound(default),
        float(draws.mean()),
    )


def print_parts(engine: Engine, categories: Sequence[str], count: int) -> None:
    """Print one row of `measure_parts` for each category."""
    print(
        "| category | raw: sound | raw: any fault | raw: structures | default: sound | default: mean draws |"
    )
    print("|---" * 6 + "|")
    for category in categories:
        row = measure_parts(engine, category, count)
        print(
            f"| {category} | {row.raw_sound:.1%} | {1 - row.raw_faultless:.1%} | {row.raw_structures} "
            f"| {row.default_sound:.1%} | {row.mean_draws:.2f} |",
            flush=True,
        )


def print_surfaces(engine: Engine, categories: Sequence[str], count: int) -> None:
    """Print the fraction of each category's raw surfaces that are sound."""
    print("| category | raw: sound |\n|---|---|")
    for category in categories:
        shapes = generate(engine, category, "surface", count, raw=True)
        print(f"| {category} | {share_sound(shapes):.1%} |", flush=True)


def print_resampling(engine: Engine, categories: Sequence[str], count: int, raw: bool) -> None:
    """Print how many structures 100 resamples give, for the default shapes of the first `count` seeds."""
    print("| category | structures: mean | fewest | most | sound |\n" + "|---" * 5 + "|")
    for category in categories:
        structures, sound = [], []
        for shape in generate(engine, category, "parts", count, raw=False):
            results = resample_below_top_level(engine, shape, raw)
            structures.append(count_structures(result.root for result in results))
            sound.append(share_sound(results))
        print(
            f"| {category} | {np.mean(structures):.1f} | {min(structures)} | {max(structures)} "
            f"| {np.mean(sound):.1%} |",
            flush=True,
        )


def main() -> None:
    """Print the table that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("parts", "surfaces", "resampling"))
    parser.add_argument("--categories", nargs="+", help="by default, all that the generator has")
    parser.add_argument("--count", type=int, help="seeds per category: 200, 40 or 8, by table")
    parser.add_argument("--redraw", action="store_true", help="resample with the default redraws, not raw")
    options, engine = parser.parse_args(), Engine()
    generator = "surface" if options.table == "surfaces" else "parts"
    categories = options.categories or engine.pack.generators[generator]
    if options.table == "parts":
        print_parts(engine, categories, options.count or 200)
    elif options.table == "surfaces":
        print_surfaces(engine, categories, options.count or 40)
    else:
        print_resampling(engine, categories, options.count or 8, raw=not options.redraw)


if __name__ == "__main__":
    main()
