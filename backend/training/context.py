"""What the stages of one training run share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ..errors import ShapewrightError
from ..prompts.attributes import AttributeSet
from ..surface.autoencoder import Autoencoder
from ..surface.denoiser import Denoiser
from ..vocabulary import Vocabulary
from .common.recipes import RECIPES, Recipe, Stage
from .common.regularizing import Prior, to_fine_tune
from .common.warm_start import N, new_network
from .parts.prepare_attributes import prepare_attributes
from .surface.augment import SolidBank
from .surface.tasks import ExamplesByHalves, encode_solids
from .workspace import Workspace


@dataclass
class RunContext:
    """The data, device and output pack of a run. The pack holds the networks of the earlier stages."""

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
        """The training solids, on the device."""
        return SolidBank(self.work.solids, self.device)

    @cached_property
    def tree_attribute_vectors(self) -> torch.Tensor:
        """The attribute vector of each cached tree."""
        return torch.from_numpy(
            self.work.table("tree_attributes", lambda: prepare_attributes(self.work.trees, self.attributes))[
                "attribute_vector"
            ]
        )

    @cached_property
    def autoencoder(self) -> Autoencoder:
        """The surface autoencoder, as the pack has it."""
        return Autoencoder.load(self.pack, self.device)

    @cached_property
    def latents(self) -> tuple[ExamplesByHalves, ExamplesByHalves]:
        """The denoiser's training and test data."""
        examples = (RECIPES["cpu"] | self.recipe)["surface_denoiser"].examples
        copies = max(round(examples / int((~self.bank.test).sum())), 1)
        return encode_solids(self.autoencoder, self.bank, self.attributes, copies, False), encode_solids(
            self.autoencoder, self.bank, self.attributes, 2, True
        )

    def new(self, kind: type[N], stage: Stage, **config: Any) -> N:
        """Return a network to train, on the device, initialized from the `start` pack if there is one."""
        return new_network(kind, self.start, **config | stage.config).to(self.device)

    def pretrained(self, kind: type[Prior], stage: Stage) -> Prior:
        """Return a denoiser as it was before any fine-tuning, ready to train.

        A copy is kept in the work folder, because the control stage replaces the pack's.
        """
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
