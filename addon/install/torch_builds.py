"""Which build of torch suits a machine. PyPI has only CUDA for Linux, and only the CPU for Windows."""

import re
import subprocess
import sys
from functools import cache

from ..errors import ShapewrightError
from .processes import output_of

_INDEX = "https://download.pytorch.org/whl/"
_CUDA_BUILDS = {"cu130": (580, 7.5, 13.0), "cu126": (525, 5.0, 10.0)}
"""Best first: the oldest driver, and the range of compute capabilities that it has kernels for."""


@cache
def nvidia_report() -> str:
    """Return a line such as `580.65.06, 8.9` for each GPU: its driver and its compute capability."""
    try:
        return output_of(
            ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"], 10
        )
    except (ShapewrightError, subprocess.TimeoutExpired):
        return ""


def _best_gpu(nvidia: str) -> tuple[int, float] | None:
    """Return the driver and the capability of the newest GPU, which is the one that CUDA usually picks."""
    rows = re.findall(r"(?m)^(\d+)[\d.]*, *(\d+\.\d+)", nvidia)
    return max(((int(driver), float(capability)) for driver, capability in rows), default=None)


def _cuda_builds(capability: float) -> dict[str, int]:
    """Return the builds that have kernels for a GPU, each with the oldest driver that runs it."""
    return {name: driver for name, (driver, low, high) in _CUDA_BUILDS.items() if low <= capability < high}


def gpu_problem(platform: str, nvidia: str) -> str | None:
    """Return why no build of torch can use this machine's GPU, or None. `nvidia` is an `nvidia_report`."""
    if platform == "darwin":
        return "Only NVIDIA GPUs are used, and a Mac has none."
    if not (gpu := _best_gpu(nvidia)):
        return "No NVIDIA GPU with a working, recent driver was found. Other makes are not used."
    driver, capability = gpu
    if not (builds := _cuda_builds(capability)):
        return f"Torch has no kernels for this GPU, whose compute capability is {capability}."
    if driver < (needed := min(builds.values())):
        return f"This GPU needs NVIDIA driver {needed} or later, and has {driver}. Update it, and restart."
    return None


def build_for(platform: str, nvidia: str, wanted: str = "auto") -> str:
    """Return the build's name in PyTorch's index, or "" for PyPI's. `wanted` is auto, cpu or cuda."""
    problem, gpu = gpu_problem(platform, nvidia), _best_gpu(nvidia)
    if wanted == "cpu" or (wanted == "auto" and problem):
        return "cpu" if platform == "linux" else ""
    if gpu and not problem:
        return next(name for name, driver in _cuda_builds(gpu[1]).items() if gpu[0] >= driver)
    if gpu or platform == "darwin":
        raise ShapewrightError(problem)
    return next(iter(_CUDA_BUILDS))  # A sandbox can hide nvidia-smi and still offer the GPU.


def build(wanted: str = "auto") -> str:
    """Return `build_for` this machine."""
    return build_for(sys.platform, nvidia_report(), wanted)


def pip_arguments(name: str, version: str) -> list[str]:
    """Return what makes pip install exactly this build, or fail. No other index may stand in for it."""
    return ["--index-url", _INDEX + name, f"torch=={version}+{name}"] if name else [f"torch=={version}"]
