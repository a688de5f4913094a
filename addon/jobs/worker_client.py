"""Blender's end of the pipes to the worker."""

from __future__ import annotations

import json
import math
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO, TYPE_CHECKING

import bpy

from .. import packs, preferences
from ..errors import ShapewrightError
from ..install import environment
from ..install.processes import last_line, launch, read_available

if TYPE_CHECKING:
    from backend.service import protocol


class Worker:
    """The worker process, which takes one request at a time.

    It is started on first use, and again after it dies or its GPU fails.
    """

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.device = ""
        """The device on which the last request ran."""
        self.cuda_problem: str | None = None
        """Why the last request fell back to the CPU, if it did."""
        self.has_encoder = False
        """Whether it has read a prompt."""
        self.last_used = 0.0
        self._python = ""
        self._received = bytearray()
        self._errors: IO[bytes]

    def send(self, request: protocol.Request) -> None:
        """Send a request with the present preferences, starting the process if need be."""
        python = environment.require_python()
        if self.process is None or self.process.poll() is not None or python != self._python:
            self._start(python)
        assert self.process and self.process.stdin
        chosen, self.last_used = preferences.current(), math.inf
        message: protocol.Message = {
            "request": request,
            "pack": str(packs.folder()),
            "device": chosen.device,
            "encoder": bpy.path.abspath(chosen.encoder),
        }
        with suppress(OSError):  # If it has died, `receive` says why.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def receive(self, seconds: float) -> protocol.Result | None:
        """Return the next result, or None if none comes within this time. A failure is raised."""
        if not self.process or not self.process.stdout:
            raise ShapewrightError("The worker was stopped.")
        while b"\n" not in self._received:
            chunk = read_available(self.process.stdout.fileno(), seconds)
            if chunk is None:
                return None
            if not chunk:
                raise self._exit_error(self.process)
            self._received += chunk
        line, _, self._received = self._received.partition(b"\n")
        self.last_used = time.monotonic()
        try:
            reply = json.loads(line)
        except ValueError as error:
            self.stop()
            raise ShapewrightError(
                f"{self._python} is not a working Python: it said {last_line(bytes(line))!r}."
            ) from error
        if "error" in reply:
            failure: protocol.Failure = reply
            if failure["fatal"]:
                self.stop()
            raise ShapewrightError(failure["error"])
        success: protocol.Success = reply
        self.device, self.cuda_problem = success["device"], success["cuda_problem"]
        self.has_encoder |= success["has_encoder"]
        return success["result"]

    def stop(self) -> None:
        """End the process, and with it any request and all its memory."""
        if self.process:
            self.process.kill()
            with suppress(OSError), self.process:  # Closes the pipes, and waits.
                self._errors.close()
        self.process, self._received = None, bytearray()

    def _start(self, python: str) -> None:
        self.stop()
        if python != self._python:
            self.has_encoder = False
        self._python, self._errors = python, tempfile.TemporaryFile()  # noqa: SIM115
        arguments = [python, "-E", "-s", "-m", "backend.worker"]
        self.process = launch(
            arguments,
            cwd=preferences.ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )

    def _exit_error(self, process: subprocess.Popen[bytes]) -> ShapewrightError:
        status = process.wait()
        self._errors.seek(0)
        cause = (
            f"it was killed by signal {-status}, perhaps for lack of memory"
            if status < 0
            else last_line(self._errors.read())
        )
        self.stop()
        return ShapewrightError(
            f"The worker stopped: {cause or f'exit status {status}'}. Nothing is lost; try again."
        )
