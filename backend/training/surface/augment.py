"""The cached solids on the training device, read through random warps and splices."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ...surface import field
from ...surface.autoencoder import HALF, depth_to_space
from .cache import SolidCache

_MOST_WARP = (0.065, 0.025)
_SEAMS = 16
_LEAST_MATCH = 0.88
_MOST_SEAM_SHIFT = 0.12


@dataclass(frozen=True)
class Warp:
    """For each of `b` halves, a smooth shift of the planes along each axis. The walls stay in place."""

    amplitudes: Tensor
    """`(3, 2, b, 1)`."""

    @classmethod
    def random(cls, strength: Tensor) -> "Warp":
        """With `(b,)` strengths from 0 to 1."""
        noise = 2 * torch.rand(3, 2, len(strength), 1, device=strength.device) - 1
        return cls(
            torch.stack([most * noise[:, n] for n, most in enumerate(_MOST_WARP)], 1) * strength[:, None]
        )

    def __call__(self, axis: int, positions: Tensor) -> Tensor:
        """`(b, n)` places in the source, for `(n,)` places in the result."""
        one, two = self.amplitudes[axis]
        return positions + one * (math.pi * positions).sin() + two * (2 * math.pi * positions).sin()


def interpolation(positions: Tensor, cells: int) -> Tensor:
    """The `(..., cells)` weights that read a row of cells at positions from 0 to 1."""
    places = (positions * cells - 0.5).clamp(0, cells - 1)
    return (1 - (places[..., None] - torch.arange(cells, device=positions.device)).abs()).clamp(min=0)


def unpacked(packed: Tensor) -> Tensor:
    """`(b, *HALF)` packed halves as their fine cells."""
    bits = packed[..., None] >> torch.arange(8, device=packed.device, dtype=torch.uint8) & 1
    return depth_to_space(bits, 2)[..., 0].bfloat16()


def occupancy(packed: Tensor) -> Tensor:
    """The share of each packed cell's eight bits that are set."""
    pairs = packed - (packed >> 1 & 0x55)
    fours = (pairs & 0x33) + (pairs >> 2 & 0x33)
    return ((fours + (fours >> 4)) & 0x0F) / 8


def read(cells: Tensor, matrices: list[Tensor]) -> Tensor:
    """Fine cells through a matrix for each axis."""
    kind = torch.bfloat16 if torch.is_autocast_enabled(cells.device.type) else torch.float32
    return field.along_axes(cells.to(kind), *(matrix.to(kind) for matrix in matrices))


def coarsened(matrix: Tensor) -> Tensor:
    """A `(b, 2 n, cells)` matrix that reads fine cells, as one that reads the means of their pairs."""
    return matrix.unflatten(1, (-1, 2)).mean(dim=2)


class SolidBank:
    """A few thousand solids would soon be learned by heart, so hardly any is shown as it is."""

    def __init__(self, cache: SolidCache, device: torch.device) -> None:
        self.halves = torch.empty(len(cache.solids), 2, *HALF, dtype=torch.uint8, device=device)
        for index in range(len(cache.solids)):
            self.halves[index] = torch.from_numpy(cache.halves(index))
        self.category, self.size, self.mirrored, self.test = (
            torch.from_numpy(array).to(device)
            for array in (cache.category, cache.size, cache.mirrored, cache.test)
        )
        self.fine = [field.centres(2 * cells, device) for cells in HALF]

    def splices(self) -> tuple[Tensor, Tensor]:
        """`(n, 2)` lower and upper training solids with nearly the same section, and the heights of those."""
        pairs, heights = [], []
        level = field.centres(HALF[2], self.halves.device)
        for category in self.category.unique():
            members = ((self.category == category) & self.mirrored & ~self.test).nonzero()[:, 0]
            cells = occupancy(self.halves[members, 0, 1::2, 1::2]).flatten(1, 2).mT  # (solids, levels, cells)
            cells, own = (cells > 0.4).float(), torch.arange(len(members), device=level.device)
            for _ in range(_SEAMS if len(members) else 0):
                seam = torch.randint_like(own, 12, HALF[2] - 3)
                sections = cells[own, seam]
                shared = (sections @ cells.flatten(0, 1).T).unflatten(1, cells.shape[:2])
                match = shared / (sections.sum(1)[:, None, None] + cells.sum(2) - shared + 0.1)
                usable = (match > _LEAST_MATCH) & (own[:, None] != own)[..., None]
                ratio = (1 - level) / (1 - level[seam, None])
                usable &= (
                    ((level - level[seam, None]).abs() < _MOST_SEAM_SHIFT) & (ratio.log().abs() < 0.25)
                )[:, None]
                best, choice = (usable * (match + 0.1 * torch.rand_like(match))).flatten(1).max(dim=1)
                pairs.append(torch.stack([members, members[choice // HALF[2]]], dim=1)[best > 0])
                heights.append(torch.stack([level[seam], level[choice % HALF[2]]], dim=1)[best > 0])
        return torch.cat([*pairs, self.category.new_zeros(0, 2)]), torch.cat(
            [*heights, level.new_zeros(0, 2)]
        )

    def occupancy(self, pairs: Tensor, heights: Tensor, side: Tensor, warp: Warp) -> Tensor:
        """`(b, *HALF)`: each pair's first solid up to its height, and the second from its own."""
        x, y, z = (warp(axis, positions) for axis, positions in enumerate(self.fine))
        across = [coarsened(interpolation(places, places.shape[1])) for places in (x, y)]
        seam, other = heights[:, :1], heights[:, 1:]
        lower, upper = (
            read(
                unpacked(self.halves[shapes, side]),
                [*across, coarsened(interpolation(places, z.shape[1]) * used[..., None])],
            )
            for shapes, places, used in (
                (pairs[:, 0], z, z < seam),
                (pairs[:, 1], other + (z - seam) * (1 - other) / (1 - seam), z >= seam),
            )
        )
        return lower + upper
