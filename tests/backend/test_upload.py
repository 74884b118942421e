"""Large arrays reach a GPU in pieces, since CuPy's pool keeps whatever one copy pins."""

import numpy as np
import pytest

from tests.cuda_shim import fake_cupy
from vsmcore.backend import cuda

PIECE_BYTES = 2048
TABLE = np.arange(700 * 30, dtype=np.float32).reshape(700, 30)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(cuda, "_UPLOAD_PIECE_BYTES", PIECE_BYTES)
    monkeypatch.setattr(fake_cupy, "most_pinned_bytes", PIECE_BYTES)


@pytest.mark.parametrize(
    "host",
    [
        pytest.param(TABLE, id="table"),
        pytest.param(TABLE[:3], id="small"),
        pytest.param(TABLE[:0], id="empty"),
        pytest.param(TABLE[:3].T, id="small and transposed"),
        pytest.param(TABLE.T, id="rows longer than a piece"),
        pytest.param(TABLE[::2, :7], id="strided"),
        pytest.param(TABLE.ravel().astype(np.int64), id="flat"),
        pytest.param(TABLE.astype(np.float16).reshape(2, 350, 30), id="three axes"),
    ],
)
def test_any_array_arrives_whole_and_contiguous(gpu, host):
    with gpu.active():
        array = gpu.upload(host)
        assert array.__cuda_array_interface__["strides"] is None
        np.testing.assert_array_equal(gpu.to_host(array), host, strict=True)
