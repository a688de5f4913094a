"""Spreading work on shapes over the processor's cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from .engine import Engine

T = TypeVar("T")


@cache
def shared_engine(pack: Path, device: str = "cpu") -> Engine:
    """One for all the jobs of a process."""
    return Engine(pack, device)


def spread(function: Callable[..., T], *columns: Iterable[Any], chunk: int = 4) -> Iterator[T]:
    """Like `map`, in new processes of one thread each. A fork would not survive CUDA or OpenMP."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        with patch.dict(os.environ, threads):
            results = pool.map(function, *columns, chunksize=chunk)
        yield from results


def _end_with_parent() -> None:
    """Even if that is killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
