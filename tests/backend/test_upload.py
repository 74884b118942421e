"""Large arrays reach a GPU in pieces, since CuPy's pool keeps whatever one copy pins."""

import numpy as np
import pytest

import vsmcore as vsm
from tests.cuda_shim import fake_cupy
from vsmcore.backend import cuda

PIECE_BYTES = 2048
TABLE = np.arange(700 * 30, dtype=np.float32).reshape(700, 30)
WORDS = [f"w{row}" for row in range(len(TABLE))]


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


def test_vectors(gpu):
    vectors = vsm.Vectors(WORDS, TABLE)
    np.testing.assert_array_equal(vectors.to(gpu.name).to("cpu").matrix, TABLE)


@pytest.mark.parametrize("output", ["nce", "class", "tree"])
def test_a_language_model_from_pretrained_vectors_to_a_resumed_run(gpu, output, tmp_path):
    def stop(model, epoch):
        raise StopIteration

    def fit(**options):
        sizes = {"dim": 2, "context": 1, "negatives": 1, "batch_size": 64, "min_count": 1}
        model = vsm.NeuralLM(architecture="lbl", output=output, epochs=2, device=gpu.name, **sizes)
        return model.fit([WORDS], checkpoint=tmp_path / "run.vsm", **options)

    fit(vectors=vsm.Vectors(WORDS, TABLE[:, :2] / TABLE.max()), callbacks=[stop])
    assert len(fit(resume=True).history) == 2
