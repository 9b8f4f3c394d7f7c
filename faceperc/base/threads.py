"""Threads: one for BLAS while an analysis runs, and a few of our own for independent rows.

Our matrix products are small, so more threads gain little. On busy cores they wait on each other,
and a fit takes 3 to 25 times as long.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

THREAD_COUNT = min(os.cpu_count() or 1, 4)
ROWS_PER_THREAD = 16_384

_limit_lock = threading.Lock()
_active_limits = ExitStack()
_holders: set[object] = set()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread in the whole process, until the last such block exits."""
    holder = object()
    with _limit_lock:
        _active_limits.enter_context(
            _get_thread_controller(len(sys.modules)).limit(limits=1, user_api="blas")
        )
        _holders.add(holder)
    try:
        yield
    finally:
        with _limit_lock:
            _holders.remove(holder)
            if not _holders:
                _active_limits.close()


@lru_cache(maxsize=1)
def _get_thread_controller(module_count: int) -> Any:
    """Find the BLAS libraries. It is slow, and repeated only if `module_count` has changed."""
    return ThreadpoolController()


def map_in_threads[Input, Output](
    function: Callable[[Input], Output], inputs: Sequence[Input]
) -> Iterator[Output]:
    """Map `function` over `inputs` on several threads. It should release the GIL, as numpy does."""
    if len(inputs) < 2:
        yield from map(function, inputs)
        return
    with limit_blas_threads(), ThreadPoolExecutor(THREAD_COUNT) as pool:
        yield from pool.map(function, inputs)


def split_rows(row_count: int) -> list[slice]:
    """Split `row_count` rows into one or more slices of up to ROWS_PER_THREAD."""
    return [
        slice(start, start + ROWS_PER_THREAD)
        for start in range(0, max(row_count, 1), ROWS_PER_THREAD)
    ]
