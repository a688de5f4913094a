"""`shapewright train`: from data, through the caches, to a model pack."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ..atomic import write_atomically
from ..errors import ShapewrightError
from ..pack import FORMAT
from ..parts.loft_prior import LoftPrior
from ..parts.network import TreeNetwork
from ..parts.prior import CodePrior
from ..requests import require_among
from ..surface.autoencoder import Autoencoder
from ..surface.denoiser import Denoiser
from .loop import Task, fit
from .part_tasks import LoftTask, PriorTask, TreeTask
from .recipes import RECIPES, Stage
from .solid_cache import SolidCache
from .surface_tasks import AutoencoderTask, DenoiserTask
from .tree_cache import TreeCache

log = logging.getLogger(__name__)

_DEPENDENT = {"surface_autoencoder": "surface_denoiser", "part_trees": "part_prior"}
_TERMS = "Non-commercial use only: trained on ModelNet10, PartNet and ShapeAssembly."


class Workspace:
    """A folder of prepared data and checkpoints. Once it is prepared, `data` is not needed."""

    def __init__(self, folder: Path, data: Path | None) -> None:
        self.folder, self._data = folder, data

    @property
    def data(self) -> Path:
        """The source data."""
        if self._data is None:
            raise ShapewrightError(
                f"{self.folder} holds no prepared data. Name the source folder with --data."
            )
        return self._data

    @cached_property
    def solids(self) -> SolidCache:
        """The surface generator's data, prepared on first use."""
        path = self.folder / "solids.safetensors"
        if not path.exists():
            from .prepare_solids import prepare_solids  # A training machine may lack trimesh.

            prepare_solids(self.data).save(path)
        return SolidCache.load(path)

    @cached_property
    def trees(self) -> TreeCache:
        """The part generator's data, prepared on first use."""
        path = self.folder / "trees.safetensors"
        if not path.exists():
            from .prepare_trees import prepare_trees

            prepare_trees(self.data).save(path)
        return TreeCache.load(path)


def train(
    work: Workspace,
    pack: Path,
    recipe: str,
    stages: Sequence[str],
    device: torch.device,
    minutes: float | None = None,
    fuse: bool = False,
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
    total = sum(stage.schedule.minutes for stage in chosen.values())
    for name, stage in chosen.items():
        torch.manual_seed(0)
        task = _task(name, stage, work, pack, device)
        if fuse:
            task.compile()
        schedule = replace(stage.schedule, minutes=stage.schedule.minutes * (minutes or total) / total)
        spent = fit(task, schedule, work.folder / f"{name}.checkpoint")
        task.network.save(pack)
        _record(
            pack, task, {"recipe": recipe, "device": device.type, "threads": torch.get_num_threads()} | spent
        )
        if name in _DEPENDENT and _DEPENDENT[name] not in chosen:
            log.info("Train %s next: it has to learn this network's latents.", _DEPENDENT[name])


def _task(name: str, stage: Stage, work: Workspace, pack: Path, device: torch.device) -> Task:
    if name == Autoencoder.NAME:
        return AutoencoderTask(Autoencoder(Autoencoder.Config(**stage.config)).to(device), work.solids)
    if name == Denoiser.NAME:
        autoencoder = Autoencoder.load(pack, device)
        denoiser = Denoiser(
            Denoiser.Config(work.solids.categories, autoencoder.config.channels, **stage.config)
        )
        return DenoiserTask(denoiser.to(device), autoencoder, work.solids, stage.copies)
    names = (work.trees.categories, work.trees.labels)
    if name == TreeNetwork.NAME:
        return TreeTask(TreeNetwork(TreeNetwork.Config(*names, **stage.config)).to(device), work.trees)
    if name == CodePrior.NAME:
        trees = TreeNetwork.load(pack, device)
        prior = CodePrior(CodePrior.Config(*names, trees.config.code, **stage.config))
        return PriorTask(prior.to(device), trees, work.trees)
    return LoftTask(LoftPrior(LoftPrior.Config(*names, **stage.config)).to(device), work.trees)


def _record(pack: Path, task: Task, training: dict[str, object]) -> None:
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
    index["training"][network.NAME] = training | {"parameters": sum(p.numel() for p in network.parameters())}
    write_atomically(path, (json.dumps(index, indent=2) + "\n").encode())
