"""The stages that need the checker or the prompt encoder, and so the mesh libraries."""

from collections.abc import Callable

import torch

from .. import ranks
from ..checks.estimators import LEAF_CHANNELS, Estimators
from ..checks.geometric import SurfelNetwork
from ..checks.physical import StressNetwork
from ..errors import ShapewrightError
from ..parts.network import TreeNetwork
from ..parts.prior import CodePrior
from ..prompts.reader import Reader
from ..surface.denoiser import Denoiser
from ..surface.generator import SurfaceGenerator
from . import part_pool, surface_pool
from .categories import CATEGORIES
from .checker_tasks import StressTask, SurfelTask
from .estimator_task import EstimatorTask
from .loop import Task
from .part_tasks import PriorTask
from .prepare_checks import prepare_analyses, prepare_clouds
from .prepare_prompts import prepare_pictures, prepare_words
from .reader_task import ReaderTask
from .recipes import Stage
from .regularizing import Regularized
from .stages import Setting
from .surface_tasks import DenoiserTask, Pool


def _checker_stress(at: Setting, stage: Stage) -> Task:
    table = at.work.table("analyses", lambda: prepare_analyses(at.work.solids, at.work.trees, stage.examples))
    return StressTask(StressNetwork(StressNetwork.Config(**stage.config)).to(at.device), table)


def _checker_surfels(at: Setting, stage: Stage) -> Task:
    table = at.work.table("clouds", lambda: prepare_clouds(at.work.solids, list(CATEGORIES)))
    return SurfelTask(
        SurfelNetwork(SurfelNetwork.Config(list(CATEGORIES), **stage.config)).to(at.device), table
    )


def _surface_estimators(at: Setting, stage: Stage) -> Task:
    table = at.work.table(
        "surface_samples",
        lambda: surface_pool.checked_samples(
            SurfaceGenerator(at.autoencoder, Denoiser.load(at.pack, at.device)),
            at.attributes,
            at.latents[0],
            stage.examples,
        ),
    )
    config = Estimators.Config(*table["tokens"].shape[:0:-1], **stage.config)
    return EstimatorTask(Estimators(config).to(at.device), table, "surface", noise=0.25)


def _part_estimators(at: Setting, stage: Stage) -> Task:
    table = at.work.table(
        "part_samples", lambda: part_pool.checked_samples(at.pack, at.work.trees, stage.examples)
    )
    return EstimatorTask(
        Estimators(Estimators.Config(LEAF_CHANNELS, **stage.config)).to(at.device), table, "parts", noise=0.05
    )


def _surface_fine_tune(at: Setting, stage: Stage) -> Task:
    task = DenoiserTask(at.pretrained(Denoiser, stage), *at.latents, at.attributes)

    def refill() -> None:
        network = task.network
        stands = [at.vocabulary.category(name).stands for name in network.config.categories]
        maker = surface_pool.PoolMaker(
            SurfaceGenerator(at.autoencoder, network),
            at.attributes,
            Estimators.load(at.pack, at.device, "surface"),
            stage.pool,
            ~torch.tensor(stands, device=at.device),
        )
        for halves, pool in maker.pool(task.data, stage.examples // ranks.count()).items():
            task.pool[halves] = Pool.join([task.pool[halves], pool]) if halves in task.pool else pool
        if not task.pool:
            raise ShapewrightError("No sample passed the checker. Train the denoiser for longer first.")
        spread = float(network.standardize(next(iter(task.pool.values())).latents).std())
        network.config.weighting["sigma_reg"] = round(spread, 3)

    task.variant = stage.variant
    return Regularized(task, refill, stage.pool.rounds) if stage.examples else task


def _part_fine_tune(at: Setting, stage: Stage) -> Task:
    task = PriorTask(
        at.pretrained(CodePrior, stage),
        TreeNetwork.load(at.pack, at.device),
        at.work.trees,
        at.tree_briefs,
        at.attributes,
    )

    def refill() -> None:
        task.pool = part_pool.draw_pool(at.pack, at.work.trees, stage.examples, stage.pool, at.device)

    task.variant = stage.variant
    return Regularized(task, refill, 1) if stage.examples else task


def _prompt_reader(at: Setting, stage: Stage) -> Task:
    words = at.work.table(
        "words", lambda: prepare_words(at.work.data, at.work.trees, at.attributes, at.device, stage.examples)
    )
    pictures = at.work.table(
        "pictures",
        lambda: prepare_pictures(at.work.data, at.work.trees, at.attributes, at.device, stage.examples),
    )
    config = Reader.Config(list(CATEGORIES), at.attributes.names, len(words["things"]), **stage.config)
    return ReaderTask(Reader(config).to(at.device), words, pictures)


def task_for(name: str, at: Setting) -> Task:
    """A stage that is not named here is a fine-tune."""
    return _TASKS.get(name, _part_fine_tune if name.startswith("part") else _surface_fine_tune)(
        at, at.recipe[name]
    )


_TASKS: dict[str, Callable[[Setting, Stage], Task]] = {
    "surface_estimators": _surface_estimators,
    "part_estimators": _part_estimators,
    "checker_stress": _checker_stress,
    "checker_surfels": _checker_surfels,
    "prompt_reader": _prompt_reader,
}
