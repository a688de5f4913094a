"""The book's tables, and the seeded choices that one design makes from them."""

import tomllib
from collections import ChainMap
from collections.abc import Collection, Mapping
from pathlib import Path
from random import Random
from typing import Any


def read_table(name: str) -> dict[str, Any]:
    """Return the contents of one of the book's TOML files."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


_kinds, _constructions, _styles = map(read_table, ("kinds", "constructions", "styles"))
CATEGORIES: dict[str, dict[str, Any]] = _kinds["category"]
KINDS: dict[str, dict[str, Any]] = _kinds["kind"]
STYLES: dict[str, dict[str, Any]] = _styles["style"]


def weighted(random: Random, weights: Mapping[str, float]) -> str:
    """Return one of the keys, with a chance in proportion to its weight."""
    return random.choices(list(weights), list(weights.values()))[0]


def suiting(style: str, key: str, weights: Mapping[str, float]) -> dict[str, float]:
    """Return the weights of those options for a key that suit a style."""
    suits = _styles["suits"].get(key, {})
    return {option: weight for option, weight in weights.items() if style in suits.get(option, [style])}


class Choices:
    """The options of one design. Each is drawn when it is first asked for, and is the same from then on.

    A key is looked up in the construction, the kind, the style, the category and the defaults, in that order.
    """

    def __init__(self, random: Random, kind: str, style: str) -> None:
        self.random, self.style = random, style
        self.drawn: dict[str, Any] = {}
        category = CATEGORIES[KINDS[kind]["category"]]
        self._tables = ChainMap(KINDS[kind], STYLES[style], category, _constructions["defaults"])
        self._tables = self._tables.new_child(_constructions["construction"][self.pick("construction")])

    def __getitem__(self, key: str) -> float:
        """Return a number: a constant, or one from a `[low, high]` range."""
        if key not in self.drawn:
            entry = self._tables[key]
            self.drawn[key] = self.random.uniform(*entry) if isinstance(entry, list) else entry
        return self.drawn[key]

    def count(self, key: str) -> int:
        """Return a whole number: a constant, or one from a range that includes both its ends."""
        if key not in self.drawn:
            entry = self._tables[key]
            self.drawn[key] = self.random.randint(*entry) if isinstance(entry, list) else entry
        return self.drawn[key]

    def chance(self, key: str) -> bool:
        """Return True with the probability that the tables give."""
        if key not in self.drawn:
            self.drawn[key] = self.random.random() < self._tables[key]
        return self.drawn[key]

    def pick(self, key: str, without: Collection[str] = ()) -> str:
        """Return an option from a table of weights: one that suits the style, if any does."""
        if key not in self.drawn:
            entry = self._tables[key]
            weights = {entry: 1} if isinstance(entry, str) else entry
            weights = {option: weight for option, weight in weights.items() if option not in without}
            self.drawn[key] = weighted(self.random, suiting(self.style, key, weights) or weights)
        return self.drawn[key]

    def fix(self, key: str, value: object) -> None:
        """Settle an option that another choice has decided."""
        self.drawn[key] = value

    def between(self, low: float, high: float) -> float:
        """Return a fresh number from a range, for a proportion too slight to have a name."""
        return self.random.uniform(low, high)
