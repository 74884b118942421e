"""A child that is forked while another thread is at work gets its answers too."""

import contextlib
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl

import vsmcore as vsm
from tests.samples import topic_sentences
from vsmcore._caching import cached_property
from vsmcore.backend import nn_kernels
from vsmcore.backend.cores import blas_threads
from vsmcore.backend.cpu import Cpu

pytestmark = [pytest.mark.posix, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]

_HUNG_SECONDS = 120


def assert_true_in_a_child(check):
    def run():
        assert check()

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join(_HUNG_SECONDS)
    status = child.exitcode
    child.kill()
    assert status == 0


@contextlib.contextmanager
def repeated_in_another_thread(work):
    has_ended = threading.Event()

    def repeat():
        while not has_ended.is_set():
            work()

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            has_ended.set()
        repeating.result()


@contextlib.contextmanager
def paused_in_another_thread(work):
    """`work` is given the function in which it is to pause."""
    has_paused = threading.Event()
    may_go_on = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work, lambda: (has_paused.set(), may_go_on.wait()))
        has_paused.wait()
        try:
            yield
        finally:
            may_go_on.set()
        working.result()


def test_while_a_neural_model_is_queried():
    text = topic_sentences(100)
    model = vsm.NeuralLM(epochs=1, device="cpu", threads=2).fit(text)
    expected = model.score(text).tolist()
    with repeated_in_another_thread(lambda: model.score(text)):
        for _ in range(10):
            assert_true_in_a_child(lambda: model.score(text).tolist() == expected)


def pooled_product(seed, threads=2):
    """Large enough to start the pool's threads."""
    matrix = np.random.default_rng(seed).random((600, 600), np.float32)
    return nn_kernels.matmul(Cpu(threads), matrix, matrix).tobytes()


def test_while_the_pool_is_at_work():
    expected = pooled_product(0, threads=1)
    with repeated_in_another_thread(lambda: pooled_product(1)):
        for _ in range(10):
            assert_true_in_a_child(lambda: pooled_product(0) == expected)


def test_threads_share_the_pool():
    expected = [pooled_product(seed, threads=1) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pooled_product, [0, 1, 2, 3] * 8)) == expected * 8


def limit_blas():
    with blas_threads(1):
        return True


def test_while_blas_is_being_limited():
    limit_blas()
    with repeated_in_another_thread(limit_blas):
        for _ in range(20):
            assert_true_in_a_child(limit_blas)


def test_another_threads_limit_on_blas_is_lifted():
    def work(pause):
        with blas_threads(1):
            pause()

    before = threadpoolctl.threadpool_info()
    with paused_in_another_thread(work):
        assert_true_in_a_child(lambda: threadpoolctl.threadpool_info() == before)


def test_while_an_attribute_is_first_computed():
    class Lazy:
        def __init__(self, compute):
            self.compute = compute

        @cached_property
        def value(self):
            return self.compute()

    with paused_in_another_thread(lambda pause: Lazy(pause).value):
        assert_true_in_a_child(lambda: Lazy(lambda: 7).value == 7)


def test_no_module_uses_the_cached_property_that_locks():
    sources = Path(vsm.__file__).parent.rglob("*.py")
    users = [path.name for path in sources if b"functools.cached_property" in path.read_bytes()]
    assert users == ["_caching.py"]
