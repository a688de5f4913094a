"""Named recipes: each network's size and schedule. A GPU recipe is the same code, larger."""

from dataclasses import dataclass, field
from typing import Any

import torch

from ...runtime import distributed
from .loop import Schedule


@dataclass(frozen=True)
class PoolSelection:
    """How a pool is selected: the weight of each score, and in how many rounds it is sampled."""

    physical: float = 0.5
    geometric: float = 0.5
    rounds: int = 1
    repairs: bool = True
    """Whether a surface pool also has repaired and cut shapes. The paper's pool has neither."""

    def quality(self, physical: Any, geometric: Any) -> Any:
        """Return the weighted sum of the two scores, which may be numbers or tensors."""
        return self.physical * physical + self.geometric * geometric


@dataclass(frozen=True)
class Stage:
    """How to train one network."""

    schedule: Schedule
    config: dict[str, Any] = field(default_factory=dict)
    """Fields of the network's `Config` that differ from its defaults."""
    examples: int = 0
    """The number of examples to prepare: augmented solids, shapes to analyse, or samples to check."""
    variant: str = ""
    """For a fine-tune: the `--prior` that it becomes, if not the base. With no examples, it has no pool."""
    pool: PoolSelection = PoolSelection()


Recipe = dict[str, Stage]


def _regularization(
    generator: str, schedule: Schedule, samples: int, c_ratio: float, rounds: int = 1
) -> Recipe:
    """Return a fine-tune on data and a pool, and its control: as many steps on data alone."""
    return {
        f"{generator}_regularized": Stage(
            schedule,
            {"weighting": {"c_ratio": c_ratio}},
            samples,
            "regularized",
            PoolSelection(rounds=rounds),
        ),
        f"{generator}_control": Stage(schedule),
    }


def _ablations(schedule: Schedule, samples: int) -> Recipe:
    weighted = {"weighting": {"c_ratio": _C_RATIO}}
    return {
        "surface_short_base": Stage(schedule, {}, 0, "short_base"),
        "surface_no_physical": Stage(
            schedule, weighted, samples, "no_physical", PoolSelection(physical=0, repairs=False)
        ),
        "surface_no_geometric": Stage(
            schedule, weighted, samples, "no_geometric", PoolSelection(geometric=0)
        ),
        "surface_fixed_weights": Stage(
            schedule, {"weighting": {"c_ratio": 1, "fixed": True}}, samples, "fixed_weights"
        ),
        "surface_no_mending": Stage(schedule, weighted, samples, "no_mending", PoolSelection(repairs=False)),
        "surface_short_full": Stage(schedule, weighted, samples, "short_full"),
    }


_C_RATIO = 1e5
_SAMPLING = {"autoguidance_scale": 0.7, "likely_attributes": 96}
_PARTS: Recipe = {
    "part_trees": Stage(Schedule(18, 160, 2e-3, 0.15)),
    "part_prior": Stage(Schedule(32, 256, 3e-3, 0.02)),
    "part_lofts": Stage(Schedule(1.7, 512, 2e-3, 0.1)),
    "part_estimators": Stage(Schedule(0.4, 64, 2e-3, 0.3), examples=1200),
    # Rare attributes are learned from real trees, so the pool dominates only below sigma = 0.75.
    **_regularization("part", Schedule(1.5, 256, 6e-4, 0.02, steps=400), 3600, 1.0),
}
_CUDA: Recipe = {
    "surface_autoencoder": Stage(
        Schedule(5, 128, 2e-3),
        {"channels": 64, "width": 128, "fine_width": 64, "decoder_depth": 3, "fine_depth": 2},
    ),
    "surface_denoiser": Stage(
        Schedule(6.5, 1024, 1.5e-3), _SAMPLING | {"depth": 10, "split": 2}, examples=276_000
    ),
    "surface_estimators": Stage(Schedule(0.2, 256, 2e-3, 0.3), examples=2500),
    **_regularization("surface", Schedule(1, 1024, 5e-4, steps=2000), 8000, _C_RATIO, rounds=2),
    **_PARTS,
}
_CUDA_RECIPE_BYTES = 10 * 10**9
"""The `cuda` recipe is estimated to need over 7 GB, which is too much for an 8 GB card with a desktop."""
_SMOKE_TEST = Schedule(0.02, 8)

