"""fastText itself gives the same answers, from its files and from ours."""

import csv
import gzip

import fasttext
import numpy as np
import pytest

import vsmcore as vsm
from tests.compat.fasttext_examples import SMALL, make_repeatable
from tests.sentences.linear.examples import (
    AS_FASTTEXT,
    LOSSES,
    ODD_TEXTS,
    classifier_of,
    random_file,
    topics,
    write_labelled,
)

TEXTS, LABELS = topics(300, n_labels=5)
TEXTS = [f"{text} {ODD_TEXTS[number % 6]}" for number, text in enumerate(TEXTS)]
QUERIES = [*ODD_TEXTS, *topics(20, n_labels=5, seed=1)[0]]
FLOOR = 2e-5  # fastText adds 1e-5 to a probability, and rounding decides the order of the least.


def assert_same_answers(ours, theirs, texts=QUERIES, k=5, threshold=0.0):
    for text, pairs in zip(texts, ours.top_labels(texts, k, threshold), strict=True):
        found = theirs.f.predict(text + "\n", k, threshold, "strict")
        expected = {label.removeprefix("__label__"): p for p, label in found}
        for label in {*expected, *dict(pairs)}:
            assert dict(pairs).get(label, 0) == pytest.approx(expected.get(label, 0), abs=FLOOR), (
                text
            )
        assert [label for label, _ in pairs[:1]] == list(expected)[:1]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "settings", [{}, {"wordNgrams": 3, "minn": 1, "maxn": 4, "dim": 20}], ids=["words", "ngrams"]
)
def test_its_files(loss, settings, tmp_path):
    data = write_labelled(tmp_path / "train.txt", TEXTS, LABELS)
    theirs = fasttext.train_supervised(str(data), loss=loss, lr=1, **SMALL | settings)
    make_repeatable(theirs)
    theirs.save_model(path := str(tmp_path / "theirs.bin"))
    ours = vsm.load(path)
    assert_same_answers(ours, theirs)
    assert_same_answers(ours, theirs, k=2, threshold=0.22)
    means = [theirs.get_sentence_vector(text) for text in QUERIES]
    np.testing.assert_allclose(ours.encode(QUERIES), means, atol=1e-5)
    ours.save(tmp_path / "again.bin")
    assert (tmp_path / "again.bin").read_bytes() == (tmp_path / "theirs.bin").read_bytes()


@pytest.mark.parametrize(
    "options",
    [{}, {"qnorm": True, "dsub": 3}, {"cutoff": 270}, {"qnorm": True, "qout": True, "cutoff": 270}],
    ids=str,
)
def test_its_quantised_files(options, tmp_path):
    """fastText quantises only matrices of 256 rows or more."""
    classifier_of(random_file(dim=4, n_labels=260)).save(tmp_path / "dense.bin")
    theirs = fasttext.load_model(str(tmp_path / "dense.bin"))
    theirs.quantize(**options)
    theirs.save_model(path := str(tmp_path / "theirs.ftz"))
    assert_same_answers(vsm.load(path), theirs)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("optimizer", ["sgd", "preconditioned"])
def test_our_files(loss, optimizer, tmp_path):
    ours = vsm.LinearClassifier(loss=loss, optimizer=optimizer, learning_rate=0.5, **AS_FASTTEXT)
    ours.fit(TEXTS, LABELS).save(path := str(tmp_path / "ours.bin"))
    assert_same_answers(ours, fasttext.load_model(path))


@pytest.mark.parametrize(
    "options",
    [{"norms": False}, {"part_size": 3, "output": True}, {"max_rows": 200}, {"max_rows": 1}],
    ids=str,
)
def test_our_quantised_files(options, tmp_path):
    ours = vsm.LinearClassifier(learning_rate=0.5, buckets=3000, **AS_FASTTEXT).fit(TEXTS, LABELS)
    ours.quantize(**options).save(path := str(tmp_path / "ours.ftz"))
    assert_same_answers(ours, fasttext.load_model(path))


@pytest.mark.parametrize("k", [1, 2, 5, 12])
def test_ties_in_one_vs_all_are_broken_alike(k, tmp_path):
    file = random_file(n_labels=12, loss="ova")
    file.output[:] *= 100  # So most probabilities are 0 or 1.
    ours = classifier_of(file)
    ours.save(path := str(tmp_path / "tied.bin"))
    theirs = fasttext.load_model(path)
    assert (ours.predict_proba(QUERIES) == 1).sum(axis=1).max() > 3
    for text, pairs in zip(QUERIES, ours.top_labels(QUERIES, k), strict=True):
        expected = theirs.f.predict(text + "\n", k, 0, "strict")
        assert [f"__label__{label}" for label, _ in pairs] == [label for _, label in expected]


def test_a_tree_of_labels_with_equal_counts(tmp_path):
    file = random_file(n_labels=23, loss="hs")
    file.dictionary.label_counts[:] = [4] * 3 + [2] * 9 + [1] * 11
    ours = classifier_of(file)
    ours.save(path := str(tmp_path / "tree.bin"))
    assert_same_answers(ours, fasttext.load_model(path), k=23)


def test_language_identification(real_data):
    path = real_data / "models/fasttext/lid.176.ftz"
    sentences = real_data / "classification/languages/sentences.csv.gz"
    with gzip.open(sentences, "rt", encoding="utf-8", newline="") as lines:
        texts = [row["text"].replace("\n", " ") for row in csv.DictReader(lines)]
    assert_same_answers(vsm.load(path), fasttext.load_model(str(path)), texts, k=3)
