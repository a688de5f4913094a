"""How each stage of a recipe gets its network and its data."""

from collections.abc import Callable
from typing import Any

from ..parts.model.loft_prior import LoftPrior
from ..parts.model.prior import CodePrior
from ..parts.model.vae import TreeVAE
from ..surface.autoencoder import Autoencoder
from ..surface.denoiser import Denoiser
from .common.loop import Task
from .common.recipes import Stage
from .context import RunContext
from .parts.tasks import LoftTask, PriorTask, TreeTask
from .surface.tasks import AutoencoderTask, DenoiserTask, fit_statistics


def _surface_autoencoder(run: RunContext, stage: Stage) -> Task:
    return AutoencoderTask(run.new(Autoencoder, stage), run.bank)


def _surface_denoiser(run: RunContext, stage: Stage) -> Task:
    data, test = run.latents
    channels = next(iter(data.values())).latents.shape[-1]
    network = run.new(
        Denoiser,
        stage,
        categories=run.work.solids.categories,
        channels=channels,
        attributes=run.attributes.names,
    )
    fit_statistics(network, run.bank, data, run.attributes)
    return DenoiserTask(network, data, test, run.attributes)


def _part_trees(run: RunContext, stage: Stage) -> Task:
    return TreeTask(run.new(TreeVAE, stage, **_names(run)), run.work.trees)


def _part_prior(run: RunContext, stage: Stage) -> Task:
    autoencoder = TreeVAE.load(run.pack, run.device)
    network = run.new(
        CodePrior, stage, **_names(run), code=autoencoder.config.code, attributes=run.attributes.names
    )
    return PriorTask(network, autoencoder, run.work.trees, run.tree_attribute_vectors, run.attributes)


def _part_lofts(run: RunContext, stage: Stage) -> Task:
    return LoftTask(run.new(LoftPrior, stage, **_names(run)), run.work.trees, run.vocabulary)


def _names(run: RunContext) -> dict[str, Any]:
    return {"categories": run.work.trees.categories, "labels": run.work.trees.labels}


def task_for(name: str, run: RunContext) -> Task:
    """Return the task, with its network and its data, of the named stage of the run's recipe."""
    if name in _TASKS:
        return _TASKS[name](run, run.recipe[name])
    from . import checker_stages  # A training machine may lack the mesh libraries.

    return checker_stages.task_for(name, run)


_TASKS: dict[str, Callable[[RunContext, Stage], Task]] = {
    "surface_autoencoder": _surface_autoencoder,
    "surface_denoiser": _surface_denoiser,
    "part_trees": _part_trees,
    "part_prior": _part_prior,
    "part_lofts": _part_lofts,
}
