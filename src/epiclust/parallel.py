"""Threads for work that releases the GIL.

Callers cut work into pieces that do not depend on the thread count and combine the results in order,
so every count gives the same answer. Only the outermost loop is spread: bootstraps run side by side,
and the starts within each run one after another.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from epiclust.machine import available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    return _limit.get() or available_cores()


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Limit the threads used inside the block. `None` or a negative count means all cores."""
    token = _limit.set(min(count, available_cores()) if count and count > 0 else None)
    try:
        yield
    finally:
        _limit.reset(token)


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on as many threads as are allowed here."""
    work = list(items)
    workers = min(thread_count(), len(work))
    if workers <= 1:
        return [function(item) for item in work]
    with ThreadPoolExecutor(workers, initializer=_limit.set, initargs=(1,)) as pool:
        return list(pool.map(function, work))
