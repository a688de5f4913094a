"""Which build of torch suits a machine. PyPI has only CUDA for Linux, and only the CPU for Windows."""

import subprocess
import sys
from functools import cache

from .errors import ShapewrightError
from .processes import launch

_INDEX = "https://download.pytorch.org/whl/"


def build_for(platform: str, nvidia: str) -> str:
    """`nvidia` is a line such as `580.65.06, 8.9`: the driver and the compute capability, or nothing."""
    try:
        driver, capability = nvidia.splitlines()[0].split(",")
        recent = int(driver.split(".")[0]) >= 580 and float(capability) >= 7.5
    except (IndexError, ValueError):
        return "" if platform == "darwin" else "cpu"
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
    """Where pip finds that build. It prefers it to PyPI's, as it has the longer version."""
    return ["--extra-index-url", _INDEX + build()] if build() else []
