"""The format number of a work folder's files. Such files are prepared again, and never migrated.

Each cache and checkpoint carries the number, so that it still applies to a cache that is copied alone.
"""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from ...errors import ShapewrightError

WORK_FORMAT = {"work_format": "2"}
"""Safetensors metadata. Raise the number when a cache, a table or a checkpoint changes its layout."""


def require_current_format(path: Path) -> None:
    """Raise `ShapewrightError` unless this cache or checkpoint has the current format."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
    except SafetensorError as error:
        raise ShapewrightError(f"{path} is damaged. Choose a new --work folder.") from error
    if not WORK_FORMAT.items() <= metadata.items():
        raise ShapewrightError(
            f"{path.parent} was prepared by another version of Shapewright. Choose a new --work folder."
        )
