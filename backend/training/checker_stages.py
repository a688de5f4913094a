"""The stages that need the checker or the prompt encoder, and so the mesh libraries."""

from collections.abc import Callable

import torch

from ..checks.learned.estimators import Estimators
from ..checks.learned.geometric import SurfelNetwork
from ..checks.learned.physical import StressNetwork
from ..errors import ShapewrightError
from ..parts.model.leaf_tokens import LEAF_CHANNELS
from ..parts.model.prior import CodePrior
from ..parts.model.vae import TreeVAE
from ..prompts.head import PromptHead
from ..runtime import distributed
from ..surface.denoiser import Denoiser
from ..surface.generator import SurfaceGenerator
from .checker.estimator_task import EstimatorTask
from .checker.prepare import prepare_analyses, prepare_clouds
from .checker.tasks import StressTask, SurfelTask
from .common.loop import Task
from .common.recipes import Stage
from .common.regularizing import Regularized
from .context import RunContext
from .parts import pool as part_pool
from .parts.tasks import PriorTask
from .prompts.prepare import prepare_pictures, prepare_words
from .prompts.task import PromptHeadTask
from .sources.categories import CATEGORIES
from .surface import pool as surface_pool
from .surface.tasks import DenoiserTask, Pool


def _checker_stress(run: RunContext, stage: Stage) -> Task:
    table = run.work.table(
        "analyses", lambda: prepare_analyses(run.work.solids, run.work.trees, stage.examples)
    )
    return StressTask(StressNetwork(StressNetwork.Config(**stage.config)).to(run.device), table)


def _checker_surfels(run: RunContext, stage: Stage) -> Task:
    table = run.work.table("clouds", lambda: prepare_clouds(run.work.solids, list(CATEGORIES)))
    return SurfelTask(
        SurfelNetwork(SurfelNetwork.Config(list(CATEGORIES), **stage.config)).to(run.device), table
    )


def _surface_estimators(run: RunContext, stage: Stage) -> Task:
    table = run.work.table(
        "surface_samples",
        lambda: surface_pool.checked_samples(
            SurfaceGenerator(run.autoencoder, Denoiser.load(run.pack, run.device)),
            run.attributes,
            run.latents[0],
            stage.examples,
        ),
    )
    config = Estimators.Config(*table["tokens"].shape[:0:-1], **stage.config)
    return EstimatorTask(Estimators(config).to(run.device), table, "surface", noise=0.25)


def _part_estimators(run: RunContext, stage: Stage) -> Task:
    table = run.work.table(
        "part_samples", lambda: part_pool.checked_samples(run.pack, run.work.trees, stage.examples)
    )
    return EstimatorTask(
        Estimators(Estimators.Config(LEAF_CHANNELS, **stage.config)).to(run.device),
        table,
        "parts",
        noise=0.05,
    )


def _surface_fine_tune(run: RunContext, stage: Stage) -> Task:
    task = DenoiserTask(run.pretrained(Denoiser, stage), *run.latents, run.attributes)

    def refill() -> None:
        network = task.network
        stands = [run.vocabulary.category(name).stands for name in network.config.categories]
        builder = surface_pool.PoolBuilder(
            SurfaceGenerator(run.autoencoder, network),
            run.attributes,
            Estimators.load(run.pack, run.device, "surface"),
            stage.pool,
            ~torch.tensor(stands, device=run.device),
        )
        for halves, pool in builder.pool(task.data, stage.examples // distributed.count()).items():
            task.pool[halves] = Pool.join([task.pool[halves], pool]) if halves in task.pool else pool
        if not task.pool:
            raise ShapewrightError("No sample passed the checker. Train the denoiser for longer first.")
        pool_std = float(network.standardize(next(iter(task.pool.values())).latents).std())
        network.config.weighting["sigma_reg"] = round(pool_std, 3)

    task.variant = stage.variant
    return Regularized(task, refill, stage.pool.rounds) if stage.examples else task


def _part_fine_tune(run: RunContext, stage: Stage) -> Task:
    task = PriorTask(
        run.pretrained(CodePrior, stage),
        TreeVAE.load(run.pack, run.device),
        run.work.trees,
        run.tree_attribute_vectors,
        run.attributes,
    )

    def refill() -> None:
        task.pool = part_pool.sample_pool(run.pack, run.work.trees, stage.examples, stage.pool, run.device)

    task.variant = stage.variant
    return Regularized(task, refill, 1) if stage.examples else task


def _prompt_head(run: RunContext, stage: Stage) -> Task:
    words = run.work.table(
        "words",
        lambda: prepare_words(run.work.data, run.work.trees, run.attributes, run.device, stage.examples),
    )
    pictures = run.work.table(
        "pictures",
        lambda: prepare_pictures(run.work.data, run.work.trees, run.attributes, run.device, stage.examples),
    )
    config = PromptHead.Config(list(CATEGORIES), run.attributes.names, len(words["things"]), **stage.config)
    return PromptHeadTask(PromptHead(config).to(run.device), words, pictures)


def task_for(name: str, run: RunContext) -> Task:
    """Return the task of the named stage. Any stage that is not in `_TASKS` is a fine-tune."""
    return _TASKS.get(name, _part_fine_tune if name.startswith("part") else _surface_fine_tune)(
        run, run.recipe[name]
    )


_TASKS: dict[str, Callable[[RunContext, Stage], Task]] = {
    "surface_estimators": _surface_estimators,
    "part_estimators": _part_estimators,
    "checker_stress": _checker_stress,
    "checker_surfels": _checker_surfels,
    "prompt_reader": _prompt_head,
}
