"""Named recipes: each network's size and schedule. A GPU recipe is the same code, larger."""

from dataclasses import dataclass, field
from typing import Any

from .loop import Schedule


@dataclass(frozen=True)
class Stage:
    """How to train one network."""

    schedule: Schedule
    config: dict[str, Any] = field(default_factory=dict)
    """Fields of the network's `Config` that differ from its defaults."""
    copies: int = 1
    """For the surface denoiser: versions of each solid, all but the first warped."""


RECIPES: dict[str, dict[str, Stage]] = {
    # The shipped weights. The minutes are for one core with bfloat16.
    "cpu": {
        "surface_autoencoder": Stage(Schedule(28, 16, 3e-3)),
        "surface_denoiser": Stage(Schedule(75, 128, 1.5e-3), copies=8),
        "part_trees": Stage(Schedule(18, 160, 2e-3, 0.15)),
        "part_prior": Stage(Schedule(16, 256, 3e-3, 0.02)),
        "part_lofts": Stage(Schedule(1.7, 512, 2e-3, 0.1)),
    },
    # Under 25 minutes in all, no stage over 9, and no weights file over 16 MiB.
    "cuda": {
        "surface_autoencoder": Stage(Schedule(7, 64, 2e-3), {"width": 128, "fine_width": 48}),
        "surface_denoiser": Stage(Schedule(8, 1024, 1.5e-3), {"depth": 8}, copies=24),
        "part_trees": Stage(Schedule(4, 1024, 2e-3)),
        "part_prior": Stage(Schedule(2, 1024, 2e-3)),
        "part_lofts": Stage(Schedule(0.5, 2048, 2e-3)),
    },
    # The ablation: one code for the whole tree, as in StructureNet.
    "single_latent": {
        "part_trees": Stage(Schedule(15, 160, 2e-3, 0.15), {"single_latent": True, "code": 80}),
        "part_prior": Stage(Schedule(3, 256, 3e-3, 0.02)),
        "part_lofts": Stage(Schedule(1.7, 512, 2e-3, 0.1)),
    },
    # Seconds of training on tiny networks: checks the data and the machine, and makes nothing usable.
    "rehearsal": {
        "surface_autoencoder": Stage(Schedule(0.02, 2), {"width": 16, "fine_width": 4, "decoder_depth": 1}),
        "surface_denoiser": Stage(Schedule(0.02, 4), {"width": 16, "depth": 1}, copies=2),
        "part_trees": Stage(Schedule(0.02, 8), {"width": 16}),
        "part_prior": Stage(Schedule(0.02, 8), {"width": 16, "depth": 1}),
        "part_lofts": Stage(Schedule(0.02, 8), {"width": 16, "depth": 1}),
    },
}
