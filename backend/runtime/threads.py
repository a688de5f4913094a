"""numpy and scipy each have BLAS threads that spin while idle. Used in turn, they triple a solve's time."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (The controller finds only what is loaded.)
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Afterwards, the caller's own setting holds again."""
    with _CONTROLLER.limit(limits=1, user_api="blas"):
        yield
