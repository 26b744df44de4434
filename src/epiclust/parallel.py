"""Threads for work that releases the GIL.

Callers cut work into pieces that do not depend on the thread count and combine the results in order,
so every count gives the same answer. Only the outermost loop is spread: bootstraps run side by side,
and the starts within each run one after another.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from epiclust.machine import available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    return _limit.get() or available_cores()


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Limit the threads used inside the block. `None` or a negative count leaves the limit as it is."""
    token = _limit.set(min(count, thread_count()) if count and count > 0 else _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def spread(function: Callable[[Item], Result], items: Iterable[Item], progress: str | None = None) -> list[Result]:
    """`[function(item) for item in items]`, on as many threads as are allowed here.

    With `progress`, a bar of that title appears if the work turns out to be long.
    """
    work = list(items)
    workers = min(thread_count(), len(work))
    if workers <= 1:
        return _collect(map(function, work), len(work), progress)
    return _collect(_pool(thread_count(), os.getpid()).map(function, work), len(work), progress)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since starting threads would cost more than many a step. A forked process has none, and makes its own."""
    return ThreadPoolExecutor(threads, initializer=_limit.set, initargs=(1,))


def _collect(results: Iterator[Result], count: int, progress: str | None) -> list[Result]:
    if progress is None:
        return list(results)
    from tqdm import tqdm

    return list(tqdm(results, progress, count, leave=False, delay=10, mininterval=5))
