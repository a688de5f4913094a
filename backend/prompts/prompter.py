"""Reading a request's words and picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import ShapewrightError
from . import dressing, pictures, traits
from .encoder import Encoder
from .reader import PICTURE, WORDS, Reader
from .wish import Wish

WEIGHTS = Path(__file__).resolve().parents[2] / "weights" / "prompts"
_LEAST_SHIFT, _LEAST_ODDS = 2.0, {WORDS: 1.5, PICTURE: 2.0}
"""A trait is asked for when the prompt moves its log odds this far, and they end this high."""
_GUIDANCE = {WORDS: 2.0, PICTURE: 1.3}
_ZERO_SHOT = 1.0
_STRANGER = 2.5
"""By how many logits a picture must be more like something else to be refused."""


@dataclass(frozen=True)
class Reading:
    """What was made of a prompt. With no prompt, nothing."""

    reader: Reader | None = None
    embeddings: dict[int, Tensor] = field(default_factory=dict)
    """By kind."""
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def finishes(self) -> list[dict[str, Any]]:
        """The materials and colours that the words name."""
        return self.provenance.get("finishes", [])

    def choose(self, category: str, able: Sequence[str]) -> str:
        """The category, which `auto` leaves to the prompt."""
        if category != "auto":
            return category
        if self.reader is None:
            raise ShapewrightError("The category auto needs a prompt or an image.")
        names, said = self.reader.config.categories, {}
        for kind, embedding in self.embeddings.items():
            said[kind] = self.reader.category(self.reader(embedding, kind))[0].log_softmax(0)
        if PICTURE in said:
            likeness = self.reader.resemblance(self.embeddings[PICTURE])[0]
            strange = likeness[-1] > likeness[:-1].max() + _STRANGER
            said[PICTURE] = torch.cat(
                [said[PICTURE][:-1] + _ZERO_SHOT * likeness[:-1], torch.tensor([1e4 if strange else -1e4])]
            )
            if WORDS in said:  # Beside a picture, the words may well name no thing.
                said[WORDS][-1] = said[WORDS].max() - 1
        chances = torch.stack(list(said.values())).sum(dim=0).softmax(0)
        known = torch.tensor([name in able for name in names] + [False])
        if chances[-1] > 0.5 or chances[known].sum() < 0.02:
            asked = "the picture shows" if PICTURE in said else f"{self.provenance['prompt']!r} asks for"
            raise ShapewrightError(f"Shapewright cannot make what {asked}. It can make: {', '.join(able)}.")
        best = names[int((chances * known).argmax())]
        if best == "dresser" and "storage" in able and PICTURE not in said:  # Only parts have real drawers.
            wish = self.wish("storage", 1)
            return "storage" if wish and wish.asks("drawers") > 0 else best
        return best

    def wish(self, category: str, strength: float, prompt_width: int = traits.BRIEF) -> Wish | None:
        """What is asked of a shape in this category. Where words and picture differ, the words win."""
        if self.reader is None or not strength or category not in self.reader.config.categories:
            return None
        if not prompt_width:
            raise ShapewrightError("This model pack was trained without prompts.")
        index, brief = (
            torch.tensor([self.reader.config.categories.index(category)]),
            torch.zeros(traits.BRIEF),
        )
        opinions = {
            kind: self.reader.opinion(self.reader(each, kind), kind, index)
            for kind, each in self.embeddings.items()
        }
        for kind in sorted(opinions, reverse=True):
            shifts = opinions[kind].shifts[0]
            asked = (shifts.abs() > _LEAST_SHIFT) & (
                (self.reader.base_odds[index[0]] + shifts) * shifts.sign() > _LEAST_ODDS[kind]
            )
            brief[: len(shifts)] = torch.where(asked, shifts.sign(), brief[: len(shifts)])
        kind = max(opinions)
        if kind == PICTURE:
            brief[traits.SKETCH], brief[traits.HAS_SKETCH] = opinions[kind].sketch[0], 1
        brief *= traits.applicable([category])[0]
        return Wish(
            brief, opinions[kind].mean[0], opinions[kind].log_spread[0].exp(), strength * _GUIDANCE[kind]
        )


class Prompter:
    """Holds the encoder, which loads with the first prompt."""

    def __init__(self, folder: Path | None, device: torch.device) -> None:
        self.folder, self.device = folder, device
        # A batch asks for the same prompt again and again.
        self._words, self._picture = lru_cache(8)(self._embed_words), lru_cache(1)(self._embed_picture)

    @cached_property
    def encoder(self) -> Encoder:
        """SigLIP."""
        return Encoder(self.folder, self.device)

    @cached_property
    def reader(self) -> Reader:
        """It is tiny, and stays on the CPU."""
        return Reader.load(WEIGHTS)

    def read(self, prompt: str, image: str | None, category: str = "auto") -> Reading:
        """Words, the path of a picture, both or neither."""
        embeddings, provenance = {}, dict[str, Any]()
        if image:
            embeddings[PICTURE], provenance["image"] = (
                self._picture(pictures.read(Path(image)).tobytes()),
                Path(image).name,
            )
        if prompt := " ".join(prompt.split()):
            # The reader knows captions, and words such as "pedestal" are one only after a noun.
            noun = category.replace("_", " ")
            whole = category == "auto" or noun in prompt.lower()
            embeddings[WORDS] = self._words(prompt if whole else f"{noun}, {prompt}")
            provenance |= {"prompt": prompt, "finishes": dressing.named_in(prompt)}
        return Reading(self.reader, embeddings, provenance) if embeddings else Reading()

    def _embed_words(self, prompt: str) -> Tensor:
        return self.encoder.words([prompt])

    def _embed_picture(self, pixels: bytes) -> Tensor:
        return self.encoder.pictures([pictures.from_bytes(pixels)])
