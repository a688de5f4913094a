"""Limiting BLAS threads. numpy and scipy each have a pool, whose idle threads compete with the other's."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (The controller finds only what is loaded.)
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Use one BLAS thread within the context, and restore the previous setting afterwards."""
    with _CONTROLLER.limit(limits=1, user_api="blas"):
        yield
