"""Which build of torch suits a machine. PyPI has only CUDA for Linux, and only the CPU for Windows."""

import subprocess
import sys
from functools import cache

from .errors import ShapewrightError
from .processes import launch

_INDEX = "https://download.pytorch.org/whl/"


def build_for(platform: str, nvidia: str) -> str:
    """`nvidia` is a line such as `580.65.06, 8.9`: the driver and the compute capability, or nothing.

    An empty answer is PyPI's build.
    """
    try:
        driver, capability = nvidia.splitlines()[0].split(",")
        recent = int(driver.split(".")[0]) >= 580 and float(capability) >= 7.5
    except (IndexError, ValueError):
        return "cpu" if platform == "linux" else ""
    return "cu130" if recent else "cu126"


@cache
def build() -> str:
    """For this machine."""
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        answer = launch(query, stdout=subprocess.PIPE).communicate(timeout=10)[0]
    except (ShapewrightError, subprocess.TimeoutExpired):
        answer = b""
    return build_for(sys.platform, answer.decode(errors="replace"))


def pip_options() -> list[str]:
    """Where pip finds that build. PyPI may stand in for a CUDA build, but its gigabytes not for the CPU's."""
    return ["--index-url" if build() == "cpu" else "--extra-index-url", _INDEX + build()] if build() else []
