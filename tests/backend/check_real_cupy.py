"""The real CuPy with no GPU to use. Only `make test-cupy` runs this file."""

import importlib
import inspect
import re
import subprocess
import sys
import types
from unittest import mock

import cupy
import cupy_backends.cuda.libs
import pytest

import vsmcore as vsm
from tests.backend.test_selection import assert_auto_falls_back
from tests.cuda_shim import emulated_kernels, fake_cupy, streams
from vsmcore.backend import selection
from vsmcore.backend.cuda import Cuda

# Of the stand-in's own making, for tests.
NOT_IN_CUPY = {"free_bytes", "most_pinned_bytes", "OutOfMemoryError", "PinnedMemory"}
NOT_IN_CUPY |= {"queue", "comes_after", "finish"}


@pytest.fixture(autouse=True)
def afresh():
    selection.forget_gpus()
    yield
    selection.forget_gpus()


@pytest.fixture
def promising_kernels(monkeypatch):
    """They report a driver and a card, so that only using CuPy can show that it fails."""
    monkeypatch.setitem(sys.modules, "vsmcore._cuda", emulated_kernels())


def test_cupy_itself_fails():
    with pytest.raises(cupy.cuda.runtime.CUDARuntimeError):
        cupy.zeros(1)


def test_with_no_driver_or_card():
    assert_auto_falls_back("no NVIDIA driver|no GPU is visible|no CUDA kernels")


def test_when_only_cupy_fails(promising_kernels):
    assert_auto_falls_back("copying to it failed: cudaError")


def test_cupy_for_a_later_driver(promising_kernels, monkeypatch):
    monkeypatch.setattr(emulated_kernels(), "versions", lambda: (12080, 12040))
    if cupy.cuda.driver.get_build_version() >= 13000:
        assert_auto_falls_back("uninstall cupy-cuda13x, then pip install 'cupy-cuda12x")
    else:
        assert_auto_falls_back("copying to it failed")


def test_cupys_errors_become_device_errors(promising_kernels):
    with pytest.raises(vsm.DeviceError, match="cuda:0 failed: cudaError"), Cuda(0).active():
        pass


def test_a_program_carries_on_with_one_warning():
    script = """if True:
        import vsmcore as vsm
        vectors = vsm.Vectors(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        for _ in range(2):
            print(vectors.to("auto").nearest("a", 1)[0][0])
    """
    command = [sys.executable, "-W", "always", "-c", script]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["b", "b"]
    assert result.stderr.count("Warning: using the CPU") == 1


def paths_in(fake, prefix=()):
    for name, value in vars(fake).items():
        if name.startswith("_") or name in NOT_IN_CUPY or inspect.ismodule(value):
            continue
        yield (*prefix, name)
        if inspect.isclass(value) or isinstance(value, types.SimpleNamespace):
            yield from paths_in(value, (*prefix, name))


def parameters_of(function):
    """Cython puts some only in the docstring's first line."""
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:
        listed = re.match(r"[\w.]+\((.*)\)", function.__doc__)[1]
        names = [part.split("=")[0].split()[-1] for part in listed.split(",") if part]
    return [name for name in names if name != "self"]


@pytest.fixture(scope="module")
def cupys_cublas_module():
    """Importing it loads the cuBLAS library, which a machine with no GPU may lack."""
    with mock.patch.dict(vars(cupy_backends.cuda.libs), cublas=mock.MagicMock()):
        return importlib.import_module("cupy.cublas")


@pytest.mark.parametrize("path", list(paths_in(fake_cupy)), ids=".".join)
def test_the_stand_in_offers_nothing_that_cupy_lacks(path, cupys_cublas_module):
    fake = fake_cupy
    real = cupy
    for name in path:
        fake = getattr(fake, name)
        real = getattr(real, name)
    if not (inspect.isfunction(fake) or getattr(streams, path[-1], None) is fake):
        return
    if inspect.isclass(fake) and issubclass(fake, Exception):
        assert fake.__module__ == real.__module__
        return
    offered = [p for p in inspect.signature(fake).parameters.values() if p.name != "self"]
    in_order = [p.name for p in offered if p.kind is p.POSITIONAL_OR_KEYWORD]
    by_name = {p.name for p in offered if p.kind is p.KEYWORD_ONLY}
    if in_order:
        assert in_order == parameters_of(real)[: len(in_order)]
        assert by_name <= set(parameters_of(real))
