"""`python -m bench.timing`: seconds for each feature through each interface, as a Markdown table."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from backend.engine import Engine
from backend.files.writing import write
from backend.requests import Generate, Resample
from tools.blender import empty_scene, extension

FIRST_SEED = 90_000


def seconds(work: Callable[[int], object], runs: int) -> str:
    """The median over fresh seeds, after one run to warm up."""
    times = []
    for seed in range(FIRST_SEED, FIRST_SEED + runs + 1):
        started = time.perf_counter()
        work(seed)
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times[1:]):.3f}"


def in_python(engine: Engine) -> list[str]:
    """With the networks loaded."""
    chair, surface = (engine.generate(Generate("chair", name, FIRST_SEED)) for name in ("parts", "surface"))
    return [
        seconds(lambda seed: engine.generate(Generate("chair", "parts", seed)), 15),
        seconds(lambda seed: engine.resample(chair, Resample(["chair/back"], seed)), 15),
        seconds(lambda seed: engine.generate(Generate("chair", "surface", seed)), 3),
        seconds(lambda _: engine.check(surface.meshes()), 3),
        seconds(lambda seed: engine.generate(Generate("chair", seed=seed, prompt=f"chair number {seed}")), 5),
    ]


def in_blender() -> list[str]:
    """From the operator's call to objects in the scene, with the worker running."""
    with extension() as api:
        import bpy

        empty_scene()
        operators = bpy.ops.shapewright
        row = [seconds(lambda seed: operators.generate(category="chair", seed=seed), 15)]
        (root,) = api.generate("chair", seed=FIRST_SEED)
        root.select_set(False)
        api.parts_of(root)["chair/back"].select_set(True)
        row.append(seconds(lambda seed: operators.resample(seed=seed), 15))
        row.append(
            seconds(lambda seed: operators.generate(category="chair", generator="surface", seed=seed), 3)
        )
        api.generate("chair", generator="surface", seed=FIRST_SEED)
        row.append(seconds(lambda _: operators.check(), 3))
        return [
            *row,
            seconds(
                lambda seed: operators.generate(category="chair", seed=seed, prompt=f"chair number {seed}"), 5
            ),
        ]


def on_the_command_line(engine: Engine, folder: Path) -> list[str]:
    """A new process each time."""

    def run(*arguments: object) -> None:
        subprocess.run(
            [sys.executable, "-m", "backend", *map(str, arguments)], check=True, capture_output=True
        )

    chair, surface = (
        write(engine.generate(Generate("chair", name, FIRST_SEED)), folder / name)
        for name in ("parts", "surface")
    )
    resample = ("resample", chair.with_suffix(".json"), "--part", "chair/back")
    return [
        seconds(lambda seed: run("generate", "chair", "--seed", seed, "--out", folder), 1),
        seconds(lambda seed: run(*resample, "--seed", seed, "--out", folder), 1),
        seconds(
            lambda seed: run("generate", "chair", "--generator", "surface", "--seed", seed, "--out", folder),
            1,
        ),
        seconds(lambda _: run("check", surface), 1),
        seconds(
            lambda seed: run("generate", "--prompt", "a chair", "--seed", seed, "--out", folder / "prompted"),
            1,
        ),
    ]


def main() -> None:
    """Print the table."""
    engine = Engine()
    with tempfile.TemporaryDirectory() as folder:
        columns = in_python(engine), in_blender(), on_the_command_line(engine, Path(folder))
    print("| seconds | Python, warm | Blender operator, warm | command line, cold |\n|---|---|---|---|")
    names = (
        "a part chair",
        "resampling its back",
        "a surface chair",
        "checking that surface",
        "a part chair from new words",
    )
    for row in zip(names, *columns, strict=True):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
