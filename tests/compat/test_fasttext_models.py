"""Models that fastText trained give fastText's answers."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vsmcore as vsm
from tests.compat.fasttext_examples import TEXTS, trained_by_fasttext, write_labelled
from vsmcore.compat import fasttext

WORDS = ["cat", "cats", "café", "寿", "</s>", "x", ""]
CLASSIFIERS = {
    "softmax": {},
    "ova": {"loss": "ova", "wordNgrams": 2, "minn": 1, "maxn": 3},
    "pruned": {"loss": "hs", "minn": 2, "maxn": 4, "quantizing": {"cutoff": 300, "qnorm": True}},
}
MODELS = CLASSIFIERS | {"skipgram": {"supervised": False, "lr": 0.05, "minCount": 1, "t": 1}}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """fastText's model of each name, and ours from its file."""
    made = {
        name: trained_by_fasttext(tmp_path_factory.mktemp(name), **settings)
        for name, settings in MODELS.items()
    }
    return {name: (theirs, fasttext.load_model(path)) for name, (theirs, path) in made.items()}


def assert_same_pairs(ours, theirs):
    assert [name for _, name in ours] == [name for _, name in theirs]
    assert_allclose([score for score, _ in ours], [score for score, _ in theirs], atol=2e-6)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize(("k", "threshold"), [(1, 0.0), (-1, 0.0), (5, 0.3), (2, 1.5)])
def test_predictions(opened, name, k, threshold):
    theirs, ours = opened[name]
    all_labels, all_chances = ours.predict(TEXTS, k, threshold)
    assert all_labels == theirs.predict(TEXTS, k, threshold)[0]
    for text, listed_labels, listed_chances in zip(TEXTS, all_labels, all_chances, strict=True):
        labels, chances = ours.predict(text, k=k, threshold=threshold)
        assert (labels, chances.tolist()) == (tuple(listed_labels), listed_chances.tolist())
        assert (chances.dtype, listed_chances.dtype) == (np.float64, np.float32)
        expected = theirs.f.predict(text + "\n", k, threshold, "strict")
        assert_same_pairs(list(zip(chances, labels, strict=True)), expected)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_native_predict_ends_a_line_only_at_a_line_break(opened, name):
    theirs, ours = opened[name]
    texts = ["the cat", "the cat\n", "ship\ncat\n", "ship </s> cat\n", "", "zzzz", "__label__sea"]
    for text in texts:
        assert_same_pairs(ours.f.predict(text, 2, 0, ""), theirs.f.predict(text, 2, 0, ""))
    for some in (texts, texts[1:4]):
        expected = theirs.f.multilinePredict(some, 2, 0, "strict")[0]
        assert ours.f.multilinePredict(some, 2, 0, "strict")[0] == expected


@pytest.mark.parametrize("name", MODELS)
def test_dictionary_and_vectors(opened, name):
    theirs, ours = opened[name]
    assert (ours.words, ours.labels) == (theirs.words, theirs.labels)
    assert_array_equal(ours.get_labels(True)[1], theirs.get_labels(True)[1])
    assert ours.get_line(TEXTS) == theirs.get_line(TEXTS)
    assert ours.get_label_id("__label__sea") == theirs.get_label_id("__label__sea")
    assert (ours.is_quantized(), ours.get_dimension()) == (theirs.is_quantized(), 8)
    assert_allclose(ours.get_input_vector(7), theirs.get_input_vector(7), atol=1e-6)
    for word in WORDS:
        assert (word in ours, ours.get_word_id(word)) == (word in theirs, theirs.get_word_id(word))
        assert_allclose(ours[word], theirs[word], atol=1e-6)
        assert ours.get_subwords(word)[0] == theirs.get_subwords(word)[0]
        assert_array_equal(ours.get_subwords(word)[1], theirs.get_subwords(word)[1])
        if ours.bucket:
            assert ours.get_subword_id(word) == theirs.get_subword_id(word)
    for text in [*TEXTS[:3], "a\tship"]:
        assert_allclose(ours.get_sentence_vector(text), theirs.get_sentence_vector(text), atol=1e-6)


