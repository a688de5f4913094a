"""The one exception that users are meant to read."""


class ShapewrightError(RuntimeError):
    """An action that could not be done. The scene is as it was."""
