"""The link between a component's named fields and the code that a network predicts.

A number takes one place in the code, from -1 to 1 across its range, and a choice takes one place for each
option. Codes are stored in shape files, so the order and the ranges of the fields are part of that format.
"""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

import numpy as np

from ..geometry.mesh import Mesh


def ranged(default: float | tuple[float, ...], low: float, high: float) -> Any:
    """Declare a number, or a fixed-length tuple of numbers, that is clamped to a range."""
    return field(default=default, metadata={"range": (low, high)})


def choice(*options: object) -> Any:
    """Declare a field that is one of the options, by default the first."""
    return field(default=options[0], metadata={"options": options})


@dataclass(frozen=True)
class Coded:
    """A component whose fields are all declared with `ranged` or `choice`."""

    KIND: ClassVar[str]

    def __post_init__(self) -> None:
        for each in fields(self):
            value, default = getattr(self, each.name), each.default
            if "options" in each.metadata:
                if value not in each.metadata["options"]:
                    raise ValueError(f"A {self.KIND}'s {each.name} is one of {each.metadata['options']}.")
                continue
            low, high = each.metadata["range"]
            many = isinstance(default, tuple)
            # Rounded, so that a component equals the one made from its code.
            values = [round(min(max(float(item), low), high), 9) for item in (value if many else [value])]
            if isinstance(default, tuple) and len(values) != len(default):
                raise ValueError(f"A {self.KIND}'s {each.name} has {len(default)} numbers.")
            single = round(values[0]) if isinstance(default, int) else values[0]
            object.__setattr__(self, each.name, tuple(values) if many else single)

    @property
    def code(self) -> np.ndarray:
        """The fields as a fixed number of floats from -1 to 1."""
        code: list[float] = []
        for each in fields(self):
            value = getattr(self, each.name)
            if "options" in each.metadata:
                code += [1.0 if option == value else -1.0 for option in each.metadata["options"]]
            else:
                low, high = each.metadata["range"]
                code += list(2 * (np.ravel(value) - low) / (high - low) - 1)
        return np.array(code)

    @classmethod
    def from_code(cls, code: np.ndarray) -> Self:
        """Return the valid component nearest to any finite code of the right length."""
        rest, values = np.asarray(code, float).tolist(), {}
        for each in fields(cls):
            options, many = each.metadata.get("options"), isinstance(each.default, tuple)
            count = len(options or (each.default if isinstance(each.default, tuple) else [0]))
            taken, rest = rest[:count], rest[count:]
            if len(taken) < count:
                raise ValueError(f"The code is too short for a {cls.KIND}.")
            if options:
                values[each.name] = options[taken.index(max(taken))]
            else:
                low, high = each.metadata["range"]
                numbers = [low + (item + 1) / 2 * (high - low) for item in taken]
                values[each.name] = numbers if many else numbers[0]
        if rest:
            raise ValueError(f"The code is too long for a {cls.KIND}.")
        return cls(**values)

    def mesh(self, size: np.ndarray, detail: float = 1.0) -> Mesh:
        """Return closed quads that fill a box of `size` metres about the origin, with UVs in metres."""
        raise NotImplementedError
