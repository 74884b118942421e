import pytest

from vsmcore._cpu import simd_levels
from vsmcore.backend import choose_device


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def lone_worker(request, monkeypatch):
    """Each set of kernels, on a device that trains one stretch at a time."""
    if request.param not in simd_levels():
        pytest.skip(f"this processor lacks {request.param}")
    monkeypatch.setenv("VSMCORE_SIMD", request.param)
    return choose_device("cpu", threads=1)
