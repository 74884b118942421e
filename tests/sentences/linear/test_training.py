"""What a linear classifier learns from each kind of data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vsmcore as vsm
from tests.sentences.linear.examples import AS_FASTTEXT, LOSSES, topics
from vsmcore.backend import memory

TEXTS, LABELS = topics(240)
UNSEEN = topics(300, seed=1)
WORDS_ONLY = {"word_ngrams": 1, "subwords": None}
SGD = {"optimizer": "sgd", "learning_rate": 1.0, "epochs": 20, **WORDS_ONLY}

both_optimizers = pytest.mark.parametrize("settings", [{}, SGD], ids=["preconditioned", "sgd"])


@both_optimizers
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_learns(loss, settings):
    model = vsm.LinearClassifier(loss=loss, **settings).fit(TEXTS, LABELS)
    assert model.score(*UNSEEN) > 0.97
    assert model.history[-1].loss < model.history[0].loss / 2


@both_optimizers
def test_several_labels_a_text(settings):
    def mixed(seed):
        texts, labels = topics(600, n_labels=4, seed=seed)
        pairs = [(f"{texts[i]} {texts[i + 1]}", labels[i : i + 2]) for i in range(0, 400, 2)]
        singles = [(texts[i], [labels[i]]) for i in range(400, 500)]
        unlabelled = [(text.split(maxsplit=2)[2], []) for text in texts[500:]]
        return zip(*pairs, *singles, *unlabelled, strict=True)

    model = vsm.LinearClassifier(**settings).fit(*mixed(0))
    texts, labels = mixed(1)
    found = model.predict(texts)
    assert np.mean([set(a) == set(b) for a, b in zip(found, labels, strict=True)]) > 0.9


def test_one_label_that_only_some_texts_have():
    model = vsm.LinearClassifier().fit(["buy now", "hello there"] * 5, [["spam"], []] * 5)
    assert model.predict(["buy", "hello"]) == [["spam"], []]


@pytest.mark.parametrize("loss", LOSSES)
def test_more_labels_than_dimensions(loss):
    model = vsm.LinearClassifier(dim=12, loss=loss).fit(*topics(1500, n_labels=30))
    assert model.score(*topics(300, n_labels=30, seed=1)) > 0.9


def test_thousands_of_labels_get_a_tree():
    model = vsm.LinearClassifier(**WORDS_ONLY).fit(*topics(20_000, n_labels=5000, n_cues=1))
    arguments = model._as_fasttext().arguments
    assert (arguments.loss, arguments.dim) == ("hs", 64)
    assert model.score(*topics(5000, n_labels=5000, n_cues=1, seed=1)) > 0.9


@pytest.mark.parametrize(
    ("class_weight", "share"), [(None, 0.2), ("balanced", 0.5), ({"rare": 12}, 0.75)]
)
def test_class_weights_move_the_probability_of_an_ambiguous_text(class_weight, share):
    model = vsm.LinearClassifier(class_weight=class_weight, learning_rate=0.1)
    model.fit(["the same"] * 500, ["rare"] * 100 + ["usual"] * 400)
    assert model.predict_proba("the same")[0] == pytest.approx(share, abs=0.05)


def test_rare_words_count_only_by_their_ngrams():
    texts = ["good good film", "bad bad film", "goodish", "baddish"]
    for settings in ({"min_count": 2}, {"max_vocabulary": 3}):
        model = vsm.LinearClassifier(**settings).fit(texts, list("pnpn"))
        assert set(model.vocabulary) == {"</s>", "good", "bad", "film"}
        assert model.predict(texts[2:]).tolist() == ["p", "n"]
    model = vsm.LinearClassifier(min_count=2, **WORDS_ONLY).fit(texts, list("pnpn"))
    assert_array_equal(model.encode("goodish"), model.encode(""))


def test_rare_labels_are_left_out():
    texts, labels = ["odd one", *TEXTS], ["rare", *LABELS]
    model = vsm.LinearClassifier(min_label_count=2, class_weight="balanced").fit(texts, labels)
    assert model.classes_.tolist() == ["t0", "t1", "t2"]
    assert model.score(*UNSEEN) > 0.97
    with pytest.raises(vsm.DataError, match="too few labels reach min_label_count=81"):
        vsm.LinearClassifier(min_label_count=81).fit(texts, labels)


@both_optimizers
def test_pretrained_vectors_carry_labels_to_words_that_no_text_has(settings):
    generator = np.random.default_rng(0)
    keys = [f"{kind}{i}" for kind in "pn" for i in range(10)]
    matrix = generator.normal(0, 0.1, (20, 6)) + np.repeat([[1], [-1]], 10, axis=0)
    seen = keys[:7] + keys[10:17]
    model = vsm.LinearClassifier(**settings | WORDS_ONLY)
    model.fit(seen, [key[0] for key in seen], vectors=vsm.Vectors(keys, matrix))
    assert model.encode("p0").shape == (6,)
    assert model.predict(keys).tolist() == [key[0] for key in keys]
    with pytest.raises(vsm.DataError, match="no word of the vocabulary"):
        model.fit(["x", "y"], ["p", "n"], vectors=vsm.Vectors(keys, matrix))


def test_integer_items_are_known_by_their_names():
    baskets = [[1, 20, 7], [3, 40, 7], [20, 1], [40, -3]]
    named = [list(map(str, basket)) for basket in baskets]
    expected = vsm.LinearClassifier().fit(named, [5, 6, 5, 6]).predict_proba(named)
    for texts in (baskets, vsm.Corpus.from_tokens(baskets)):
        model = vsm.LinearClassifier().fit(texts, np.array([5, 6, 5, 6]))
        assert_allclose(model.predict_proba(texts), expected, atol=1e-6)
        assert_allclose(model.predict_proba(named), expected, atol=1e-6)
        assert model.predict(np.array([[1, 20], [3, 40]])).tolist() == [5, 6]


def test_empty_texts_teach_their_label():
    model = vsm.LinearClassifier().fit(["", None, " ", *TEXTS], ["blank"] * 3 + LABELS)
    assert model.predict(["", TEXTS[0]]).tolist() == ["blank", LABELS[0]]


@pytest.mark.parametrize("settings", [{}, AS_FASTTEXT], ids=["default", "fasttext"])
def test_nul_separates_tokens_in_training_too(settings):
    with_nul = [text.replace(" ", "\0", 2) + " \0" for text in TEXTS]
    model = vsm.LinearClassifier(**settings).fit(with_nul, LABELS)
    expected = vsm.LinearClassifier(**settings).fit(TEXTS, LABELS)
    assert list(model.vocabulary) == list(expected.vocabulary)
    assert_array_equal(model.predict_proba(with_nul), expected.predict_proba(TEXTS))
    model.quantize(with_nul, LABELS, max_rows=100)
    expected.quantize(TEXTS, LABELS, max_rows=100)
    assert_array_equal(model.predict_proba(with_nul), expected.predict_proba(TEXTS))


def test_unused_buckets_cost_nothing(tmp_path):
    model = vsm.LinearClassifier(buckets=2_000_000, dim=100).fit(TEXTS[:9], LABELS[:9])
    model.save(tmp_path / "model.vsm")
    assert (tmp_path / "model.vsm").stat().st_size < 500_000
    assert_array_equal(vsm.load(tmp_path / "model.vsm").encode(TEXTS), model.encode(TEXTS))


def test_the_check_of_memory_counts_the_padding_of_rows(monkeypatch):
    n_rows = len(vsm.LinearClassifier().fit(TEXTS, LABELS)._as_fasttext().input.rows)
    monkeypatch.setattr(memory, "allowed_memory", lambda: 60 * n_rows)
    with pytest.raises(vsm.DeviceError, match="lower dim, buckets or max_vocabulary"):
        vsm.LinearClassifier().fit(TEXTS, LABELS)


def test_noisier_labels_get_a_lower_rate():
    models = [vsm.LinearClassifier().fit(*topics(1000, noise=noise)) for noise in (0, 0.5)]
    clean, noisy = (model._fitted.state.learning_rate for model in models)
    assert noisy < clean / 4
    assert models[1].score(*UNSEEN) > 0.85


@pytest.mark.parametrize("optimizer", ["sgd", "preconditioned"])
@pytest.mark.parametrize("loss", LOSSES)
def test_divergence_is_an_error(optimizer, loss):
    model = vsm.LinearClassifier(optimizer=optimizer, loss=loss, learning_rate=1e20, epochs=1)
    with pytest.raises(vsm.DivergenceError, match=r"below 1e\+20"):
        model.fit(TEXTS, LABELS)
