"""What a shape can be checked as being made of."""

import tomllib
from pathlib import Path
from typing import NamedTuple


class Material(NamedTuple):
    """In SI units."""

    density: float
    youngs_modulus: float
    strength: float


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
MATERIALS = {name: Material(*numbers) for name, numbers in _TABLE.items()}
GRAVITY = 9.81
