"""The one exception that users are meant to read."""


class ShapewrightError(Exception):
    """A request that cannot be met. Its message names the cause, and needs no traceback."""


def explained(error: Exception) -> str | None:
    """A message for what is no fault of ours; None for a bug."""
    if type(error).__name__ == "OutOfMemoryError":  # torch is too slow to import for this.
        return "The GPU ran out of memory. Close what else uses it, or set the device to cpu."
    return str(error) if isinstance(error, ShapewrightError | OSError) else None
