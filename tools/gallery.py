"""`python -m tools.gallery GENERATOR CATEGORY...`: seeds 0 to 23 of each, as pictures for the docs.

The GENERATOR `priors` compares the two surface priors.
"""

import sys
from pathlib import Path
from typing import Any

from .blender import empty_scene, extension

COLUMNS, ROWS, PAIRS = 6, 4, 12


def priors(category: str, api: Any) -> None:
    """Write docs/images/priors_CATEGORY.jpg: raw surfaces, base above regularized."""
    from . import studio

    empty_scene()
    studio.arrange(
        [
            api.generate(category, generator="surface", count=PAIRS, raw=True, prior=prior)
            for prior in ("base", "regularized")
        ]
    )
    studio.render(Path(f"docs/images/priors_{category}.jpg"), PAIRS, 2, 130)


def main(generator: str, *categories: str) -> None:
    """Write docs/images/GENERATOR_CATEGORY.jpg."""
    with extension() as api:
        from . import studio

        for category in categories:
            if generator == "priors":
                priors(category, api)
                continue
            empty_scene()
            roots = api.generate(category, generator=generator, count=COLUMNS * ROWS)
            studio.arrange([roots[start : start + COLUMNS] for start in range(0, len(roots), COLUMNS)])
            studio.render(Path(f"docs/images/{generator}_{category}.jpg"), COLUMNS, ROWS, 170)


if __name__ == "__main__":
    main(*sys.argv[1:])
