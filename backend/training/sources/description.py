"""`pack.toml`, in which users describe the pack that is to be trained on their shapes."""

from pathlib import Path

import msgspec

from ...errors import ShapewrightError
from ...vocabulary import Vocabulary


class Description(Vocabulary, frozen=True):
    """What to add to the vocabulary, and whether the data may be used commercially."""

    commercial_use: bool = False


def read_description(path: Path) -> Description:
    """Read a `pack.toml`. A file that is not there adds nothing."""
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig") if path.exists() else "", type=Description)
    except ValueError as error:
        raise ShapewrightError(f"{path} cannot be used: {error}.") from error
