"""How each stage of a recipe gets its network and its data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ..errors import ShapewrightError
from ..parts.loft_prior import LoftPrior
from ..parts.network import TreeNetwork
from ..parts.prior import CodePrior
from ..prompts.attributes import AttributeSet
from ..surface.autoencoder import Autoencoder
from ..surface.denoiser import Denoiser
from ..vocabulary import Vocabulary
from .loop import Task
from .part_tasks import LoftTask, PriorTask, TreeTask
from .prepare_briefs import prepare_briefs
from .recipes import RECIPES, Recipe, Stage
from .regularizing import Prior, to_fine_tune
from .solid_bank import SolidBank
from .starting import N, new_network
from .surface_tasks import AutoencoderTask, DenoiserTask, Tables, encode_solids, fit_statistics
from .workspace import Workspace


@dataclass
class Setting:
    """What the stages of a run work with. The pack holds the networks of the stages before."""

    recipe: Recipe
    work: Workspace
    pack: Path
    device: torch.device
    vocabulary: Vocabulary
    start: Path | None = None
    """A pack whose networks to start from."""

    @cached_property
    def attributes(self) -> AttributeSet:
        """The attributes that the networks are conditioned on."""
        return AttributeSet(self.vocabulary)

    @cached_property
    def bank(self) -> SolidBank:
        """The solids, on the device."""
        return SolidBank(self.work.solids, self.device)

    @cached_property
    def tree_briefs(self) -> torch.Tensor:
        """For each cached tree."""
        return torch.from_numpy(
            self.work.table("tree_briefs", lambda: prepare_briefs(self.work.trees, self.attributes))["brief"]
        )

    @cached_property
    def autoencoder(self) -> Autoencoder:
        """The surface generator's."""
        return Autoencoder.load(self.pack, self.device)

    @cached_property
    def latents(self) -> tuple[Tables, Tables]:
        """The denoiser's training and test data."""
        wanted = (RECIPES["cpu"] | self.recipe)["surface_denoiser"].examples
        copies = max(round(wanted / int((~self.bank.test).sum())), 1)
        return encode_solids(self.autoencoder, self.bank, self.attributes, copies, False), encode_solids(
            self.autoencoder, self.bank, self.attributes, 2, True
        )

    def new(self, kind: type[N], stage: Stage, **config: Any) -> N:
        """A network to train, on the device."""
        return new_network(kind, self.start, **config | stage.config).to(self.device)

    def pretrained(self, kind: type[Prior], stage: Stage) -> Prior:
        """A denoiser as it was before any fine-tuning, which is kept since the control replaces it."""
        if not kind.path(self.work.folder, "pretrained").exists():
            kind.load(self.pack).save(self.work.folder, "pretrained")
        network = kind.load(self.work.folder, self.device, "pretrained")
        if (
            network.config.categories
            != (self.work.solids if kind is Denoiser else self.work.trees).categories
        ):
            raise ShapewrightError(
                f"{self.pack} was trained on other categories than {self.work.folder} holds."
            )
        return to_fine_tune(network, stage.config)


def _surface_autoencoder(at: Setting, stage: Stage) -> Task:
    return AutoencoderTask(at.new(Autoencoder, stage), at.bank)


def _surface_denoiser(at: Setting, stage: Stage) -> Task:
    data, test = at.latents
    channels = next(iter(data.values())).latents.shape[-1]
    network = at.new(
        Denoiser,
        stage,
        categories=at.work.solids.categories,
        channels=channels,
        attributes=at.attributes.names,
    )
    fit_statistics(network, at.bank, data, at.attributes)
    return DenoiserTask(network, data, test, at.attributes)


def _part_trees(at: Setting, stage: Stage) -> Task:
    return TreeTask(at.new(TreeNetwork, stage, **_names(at)), at.work.trees)


def _part_prior(at: Setting, stage: Stage) -> Task:
    autoencoder = TreeNetwork.load(at.pack, at.device)
    network = at.new(
        CodePrior, stage, **_names(at), code=autoencoder.config.code, attributes=at.attributes.names
    )
    return PriorTask(network, autoencoder, at.work.trees, at.tree_briefs, at.attributes)


def _part_lofts(at: Setting, stage: Stage) -> Task:
    return LoftTask(at.new(LoftPrior, stage, **_names(at)), at.work.trees, at.vocabulary)


def _names(at: Setting) -> dict[str, Any]:
    return {"categories": at.work.trees.categories, "labels": at.work.trees.labels}


def task_for(name: str, at: Setting) -> Task:
    """A stage of the run's recipe."""
    if name in _TASKS:
        return _TASKS[name](at, at.recipe[name])
    from . import checked_stages  # A training machine may lack the mesh libraries.

    return checked_stages.task_for(name, at)


_TASKS: dict[str, Callable[[Setting, Stage], Task]] = {
    "surface_autoencoder": _surface_autoencoder,
    "surface_denoiser": _surface_denoiser,
    "part_trees": _part_trees,
    "part_prior": _part_prior,
    "part_lofts": _part_lofts,
}
