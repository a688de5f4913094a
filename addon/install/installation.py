"""Running the commands of an installation one after another, with a log, while Blender stays live."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bpy

from .. import preferences
from ..errors import ShapewrightError
from . import platforms
from .processes import last_line, launch


class Step(NamedTuple):
    """One command, with its name in the progress bar and what to tell the user if it fails."""

    title: str
    command: list[str]
    advice: str = ""


def python_command(python: str | Path, *arguments: str) -> list[str]:
    """Return a command that ignores the user's Python settings, and can print any path to the log."""
    return [str(python), "-E", "-s", "-X", "utf8", *arguments]


def pip_command(python: str | Path, *arguments: str) -> list[str]:
    """Return a command that installs wheels, and never compiles."""
    options = ("--disable-pip-version-check", "--no-input", "--only-binary", ":all:")
    return python_command(python, "-m", "pip", "install", *options, *arguments)


def cause_in(output: str) -> str:
    """Return the line of a failed command's output that says what went wrong."""
    if re.search(r"DLL load failed|WinError (126|1114)\b", output):
        return platforms.RUNTIME_ADVICE
    errors = re.findall(r"(?m)^ERROR: (.+)", output)  # pip follows its errors with hints.
    return (errors[-1].strip() if errors else last_line(output.encode())).rstrip(".") + "."


class Installation:
    """Runs the steps in turn. `succeed` gets the last one's output; `abandon` follows a failure or Cancel."""

    changed_scene = False

    def __init__(
        self, steps: list[Step], succeed: Callable[[str], None], abandon: Callable[[], None] = lambda: None
    ) -> None:
        self._log = preferences.user_folder(create=True) / "set-up.log"
        self._log.write_bytes(b"")
        self._steps, self._succeed, self._abandon = steps, succeed, abandon
        self._start(0)

    def _start(self, index: int) -> None:
        self._index, self._offset = index, self._log.stat().st_size
        with self._log.open("ab") as log:
            self._process = launch(
                self._steps[index].command,
                cwd=preferences.ROOT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _output(self) -> str:
        return self._log.read_bytes()[self._offset :].decode(errors="replace")

    @property
    def progress(self) -> tuple[float, str]:
        """The fraction that is done, as far as is known, and what is being done."""
        words = last_line(self._output().encode())
        if counted := re.match(r"(\d+) of (\d+) MB", words):
            return int(counted[1]) / int(counted[2]), words
        return self._index / len(self._steps), self._steps[self._index].title

    def advance(self, seconds: float) -> bool:
        """Wait this long at most, and say whether all is done."""
        try:
            status = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        if status:
            self._abandon()
            step, cause = (
                self._steps[self._index],
                cause_in(self._output().strip() or f"Exit status {status}"),
            )
            sentences = (f"Set Up failed: {cause}", step.advice, f"The log is {self._log}.")
            raise ShapewrightError(" ".join(filter(None, sentences)))
        if self._index + 1 < len(self._steps):
            self._start(self._index + 1)
            return False
        return True

    def finish(self) -> list[bpy.types.Object]:
        """Put what was installed to use."""
        self._succeed(self._output())
        return []

    def cancel(self) -> None:
        """Stop the step that is running."""
        self._process.kill()
        self._process.wait()
        self._abandon()
