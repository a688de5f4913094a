"""The cached solids on the training device, read through random warps and splices."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ...surface import field
from ...surface.autoencoder import HALF, depth_to_space
from .cache import SolidCache

_MAX_WARP = (0.065, 0.025)
_SEAMS = 16
_MIN_SECTION_IOU = 0.88
_MAX_SEAM_SHIFT = 0.12


@dataclass(frozen=True)
class Warp:
    """For each of `b` halves, a smooth warp along each axis that leaves the grid's boundary in place."""

    amplitudes: Tensor
    """The amplitudes of two sine waves on each axis, `(3, 2, b, 1)`."""

    @classmethod
    def random(cls, strength: Tensor) -> "Warp":
        """Sample warps with `(b,)` strengths from 0 to 1."""
        noise = 2 * torch.rand(3, 2, len(strength), 1, device=strength.device) - 1
        return cls(
            torch.stack([limit * noise[:, n] for n, limit in enumerate(_MAX_WARP)], 1) * strength[:, None]
        )

    def __call__(self, axis: int, positions: Tensor) -> Tensor:
        """Return the `(b, n)` source positions for `(n,)` positions in the result."""
        one, two = self.amplitudes[axis]
        return positions + one * (math.pi * positions).sin() + two * (2 * math.pi * positions).sin()


def interpolation(positions: Tensor, cells: int) -> Tensor:
    """Return the `(..., cells)` weights of linear interpolation at positions from 0 to 1."""
    coordinates = (positions * cells - 0.5).clamp(0, cells - 1)
    return (1 - (coordinates[..., None] - torch.arange(cells, device=positions.device)).abs()).clamp(min=0)


def unpacked(packed: Tensor) -> Tensor:
    """Unpack `(b, *HALF)` bytes to grids of twice the resolution."""
    bits = packed[..., None] >> torch.arange(8, device=packed.device, dtype=torch.uint8) & 1
    return depth_to_space(bits, 2)[..., 0].bfloat16()


def occupancy(packed: Tensor) -> Tensor:
    """Return the fraction of each packed cell's eight bits that are set."""
    pairs = packed - (packed >> 1 & 0x55)
    fours = (pairs & 0x33) + (pairs >> 2 & 0x33)
    return ((fours + (fours >> 4)) & 0x0F) / 8


def read(cells: Tensor, matrices: list[Tensor]) -> Tensor:
    """Resample `(b, x, y, z)` grids with an interpolation matrix for each axis."""
    dtype = torch.bfloat16 if torch.is_autocast_enabled(cells.device.type) else torch.float32
    return field.along_axes(cells.to(dtype), *(matrix.to(dtype) for matrix in matrices))


def coarsened(matrix: Tensor) -> Tensor:
    """Halve the output resolution of a `(b, 2 * n, cells)` interpolation matrix, by averaging its rows."""
    return matrix.unflatten(1, (-1, 2)).mean(dim=2)


class SolidBank:
    """The packed solids on the device. They are few, so they are read through warps and splices."""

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
        """Return `(n, 2)` pairs of training solids with a like cross-section, and its height in each."""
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
                usable = (match > _MIN_SECTION_IOU) & (own[:, None] != own)[..., None]
                ratio = (1 - level) / (1 - level[seam, None])
                usable &= (
                    ((level - level[seam, None]).abs() < _MAX_SEAM_SHIFT) & (ratio.log().abs() < 0.25)
                )[:, None]
                best, choice = (usable * (match + 0.1 * torch.rand_like(match))).flatten(1).max(dim=1)
                pairs.append(torch.stack([members, members[choice // HALF[2]]], dim=1)[best > 0])
                heights.append(torch.stack([level[seam], level[choice % HALF[2]]], dim=1)[best > 0])
        return torch.cat([*pairs, self.category.new_zeros(0, 2)]), torch.cat(
            [*heights, level.new_zeros(0, 2)]
        )

    def occupancy(self, pairs: Tensor, heights: Tensor, side: Tensor, warp: Warp) -> Tensor:
        """Return `(b, *HALF)` warped occupancies: each pair's first solid below the seam, then its second."""
        x, y, z = (warp(axis, positions) for axis, positions in enumerate(self.fine))
        across = [coarsened(interpolation(coordinates, coordinates.shape[1])) for coordinates in (x, y)]
        seam, other = heights[:, :1], heights[:, 1:]
        lower, upper = (
            read(
                unpacked(self.halves[shapes, side]),
                [*across, coarsened(interpolation(coordinates, z.shape[1]) * used[..., None])],
            )
            for shapes, coordinates, used in (
                (pairs[:, 0], z, z < seam),
                (pairs[:, 1], other + (z - seam) * (1 - other) / (1 - seam), z >= seam),
            )
        )
        return lower + upper
