"""Choosing where the networks run."""

import torch

from .errors import ShapewrightError
from .requests import require_among

CHOICES = ("auto", "cpu", "cuda")


def cuda_problem() -> str | None:
    """Why CUDA cannot be used, or None. It runs a kernel, since a new GPU can be listed and still fail."""
    if not torch.cuda.is_available():
        return "torch finds no CUDA device" if torch.version.cuda else "this build of torch has no CUDA"
    try:
        (torch.ones(8, 8, device="cuda") @ torch.ones(8, 8, device="cuda")).sum().item()
    except RuntimeError as error:
        return str(error).splitlines()[0]
    return None


def choose(name: str) -> torch.device:
    """`auto` is CUDA where that works, and otherwise the CPU."""
    require_among("device", name, CHOICES)
    problem = None if name == "cpu" else cuda_problem()
    if name == "cuda" and problem:
        raise ShapewrightError(f"CUDA cannot be used: {problem}.")
    return torch.device("cpu" if name == "cpu" or problem else "cuda")


def describe(device: torch.device) -> str:
    """The device, for people."""
    return f"CUDA ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


def mixed_precision(device: torch.device) -> torch.autocast:
    """Compute in bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
