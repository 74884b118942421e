from math import log

import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_purity, topic_sentences
from vsmcore.backend import memory, sparse

TEXT = topic_sentences(500)
REDUCTIONS = ["none", "select", "random", "svd", "nmf", "plsa", "lda"]
# The rows sum to 8 and 2, and the columns to 6 and 4.
COUNTS = vsm.Vectors(["a", "b"], [[6, 2], [0, 2]])
A, B, C = log(6 * 10 / (8 * 6)), log(2 * 10 / (8 * 4)), log(2 * 10 / (2 * 4))
ROOTS = 6**0.5 + 2


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"weighting": "raw"}, [[6, 2], [0, 2]]),
        ({"weighting": "pmi"}, [[A, B], [0, C]]),
        ({"weighting": "ppmi"}, [[A, 0], [0, C]]),
        ({"weighting": "ppmi", "shift": 2}, [[0, 0], [0, C - log(2)]]),
        (
            {"weighting": "ppmi", "smoothing": 0.5},
            [[log(6 / 8 * ROOTS / 6**0.5), 0], [0, log(ROOTS / 2)]],
        ),
        ({"weighting": "lmi"}, [[6 * A, 2 * B], [0, 2 * C]]),
        ({"weighting": "plmi"}, [[6 * A, 0], [0, 2 * C]]),
        ({"weighting": "tfidf"}, [[6 * log(2), 0], [0, 0]]),
        ({"weighting": "tfidf", "context": "document"}, [[0, 0], [0, 2 * log(2)]]),
        ({"weighting": "dice"}, [[12 / 14, 4 / 12], [0, 4 / 6]]),
    ],
)
def test_weights_worked_by_hand(settings, weights):
    model = vsm.CountModel(**{"reduction": "none", "smoothing": 1} | settings).fit(COUNTS)
    assert model.vectors.matrix.toarray() == pytest.approx(np.array(weights), abs=1e-6)


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_svd_equals_numpys(power):
    weights = vsm.CountModel(reduction="none").fit(TEXT).vectors.matrix.toarray()
    left, values, _ = np.linalg.svd(weights)
    wanted, found = (
        left[:, :8] * values[:8] ** power,
        vsm.CountModel(dim=8, power=power).fit(TEXT).vectors.matrix,
    )
    assert found @ found.T == pytest.approx(wanted @ wanted.T, abs=2e-3)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
def test_the_sparse_product_equals_scipys(level, threads, monkeypatch):
    import scipy.sparse

    if level not in vsm._cpu.simd_levels():
        pytest.skip(f"this processor lacks {level}")
    monkeypatch.setenv("VSMCORE_SIMD", level)
    random = np.random.default_rng(0)
    matrix = scipy.sparse.csr_array(
        random.random((900, 700), "f4")
        * (random.random((900, 700)) < random.random((900, 1)) - 0.05)
    )
    dense = random.standard_normal((700, 75), np.float32)
    np.testing.assert_allclose(sparse.multiply(matrix, dense, threads), matrix @ dense, atol=1e-3)


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_every_reduction_finds_the_topics_and_survives_a_file(reduction, tmp_path):
    model = vsm.CountModel(
        reduction=reduction, dim=64 if reduction in ("select", "random") else 12
    ).fit(TEXT)
    assert topic_purity(model.vectors) > 0.95
    model.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    assert loaded.vectors.nearest("t0w0") == model.vectors.nearest("t0w0")
    observed = loaded.phrase_vectors(TEXT, ["t0w0", "t3w1"])
    np.testing.assert_allclose(observed["t3w1"], model.vectors["t3w1"], atol=0.02)


@pytest.mark.parametrize("context", ["window", "document", "pattern"])
def test_a_phrase_is_counted_as_if_it_were_a_word(context):
    text = ["a red car went by", "the red car stopped", "a red old car", "a car went"]
    model = vsm.CountModel(
        context=context, weighting="raw", reduction="none", min_count=1, window=1
    ).fit(text)
    found = model.phrase_vectors(text, ["red *", "blue car"], min_count=1)
    assert found.keys == ["red car", "red old"]
    wanted = {
        "window": ["a", "the", "went", "stopped"],
        "document": [1, 2],
        "pattern": ["a_*_went"],
    }[context]
    assert context == "pattern" or dict(found.strongest_contexts("red car")) == dict.fromkeys(
        wanted, 1
    )
    assert model.phrase_vectors(text, ["red car"], min_count=3, gap=1).keys == ["red car"]
    if context == "pattern":
        assert [name for name, _ in found.strongest_contexts("red car")] == wanted


def test_a_result_too_large_for_memory_is_refused_before_counting(monkeypatch):
    monkeypatch.setattr(memory, "allowed_memory", lambda: 10_000)
    monkeypatch.delattr(vsm.CountModel, "_count")
    with pytest.raises(
        vsm.DeviceError, match="80 words and 80 contexts at dimension 80 would take"
    ):
        vsm.CountModel().fit(TEXT)


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({"weighting": "pmi", "reduction": "nmf"}, TEXT, "not negative"),
        ({"context": "document", "directional": True}, TEXT, "apply to windows"),
        ({"shift": 1e9}, TEXT, "every weight is 0"),
        ({"min_count": 1}, ["one", "two"], "no word has a context"),
        ({"context": "dependency"}, vsm.Corpus.from_tokens(TEXT), "no arcs"),
        ({}, vsm.Vectors(["a"], [[-1, 2]]), "not counts"),
    ],
)
def test_what_cannot_be_fitted(settings, data, message):
    with pytest.raises(vsm.Error, match=message):
        vsm.CountModel(**settings).fit(data)
