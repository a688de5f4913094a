"""The autoencoder from half a shape to a set of latent vectors, and back to an implicit field.

A half runs outward from the plane x = 0. A symmetric shape needs one, and any other shape two. Grids are
`(batch, x, y, z, channels)`.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..nn.checkpoint import Network
from ..nn.layers import HiddenLinear, normalize, zero_init

HALF = (32, 64, 64)
ANCHORS = (2, 4, 4)
TOKENS = 32


def space_to_depth(grid: Tensor, side: int) -> Tensor:
    """Fold each cube of `side` cells a side into one cell's channels."""
    b, x, y, z, c = grid.shape
    cubes = grid.reshape(b, x // side, side, y // side, side, z // side, side, c)
    return cubes.permute(0, 1, 3, 5, 2, 4, 6, 7).flatten(4)


def depth_to_space(grid: Tensor, side: int) -> Tensor:
    """Invert `space_to_depth`."""
    b, x, y, z, _ = grid.shape
    cubes = grid.reshape(b, x, y, z, side, side, side, -1).permute(0, 1, 4, 2, 5, 3, 6, 7)
    return cubes.reshape(b, x * side, y * side, z * side, -1)


def unit_scale(latents: Tensor) -> Tensor:
    """RMS-normalize each half's latents, so that the encoder cannot outgrow its training noise."""
    return functional.rms_norm(latents, latents.shape[-2:])


class Convolution(HiddenLinear):
    """A 3 x 3 x 3 convolution whose kernel is kept as a matrix, as Muon needs."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(27 * inputs, outputs)

    def forward(self, grid: Tensor) -> Tensor:
        """Convolve a grid, with zero padding."""
        kernel = self.weight.unflatten(1, (3, 3, 3, -1)).movedim(-1, 1)
        return functional.conv3d(grid.movedim(-1, 1), kernel, self.bias, padding=1).movedim(1, -1)


class ConvBlock(nn.Module):
    """A residual convolution that also sees the mean of each row, column and pillar of the grid.

    Those means let a top stay level and a leg stay straight over the shape's whole length.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.local = Convolution(width // 2, 2 * width)
        self.narrow = HiddenLinear(width, width // 2)
        self.lines = nn.ModuleList(HiddenLinear(width, width // 2, bias=False) for _ in range(3))
        self.output = zero_init(HiddenLinear(2 * width, width))

    def forward(self, grid: Tensor) -> Tensor:
        normalized = normalize(grid)
        mixed = self.narrow(normalized)
        for axis, line in enumerate(self.lines, start=1):
            mixed = mixed + line(normalized.mean(dim=axis, keepdim=True))
        return grid + self.output(functional.silu(self.local(functional.silu(mixed))))


class Autoencoder(Network):
    """Latents are anchored on a coarse grid, and each describes the cells around its anchor."""

    NAME = "surface_autoencoder"

    @dataclass(frozen=True)
    class Config:
        channels: int = 48
        width: int = 96
        fine_width: int = 32
        encoder_depth: int = 2
        decoder_depth: int = 4
        fine_depth: int = 0
        """The number of blocks on the finer grid, where a leg's width is decided."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        width, fine = config.width, config.fine_width
        self.patches = nn.Linear(64, fine)
        self.encoder = nn.Sequential(
            nn.SiLU(), HiddenLinear(8 * fine, width), *(ConvBlock(width) for _ in range(config.encoder_depth))
        )
        self.to_latent = nn.Linear(width, config.channels // 8)
        self.from_latent = nn.Linear(config.channels // 8, width)
        self.position_embedding = nn.Parameter(torch.zeros(*(2 * n for n in ANCHORS), width))
        self.decoder = nn.Sequential(
            *(ConvBlock(width) for _ in range(config.decoder_depth)), HiddenLinear(width, 8 * fine)
        )
        self.fine = nn.Sequential(*(ConvBlock(fine) for _ in range(config.fine_depth)))
        self.refine = nn.Sequential(nn.SiLU(), Convolution(fine, 2 * fine), nn.SiLU())
        self.to_field = nn.Linear(3 * fine, 64)

    def encode(self, occupancy: Tensor) -> Tensor:
        """Encode `(b, *HALF)` occupancies from 0 to 1 as `(b, TOKENS, channels)` latents."""
        grid = self.encoder(space_to_depth(self.patches(space_to_depth(2 * occupancy[..., None] - 1, 4)), 2))
        return unit_scale(space_to_depth(self.to_latent(grid).float(), 2).flatten(1, 3))

    def encode_whole(self, cells: Tensor, halves: int) -> Tensor:
        """Encode `(b, x, y, z)` occupancies as `(b, halves, TOKENS, channels)`. The first half is at +x."""
        sides = [cells[:, -HALF[0] :], cells[:, : HALF[0]].flip(1)][:halves]
        return self.encode(torch.stack(sides, dim=1).flatten(0, 1)).unflatten(0, (-1, halves))

    def decode(self, latents: Tensor) -> Tensor:
        """Decode `(b, TOKENS, channels)` latents to the field's `(b, *HALF)` spline coefficients."""
        grid = self.from_latent(depth_to_space(latents.unflatten(1, ANCHORS), 2))
        grid = self.fine(depth_to_space(self.decoder(grid + self.position_embedding.to(grid.dtype)), 2))
        return depth_to_space(self.to_field(torch.cat([grid, self.refine(grid)], dim=-1)), 4)[..., 0]

    def coefficients(self, latents: Tensor) -> Tensor:
        """Decode `(b, 1 or 2, TOKENS, channels)` latents to whole shapes' `(b, x, y, z)` coefficients."""
        halves = self.decode(latents.flatten(0, 1)).unflatten(0, latents.shape[:2])
        return torch.cat([halves[:, -1].flip(1), halves[:, 0]], dim=1)
