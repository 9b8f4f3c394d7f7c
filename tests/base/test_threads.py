import numpy  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from faceperc.base.threads import limit_blas_threads


def get_blas_thread_counts():
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


def test_overlapping_analyses_keep_one_thread_until_the_last_ends():
    with threadpool_limits(2, "blas"):
        before, first, second = get_blas_thread_counts(), limit_blas_threads(), limit_blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert get_blas_thread_counts() <= {1}
        second.__exit__(None, None, None)
        assert get_blas_thread_counts() == before
