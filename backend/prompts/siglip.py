"""SigLIP, the optional encoder of words and pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from ..errors import ShapewrightError
from .download import HOW_TO_INSTALL, locate

WIDTH = 768
_TOKENS = 64


class SiglipEncoder:
    """Embeds text and images as unit vectors of `WIDTH` numbers. It reads local files only."""

    def __init__(self, folder: Path | None, device: torch.device) -> None:
        folder = locate(folder)
        try:
            import transformers
        except ImportError as error:
            raise ShapewrightError(f"Prompts need the transformers package. {HOW_TO_INSTALL}") from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.SiglipTokenizer.from_pretrained(folder)
            model: torch.nn.Module = transformers.SiglipModel.from_pretrained(folder, use_safetensors=True)
        except Exception as error:  # Damaged files raise many kinds of error.
            raise ShapewrightError(
                f"The encoder in {folder} is damaged ({error}). {HOW_TO_INSTALL}"
            ) from error
        self.model, self.device = model.to(device).eval().requires_grad_(False), device

    def words(self, texts: Sequence[str]) -> Tensor:
        """Return `(b, WIDTH)` embeddings of texts, each truncated to 64 tokens."""
        tokens = self.tokenizer(
            list(texts), padding="max_length", max_length=_TOKENS, truncation=True, return_tensors="pt"
        )
        return self._embed("text_model", tokens["input_ids"])

    def pictures(self, pictures: Sequence[Image.Image]) -> Tensor:
        """Return `(b, WIDTH)` embeddings of pictures that `images.squared` has prepared."""
        pixels = torch.from_numpy(np.array([np.asarray(picture) for picture in pictures]))
        return self._embed("vision_model", pixels.movedim(-1, 1) / 127.5 - 1)

    def _embed(self, tower: str, inputs: Tensor) -> Tensor:
        pooled = self.model.get_submodule(tower)(inputs.to(self.device)).pooler_output
        return functional.normalize(pooled.float().cpu(), dim=1)
