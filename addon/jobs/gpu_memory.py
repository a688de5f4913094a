"""Giving the GPU's memory back, so that Cycles can have it. Only ending the worker frees all of it."""

import time

import bpy

from .runner import WORKER, ActiveJob

IDLE_SECONDS = 120


def release(idle: float = 0) -> None:
    """Stop a worker that is on the GPU, and has had nothing to do for this long."""
    if (
        WORKER.device.startswith("CUDA")
        and not ActiveJob.work
        and time.monotonic() - WORKER.last_used >= idle
    ):
        WORKER.stop()


@bpy.app.handlers.persistent
def _before_render(*_: object) -> None:
    release()


def _tick() -> float:
    release(IDLE_SECONDS)
    return 10


def register() -> None:
    """Release the GPU when the worker is idle, and at the start of each render."""
    bpy.app.handlers.render_init.append(_before_render)
    bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    """Remove the timer and the render handler."""
    bpy.app.handlers.render_init.remove(_before_render)
    bpy.app.timers.unregister(_tick)
