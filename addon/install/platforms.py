"""What Set Up needs of a machine, checked before anything is downloaded."""

import os
import platform
import sys
import sysconfig
from pathlib import Path, PurePath

from ..errors import ShapewrightError

LONGEST_WHEEL_PATH = 174
"""The most characters that a library needs below site-packages. A test checks it against the real wheels."""
_LONGEST_WINDOWS_PATH = 259
_OLDEST = {"macosx": ("macOS", "14"), "linux": ("Linux with glibc", "2.28")}
_RUNTIME_FILES = ("msvcp140.dll", "vcruntime140_1.dll")
RUNTIME_ADVICE = (
    "Torch needs the latest Microsoft Visual C++ Redistributable. "
    "Install it from https://aka.ms/vc14/vc_redist.x64.exe, and press Set Up again."
)


def problem_for(system: str, machine: str, version: str) -> str | None:
    """Return why torch has no wheel for a machine, or None.

    `system` is `win`, `macosx` or `linux`. `version` is that of macOS or of glibc.
    """
    if system == "win":
        arm = "Torch cannot be installed for Blender on Windows on Arm. Use the x64 version of Blender."
        return None if machine == "amd64" else arm
    if system == "macosx" and machine != "arm64":
        return "Torch does not run on Intel Macs. On Apple silicon, use the Apple silicon version of Blender."
    if system not in _OLDEST or machine not in ("arm64", "aarch64", "x86_64"):
        return f"Torch is not made for {system} on {machine}."
    name, oldest = _OLDEST[system]
    if _numbers(version) < _numbers(oldest):
        return f"Torch needs {name} {oldest} or later, and this machine has {version or 'none'}."
    return None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def problem() -> str | None:
    """Return why torch cannot run on this machine, or None."""
    system, _, rest = sysconfig.get_platform().partition("-")
    if system == "win":  # Unlike platform.machine(), this is the Python's own, which may be emulated.
        return problem_for(system, rest, "") or _missing_runtime()
    return problem_for(system, platform.machine(), platform.mac_ver()[0] or platform.libc_ver()[1])


def _missing_runtime() -> str | None:
    folders = Path(os.environ["SYSTEMROOT"], "System32"), Path(sys.executable).parent
    found = all(any((folder / name).exists() for folder in folders) for name in _RUNTIME_FILES)
    return None if found else RUNTIME_ADVICE


def fits_windows(environment: PurePath) -> bool:
    """Say whether every library's files stay within Windows' path limit, in an environment at this path."""
    return len(str(environment / "Lib" / "site-packages")) + 1 + LONGEST_WHEEL_PATH <= _LONGEST_WINDOWS_PATH


def require_supported(environment: Path) -> None:
    """Refuse a machine on which an environment in this folder could not work."""
    if words := problem():
        raise ShapewrightError(words)
    if sys.platform == "win32" and not fits_windows(environment):
        import winreg

        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
            if not winreg.QueryValueEx(key, "LongPathsEnabled")[0]:
                raise ShapewrightError(
                    f"Torch's file names are too long for {environment}. Enable long paths in Windows, "
                    "or name a Python in the preferences."
                )
