"""Batching the network calls of several jobs, each of which is written for one shape.

Each job runs in a greenlet until it calls a `@batched` function. Compatible calls are then made as one. Only
one job runs at a time, and always in the same order, so results are reproducible.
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
"""This many finished results count as one running job, so that they cannot pile up behind a slow one."""


class RowBatch:
    """The base class of arguments that are not tensors, but can be concatenated by rows as tensors are."""

    @classmethod
    def join(cls, tables: Sequence[Any]) -> Any:
        """Concatenate the rows of several instances."""
        raise NotImplementedError


class _Job(greenlet):
    pass


def batched(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that `run_batched` can merge calls to it from different jobs.

    The function must treat each row of its tensors independently, and return a tensor or a tuple of tensors
    with as many rows as its first tensor argument. Its other arguments must be hashable.
    """

    signature = inspect.signature(function)

    @functools.cache
    def with_keywords(names: tuple[str, ...]) -> Callable[..., T]:
        """Return the function, with these keyword-only arguments as its last positional ones."""
        target: Callable[..., T] = function
        if not names:
            return target
        return lambda *args: target(
            *args[: -len(names)], **dict(zip(names, args[-len(names) :], strict=True))
        )

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> T:
        target, arguments = with_keywords(()), tuple(args)
        if keywords:
            bound = signature.bind(*args, **keywords)
            target, arguments = with_keywords(tuple(bound.kwargs)), (*bound.args, *bound.kwargs.values())
        job = getcurrent()
        if isinstance(job, _Job) and job.parent:
            return job.parent.switch((target, arguments))
        return run(target, [arguments])[0]

    return call


def run_batched(jobs: Iterable[tuple[Callable[[], T], int]]) -> Iterator[T]:
    """Run `(job, batch size)` pairs, and yield the jobs' results in order.

    The batch size is how many jobs of that kind may run at once. New jobs start as others end, so that
    batches stay full while a few shapes are resampled.
    """
    waiting: dict[tuple[Any, ...], list[tuple[_Job, tuple[Any, ...]]]] = defaultdict(list)
    pending, started = iter(jobs), deque[_Job]()
    load: dict[_Job, Fraction] = {}
    results: dict[_Job, T] = {}

    def resume(job: _Job, *answer: Any) -> None:
        outcome = job.switch(*answer)
        if job.dead:
            results[job] = outcome
            load[job] /= _RESULTS_PER_JOB
        else:
            function, arguments = outcome
            waiting[function, *map(_batch_key, arguments)].append((job, arguments))

    while True:
        if started and started[0].dead:
            del load[started[0]]
            yield results.pop(started.popleft())
        elif sum(load.values()) < 1 and (new := next(pending, None)):
            started.append(_Job(new[0]))
            load[started[-1]] = Fraction(1, new[1])
            resume(started[-1])
        elif waiting:
            key = max(waiting, key=lambda key: len(waiting[key]))  # Others may yet join smaller groups.
            callers, calls = zip(*waiting.pop(key), strict=True)
            for job, answer in zip(callers, run(key[0], calls), strict=True):
                resume(job, answer)
        else:
            return


def run(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
    """Make the calls as one batch, and return each one's result. A batch too large for the GPU is halved."""
    if len(calls) == 1:
        return [function(*calls[0])]
    try:
        result = function(*map(_concatenated, zip(*calls, strict=True)))
    except torch.OutOfMemoryError:
        result = None  # The memory is free only once the exception is gone.
    if result is None:
        return run(function, calls[: len(calls) // 2]) + run(function, calls[len(calls) // 2 :])
    rows = [next(len(each) for each in call if isinstance(each, Tensor)) for call in calls]
    if isinstance(result, Tensor):
        return list(result.split(rows))
    return list(zip(*(column.split(rows) for column in result), strict=True))


def _batch_key(argument: Any) -> Any:
    if isinstance(argument, Tensor):
        return argument.shape[1:]
    return type(argument) if isinstance(argument, RowBatch) else argument


def _concatenated(column: tuple[Any, ...]) -> Any:
    if isinstance(column[0], Tensor):
        return torch.cat(column)
    return column[0].join(column) if isinstance(column[0], RowBatch) else column[0]
