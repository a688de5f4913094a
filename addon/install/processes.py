"""Child processes that never hold up Blender, which does not support Python threads."""

import os
import select
import subprocess
import sys
import time
from typing import Any

from ..errors import ShapewrightError


def launch(arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a program, with no console window."""
    try:
        return subprocess.Popen(
            arguments, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0), **options
        )
    except OSError as error:
        raise ShapewrightError(
            f"Cannot start {arguments[0]}: {error.strerror}. Check Shapewright's preferences."
        ) from error


def output_of(arguments: list[str], seconds: float, **options: Any) -> str:
    """Run a quick program, and return its standard output. It is killed if it takes longer than this."""
    with launch(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options) as process:
        try:
            return process.communicate(timeout=seconds)[0].decode(errors="replace")
        finally:
            process.kill()


def read_available(pipe: int, seconds: float) -> bytes | None:
    """Return the bytes that arrive within this time, None if none do, or `b""` once the pipe has closed."""
    if sys.platform == "win32":  # select() takes only sockets there.
        import _winapi
        import msvcrt

        try:
            ready = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]
        except BrokenPipeError:
            return b""
        time.sleep(0 if ready else min(seconds, 0.002))
    else:
        ready = select.select([pipe], [], [], seconds)[0]
    return os.read(pipe, 1 << 20) if ready else None


def last_line(output: bytes) -> str:
    """Return the last line that a program wrote."""
    return output.decode(errors="replace").replace("\r", "\n").strip().rpartition("\n")[2].strip()
