"""`shapewright train`: from data, through the caches, to a model pack."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import torch

from ..errors import ShapewrightError, require_among
from ..pack import Pack
from ..runtime import distributed
from .common.loop import fit
from .common.recipes import RECIPES
from .context import RunContext
from .pack_index import IndexWriter
from .stages import task_for
from .workspace import Workspace

log = logging.getLogger(__name__)

_DOWNSTREAM = {"surface_autoencoder": "surface_denoiser", "part_trees": "part_prior"}
"""For each autoencoder's stage, the stage that is trained on its latents."""
_GENERATORS = {"surface": "surface", "part": "parts"}
"""The generator that a stage trains, by the first word of the stage's name."""


def train(
    work: Workspace,
    pack: Path,
    recipe: str,
    stages: Sequence[str],
    device: torch.device,
    minutes: float | None = None,
    fuse: bool = False,
    start: Path | None = None,
) -> None:
    """Train the named stages of a recipe, or all of them, into a pack.

    `minutes` is divided among the stages in the recipe's proportions. `fuse` turns on `torch.compile`, and
    `start` is a pack to take initial weights from.
    """
    require_among("recipe", recipe, list(RECIPES))
    for name in sorted(stages):
        require_among("stage", name, list(RECIPES[recipe]))
    unavailable = {word for word, generator in _GENERATORS.items() if generator not in work.generators}
    names = stages or [name for name in RECIPES[recipe] if name.partition("_")[0] not in unavailable]
    chosen = {name: stage for name, stage in RECIPES[recipe].items() if name in names}
    if work.source["own"]:
        work.require_apart(pack)
    start = Pack.open(start).folder if start or recipe == "finetune" else None
    index = IndexWriter(pack, work, start)
    for name in chosen:
        if (pack / f"{name}.safetensors").exists() and not (work.folder / f"{name}.checkpoint").exists():
            raise ShapewrightError(
                f"{pack} already holds a {name} from another run. Choose a new --out folder."
            )
    torch.backends.cudnn.benchmark = True
    total = sum(stage.schedule.minutes for stage in chosen.values())
    with distributed.process_group(device):
        context = RunContext(RECIPES[recipe], work, pack, device, index.vocabulary, start)
        for name, stage in chosen.items():
            torch.manual_seed(0)
            task = task_for(name, context)
            if fuse:
                task.compile()
            schedule = stage.schedule.scaled((minutes or total) / total)
            spent = fit(task, schedule, work.folder / f"{name}.checkpoint")
            if not distributed.rank():
                task.network.save(pack, task.variant)
                with torch.no_grad():
                    spent |= {
                        key: round(value, 3) for key, value in task.metrics().items() if math.isfinite(value)
                    }
                log.info("%s: %s", name, spent)
                details: dict[str, str | int | float] = {
                    "recipe": recipe,
                    "device": device.type,
                    "threads": torch.get_num_threads() * distributed.count(),
                }
                index.record(name, task.network, details | spent)
            distributed.barrier()
            if name in _DOWNSTREAM and _DOWNSTREAM[name] not in chosen:
                log.info("Train %s next: it has to learn this network's latents.", _DOWNSTREAM[name])
