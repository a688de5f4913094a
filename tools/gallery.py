"""`python -m tools.gallery GENERATOR CATEGORY...`: seeds 0 to 23 of each, as pictures for the docs."""

import sys
from pathlib import Path

from .blender import empty_scene, extension

COLUMNS, ROWS = 6, 4


def main(generator: str, *categories: str) -> None:
    """Write docs/images/GENERATOR_CATEGORY.jpg."""
    with extension() as api:
        from . import studio

        for category in categories:
            empty_scene()
            roots = api.generate(category, generator=generator, count=COLUMNS * ROWS)
            studio.arrange([roots[start : start + COLUMNS] for start in range(0, len(roots), COLUMNS)])
            studio.render(Path(f"docs/images/{generator}_{category}.jpg"), COLUMNS, ROWS, 170)


if __name__ == "__main__":
    main(*sys.argv[1:])
