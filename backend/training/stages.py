"""How each stage of a recipe gets its network and its data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from ..errors import ShapewrightError
from ..parts.loft_prior import LoftPrior
from ..parts.network import TreeNetwork
from ..parts.prior import CodePrior
from ..prompts.traits import BRIEF
from ..surface.autoencoder import Autoencoder
from ..surface.denoiser import Denoiser
from .loop import Task
from .part_tasks import LoftTask, PriorTask, TreeTask
from .prepare_briefs import prepare_briefs
from .recipes import RECIPES, Recipe, Stage
from .regularizing import Prior, to_fine_tune
from .solid_bank import SolidBank
from .surface_tasks import AutoencoderTask, DenoiserTask, Tables, encode_solids, fit_statistics
from .workspace import Workspace


@dataclass
class Setting:
    """What the stages of a run work with. The pack holds the networks of the stages before."""

    recipe: Recipe
    work: Workspace
    pack: Path
    device: torch.device

    @cached_property
    def bank(self) -> SolidBank:
        """The solids, on the device."""
        return SolidBank(self.work.solids, self.device)

    @cached_property
    def tree_briefs(self) -> torch.Tensor:
        """For each cached tree."""
        return torch.from_numpy(
            self.work.table("tree_briefs", lambda: prepare_briefs(self.work.trees))["brief"]
        )

    @cached_property
    def autoencoder(self) -> Autoencoder:
        """The surface generator's."""
        return Autoencoder.load(self.pack, self.device)

    @cached_property
    def latents(self) -> tuple[Tables, Tables]:
        """The denoiser's training and test data."""
        copies = (RECIPES["cpu"] | self.recipe)["surface_denoiser"].examples
        return encode_solids(self.autoencoder, self.bank, copies, False), encode_solids(
            self.autoencoder, self.bank, 2, True
        )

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
    return AutoencoderTask(Autoencoder(Autoencoder.Config(**stage.config)).to(at.device), at.bank)


def _surface_denoiser(at: Setting, stage: Stage) -> Task:
    data, test = at.latents
    channels = next(iter(data.values())).latents.shape[-1]
    config = Denoiser.Config(at.work.solids.categories, channels, prompt_width=BRIEF, **stage.config)
    network = Denoiser(config).to(at.device)
    fit_statistics(network, at.bank, data)
    return DenoiserTask(network, data, test)


def _part_trees(at: Setting, stage: Stage) -> Task:
    trees = at.work.trees
    return TreeTask(
        TreeNetwork(TreeNetwork.Config(trees.categories, trees.labels, **stage.config)).to(at.device), trees
    )


def _part_prior(at: Setting, stage: Stage) -> Task:
    trees, autoencoder = at.work.trees, TreeNetwork.load(at.pack, at.device)
    config = CodePrior.Config(
        trees.categories, trees.labels, autoencoder.config.code, prompt_width=BRIEF, **stage.config
    )
    return PriorTask(CodePrior(config).to(at.device), autoencoder, trees, at.tree_briefs)


def _part_lofts(at: Setting, stage: Stage) -> Task:
    trees = at.work.trees
    return LoftTask(
        LoftPrior(LoftPrior.Config(trees.categories, trees.labels, **stage.config)).to(at.device), trees
    )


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
