"""The pattern book: a seeded grammar of furniture, for training part generators. No pack uses it yet.

`kinds.toml` says what each kind measures and how it may be built, `constructions.toml` which function builds
it and from which options, and `styles.toml` what each style changes. The other modules are the constructions.
"""

from .book import Attributes, Design, design
from .choices import CATEGORIES, KINDS, STYLES

__all__ = ["CATEGORIES", "KINDS", "STYLES", "Attributes", "Design", "design"]
