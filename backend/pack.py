"""A model pack's index: what it can make, and on what terms."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from .errors import ShapewrightError
from .requests import require_among

BUNDLED = Path(__file__).resolve().parents[1] / "weights" / "furniture"
FORMAT = 1


@dataclass(frozen=True)
class Pack:
    """A folder of weights files with a `pack.json`."""

    folder: Path
    terms: str
    categories: dict[str, list[str]]
    """By generator."""
    top_levels: dict[str, list[str]]
    """By part category: the sets of top-level parts that real shapes have, as `Part.top_level` gives them."""
    need_not_stand: list[str]

    @classmethod
    def open(cls, folder: Path | None = None) -> "Pack":
        """Read the index; by default, the bundled pack's."""
        path = (folder or BUNDLED) / "pack.json"
        try:
            index = json.loads(path.read_bytes())
            if index["format"] > FORMAT:
                raise ShapewrightError(f"The model pack {path.parent} needs a newer Shapewright.")
            categories, top_levels = (
                {name: [word.strip() for word in words] for name, words in index[key].items()}
                for key in ("categories", "top_levels")
            )
            if not all(re.fullmatch(r"[\w-]+", name) for names in categories.values() for name in names):
                raise ValueError("a category's name is not a word")
            if (
                categories.keys() - {"parts", "surface"}
                or set(categories.get("parts", ())) - top_levels.keys()
            ):
                raise ValueError("its lists do not match")
            return cls(
                path.parent,
                str(index["terms"]),
                categories,
                top_levels,
                list(index.get("need_not_stand", ())),
            )
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ShapewrightError(
                f"The model pack's index {path} is missing or damaged ({error})."
            ) from error

    def able(self, generator: str) -> list[str]:
        """The categories of a generator, or with `auto` of either."""
        return sorted(
            {name for own, names in self.categories.items() if generator in ("auto", own) for name in names}
        )

    def variant(self, network: str, prior: str) -> str:
        """Which of a denoiser's files a prior names. A pack that was not regularized has only its base."""
        others = [
            path.stem.removeprefix(f"{network}_") for path in self.folder.glob(f"{network}_*.safetensors")
        ]
        require_among("prior", prior, sorted({"regularized", "base", *others}))
        return prior if prior in others else ""

    def generator_for(self, category: str, generator: str) -> str:
        """Resolve `auto`, and refuse a category that the generator lacks."""
        able = [name for name in ("parts", "surface") if category in self.categories.get(name, [])]
        require_among("category", category, self.able("auto"))
        if generator not in ("auto", *able):
            raise ShapewrightError(
                f"The {generator} generator has no category {category!r}. Use the {able[0]} generator."
            )
        return able[0] if generator == "auto" else generator
