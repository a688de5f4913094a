"""Each category's typical size, heading and unit, from the built-in `categories.toml` or a user's."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...errors import ShapewrightError, require_among
from ...geometry.box import rotation_matrix
from ...requests import SIZES, UNITS


@dataclass(frozen=True)
class SourceCategory:
    """One table of `categories.toml`. docs/how-to/train.md explains the fields."""

    size: list[float] | None = None
    spread: list[float] = field(default_factory=lambda: [0.3] * 3)
    turn: int | None = None
    open_front: bool = False
    up: str | None = None
    unit: str | None = None
    stands: bool = True

    def __post_init__(self) -> None:
        require_among("unit", self.unit or "m", list(UNITS))
        require_among("up axis", str(self.up or "z").lower(), ("y", "z"))
        for numbers in (self.size or self.spread, self.spread):
            if np.shape(numbers) != (3,) or min(numbers) <= 0:
                raise ValueError("size and spread are three positive numbers")
        if not isinstance(self.turn or 0, int) or not isinstance(self.stands, bool):
            raise ValueError("turn is a whole number, and stands is true or false")

    def unitless(self, name: str, turned: bool = False) -> "SourceCategory":
        """Return the settings for a data layout that has no unit.

        Without a size of their own, they get the built-in size for this name, or else about a metre. With
        `turned` they also get the built-in heading, which is ModelNet's.
        """
        built_in = CATEGORIES.get(name, SourceCategory([0.7] * 3))
        sized = self if self.size else replace(self, size=built_in.size, spread=built_in.spread)
        return (
            replace(sized, turn=built_in.turn, open_front=built_in.open_front)
            if turned and self.turn is None
            else sized
        )

    def metres_per_unit(self, extents: np.ndarray) -> float:
        """Return the most likely scale of a shape with this width, depth and height."""
        if self.size is None:
            return UNITS[self.unit or "m"]
        ratios = np.log(np.array(self.size) / extents)
        return float(np.exp(np.average(ratios, weights=np.array(self.spread) ** -2)))

    def placement(self, points: np.ndarray) -> np.ndarray:
        """Return the `(4, 4)` matrix that brings a shape to metres, facing -Y, centred on the floor."""
        turn = rotation_matrix(np.array([0, 0, (self.turn or 0) * np.pi / 2])).round()
        low, high = (bound(points @ turn.T, axis=0) for bound in (np.min, np.max))
        if not np.isfinite([low, high]).all() or (high - low).min() <= 1e-3 * (high - low).max():
            raise ShapewrightError("It is flat, or has a coordinate that is not a number.")
        scale = self.metres_per_unit(high - low)
        if not SIZES[0] <= (longest := scale * (high - low).max()) <= SIZES[1]:
            raise ShapewrightError(
                f"It is {longest:.3g} m long. Give --unit, or its unit or size in categories.toml."
            )
        matrix = np.eye(4)
        matrix[:3] = scale * np.column_stack([turn, -np.append((low + high)[:2] / 2, low[2])])
        return matrix


def read_categories(path: Path) -> dict[str, SourceCategory]:
    """Read a `categories.toml` into settings by category name. A missing file gives none."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig", "replace")) if path.exists() else {}
        return {name.lower().replace(" ", "_"): SourceCategory(**table) for name, table in tables.items()}
    except (ValueError, TypeError) as error:
        raise ShapewrightError(f"{path} cannot be used: {error}.") from error


CATEGORIES = read_categories(Path(__file__).with_suffix(".toml"))
