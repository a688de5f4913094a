"""Choosing where the networks run."""

import warnings

import torch

from ..errors import ShapewrightError, require_among
from . import distributed

CHOICES = ("auto", "cpu", "cuda")


def cuda_problem() -> str | None:
    """Return why CUDA cannot be used, or None. It runs a kernel, since a GPU can be listed and still fail."""
    with warnings.catch_warnings(record=True) as caught:  # An old driver is reported only as a warning.
        warnings.simplefilter("always")
        available = torch.cuda.is_available()
    if not available:
        if caught:
            return _first_sentence(caught[0].message)
        return "torch finds no CUDA device" if torch.version.cuda else "this build of torch has no CUDA"
    try:
        distributed.select_gpu()
        (torch.ones(8, 8, device="cuda") @ torch.ones(8, 8, device="cuda")).sum().item()
    except RuntimeError as error:
        return _first_sentence(error)
    return None


def _first_sentence(message: object) -> str:
    return str(message).partition("\n")[0].partition(". ")[0].rstrip(".")


def choose(name: str) -> torch.device:
    """Return the named device. `auto` is CUDA where that works; under `torchrun` it is this rank's GPU."""
    require_among("device", name, CHOICES)
    problem = None if name == "cpu" else cuda_problem()
    if name == "cuda" and problem:
        raise ShapewrightError(f"CUDA cannot be used: {problem}.")
    return torch.device("cpu" if name == "cpu" or problem else "cuda")


def describe(device: torch.device) -> str:
    """Return the device's name as it is shown to users."""
    return f"CUDA ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


def mixed_precision(device: torch.device) -> torch.autocast:
    """Return an autocast context that uses bfloat16 only if the hardware supports it natively."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # The function is private, so a later torch may lack it.
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
