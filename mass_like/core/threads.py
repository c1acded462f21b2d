"""Sharing blocks of work between threads, with BLAS held to one thread meanwhile."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")


class _BlasThreads:
    """Lends BLAS's threads to us. The setting is process-wide, so the last user restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @contextmanager
    def borrow(self) -> Iterator[int]:
        with self._lock:
            if not self._users:
                self._count = min((lib["num_threads"] for lib in _blas().info()), default=1)
                self._limit = _blas().limit(limits=1)
                _let_go()
            self._users += 1
        try:
            yield self._count
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()
                    _let_go()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _let_go() -> None:
    """threadpoolctl 3.8 heeds only the thread that set a limit, but another may finish last."""
    for library in _blas().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


one_blas_thread = _BlasThreads().borrow


def blas_for(p: float) -> AbstractContextManager[Any]:
    """The threads for algebra on p x p matrices. BLAS's own pay only for large ones: they are slow
    to wake, and then spin for a while, on the cores that our threads need."""
    return one_blas_thread() if 12 < p <= 600 else nullcontext()


def map_tasks(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    collect: Callable[[Iterator[Result]], Any] = list,
) -> Any:
    """``collect(map(work, tasks))`` on as many threads as BLAS is allowed.

    Results arrive in order, so sums do not depend on the number of threads. NaN and overflow
    pass quietly: callers check their results.
    """

    def quietly(task: Task) -> Result:
        with np.errstate(all="ignore"):
            return work(task)

    if len(tasks) < 2:
        return collect(map(quietly, tasks))
    with one_blas_thread() as count:
        pool = ThreadPoolExecutor(count)
        try:
            return collect(pool.map(quietly, tasks))
        finally:
            pool.shutdown(cancel_futures=True)
