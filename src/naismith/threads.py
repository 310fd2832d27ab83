"""Run work on threads in a way that cannot change its result."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache

from threadpoolctl import ThreadpoolController


class _Allowance(threading.local):
    """The threads that this thread may start. A worker may start none, so loops do not nest."""

    threads = 1


_allowance = _Allowance()
# Callers take turns: overlapping ones would restore each other's limit on BLAS.
_turn = threading.RLock()


@contextmanager
def using_cores(count: int | None = None) -> Iterator[None]:
    """Let `in_parallel` use `count` cores, by default all.

    BLAS gets one, because its threads add in an order that depends on their number.
    """
    before, _allowance.threads = _allowance.threads, count or _available_cores()
    try:
        with _turn, _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _allowance.threads = before


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    items, context = list(items), copy_context()  # which holds NumPy's errstate
    if min(_allowance.threads, len(items)) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(_allowance.threads) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
