"""The one exception that users are meant to read."""


class ShapewrightError(Exception):
    """A request that cannot be met. Its message names the cause, and needs no traceback."""
