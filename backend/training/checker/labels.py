"""Generated samples that are model-labelled as good or bad; see labels/README.md."""

import csv
from pathlib import Path

import numpy as np

from ...errors import ShapewrightError
from ..surface.cache import SolidCache

FOLDER = Path(__file__).resolve().parents[3] / "labels"


def load() -> tuple[SolidCache, np.ndarray]:
    """Return the labelled solids, and a mask of the good ones."""
    if not FOLDER.is_dir():
        raise ShapewrightError("Training the checker needs the labels folder of a source checkout.")
    with (FOLDER / "labels.csv").open(newline="", encoding="utf-8") as file:
        good = np.array([row["label"] == "good" for row in csv.DictReader(file)])
    return SolidCache.load(FOLDER / "solids.safetensors"), good
