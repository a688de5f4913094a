"""Writing a trained pack's `pack.json`."""

from pathlib import Path

import msgspec
from msgspec import structs

from ..nn.checkpoint import Network
from ..pack import FORMAT, RESEARCH, Pack, PackIndex
from ..parts.model.prior import CodePrior
from ..runtime.atomic import write_atomically
from ..surface.denoiser import Denoiser
from ..vocabulary import Category, Generator, Vocabulary
from .workspace import Workspace


class IndexWriter:
    """Keeps the index of the pack in `folder` up to date as its networks are trained."""

    def __init__(self, folder: Path, work: Workspace, start: Path | None) -> None:
        self._folder, self._work = folder, work
        start_indexes = [Pack.open(start).index] if start else []
        existing = [Pack.open(folder).index] if (folder / "pack.json").exists() else []
        self.vocabulary: Vocabulary = work.vocabulary(Pack.open(RESEARCH).index, *start_indexes, *existing)
        """What is known of every category, label, attribute and material that the run may meet."""
        terms = dict.fromkeys([work.source["terms"], *(index.terms for index in start_indexes)])
        commercial_use = work.description.commercial_use and all(
            each.commercial_use for each in start_indexes
        )
        self._index = next(iter(existing), None) or PackIndex(
            format=FORMAT,
            terms=" It was started from a pack with these terms: ".join(terms),
            commercial_use=commercial_use,
        )
        self._index = structs.replace(
            self._index, commercial_use=commercial_use and self._index.commercial_use
        )

    def record(self, stage: str, network: Network, training: dict[str, str | int | float]) -> None:
        """Note how a network was trained and, for a denoiser, the categories that the pack now makes."""
        categories = dict(self._index.categories)
        if isinstance(network, Denoiser | CodePrior):
            generator: Generator = "surface" if isinstance(network, Denoiser) else "parts"
            top_levels = self._work.trees.top_levels() if generator == "parts" else {}
            for name in network.config.categories:
                described = self.vocabulary.categories.get(name, Category())
                before = categories.get(name, Category())
                preferred = (*described.generators, "parts", "surface")
                categories[name] = structs.replace(
                    described,
                    generators=tuple(sorted({generator, *before.generators}, key=preferred.index)),
                    top_levels=tuple(top_levels.get(name, before.top_levels)),
                )
        parameters = sum(each.numel() for each in network.parameters())
        self._index = structs.replace(
            self._index,
            categories=categories,
            labels=self.vocabulary.labels,
            attributes=self.vocabulary.attributes,
            materials=self.vocabulary.materials,
            training=self._index.training | {stage: training | {"parameters": parameters}},
        )
        text = msgspec.json.format(msgspec.json.encode(self._index))
        write_atomically(self._folder / "pack.json", text + b"\n")
