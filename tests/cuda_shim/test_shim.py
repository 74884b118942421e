"""The shim catches what it claims to."""

import ctypes

import numpy as np
import pytest

from tests.cuda_shim import fake_cupy


@pytest.fixture
def run(shim):
    function = ctypes.CDLL(shim.__file__).run_broken_kernel
    function.restype = ctypes.c_char_p

    def run(name, blocks=1, threads=64, shared_bytes=256):
        out = np.zeros(64, np.float32)
        error = function(name.encode(), blocks, threads, shared_bytes, out.ctypes)
        return error.decode(), out

    return run


def test_a_sound_kernel_runs(run):
    error, out = run("sound")
    assert (error, out.tolist()) == ("", list(range(63, -1, -1)))


@pytest.mark.parametrize(
    ("name", "launch", "complaint"),
    [
        ("barrier in a branch", {}, "divergent barrier"),
        ("two barriers", {}, "divergent barrier"),
        ("shuffle in a branch", {}, "divergent warp operation"),
        ("partial mask", {}, "without every lane"),
        ("shared overrun", {}, "past shared memory"),
        ("sound", {"threads": 1025}, "past the device's limits"),
        ("sound", {"threads": 0}, "past the device's limits"),
        ("sound", {"shared_bytes": 49 * 1024}, "past the device's limits"),
    ],
)
def test_faults_are_errors(run, name, launch, complaint):
    assert complaint in run(name, **launch)[0]


def test_shared_memory_starts_poisoned(run):
    run("sound")
    assert np.isnan(run("unwritten shared memory")[1]).all()


@pytest.mark.parametrize("name", ["missing barrier", "last block wins"])
def test_a_result_that_depends_on_order_changes_with_the_seed(run, monkeypatch, name):
    results = []
    for seed in (1, 1, 2):
        monkeypatch.setenv("VSMCORE_SHIM_SEED", str(seed))
        results.append(run(name, blocks=50)[1].tobytes())
    assert results[0] == results[1] != results[2]


def test_stand_in_arrays_keep_to_their_device():
    array = fake_cupy.ones(3)
    for mix in (np.asarray, np.ones(3).__iadd__, lambda array: array + np.ones(3)):
        with pytest.raises(TypeError):
            mix(array)
    with fake_cupy.cuda.Device(1), pytest.raises(ValueError, match="not current"):
        array + 1
