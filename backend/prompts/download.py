"""Locating and downloading the SigLIP encoder's files."""

import io
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import ShapewrightError

MODEL = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
"""The commit whose embeddings the prompt head was trained on."""
MEGABYTES = 813
HOW_TO_INSTALL = (
    "Press Get Prompt Encoder in the panel, run `python build.py prompts`, or install "
    "shapewright[prompts] and run `shapewright get-encoder`."
)
_FILES = ["*.json", "*.model", "model.safetensors"]
_NEEDED = ("model.safetensors", "config.json", "spiece.model")


def download(report: Callable[[str], None]) -> Path:
    """Fetch the encoder into Hugging Face's cache, and report the progress. Files that are there are kept."""
    try:
        from huggingface_hub import snapshot_download
        from tqdm import tqdm
    except ImportError as error:
        raise ShapewrightError("Install shapewright[prompts] first.") from error

    class Progress(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(
                *arguments, **options | {"disable": False, "mininterval": 1, "file": io.StringIO()}
            )

        def display(self, *_: Any, **__: Any) -> None:
            if self.unit == "B" and self.n:
                report(f"{min(self.n / 1e6, MEGABYTES):.0f} of {MEGABYTES} MB")

    report(f"0 of {MEGABYTES} MB")
    try:
        return Path(snapshot_download(MODEL, revision=REVISION, allow_patterns=_FILES, tqdm_class=Progress))
    except Exception as error:  # The HTTP client's errors have no common base.
        raise ShapewrightError(f"{MODEL} could not be downloaded ({error}).") from error


def locate(folder: Path | None) -> Path:
    """Return the user's encoder folder if given, or else the downloaded copy. It never uses the network."""
    if folder is None:
        try:
            from huggingface_hub import snapshot_download

            folder = Path(
                snapshot_download(MODEL, revision=REVISION, allow_patterns=_FILES, local_files_only=True)
            )
        except (ImportError, OSError) as error:
            raise ShapewrightError(
                f"Prompts need the encoder, a download of {MEGABYTES} MB. {HOW_TO_INSTALL}"
            ) from error
    for name in _NEEDED:
        if not (folder / name).is_file():
            raise ShapewrightError(f"{folder} does not hold {MODEL}'s {name}. {HOW_TO_INSTALL}")
    return folder


def is_installed(own_folder: bool) -> bool:
    """Return whether prompts can be used. With the user's own encoder folder, only the libraries count."""
    try:
        # The tokenizer needs the last two, which transformers does not bring.
        found = all(find_spec(name) for name in ("transformers", "sentencepiece", "google.protobuf"))
        return found and (own_folder or bool(locate(None)))
    except (ImportError, ShapewrightError):
        return False
