"""Every feature, as each interface offers it. `python -m bench.features` is one process of `bench.speed`."""

import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

FIRST_SEED = 70_000
PROMPT = "a chair with arms"

Activity = Callable[[int, int], object]
"""Does a feature this many times, from this seed."""


def write_inputs(folder: Path) -> None:
    """Write the shapes that the features which change or check a shape start from."""
    from backend.engine import Engine
    from backend.files.writing import write
    from backend.requests import Generate

    engine = Engine()
    chairs = list(engine.generate_many(Generate("chair", seed=FIRST_SEED + number) for number in range(8)))
    first, second = sorted(chairs, key=lambda shape: shape.scores["physical"])[:2]
    surface = engine.generate(Generate("chair", "surface", FIRST_SEED, faces=10_000))
    for name, shape in (("first", first), ("second", second), ("surface", surface)):
        write(shape, folder / name)


def each(once: Callable[[int], object]) -> Activity:
    """Return an activity for a feature that has no count, by calling it once for each seed."""

    def work(count: int, seed: int) -> None:
        for number in range(count):
            once(seed + number)

    return work


def _fixing(fix: Callable[[], object]) -> None:
    """Run Fix, and accept its refusal to find a stronger version, which takes time too."""
    try:
        fix()
    except Exception as error:
        if "No stronger version" not in str(error):
            raise


def _exhaust(shapes: Iterator[object]) -> None:
    deque(shapes, maxlen=0)


def in_python(folder: Path, device: str) -> dict[str, Activity]:
    """Return each feature as calls on the engine, which write no files."""
    from backend.engine import Engine
    from backend.files import exporting, shape_json
    from backend.requests import Generate, Resample

    engine = Engine(device=device)
    first, second, surface = (
        shape_json.read(folder / f"{name}.json") for name in ("first", "second", "surface")
    )

    def requests(count: int, seed: int, **options: Any) -> Iterator[Generate]:
        return (Generate("chair", seed=seed + number, **options) for number in range(count))

    def generate(**options: Any) -> Activity:
        return lambda count, seed: _exhaust(engine.generate_many(requests(count, seed, **options)))

    return {
        "parts": generate(),
        "prompt": generate(prompt=PROMPT),
        "resample": lambda count, seed: _exhaust(
            engine.resample_many(first, (Resample(["chair/back"], seed + n) for n in range(count)))
        ),
        "blend": each(lambda seed: engine.blend(first, second, 0.5, seed)),
        "export": each(lambda _: exporting.stl(first, None)),
        "surface": generate(generator="surface"),
        "vary": lambda count, seed: _exhaust(engine.vary_many(surface, requests(count, seed))),
        "check": each(lambda _: engine.check(surface.meshes())),
        "fix": each(lambda seed: _fixing(partial(engine.fix, first, seed))),
    }


def in_blender(folder: Path, api: Any) -> dict[str, Activity]:
    """Return each feature as operator calls, which end with objects in the scene."""
    import bpy

    operators = bpy.ops.shapewright

    def select(names: str, part: str = "chair") -> None:
        """Select a part of these shapes, in a scene of them alone that does not grow with the count."""
        if {obj.name for obj in bpy.data.objects if not obj.parent} != set(names.split()):
            bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections, *bpy.data.meshes])
            for name in names.split():
                api.load(folder / f"{name}.json").name = name
        for obj in bpy.context.selected_objects:
            obj.select_set(False)
        for name in names.split():
            bpy.context.view_layer.objects.active = api.parts_of(bpy.data.objects[name])[part]
            bpy.context.object.select_set(True)

    def on(names: str, operator: Callable[[int], object], part: str = "chair") -> Activity:
        def once(seed: int) -> None:
            select(names, part)
            operator(seed)

        return each(once)

    def vary(count: int, seed: int) -> None:
        select("surface")
        operators.vary(count=count, seed=seed)

    def fix(seed: int) -> None:
        _fixing(partial(operators.fix, seed=seed))
        bpy.data.objects["first"].name = "fixed"

    def generate(**options: Any) -> Activity:
        return lambda count, seed: operators.generate(category="chair", count=count, seed=seed, **options)

    return {
        "parts": generate(),
        "prompt": generate(prompt=PROMPT),
        "resample": on("first", lambda seed: operators.resample(seed=seed), "chair/back"),
        "blend": on("first second", lambda seed: operators.blend(seed=seed)),
        "export": on("first", lambda seed: operators.export(filepath=str(folder / f"{seed}.stl"))),
        "surface": generate(generator="surface"),
        "vary": vary,
        "check": on("surface", lambda _: operators.check()),
        "fix": on("first", fix),
    }


def arguments(feature: str, folder: Path, count: int, device: str) -> list[object] | None:
    """Return a feature's command-line arguments, or None if one command cannot do it that many times."""
    first, second, surface = (folder / f"{name}.json" for name in ("first", "second", "surface"))
    out = ["--out", folder / f"{feature}_{count}"]
    one = ["--seed", FIRST_SEED, "--device", device, *out]
    many = ["--count", count, *one]
    commands: dict[str, list[object] | None] = {
        "parts": ["generate", "chair", *many],
        "prompt": ["generate", "chair", "--prompt", PROMPT, *many],
        "resample": ["resample", first, "--part", "chair/back", *many],
        "blend": ["blend", first, second, *one] if count == 1 else None,
        "export": ["export", *[first] * count, "--format", "stl", *out],
        "surface": ["generate", "chair", "--generator", "surface", *many],
        "vary": ["vary", surface, *many],
        "check": ["check", *[surface] * count, "--device", device],
        "fix": ["fix", first, *one] if count == 1 else None,
    }
    return commands[feature]


def _times(work: Activity, started: float, counts: list[int]) -> list[float]:
    """Return the seconds to the first result and then, for each count, the seconds per result."""
    work(1, FIRST_SEED)
    times, seed = [time.perf_counter() - started], FIRST_SEED + 1
    for count in counts:
        runs = []
        for _ in range(5 if count == 1 else 1):
            started = time.perf_counter()
            work(count, seed)
            runs.append((time.perf_counter() - started) / count)
            seed += count
        times.append(sorted(runs)[len(runs) // 2])
    return times


def main(interface: str, feature: str, folder: str, device: str, *counts: str) -> None:
    """Time one feature in one interface, and print `_times` as JSON."""
    started, numbers = time.perf_counter(), list(map(int, counts))
    if interface == "python":
        times = _times(in_python(Path(folder), device)[feature], started, numbers)
    else:
        from tools.blender import PACKAGE, empty_scene, extension

        with extension() as api:
            import bpy

            empty_scene()
            bpy.context.preferences.addons[PACKAGE].preferences.device = device
            times = _times(in_blender(Path(folder), api)[feature], time.perf_counter(), numbers)
    print("times", json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
