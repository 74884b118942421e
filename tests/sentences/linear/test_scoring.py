"""A text's rows, mean and probabilities are those of the float64 reference."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vsmcore as vsm
from tests.sentences.linear import reference
from tests.sentences.linear.examples import LOSSES, ODD_TEXTS, WORDS, classifier_of, random_file
from vsmcore.sentences.linear import compression, scoring
from vsmcore.vectors import fasttext

DIMS = [1, 3, 4, 7, 10, 16, 17, 100, 150, 300]


def assert_answers_as_reference(model, file, texts=ODD_TEXTS):
    assert_allclose(model.encode(texts), reference.means_of(texts, file), atol=1e-5)
    scores = reference.scores_of(texts, file)
    found = model.predict_proba(texts)
    # Rounding may take a score over the edge of a step of the logistic function.
    shifts = (-1e-4, 1e-4) if file.arguments.loss in ("ns", "ova") else (0,)
    errors = [abs(found - reference.probabilities_of(scores + shift, file)) for shift in shifts]
    assert np.min(errors, axis=0).max() < 1e-5


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"word_ngrams": 1},
        {"shortest": 0, "longest": 0},
        {"shortest": 0, "longest": 2},
        {"word_ngrams": 1, "longest": 0, "n_buckets": 0},
        {"word_ngrams": 30, "shortest": 5, "longest": 5, "n_buckets": 1},
        {"n_buckets": 2**16},
    ],
    ids=str,
)
def test_rows(settings):
    file = random_file(dim=2, **settings)
    model = classifier_of(file)
    for text in ODD_TEXTS:
        rows = model._fitted.scorer.of_vectors.rows_of(text, True)
        assert rows.tolist() == reference.rows_of(text, file)
    assert_answers_as_reference(model, file)


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("n_labels", [2, 8, 17])  # Wide rows are projected for up to 8.
def test_every_width(level, dim, n_labels):
    file = random_file(dim, n_labels)
    assert_answers_as_reference(classifier_of(file), file)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("dim", "n_labels"), [(10, 33), (100, 5)])
def test_every_loss(level, loss, dim, n_labels):
    file = random_file(dim, n_labels, loss)
    assert_answers_as_reference(classifier_of(file), file)


@pytest.mark.parametrize("dim", [3, 17, 100])
def test_a_mapped_table_may_start_at_any_byte(level, dim, tmp_path):
    misalignments = set()
    for length in range(1, 5):
        file = random_file(dim)
        file = replace(file, dictionary=replace(file.dictionary, words=[*WORDS[:-1], "z" * length]))
        fasttext.write(path := tmp_path / f"{length}.bin", file)
        model = vsm.load(path)
        table = model._as_fasttext().input
        assert not table.flags.writeable
        misalignments.add(table.ctypes.data % 4)
        assert_answers_as_reference(model, file, ODD_TEXTS[:5])
    assert misalignments == {0, 1, 2, 3}


@pytest.mark.parametrize("is_decoded_whole", [True, False])
@pytest.mark.parametrize(
    ("dim", "part_size", "norms", "max_rows"),
    [(1, 2, False, 300), (3, 2, True, 100), (10, 5, False, 100), (17, 4, True, 300)],
)
def test_quantised_rows(is_decoded_whole, dim, part_size, norms, max_rows, monkeypatch):
    if not is_decoded_whole:
        monkeypatch.setattr(scoring, "_MOST_DECODED_FLOATS", 0)
    model = classifier_of(random_file(dim))
    model.quantize(max_rows=max_rows, part_size=part_size, norms=norms, output=norms)
    assert_answers_as_reference(model, model._as_fasttext())


def test_decoding_narrow_rows_does_not_multiply_their_size():
    file = random_file(dim=2, n_buckets=100_000)
    model = classifier_of(compression.quantized(file, 2, False, False, seed=1, threads=1))
    tracemalloc.start()
    try:
        model.predict("the cat")
        n_bytes = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert n_bytes < 2 * file.input.nbytes


def test_a_bucket_that_is_not_stored_counts_as_zeros():
    model = vsm.LinearClassifier(lowercase=False, split_punctuation=False)
    model.fit(["the cat", "a café", "寿司"], ["00", "00", "01"])
    assert_answers_as_reference(model, model._as_fasttext())


def test_a_text_of_many_tokens():
    file = random_file(word_ngrams=2, longest=0)
    texts = [" ".join(f"w{i % 700} cat" for i in range(size)) for size in (255, 256, 257, 1500)]
    assert_answers_as_reference(classifier_of(file), file, texts)


def test_a_text_with_no_rows_has_a_mean_of_zeros():
    file = random_file(word_ngrams=1, longest=0, n_buckets=0)
    model = classifier_of(replace(file, dictionary=replace(file.dictionary, words=list("abcdefg"))))
    assert not model.encode("unknown").any()
    assert_allclose(model.predict_proba("unknown"), 1 / 5)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("k", "threshold"), [(1, 0.0), (3, 0.0), (99, 0.01), (2, 0.6), (1, 2.0)])
def test_top_labels_are_the_best_of_the_probabilities(loss, k, threshold):
    model = classifier_of(random_file(n_labels=20, loss=loss))
    all_pairs = model.top_labels(ODD_TEXTS, k, threshold)
    for text, pairs, row in zip(ODD_TEXTS, all_pairs, model.predict_proba(ODD_TEXTS), strict=True):
        assert [p for _, p in pairs] == sorted(row[row >= threshold], reverse=True)[:k]
        assert all(row[int(label)] == p for label, p in pairs)
        assert model.top_labels(text, k, threshold) == pairs


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("dim", [10, 100])
def test_a_weight_that_is_not_finite_is_an_error_only_for_texts_that_use_it(loss, dim):
    file = random_file(dim, loss=loss)
    expected = classifier_of(file).predict_proba("the")
    file.input[WORDS.index("cat"), 0] = np.nan
    model = classifier_of(file)
    for texts in ("cat", ["the"] * 500 + ["cat"]):
        for method in (model.predict, model.predict_proba):
            with pytest.raises(vsm.DataError, match="NaN or infinity"):
                method(texts)
    assert_array_equal(model.predict_proba("the"), expected)


def test_odd_queries():
    model = classifier_of(random_file())
    assert model.predict([]).shape == (0,)
    assert model.predict_proba([]).shape == (0, 5)
    assert model.encode([]).shape == (0, 10)
    assert model.top_labels([]) == []
    for texts in ("a\udc80", ["a\udc80"], ["a\udc80", None], [["a\udc80"]]):
        with pytest.raises(vsm.DataError, match="lone surrogate"):
            model.predict(texts)
    with pytest.raises(vsm.DataError, match=r"sentence 2: .* not bytes"):
        model.predict(["the", b"cat"])