def test_neighbours_and_analogies(opened):
    theirs, ours = opened["ova"]
    for word in ("cat", "cats"):
        assert_same_pairs(
            ours.get_nearest_neighbors(word, 3), theirs.get_nearest_neighbors(word, 3)
        )
    question = ("cat", "ships", "soup", 3)
    assert_same_pairs(ours.get_analogies(*question), theirs.get_analogies(*question))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_precision_and_recall(opened, name, tmp_path):
    theirs, ours = opened[name]
    path = write_labelled(tmp_path / "test.txt", seed=1)
    assert ours.test(path) == theirs.test(path)
    assert ours.test(path, 2, 0.2) == theirs.test(path, 2, 0.2)
    their_meter = theirs.f.getMeter(path, 1)
    meter = ours.get_meter(path, 1)
    for label, figures in ours.test_label(path).items():
        number = theirs.get_label_id(label)
        precision, recall = their_meter.precisionRecallCurveLabel(number)[-2]
        if recall < 1:  # Or the curve stops early.
            assert (figures["precision"], figures["recall"]) == (precision, recall)
        assert_allclose(
            meter.score_vs_true(label), np.transpose(their_meter.scoreVsTrue(number)), atol=2e-6
        )
        assert meter.recall_at_precision(0.9, label) == their_meter.recallAtPrecisionLabel(
            number, 0.9
        )
    assert meter.precision_at_recall(0.5) == their_meter.precisionAtRecall(0.5)


def test_matrices_can_be_replaced(opened):
    theirs, original = opened["ova"]
    ours = pickle.loads(pickle.dumps(original))
    assert_array_equal(ours.get_input_matrix(), theirs.get_input_matrix())
    before = ours.predict("cat", k=3)
    fasttext.util.reduce_model(ours, 4)
    assert (ours.dim, ours["cat"].shape, ours.predict("cat", k=3)[0]) == (4, (4,), before[0])
    ours.set_matrices(ours.get_input_matrix(), -ours.get_output_matrix())
    assert ours.predict("cat", k=3)[0] == before[0][::-1]
    with pytest.raises(vsm.DataError, match="does not fit"):
        ours.set_matrices(ours.get_input_matrix()[1:], ours.get_output_matrix())


def test_misuse_raises_value_error_as_in_fasttext(opened, tmp_path):
    classifier = opened["pruned"][1]
    (tmp_path / "text").write_text("not a model")
    for call, message in [
        (lambda: classifier.predict("a\nb"), "one line at a time"),
        (lambda: classifier.predict(["a", "b\n"]), "one line at a time"),
        (lambda: classifier.predict("a", k=0), "k needs to be 1 or higher"),
        (lambda: classifier.test(tmp_path / "absent"), "cannot read"),
        (classifier.get_input_matrix, "quantized"),
        (classifier.quantize, "quantised already"),
        (lambda: opened["skipgram"][1].predict("a"), "needs to be supervised"),
        (opened["skipgram"][1].quantize, "supervised"),
        (lambda: fasttext.load_model(tmp_path / "absent"), "cannot read"),
        (lambda: fasttext.load_model(tmp_path / "text"), "wrong file format"),
    ]:
        with pytest.raises(ValueError, match=message) as raised:
            call()
        assert isinstance(raised.value, vsm.Error)


def test_small_functions():
    assert fasttext.tokenize("a\0b\xa0c \n\nd") == ["a", "b\xa0c", "</s>", "</s>", "d"]
    assert fasttext.util.test([["a"], ["b"]], [["a", "c"], ["c"]]) == (1 / 2, 1 / 3)
    assert fasttext.util.find_nearest_neighbor(np.array([1, 2, 3]), np.eye(3), {2}) == 1
