"""The underside that a base carries."""

from typing import NamedTuple

from .choices import Choices


class Footprint(NamedTuple):
    """The underside that a base carries, centred over the origin."""

    width: float
    depth: float
    height: float
    round: bool = False
    kick: float = 0
    """How much further back the rear feet of four legs stand, as they must under a backrest."""

    @property
    def half(self) -> tuple[float, float]:
        """Half the width and half the depth of the largest rectangle within it."""
        share = 0.37 if self.round else 0.5
        return share * self.width, share * self.depth

    @property
    def radius(self) -> float:
        """The radius of the largest circle within it."""
        return min(self.width, self.depth) / 2


def outer_faces(c: Choices, under: Footprint) -> tuple[float, float]:
    """Return how far from the middle the base's outer faces are."""
    x, y = under.half
    inset = max(min(c["inset"], 0.2 * min(x, y)), 0.02 * under.round, 0.001)
    return x - inset * (c["end_inset"] if x > 1.5 * y else 1), y - inset
