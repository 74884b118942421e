"""The shim catches what it claims to."""

import numpy as np
import pytest

from tests.cuda_shim import fake_cupy
from tests.cuda_shim.broken_kernels import run


def test_a_sound_kernel_runs():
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
def test_faults_are_errors(name, launch, complaint):
    assert complaint in run(name, **launch)[0]


def test_shared_memory_starts_poisoned():
    run("sound")
    assert np.isnan(run("unwritten shared memory")[1]).all()


@pytest.mark.parametrize("name", ["missing barrier", "last block wins"])
def test_a_result_that_depends_on_order_changes_with_the_seed(monkeypatch, name):
    results = []
    for seed in (1, 1, 2):
        monkeypatch.setenv("VSMCORE_SHIM_SEED", str(seed))
        results.append(run(name, blocks=50)[1].tobytes())
    assert results[0] == results[1] != results[2]


def test_warp_operations():
    error, out = run("warp operations", size=7 * 32, threads=32)
    up, down, matching, any_, all_, first_bit, high_product = out.reshape(7, 32).tolist()
    assert error == ""
    assert up == [0, 1, 2, *range(29)]
    assert down == [*range(3, 32), 29, 30, 31]
    assert matching == [0b1111] * 32
    assert any_ == all_ == [1] * 32
    assert first_bit[:9] == [0, 1, 2, 1, 3, 1, 2, 1, 4]
    assert high_product == [3 * lane // 4 for lane in range(32)]


def test_stand_in_arrays_keep_to_their_device():
    array = fake_cupy.ones(3)
    for mix in (np.asarray, np.ones(3).__iadd__, lambda array: array + np.ones(3)):
        with pytest.raises(TypeError):
            mix(array)
    with fake_cupy.cuda.Device(1), pytest.raises(ValueError, match="not current"):
        array + 1