RECIPES: dict[str, Recipe] = {
    # Networks of the research pack's sizes. The minutes are for one core with bfloat16.
    "cpu": {
        "surface_autoencoder": Stage(Schedule(28, 16, 3e-3)),
        "surface_denoiser": Stage(Schedule(123, 128, 1.5e-3), _SAMPLING, examples=23_000),
        "surface_estimators": Stage(Schedule(0.1, 48, 2e-3, 0.3, steps=100), examples=600),
        **_regularization("surface", Schedule(11, 128, 5e-4, steps=1500), 2300, _C_RATIO, rounds=2),
        **_PARTS,
    },
    # The part stages are the same as in `cpu`.
    "cuda": _CUDA,
    # A user's shapes, from a trained pack.
    "finetune": {
        "surface_autoencoder": Stage(Schedule(1.5, 16, 7e-4)),
        "surface_denoiser": Stage(Schedule(4, 64, 7e-4), examples=4000),
        "surface_estimators": Stage(Schedule(0.1, 48, 2e-3, 0.3, steps=60), examples=100),
        **_regularization("surface", Schedule(1, 64, 3e-4, steps=150), 400, _C_RATIO),
        "part_trees": Stage(Schedule(3, 64, 1e-3, 0.15)),
        "part_prior": Stage(Schedule(2, 128, 1e-3, 0.02)),
        "part_lofts": Stage(Schedule(0.4, 256, 1e-3, 0.1)),
        "part_estimators": Stage(Schedule(0.1, 64, 2e-3, 0.3), examples=150),
        **_regularization("part", Schedule(0.4, 128, 4e-4, 0.02, steps=100), 400, 1.0),
    },
    # The paper's table. It adds priors to a finished pack.
    "ablations": _ablations(Schedule(1, 128, 5e-4, steps=150), 300),
    # These two give a pack a checker and a prompt head of its own.
    "checker": {
        "checker_stress": Stage(Schedule(0.1, 256, 4e-3, 1, steps=1200), examples=3900),
        "checker_surfels": Stage(Schedule(12, 16, 3e-3, 0.1)),
    },
    "prompts": {"prompt_reader": Stage(Schedule(0.5, 256, 2e-3, 0.3, steps=3000), examples=12_000)},
    # One code for the whole tree, as in StructureNet.
    "single_latent": {
        "part_trees": Stage(Schedule(15, 160, 2e-3, 0.15), {"single_latent": True, "code": 80}),
        "part_prior": Stage(Schedule(3, 256, 3e-3, 0.02)),
        "part_lofts": Stage(Schedule(1.7, 512, 2e-3, 0.1)),
    },
    # Seconds of training on tiny networks: checks the data and the machine, and makes nothing usable.
    "rehearsal": {
        "surface_autoencoder": Stage(Schedule(0.02, 2), {"width": 16, "fine_width": 4, "decoder_depth": 1}),
        "surface_denoiser": Stage(_SMOKE_TEST, {"width": 16, "depth": 1}, examples=12),
        "part_trees": Stage(_SMOKE_TEST, {"width": 16}),
        "part_prior": Stage(_SMOKE_TEST, {"width": 16, "depth": 1}),
        "part_lofts": Stage(_SMOKE_TEST, {"width": 16, "depth": 1}),
    },
}


def default_recipe(device: torch.device) -> str:
    """Return the name of the recipe that trains a whole pack on this device. A small GPU gets `cpu`'s sizes.

    It goes by total memory, and by the smallest of several GPUs, so that every run and rank chooses alike.
    """
    if device.type != "cuda":
        return "cpu"
    gpus = (
        range(min(distributed.local_count(), torch.cuda.device_count()))
        if distributed.count() > 1
        else [device]
    )
    memory = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in gpus)
    return "cuda" if memory >= _CUDA_RECIPE_BYTES else "cpu"
