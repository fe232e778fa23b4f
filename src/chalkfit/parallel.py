"""Blocks of NumPy work on all cores. NumPy releases the interpreter's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Starting threads costs about as much as a few blocks.
_FEWEST_BLOCKS_FOR_THREADS = 8

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def cores() -> int:
    """How many threads the work at hand may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads.get() or allowed or 1


@contextmanager
def single_threaded() -> Iterator[None]:
    """For work that is itself one of many parallel tasks."""
    token = _threads.set(1)
    try:
        yield
    finally:
        _threads.reset(token)


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """For many small products of matrices. Threads would only spin, and make the last digits depend on the cores."""
    with _blas().limit(limits=1, user_api="blas"):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def map_blocks(work: Callable[[Item], Outcome], blocks: Sequence[Item], are_large: bool = False) -> Iterator[Outcome]:
    """Of blocks that `are_large`, two already repay the threads."""
    if len(blocks) < (2 if are_large else _FEWEST_BLOCKS_FOR_THREADS) or cores() == 1:
        yield from map(work, blocks)
        return
    pool = ThreadPoolExecutor(cores())
    try:
        yield from pool.map(work, blocks)
    finally:
        pool.shutdown(cancel_futures=True)
