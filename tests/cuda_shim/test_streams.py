"""The emulator catches work on the wrong device, and work on two streams with no wait."""

import numpy as np
import pytest

from tests.cuda_shim import fake_cupy as cupy
from tests.cuda_shim.broken_kernels import launch

NO_WAIT = "two streams use an array with no wait"


@pytest.fixture
def side():
    cupy.cuda.Device().synchronize()
    return cupy.cuda.Stream(non_blocking=True)


def pinned_zeros(size):
    return np.frombuffer(cupy.cuda.alloc_pinned_memory(4 * size), np.float32, size)


def test_a_kernel_on_the_wrong_device_fails():
    with cupy.cuda.Device(1):
        out = cupy.zeros(64, "f4")
        stream = cupy.cuda.Stream()
    assert "array is on device 1, which is not current" in launch("sound", out, device=0)
    assert "stream is on device 1" in launch("sound", out, device=0, stream=stream)
    assert "invalid device" in launch("sound", out, device=2)
    assert launch("sound", out, device=1, stream=stream) == ""


@pytest.mark.parametrize("name", ["sound", "two barriers"])
def test_a_launch_restores_the_current_device(name):
    with cupy.cuda.Device(1):
        out = cupy.zeros(64, "f4")
    launch(name, out, device=1)
    assert cupy.cuda.runtime.getDevice() == 0


def test_a_kernel_on_another_stream_must_wait(side):
    out = cupy.zeros(64, "f4")
    assert NO_WAIT in launch("sound", out, stream=side)


def test_reading_a_kernels_result_on_another_stream_must_wait(side):
    with side:
        out = cupy.zeros(64, "f4")
    assert launch("sound", out, stream=side) == ""
    with pytest.raises(RuntimeError, match=NO_WAIT):
        out.get()


@pytest.mark.parametrize(
    "wait",
    [
        lambda first, second: first.synchronize(),
        lambda first, second: first.record().synchronize(),
        lambda first, second: second.wait_event(first.record()),
        lambda first, second: cupy.cuda.Device().synchronize(),
    ],
)
def test_each_kind_of_wait_will_do(side, wait):
    out = cupy.zeros(64, "f4")
    wait(cupy.cuda.get_current_stream(), side)
    assert launch("sound", out, stream=side) == ""


def test_an_event_covers_only_earlier_work(side):
    out = cupy.zeros(64, "f4")
    side.wait_event(cupy.cuda.get_current_stream().record())
    out += 1
    assert NO_WAIT in launch("sound", out, stream=side)


def test_blocking_streams_wait_for_the_default_one_but_not_for_each_other():
    out = cupy.zeros(64, "f4")
    first = cupy.cuda.Stream()
    assert launch("sound", out, stream=first) == ""
    assert NO_WAIT in launch("sound", out, stream=cupy.cuda.Stream())
    assert launch("sound", out) == ""


def test_streams_may_share_out_an_array(side):
    halves = cupy.empty((2, 64), "f4")
    assert launch("sound", halves[0]) == ""
    assert launch("sound", halves[1], stream=side) == ""
    assert NO_WAIT in launch("sound", halves[1])


def test_memory_freed_under_another_streams_kernel_is_not_safe_to_reuse(side):
    out = cupy.empty(64, "f4")
    assert launch("sound", out, stream=side) == ""
    del out
    with pytest.raises(RuntimeError, match="pool reused memory"):
        cupy.zeros(64, "f4")
    side.synchronize()
    assert not cupy.zeros(64, "f4").get().any()


def test_pinned_memory_must_not_change_during_a_copy(side):
    pinned = pinned_zeros(4)
    cupy.empty(4, "f4").set(pinned)
    pinned[0] = 1
    with pytest.raises(RuntimeError, match="changed or freed"):
        cupy.cuda.get_current_stream().synchronize()


def test_pinned_memory_must_outlive_a_copy(side):
    cupy.empty(4, "f4").set(pinned_zeros(4))
    with pytest.raises(RuntimeError, match="changed or freed"):
        cupy.cuda.get_current_stream().synchronize()


def test_a_copy_to_the_host_arrives_with_the_wait():
    pinned = pinned_zeros(4)
    cupy.ones(4, "f4").get(out=pinned, blocking=False)
    assert not pinned.any()
    cupy.cuda.get_current_stream().synchronize()
    assert pinned.all()


def test_an_event_has_no_time_until_it_is_waited_for():
    start = cupy.cuda.get_current_stream().record(cupy.cuda.Event())
    end = cupy.cuda.get_current_stream().record(cupy.cuda.Event())
    with pytest.raises(RuntimeError, match="not been waited for"):
        cupy.cuda.get_elapsed_time(start, end)
    end.synchronize()
    assert cupy.cuda.get_elapsed_time(start, end) >= 0
