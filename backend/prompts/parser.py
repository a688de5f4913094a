"""Reading a request's words and picture."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import torch
from torch import Tensor

from ..errors import ShapewrightError
from ..pack import Pack
from ..records import MaterialRule, Provenance
from . import images
from .attributes import AttributeSet
from .conditioning import PromptCondition
from .head import PICTURE, WORDS, PromptHead
from .material_words import parse_material_rules
from .siglip import SiglipEncoder

_MIN_SHIFT, _MIN_LOG_ODDS = 2.0, {WORDS: 1.5, PICTURE: 2.0}
"""An attribute counts as requested when the prompt moves its log odds this far, and they end this high."""
_CFG_SCALE = {WORDS: 2.0, PICTURE: 1.3}
_ZERO_SHOT_WEIGHT = 1.0
_REFUSAL_MARGIN = 2.5
"""A picture is refused if its logit for other objects exceeds every category's by this much."""


@dataclass(frozen=True)
class EncodedPrompt:
    """The embeddings of a prompt's words and picture, with the head that interprets them."""

    head: PromptHead
    attribute_set: AttributeSet
    embeddings: dict[int, Tensor]
    """A `(1, WIDTH)` embedding for each modality that is present: `WORDS` or `PICTURE`."""
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def material_rules(self) -> list[MaterialRule]:
        """The materials and colours that the words name."""
        return self.provenance.get("finishes", [])

    def choose_category(self, available: Sequence[str]) -> str:
        """Return the one of these categories that the prompt asks for, or refuse it."""
        vocabulary = self.attribute_set.vocabulary
        for name in available:  # The head cannot choose a category that it was not trained on.
            if name not in self.head.config.categories and self._mentions(
                (name.replace("_", " "), *vocabulary.categories[name].nouns)
            ):
                return name
        best = self._likeliest_category(available)
        for attribute, other in vocabulary.category(best).redirects.items():
            condition = (
                self.condition(other, 1) if other in available and PICTURE not in self.embeddings else None
            )
            if condition and condition.signs.get(attribute) == 1:
                return other
        return best

    def _likeliest_category(self, available: Sequence[str]) -> str:
        names = self.head.config.categories
        logits = {
            modality: self.head.category(self.head(embedding, modality))[0].log_softmax(0)
            for modality, embedding in self.embeddings.items()
        }
        if PICTURE in logits:
            zero_shot = self.head.zero_shot_logits(self.embeddings[PICTURE])[0]
            unknown = zero_shot[-1] > zero_shot[:-1].max() + _REFUSAL_MARGIN
            logits[PICTURE][:-1] += _ZERO_SHOT_WEIGHT * zero_shot[:-1]
            logits[PICTURE][-1] = 1e4 if unknown else -1e4
            if WORDS in logits:  # With a picture, the words need not name any object.
                logits[WORDS][-1] = logits[WORDS].max() - 1
        probabilities = torch.stack(list(logits.values())).sum(dim=0).softmax(0)
        known = torch.tensor([name in available for name in names] + [False])
        if probabilities[-1] > 0.5 or probabilities[known].sum() < 0.02:
            subject = "the picture shows" if PICTURE in logits else f"{self.provenance['prompt']!r} asks for"
            raise ShapewrightError(
                f"Shapewright cannot make what {subject}. It can make: {', '.join(sorted(available))}."
            )
        return names[int((probabilities * known).argmax())]

    def condition(self, category: str, strength: float) -> PromptCondition | None:
        """Return the condition for a shape of this category, or None if the prompt sets nothing.

        Where the words and the picture disagree, the words win.
        """
        vocabulary, modality = self.attribute_set.vocabulary, max(self.embeddings)
        signs: dict[str, int] = {}
        descriptor = proportions = None
        if category in self.head.config.categories:
            index = torch.tensor([self.head.config.categories.index(category)])
            for each in sorted(self.embeddings, reverse=True):
                predicted = self.head.predict_attributes(self.head(self.embeddings[each], each), each, index)
                signs |= self._signs(predicted.shifts[0], self.head.base_odds[index[0]], _MIN_LOG_ODDS[each])
                if each == modality:
                    descriptor = predicted.descriptor[0] if each == PICTURE else None
                    proportions = predicted.mean[0], predicted.log_spread[0].exp()
        for name, attribute in vocabulary.attributes.items():
            if self._mentions((*attribute.no, *attribute.yes)):
                signs[name] = -1 if self._mentions(attribute.no) else 1
        own = vocabulary.category(category).attributes
        signs = {name: signs[name] for name in vocabulary.attributes if name in signs and name in own}
        if not strength or not (signs or proportions):
            return None
        return PromptCondition(
            self.attribute_set, signs, strength * _CFG_SCALE[modality], descriptor, proportions
        )

    def _signs(self, shifts: Tensor, base_odds: Tensor, min_log_odds: float) -> dict[str, int]:
        confident = (shifts.abs() > _MIN_SHIFT) & ((base_odds + shifts) * shifts.sign() > min_log_odds)
        signs = (shifts.sign() * confident).int().tolist()
        return {name: sign for name, sign in zip(self.head.config.attributes, signs, strict=True) if sign}

    def _mentions(self, phrases: Iterable[str]) -> bool:
        words = self.provenance.get("prompt", "")
        return any(re.search(rf"\b{re.escape(phrase)}\b", words, re.IGNORECASE) for phrase in phrases)


class PromptParser:
    """Holds the encoder and a pack's prompt head, which load with the first prompt."""

    def __init__(self, pack: Pack, encoder_folder: Path | None, device: torch.device) -> None:
        self.pack, self.encoder_folder, self.device = pack, encoder_folder, device
        # Every shape of a batch has the same prompt.
        self._words, self._picture = lru_cache(8)(self._embed_words), lru_cache(1)(self._embed_picture)

    @cached_property
    def encoder(self) -> SiglipEncoder:
        """The SigLIP encoder, loaded on first use."""
        return SiglipEncoder(self.encoder_folder, self.device)

    @cached_property
    def head(self) -> PromptHead:
        """The prompt head, which is tiny and stays on the CPU."""
        return PromptHead.load(self.pack.provider(PromptHead.NAME).folder)

    def parse(self, prompt: str, image: str | None, category: str = "auto") -> EncodedPrompt | None:
        """Embed words, the picture at a path, or both. With neither, return None."""
        embeddings, provenance = {}, Provenance()
        if image:
            embeddings[PICTURE] = self._picture(images.read(Path(image)).tobytes())
            provenance["image"] = Path(image).name
        if prompt := " ".join(prompt.split()):
            # The head was trained on captions, and "pedestal" alone is none, so the noun is added.
            noun = category.replace("_", " ")
            whole = category == "auto" or noun in prompt.lower()
            embeddings[WORDS] = self._words(prompt if whole else f"{noun}, {prompt}")
            provenance["prompt"] = prompt
            provenance["finishes"] = parse_material_rules(prompt, self.pack.index)
        if not embeddings:
            return None
        if not self.pack.provider(PromptHead.NAME).index.commercial_use:
            provenance["commercial_use"] = False
        return EncodedPrompt(self.head, AttributeSet(self.pack.index), embeddings, provenance)

    def _embed_words(self, prompt: str) -> Tensor:
        return self.encoder.words([prompt])

    def _embed_picture(self, pixels: bytes) -> Tensor:
        return self.encoder.pictures([images.from_bytes(pixels)])
