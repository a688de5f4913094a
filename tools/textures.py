"""`python -m tools.textures`: writes the two tiling pictures that the materials use."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from backend.materials.library import TEXTURES

SIDE = 256


def noise(seed: int, along: float, across: float) -> np.ndarray:
    """Smooth, tiling and of unit variance."""
    values = gaussian_filter(
        np.random.default_rng(seed).standard_normal((SIDE, SIDE)), (along, across), mode="wrap"
    )
    return values / values.std()


def main() -> None:
    """The grain runs along V, as a loft's axis does."""
    phase = 2 * np.pi * np.arange(SIDE) / SIDE
    rings = np.sin(14 * phase + 2.2 * noise(0, 70, 14))
    threads = np.sin(64 * phase + 0.5) * np.sin(64 * phase + 0.5)[:, None]
    pictures = {
        "grain": 232 - 15 * rings.clip(0) ** 3 + 4 * noise(1, 18, 0.6) + 4 * noise(2, 50, 9),
        "weave": 232 + 7 * threads + 4 * noise(3, 4, 0.5) + 4 * noise(4, 0.5, 4),
    }
    for name, values in pictures.items():
        Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(
            TEXTURES / f"{name}.jpg", quality=75, optimize=True
        )


if __name__ == "__main__":
    main()
