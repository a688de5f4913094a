"""The exception whose message is meant for users, and helpers that raise it."""

import re
from collections.abc import Sequence

_CUDA_FAULT = re.compile(r"CUDA (\w+ )?error|cuDNN error|\bCU[A-Z]+_STATUS_")


class ShapewrightError(Exception):
    """A request that cannot be met. Its message names the cause, and needs no traceback."""


def user_message(error: Exception) -> str | None:
    """Return the message to show for an expected error, or None if the error is a bug."""
    if isinstance(error, ShapewrightError | OSError):
        return str(error)
    if _out_of_gpu_memory(error):
        return "The GPU ran out of memory. Close what else uses it, or set the device to cpu."
    if is_gpu_fault(error):
        cause = str(error).partition("\n")[0]
        return f"The GPU failed ({cause}). Try again, or set the device to cpu."
    return None


def is_gpu_fault(error: Exception) -> bool:
    """Return whether the GPU failed. Many CUDA errors persist, so the process should then exit."""
    accelerator_error = type(error).__name__ == "AcceleratorError"
    return accelerator_error or _out_of_gpu_memory(error) or bool(_CUDA_FAULT.search(str(error)))


def _out_of_gpu_memory(error: Exception) -> bool:
    return type(error).__name__ == "OutOfMemoryError"  # torch is too slow to import for this.


def require_within(name: str, value: float, limits: tuple[float, float]) -> None:
    """Raise `ShapewrightError` if the value is outside its limits, or is NaN."""
    if not limits[0] <= value <= limits[1]:
        raise ShapewrightError(f"The {name} must be from {limits[0]} to {limits[1]}, not {value}.")


def require_among(name: str, value: str, choices: Sequence[str]) -> None:
    """Raise `ShapewrightError` if the value is not one of the choices."""
    if value not in choices:
        raise ShapewrightError(f"There is no {name} {value!r}. Choose from: {', '.join(choices)}.")
