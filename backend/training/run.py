"""`shapewright train`: from data, through the caches, to a model pack."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..atomic import write_atomically
from ..errors import ShapewrightError
from ..pack import FORMAT
from ..parts.prior import CodePrior
from ..requests import require_among
from ..surface.denoiser import Denoiser
from .loop import Task, fit
from .part_tasks import PriorTask
from .recipes import RECIPES
from .stages import Setting, task_for
from .workspace import Workspace

log = logging.getLogger(__name__)

_DEPENDENT = {"surface_autoencoder": "surface_denoiser", "part_trees": "part_prior"}
_TERMS = "Non-commercial use only: trained on ModelNet10, PartNet and ShapeAssembly."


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
    """Train these stages, or all, into a pack. `minutes` is shared among them as the recipe's are."""
    require_among("recipe", recipe, list(RECIPES))
    for name in sorted(stages):
        require_among("stage", name, list(RECIPES[recipe]))
    chosen = {name: stage for name, stage in RECIPES[recipe].items() if name in stages or not stages}
    for name in chosen:
        if (pack / f"{name}.safetensors").exists() and not (work.folder / f"{name}.checkpoint").exists():
            raise ShapewrightError(
                f"{pack} already holds a {name} from another run. Choose a new --out folder."
            )
    torch.backends.cudnn.benchmark = True
    setting = Setting(RECIPES[recipe], work, pack, device)
    total = sum(stage.schedule.minutes for stage in chosen.values())
    for name, stage in chosen.items():
        torch.manual_seed(0)
        task = task_for(name, setting)
        if start and name == task.network.NAME and task.network.path(start).exists():
            # What the older network lacks, such as the prompt's layer, keeps its first values.
            task.network.load_state_dict(task.network.load(start).state_dict(), strict=False)
        if fuse:
            task.compile()
        scale, steps = (minutes or total) / total, stage.schedule.steps
        schedule = replace(
            stage.schedule, minutes=stage.schedule.minutes * scale, steps=math.ceil(steps * scale)
        )
        spent = fit(task, schedule, work.folder / f"{name}.checkpoint")
        task.network.save(pack, task.variant)
        with torch.no_grad():
            spent |= {key: round(value, 3) for key, value in task.figures().items()}
        log.info("%s: %s", name, spent)
        _record(
            pack,
            name,
            task,
            {"recipe": recipe, "device": device.type, "threads": torch.get_num_threads()} | spent,
        )
        if name in _DEPENDENT and _DEPENDENT[name] not in chosen:
            log.info("Train %s next: it has to learn this network's latents.", _DEPENDENT[name])


def _record(pack: Path, name: str, task: Task, training: dict[str, object]) -> None:
    """Note the stage in `pack.json`, which is all that the panel reads of a pack."""
    path, network = pack / "pack.json", task.network
    index: dict[str, Any] = (
        json.loads(path.read_bytes())
        if path.exists()
        else {"format": FORMAT, "terms": _TERMS, "categories": {}, "top_levels": {}, "training": {}}
    )
    if isinstance(network, Denoiser | CodePrior):
        index["categories"]["surface" if isinstance(network, Denoiser) else "parts"] = (
            network.config.categories
        )
    if isinstance(task, PriorTask):
        index["top_levels"] = task.top_levels
    index["training"][name] = training | {"parameters": sum(p.numel() for p in network.parameters())}
    write_atomically(path, (json.dumps(index, indent=2) + "\n").encode())
