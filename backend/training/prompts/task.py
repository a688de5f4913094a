"""Training the prompt head."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...prompts.attributes import DESCRIPTOR, SIGNS
from ...prompts.head import PICTURE, WORDS, PromptHead
from ..common.loop import Task, sample_rows

_NOISE = {WORDS: 0.012, PICTURE: 0.012}
"""The standard deviation of the noise on embeddings, which helps with other wording and other renderers."""
_MENTIONED_SHIFT, _WRITTEN_WEIGHT = 5.0, 0.4


class PromptHeadTask(Task):
    """Predict a shape's category, attributes, proportions and descriptor from an embedding."""

    network: PromptHead

    def __init__(
        self, network: PromptHead, words: dict[str, np.ndarray], pictures: dict[str, np.ndarray]
    ) -> None:
        self.network = network
        self.tables = [
            {name: torch.from_numpy(column).to(network.device) for name, column in table.items()}
            for table in (words, pictures)
        ]
        network.centre.copy_(torch.stack([table["embedding"].float().mean(dim=0) for table in self.tables]))
        network.things.weight.requires_grad_(False).copy_(self.tables[WORDS]["things"])
        network.thing_category.copy_(self.tables[WORDS]["thing_category"])
        category, attribute_vectors = (
            self.tables[PICTURE][name] for name in ("category", "attribute_vector")
        )
        for index in category.unique():
            own = attribute_vectors[category == index, SIGNS]
            network.base_odds[index] = (
                (((own > 0).sum(dim=0) + 1) / ((own < 0).sum(dim=0) + 1)).log().clamp(-3, 3)
            )

    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the losses on a batch of captions and a batch of pictures."""
        return {
            f"{name}_{term}": value
            for modality, name in enumerate(("words", "pictures"))
            for term, value in self._losses(modality, batch, test).items()
        }

    def _losses(self, modality: int, batch: int, test: bool) -> dict[str, Tensor]:
        network, table = self.network, self.tables[modality]
        held_out = torch.arange(len(table["category"]), device=network.device) // 8 % 16 == 0
        weights = (
            torch.where(table["written"], _WRITTEN_WEIGHT, 1)
            if modality == WORDS
            else table["category"].bincount()[table["category"]] ** -0.5
        )
        rows = sample_rows(weights * (held_out == test), batch)
        embedding, category, attribute_vector = (
            table["embedding"][rows].float(),
            table["category"][rows],
            table["attribute_vector"][rows],
        )
        hidden = network(embedding + (not test) * _NOISE[modality] * torch.randn_like(embedding), modality)
        is_known = category < len(network.config.categories)
        known_category, signs = category * is_known, attribute_vector[:, SIGNS]
        predicted = network.predict_attributes(hidden, modality, known_category)
        errors = (
            functional.softplus(-signs * (network.base_odds[known_category] + predicted.shifts)) * signs.abs()
        )
        residual = (table["proportions"][rows] - predicted.mean) / predicted.log_spread.exp()
        losses = {
            "category": functional.cross_entropy(network.category(hidden), category, label_smoothing=0.02),
            "proportions": 0.3
            * (
                (
                    functional.huber_loss(residual, 0 * residual, reduction="none", delta=2)
                    + predicted.log_spread
                ).sum(dim=1)
                * is_known
            ).mean(),
        }
        if modality == PICTURE:
            return losses | {
                "attributes": errors.sum(dim=1).mean() / 2,
                "descriptor": 5 * functional.mse_loss(predicted.descriptor, attribute_vector[:, DESCRIPTOR]),
            }
        # It is known which attributes a synthetic caption mentions. For a written one, only its shape is
        # known.
        exact = (
            functional.smooth_l1_loss(
                predicted.shifts, _MENTIONED_SHIFT * signs * table["mentioned"][rows], reduction="none"
            )
            / 3
        )
        return losses | {
            "attributes": torch.where(table["written"][rows, None], errors / 2, exact).sum(dim=1).mean()
        }
