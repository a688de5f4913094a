"""The surface generator's training data: solids on a grid, as a compact file."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ...geometry.voxels import CELLS
from ...runtime.atomic import write_atomically
from ..common.work_format import WORK_FORMAT


def pack(solid: np.ndarray) -> np.ndarray:
    """Pack `(2a, 2b, 2c) bool` into `(a, b, c) uint8`. Bit `4i + 2j + k` is the cell at offset i, j, k."""
    cells: np.ndarray = solid.view(np.uint8)
    cells = cells[0::2] | cells[1::2] << 4
    cells = cells[:, 0::2] | cells[:, 1::2] << 2
    return cells[:, :, 0::2] | cells[:, :, 1::2] << 1


def unpack(packed: np.ndarray) -> np.ndarray:
    """Invert `pack`."""
    solid = np.empty([2 * n for n in packed.shape], bool)
    for bit in range(8):
        solid[bit >> 2 :: 2, bit >> 1 & 1 :: 2, bit & 1 :: 2] = packed >> bit & 1
    return solid


def compress(solid: np.ndarray) -> bytes:
    """Compress a solid as its right half and its mirrored left half, each running outward from x = 0."""
    right, left = pack(solid[CELLS // 2 :]), pack(solid[CELLS // 2 - 1 :: -1])
    return zlib.compress(np.stack([right, left ^ right]).tobytes())


def _halves(data: bytes) -> np.ndarray:
    right, difference = np.frombuffer(zlib.decompress(data), np.uint8).reshape(
        2, CELLS // 4, CELLS // 2, CELLS // 2
    )
    return np.stack([right, right ^ difference])


def decompress(data: bytes) -> np.ndarray:
    """Invert `compress`."""
    right, left = _halves(data)
    return np.concatenate([unpack(left)[::-1], unpack(right)])


@dataclass
class SolidCache:
    """`n` solids, each stretched to fill the grid."""

    categories: list[str]
    category: np.ndarray  # (n,) index into `categories`
    size: np.ndarray  # (n, 3) metres
    mirrored: np.ndarray  # (n,) whether one half describes the shape
    test: np.ndarray  # (n,)
    solids: list[bytes]

    def halves(self, index: int) -> np.ndarray:
        """Return one solid's two packed halves, `(2, 32, 64, 64) uint8`."""
        return _halves(self.solids[index])

    def save(self, path: Path) -> None:
        """Write the cache as safetensors."""
        arrays = {name: getattr(self, name) for name in ("category", "size", "mirrored", "test")}
        arrays["ends"] = np.cumsum([len(solid) for solid in self.solids])
        arrays["solids"] = np.frombuffer(b"".join(self.solids), np.uint8)
        write_atomically(path, save(arrays, {"categories": " ".join(self.categories)} | WORK_FORMAT))

    @classmethod
    def load(cls, path: Path) -> "SolidCache":
        """Read what `save` wrote."""
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            categories = file.metadata()["categories"].split()
        solids = np.split(arrays.pop("solids"), arrays.pop("ends")[:-1])
        return cls(categories, solids=[solid.tobytes() for solid in solids], **arrays)
