import dataclasses
import os
import signal
import sys
from pathlib import Path
from unittest import mock

import hypothesis
import pytest

from tests.cuda_shim import emulated_kernels, fake_cupy
from vsmcore._cpu import simd_levels
from vsmcore.backend import choose_device, selection
from vsmcore.backend.cuda_support import probe
from vsmcore.datasets.catalogue import catalogue

GPUS = ["shim", pytest.param("cuda", marks=pytest.mark.gpu)]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("Windows lacks what this test uses")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """gensim does not compile for Python 3.14, so there the files that import it are skipped."""
    report = yield
    if sys.version_info >= (3, 14) and "No module named 'gensim'" in report.longreprtext:
        report.outcome = "skipped"
        report.longrepr = (str(collector.path), 0, "gensim is not installed")
    return report


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_interrupts():
    """A shell starts a background job with Ctrl-C ignored, and Python leaves it so."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def repeatable_indexes():
    """Several threads link an index's rows in a different way each time."""
    with mock.patch("vsmcore.vectors.graph.allowed_cores", return_value=1):
        yield


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path_factory):
    """A test that downloads starts its own server, and names it."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    offline = {name: dataclasses.replace(one, url=None) for name, one in catalogue().items()}
    for name, data_set in offline.items():
        monkeypatch.setitem(catalogue(), name, data_set)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora and test sets."""
    if not (folder := os.environ.get("VSMCORE_DATA")):
        pytest.skip("VSMCORE_DATA is not set")
    return Path(folder)


@pytest.fixture
def no_self_test(monkeypatch):
    """Or one faulty kernel would fail every test of a GPU alike. The self-test has its own."""
    monkeypatch.setattr(selection, "self_test", lambda gpu: None)
    selection.forget_gpus()
    yield
    selection.forget_gpus()


@pytest.fixture
def shim(monkeypatch, no_self_test):
    """Gives vsmcore two emulated GPUs, and returns their kernels' module."""
    kernels = emulated_kernels()
    monkeypatch.setitem(sys.modules, "vsmcore._cuda", kernels)
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy)
    return kernels


@pytest.fixture(params=GPUS)
def gpu(request):
    """The emulated GPU, then the real one. The first is not device 0, which is current."""
    return _gpu_for(request)


@pytest.fixture(params=["baseline", "avx2", "avx512", *GPUS])
def device(request, monkeypatch):
    """Every set of kernels, on one CPU thread or on a GPU."""
    if request.param in ("shim", "cuda"):
        return _gpu_for(request)
    if request.param not in simd_levels():
        pytest.skip(f"this processor lacks {request.param}")
    monkeypatch.setenv("VSMCORE_SIMD", request.param)
    return choose_device("cpu", threads=1)


def _gpu_for(request):
    """Under `-m gpu` a missing GPU is a failure, or a broken set-up would pass."""
    if request.param == "shim":
        request.getfixturevalue("shim")
        return choose_device("cuda:1")
    if missing := probe().lacks(0):
        (pytest.fail if request.config.option.markexpr == "gpu" else pytest.skip)(missing[0])
    request.getfixturevalue("no_self_test")
    return choose_device("cuda")


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    """Runs the examples of a page of the manual, among toy files."""
    from tests.manual import examples

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VSMCORE_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("vsmcore.joint.images.pictures.load_encoder", examples.corner_encoder)
    examples.write_files()
    return lambda name: examples.run_page(examples.ROOT / name)
