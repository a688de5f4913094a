"""The one exception that users are meant to read."""


class ShapewrightError(RuntimeError):
    """An action could not be done, and the scene is as it was. The message is meant for the user."""
