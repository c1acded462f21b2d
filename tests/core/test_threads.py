"""Work shared between threads gives the same results, and leaves BLAS as it was."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mass_like import lda, qda
from mass_like.core.threads import map_tasks
from tests.models.textbook import problem


def blas_threads():
    return [
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    ]


@pytest.fixture(autouse=True)
def blas_is_restored():
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        yield
        assert blas_threads() == before


def test_results_come_in_order():
    assert map_tasks(str, range(100)) == list(map(str, range(100)))


def test_tasks_may_nest():
    assert map_tasks(lambda n: map_tasks(abs, range(n), sum), range(4, 8)) == [6, 10, 15, 21]


def test_a_failing_task():
    with pytest.raises(ZeroDivisionError):
        map_tasks(lambda n: 1 / n, range(-5, 5))


@pytest.mark.parametrize("model", [lda, qda])
def test_concurrent_fits_agree_with_one_thread(model):
    x, y = problem(30_000, 5, 3)

    def posterior(_):
        return model(x, y).predict(x).posterior

    with threadpool_limits(1, user_api="blas"):
        expected = posterior(None)
    with ThreadPoolExecutor(4) as pool:
        assert all(result.equals(expected) for result in pool.map(posterior, range(12)))


def test_the_last_thread_restores_what_another_limited():
    code = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from mass_like.core.threads import one_blas_thread

before = threadpool_info()
users = [(ThreadPoolExecutor(1), one_blas_thread()) for _ in range(2)]
for thread, hold in users:
    thread.submit(hold.__enter__).result()
for thread, hold in users:
    thread.submit(hold.__exit__, None, None, None).result()
print(threadpool_info() == before)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
