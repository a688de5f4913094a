"""Running work to its end, either at once or a step at a time from a modal operator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import bpy

from ..errors import ShapewrightError
from .worker_client import Worker

if TYPE_CHECKING:
    from backend.service import protocol

WORKER = Worker()
Objects = list[bpy.types.Object]


class Activity(Protocol):
    """Work that runs in another process and is polled: a `Job`, or an installation."""

    @property
    def changed_scene(self) -> bool:
        """Whether it has already changed the scene, before `finish`."""

    @property
    def progress(self) -> tuple[float, str]:
        """The fraction that is done, and the text for the progress bar."""

    def advance(self, seconds: float) -> bool:
        """Wait this long at most, and say whether it is ready to finish."""

    def finish(self) -> Objects:
        """Apply the results to the scene, and return the objects that they concern."""

    def cancel(self) -> None:
        """Stop the work."""


class ActiveJob:
    """The work that the panel has started, if any."""

    work: Activity | None = None
    cancelled = False

    @classmethod
    def require_idle(cls) -> None:
        """Refuse to start an action while another is running."""
        if cls.work:
            raise ShapewrightError("Shapewright is busy. Wait for it, or press Cancel.")


class Job:
    """Requests for the worker, and a function that applies their results. Each gets `replies` results."""

    def __init__(
        self,
        title: str,
        requests: Sequence[protocol.Request],
        apply: Callable[[list[Any]], Objects],
        replies: int = 1,
        notes: list[str] | None = None,
    ) -> None:
        ActiveJob.require_idle()
        self._title, self._requests, self._apply, self._replies = title, requests, apply, replies
        self.results: list[Any] = []
        self.notes = [] if notes is None else notes
        """Sentences for the user, which `apply` may add to."""
        WORKER.send(requests[0])

    @property
    def changed_scene(self) -> bool:
        return False

    @property
    def progress(self) -> tuple[float, str]:
        done, total = len(self.results), len(self._requests) * self._replies
        words = f"{self._title} {min(done + 1, total)} of {total}"
        return done / total, words if bpy.context.mode == "OBJECT" else "Waiting for Object Mode"

    def advance(self, seconds: float) -> bool:
        total = len(self._requests) * self._replies
        if len(self.results) < total and (result := WORKER.receive(seconds)) is not None:
            self.results.append(result)
            if len(self.results) < total and not len(self.results) % self._replies:
                WORKER.send(self._requests[len(self.results) // self._replies])
        return len(self.results) == total

    def finish(self) -> Objects:
        if bpy.context.mode != "OBJECT":
            raise ShapewrightError("Shapewright works in Object Mode. The scene is unchanged.")
        return self._apply(self.results)

    def cancel(self) -> None:
        WORKER.stop()


def run(work: Activity) -> Objects:
    """Block until the work is done, and return its objects."""
    try:
        while not work.advance(0.5):
            pass
    except KeyboardInterrupt:
        work.cancel()  # Or its reply would be taken for the next request's.
        raise
    return work.finish()
