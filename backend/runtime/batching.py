"""Making several shapes at once, from code that is written for one.

Each job runs in a greenlet until it calls a network. Calls that are alike are then made as one.
Only one job runs at a time, and always in the same order, so results can be repeated.
"""

import functools
import inspect
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, ParamSpec, TypeVar

import torch
from greenlet import getcurrent, greenlet
from torch import Tensor

T = TypeVar("T")
P = ParamSpec("P")
_RESULTS_PER_JOB = 8
"""This many results that wait their turn count as one job, so that they cannot pile up behind a slow one."""


class RowBatch:
    """An argument that is no tensor, but has rows too."""

    @classmethod
    def join(cls, tables: Sequence[Any]) -> Any:
        """One table after another."""
        raise NotImplementedError


class _Job(greenlet):
    pass


def batched(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that treats each row of its tensors by itself, and returns a tensor or a tuple of them.

    Its results have as many rows as its first tensor. Its other arguments must be hashable.
    """

    signature = inspect.signature(function)

    @functools.cache
    def taking(names: tuple[str, ...]) -> Callable[..., T]:
        """Return the function, with these keyword-only arguments as its last positional ones."""
        target: Callable[..., T] = function
        if not names:
            return target
        return lambda *given: target(
            *given[: -len(names)], **dict(zip(names, given[-len(names) :], strict=True))
        )

    @functools.wraps(function)
    def call(*given: P.args, **keywords: P.kwargs) -> T:
        target, arguments = taking(()), tuple(given)
        if keywords:
            bound = signature.bind(*given, **keywords)
            target, arguments = taking(tuple(bound.kwargs)), (*bound.args, *bound.kwargs.values())
        job = getcurrent()
        if isinstance(job, _Job) and job.parent:
            return job.parent.switch((target, arguments))
        return target(*arguments)

    return call


def run_batched(jobs: Iterable[tuple[Callable[[], T], int]]) -> Iterator[T]:
    """Each job's result, in order. With each job comes how many of its kind may be under way at once.

    New jobs start as others end, so that batches stay full while a few shapes are drawn again.
    """
    waiting: dict[tuple[Any, ...], list[tuple[_Job, tuple[Any, ...]]]] = defaultdict(list)
    pending, started = iter(jobs), deque[_Job]()
    shares: dict[_Job, Fraction] = {}
    results: dict[_Job, T] = {}

    def resume(job: _Job, *answer: Any) -> None:
        outcome = job.switch(*answer)
        if job.dead:
            results[job] = outcome
            shares[job] /= _RESULTS_PER_JOB
        else:
            function, arguments = outcome
            waiting[function, *map(_kind, arguments)].append((job, arguments))

    while True:
        if started and started[0].dead:
            del shares[started[0]]
            yield results.pop(started.popleft())
        elif sum(shares.values()) < 1 and (new := next(pending, None)):
            started.append(_Job(new[0]))
            shares[started[-1]] = Fraction(1, new[1])
            resume(started[-1])
        elif waiting:
            kind = max(waiting, key=lambda kind: len(waiting[kind]))  # Others may yet join smaller groups.
            callers, calls = zip(*waiting.pop(kind), strict=True)
            for job, answer in zip(callers, run(kind[0], calls), strict=True):
                resume(job, answer)
        else:
            return


def run(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
    """The result of each call. What does not fit on the device is split."""
    if len(calls) == 1:
        return [function(*calls[0])]
    try:
        result = function(*map(_joined, zip(*calls, strict=True)))
    except torch.OutOfMemoryError:
        result = None  # The memory is free only once the exception is gone.
    if result is None:
        return run(function, calls[: len(calls) // 2]) + run(function, calls[len(calls) // 2 :])
    rows = [next(len(each) for each in call if isinstance(each, Tensor)) for call in calls]
    if isinstance(result, Tensor):
        return list(result.split(rows))
    return list(zip(*(column.split(rows) for column in result), strict=True))


def _kind(argument: Any) -> Any:
    if isinstance(argument, Tensor):
        return argument.shape[1:]
    return type(argument) if isinstance(argument, RowBatch) else argument


def _joined(column: tuple[Any, ...]) -> Any:
    if isinstance(column[0], Tensor):
        return torch.cat(column)
    return column[0].join(column) if isinstance(column[0], RowBatch) else column[0]
