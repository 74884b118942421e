import pytest

from vsmcore._cpu import simd_levels


@pytest.fixture(params=simd_levels())
def level(request, monkeypatch):
    """Each SIMD level that this processor runs."""
    monkeypatch.setenv("VSMCORE_SIMD", request.param)
