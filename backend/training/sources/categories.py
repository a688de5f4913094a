"""What shapes do not say about their category: ours from `categories.toml`, and a user's from theirs."""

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
        """For a layout that has no unit: with our size for the name, or else of about a metre.

        `turned` also takes our heading, which is ModelNet's.
        """
        ours = CATEGORIES.get(name, SourceCategory([0.7] * 3))
        sized = self if self.size else replace(self, size=ours.size, spread=ours.spread)
        return (
            replace(sized, turn=ours.turn, open_front=ours.open_front)
            if turned and self.turn is None
            else sized
        )

    def metres_per_unit(self, extents: np.ndarray) -> float:
        """The likeliest scale for a shape with this width, depth and height."""
        if self.size is None:
            return UNITS[self.unit or "m"]
        ratios = np.log(np.array(self.size) / extents)
        return float(np.exp(np.average(ratios, weights=np.array(self.spread) ** -2)))

    def placement(self, points: np.ndarray) -> np.ndarray:
        """The matrix that brings a shape to metres, facing -Y, on the floor under the origin."""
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
    """By name. A file that is not there says nothing."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig", "replace")) if path.exists() else {}
        return {name.lower().replace(" ", "_"): SourceCategory(**table) for name, table in tables.items()}
    except (ValueError, TypeError) as error:
        raise ShapewrightError(f"{path} cannot be used: {error}.") from error


CATEGORIES = read_categories(Path(__file__).with_suffix(".toml"))
