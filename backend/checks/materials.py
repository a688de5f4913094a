"""What a shape can be checked as being made of."""

from typing import NamedTuple


class Material(NamedTuple):
    """In SI units. The woods' figures are for clear timber along the grain."""

    density: float
    youngs_modulus: float
    strength: float


MATERIALS = {
    "pine": Material(500, 9e9, 40e6),
    "oak": Material(720, 11.5e9, 60e6),
    "walnut": Material(620, 11.5e9, 60e6),
    "steel": Material(7850, 200e9, 250e6),
    "pla": Material(1240, 3.5e9, 50e6),
}
GRAVITY = 9.81
