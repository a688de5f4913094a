"""Spreading work on shapes over the processor's cores."""

import math
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from . import distributed

T = TypeVar("T")
_GPU_BYTES_PER_ENGINE = 2 * 2**30
"""An allowance for one process's CUDA context, networks and batch. It has not been measured on a GPU."""


def cores() -> int:
    """Return how many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    count = os.cpu_count() or 1
    return min(count, 61) if sys.platform == "win32" else count  # A pool can be no larger there.


def engine_processes(device: torch.device) -> int:
    """Return how many engines this rank should run: one per core, as far as GPU memory allows."""
    count = cores() // distributed.local_count()
    if device.type == "cuda":
        sharing = math.ceil(distributed.local_count() / torch.cuda.device_count())
        count = min(count, torch.cuda.mem_get_info()[0] // sharing // _GPU_BYTES_PER_ENGINE)
    return max(count, 1)


def parallel_map(
    function: Callable[..., T], *columns: Iterable[Any], chunk: int = 4, processes: int | None = None
) -> Iterator[T]:
    """Work like `map`, in single-threaded processes. They are spawned, since CUDA and OpenMP cannot fork."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes or cores(), context, _end_with_parent) as pool:
        with _single_threaded_children():
            results = pool.map(function, *columns, chunksize=chunk)
        yield from results


@contextmanager
def _single_threaded_children() -> Iterator[None]:
    """Limit new processes to one thread. Libraries read these variables before any initializer runs."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    before = {name: os.environ[name] for name in names if name in os.environ}
    os.environ.update(dict.fromkeys(names, "1"))
    try:
        yield
    finally:
        for name in names:
            del os.environ[name]
        os.environ.update(before)


def _end_with_parent() -> None:
    """Make this process exit when its parent does, even if the parent is killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
