"""The choices that all the finished parts of one piece have in common."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..components.hardware import Hardware

_KNOB, _DISC = Hardware("knob"), Hardware("knob", roundness=0)
_BOW, _PULL = Hardware("bow", spread=0.5), Hardware("bow", roundness=0, spread=1)
_HANDLES = {
    "slab": (_PULL, _PULL, _BOW, _DISC),
    "shaker": (_KNOB, _PULL, _BOW),
    "raised": (_KNOB, _BOW),
    "fluted": (_DISC, _PULL),
}
"""The handles that suit each style of front."""


@dataclass(frozen=True)
class FinishStyle:
    """The first four fields belong to the piece. The others are proportions, which resampling varies."""

    front: str
    """A style of `components.bay.Front`."""
    handle: Hardware
    seams: str
    """The upholstery is `plain`, `piped`, `buttoned` or `channelled`."""
    capped: bool
    """Whether the top of a case projects over its doors and drawers."""
    board: float
    """The thickness of a case's walls in metres."""
    boldness: float
    """From 0 to 1: how wide the frames of fronts are, how large the handles, and how plump the cushions."""

    @classmethod
    def sample(cls, piece_seed: int, variation_seed: int) -> Self:
        """Return the style of a piece. It takes no numbers from the networks' random stream."""
        piece, variation = (
            np.random.default_rng(seed) for seed in (piece_seed, (piece_seed, variation_seed))
        )
        front = str(piece.choice(list(_HANDLES), p=[0.35, 0.35, 0.15, 0.15]))
        return cls(
            front=front,
            handle=_HANDLES[front][piece.integers(len(_HANDLES[front]))],
            seams=str(piece.choice(["plain", "piped", "buttoned", "channelled"], p=[0.25, 0.35, 0.2, 0.2])),
            capped=front == "raised" or piece.random() < 0.5,
            board=float(variation.choice([0.018, 0.02, 0.022, 0.024])),
            boldness=variation.random(),
        )
