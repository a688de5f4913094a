"""The limits and defaults that the add-on shares with the backend, from `backend/settings.toml`."""

import tomllib
from pathlib import Path
from typing import Any

_TABLE = tomllib.loads((Path(__file__).resolve().parents[1] / "backend/settings.toml").read_text("utf-8"))

SHARP_DEGREES: float = _TABLE["sharp_degrees"]
DEFAULT_PACK: str = _TABLE["packs"]["default"]
FORMAT_1_VOCABULARY: str = _TABLE["packs"]["format_1_vocabulary"]
RENAMED_PACKS: dict[str, str] = _TABLE["packs"]["renamed"]
NUMBERS: dict[str, dict[str, Any]] = _TABLE["numbers"]
"""Each numeric option's `default`, `min` and `max`, which are keywords of Blender's properties too."""
DEFAULTS: dict[str, Any] = _TABLE["defaults"] | {name: each["default"] for name, each in NUMBERS.items()}
