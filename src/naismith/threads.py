"""Run work on threads in a way that cannot change its result."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


class _Allowance(threading.local):
    """A worker's own starts at one, so only the outermost loop is shared out."""

    threads = 1


_allowance = _Allowance()


@contextmanager
def using_cores(count: int | None = None) -> Iterator[None]:
    """Lend `in_parallel` this many, or all. Threaded BLAS would add in an order of its own."""
    before, _allowance.threads = _allowance.threads, count or _available_cores()
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _allowance.threads = before


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    items = list(items)
    if min(_allowance.threads, len(items)) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(_allowance.threads) as pool:
        return list(pool.map(work, items))


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
