"""The commands that make and measure a model pack."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ..requests import Generate
from .options import Data, Device, PackFolder, Unit, Up, Work


def train(
    out: Annotated[Path, Option(help="The model pack's folder.")] = Path("runs/pack"),
    data: Data = None,
    work: Work = Path("runs"),
    recipe: Annotated[
        str | None,
        Option(
            help="cpu, cuda, finetune, rehearsal, ablations, checker or prompts. By default, the device's."
        ),
    ] = None,
    stage: Annotated[list[str] | None, Option(help="Train only this network. May be repeated.")] = None,
    minutes: Annotated[
        float | None, Option(min=0.001, help="The time for all stages, earlier runs included.")
    ] = None,
    prepare_only: Annotated[bool, Option("--prepare-only", help="Stop once the data is prepared.")] = False,
    fuse: Annotated[bool, Option("--compile", help="Use torch.compile; needs a C++ compiler.")] = False,
    start: Annotated[
        Path | None, Option(help="A pack to start from. For finetune, the bundled one by default.")
    ] = None,
    up: Up = None,
    unit: Unit = None,
    device: Device = "auto",
) -> None:
    """Train a model pack. The same command goes on from its last checkpoint."""
    from ..runtime import devices, distributed
    from ..training import run
    from ..training.common.recipes import default_recipe
    from ..training.workspace import Workspace

    workspace, chosen = Workspace(work, data, up, unit), devices.choose(device)
    if prepare_only:
        solids = len(workspace.solids.solids) if "surface" in workspace.generators else 0
        trees = len(workspace.trees.category) if "parts" in workspace.generators else 0
        print(f"{work} holds {solids} solids and {trees} trees.")
        return
    run.train(workspace, out, recipe or default_recipe(chosen), stage or [], chosen, minutes, fuse, start)
    if workspace.source["own"] and not stage and recipe != "rehearsal" and not distributed.rank():
        from ..engine import Engine
        from ..training.evaluation.report import write_report

        print(write_report(Engine(out, device), workspace))


def evaluate(
    generator: Annotated[str, Option(help="parts or surface.")],
    category: Annotated[list[str] | None, Option(help="By default, all. May be repeated.")] = None,
    prior: Annotated[
        list[str] | None, Option(help="regularized, base, or an ablation. May be repeated.")
    ] = None,
    count: Annotated[
        int | None, Option(min=0, help="How many raw seeds: 200, or 8 with --resampling.")
    ] = None,
    analysed: Annotated[int, Option(min=0, help="How many of them get the physical score.")] = 100,
    defaults: Annotated[
        int | None, Option(min=0, help="How many seeds with the defaults; as many as raw.")
    ] = None,
    resampling: Annotated[
        bool, Option("--resampling", help="Measure the diversity of resampling instead.")
    ] = False,
    out: Annotated[Path | None, Option(help="A folder for contact sheets and the paper's table.")] = None,
    data: Data = None,
    work: Work = Path("runs"),
    device: Device = "auto",
    pack: PackFolder = None,
) -> None:
    """Measure a generator against real shapes. Prints one JSON object per category and prior."""
    from ..engine import Engine
    from ..runtime.atomic import write_atomically
    from ..training.evaluation import evaluate
    from ..training.workspace import Workspace

    count = (8 if resampling else 200) if count is None else count
    plan = evaluate.Plan(
        generator,
        category or [],
        prior or [Generate.prior],
        count,
        analysed,
        count if defaults is None else defaults,
        resampling,
    )
    rows = []
    for figures in evaluate.evaluate(Engine(pack, device), Workspace(work, data), plan, out):
        print(json.dumps(figures), flush=True)
        rows.append(figures)
        if out and count and not resampling:
            write_atomically(out / f"{generator}.md", evaluate.table(rows).encode())
