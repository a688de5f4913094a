"""Each category's real size and heading, from `categories.toml`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Category:
    """One table of `categories.toml`, which explains the fields."""

    size: list[float]
    spread: list[float]
    turn: int = 0
    open_front: bool = False

    def metres_per_unit(self, extents: np.ndarray) -> float:
        """The likeliest scale for a shape with this width, depth and height."""
        ratios = np.log(np.array(self.size) / extents)
        return float(np.exp(np.average(ratios, weights=np.array(self.spread) ** -2)))


CATEGORIES = {
    name: Category(**table)
    for name, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
