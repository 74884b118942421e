import dataclasses
import math
import pickle

import numpy as np
import pytest
from sklearn.base import clone

import vsmcore as vsm
from tests.samples import as_text, topic_purity, topic_sentences


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
@pytest.mark.parametrize("threads", [1, 4])
def test_topics_are_learned(topics, architecture, loss, threads):
    model = vsm.Word2Vec(architecture=architecture, loss=loss, dim=16, threads=threads).fit(topics)
    assert topic_purity(model.vectors) > 0.99
    assert [epoch.number for epoch in model.history] == [1, 2, 3, 4, 5]
    assert model.history[-1].loss < model.history[0].loss


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_the_loss_is_the_mean_of_a_prediction(architecture):
    """With output rows still at zero, each of the 1 + k decisions costs log 2."""
    settings = {"learning_rate": 1e-12, "negatives": 3, "min_count": 1, "epochs": 1}
    model = vsm.Word2Vec(architecture=architecture, **settings).fit(np.arange(50_000))
    (epoch,) = model.history
    assert epoch.loss == pytest.approx(4 * math.log(2), rel=1e-4)
    assert epoch.words_per_second == pytest.approx(50_000 / epoch.seconds)


def test_a_seed_on_one_thread_fixes_every_bit(topics):
    first, again, other = (
        vsm.Word2Vec(seed=seed, threads=1, device="cpu").fit(topics) for seed in (3, 3, 4)
    )
    assert first.vectors.matrix.tobytes() == again.vectors.matrix.tobytes()
    assert first.history[-1].loss == again.history[-1].loss
    assert not np.array_equal(first.vectors.matrix, other.vectors.matrix)


@pytest.mark.parametrize("form", ["generator", "strings", "path", "paths", "saved corpus"])
def test_every_form_of_data_gives_the_same_model(tmp_path, topics, form):
    path = tmp_path / "text.txt"
    path.write_text(as_text(topic_sentences()))
    topics.save(tmp_path / "corpus.vsm")
    data = {
        "generator": (sentence for sentence in topic_sentences()),
        "strings": path.read_text().splitlines(),
        "path": str(path),
        "paths": [path],
        "saved corpus": tmp_path / "corpus.vsm",
    }[form]
    model = vsm.Word2Vec(threads=1, device="cpu", epochs=2, dim=8)
    expected = model.fit(topics).vectors
    vectors = model.fit(data).vectors
    assert vectors.keys == expected.keys
    np.testing.assert_array_equal(vectors.matrix, expected.matrix)


def test_every_token_of_one_long_line_is_trained():
    model = vsm.Word2Vec(min_count=1, epochs=2, dim=4, device="cpu")
    trained = model.fit(np.arange(100_000)).vectors.matrix
    untouched = model.set_params(learning_rate=1e-30).fit(np.arange(100_000)).vectors.matrix
    assert (trained != untouched).any(axis=1).all()


def test_integer_keys_are_not_positions():
    vectors = vsm.Word2Vec(min_count=1).fit([[100, 200, 300, 200]] * 9).vectors
    assert vectors.keys == [200, 100, 300]
    with pytest.raises(KeyError):
        vectors[1]


def test_limits_on_the_vocabulary():
    sentences = [["a", "b"] * 5 + ["c", "c", "d"]]
    corpus = vsm.Corpus.from_tokens(sentences)
    assert vsm.Word2Vec().fit(sentences).vectors.keys == ["a", "b"]
    assert vsm.Word2Vec().fit(corpus).vectors.keys == ["a", "b", "c", "d"]
    assert vsm.Word2Vec(min_count=2).fit(corpus).vectors.keys == ["a", "b", "c"]
    assert vsm.Word2Vec(max_vocabulary=2).fit(corpus).vocabulary.count("b") == 5


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (["a a a a a a"], "the one word 'a'"),
        (["a b a"], "min_count=5: the highest count is 2"),
        (["a", "b"] * 9, "no sentence kept two words"),
    ],
)
def test_text_that_cannot_be_trained_on(sentences, message):
    model = vsm.Word2Vec()
    with pytest.raises(vsm.DataError, match=message):
        model.fit(sentences)
    with pytest.raises(vsm.NotFittedError):
        _ = model.vectors


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
@pytest.mark.parametrize(
    ("n_words", "settings"),
    [(2, {}), (5, {"sample": 0}), (3000, {"window": 50}), (300, {"negatives": 100})],
)
def test_awkward_shapes_train_at_the_default_rate(architecture, loss, n_words, settings):
    ids = np.random.default_rng(0).integers(n_words, size=(100, 200))
    model = vsm.Word2Vec(architecture=architecture, loss=loss, dim=16, min_count=1, **settings)
    model.set_params(threads=1).fit(ids)
    assert np.abs(model.vectors.matrix).max() < 20
    trained_loss = model.history[-1].loss
    untrained_loss = model.set_params(learning_rate=1e-12).fit(ids).history[-1].loss
    assert trained_loss < untrained_loss * 1.05  # The text is random: there is nothing to gain.


@pytest.mark.parametrize("rate", [5, 1e6, 1e300])
def test_divergence_is_an_error_and_keeps_the_earlier_fit(topics, rate):
    model = vsm.Word2Vec(epochs=1, threads=1).fit(topics)
    vectors = model.vectors
    with pytest.raises(vsm.DivergenceError, match="learning rate"):
        model.set_params(learning_rate=rate).fit(topics)
    assert model.vectors is vectors


def test_callbacks_see_each_epoch_and_can_stop(topics):
    seen = []

    def watch(model, epoch):
        seen.append((epoch, model.vectors))
        if epoch.number == 2:
            raise StopIteration

    model = vsm.Word2Vec().fit(topics, callbacks=[watch])
    assert [epoch for epoch, _ in seen] == model.history
    assert len(seen) == 2
    assert not np.array_equal(seen[0][1].matrix, seen[1][1].matrix)
    np.testing.assert_array_equal(seen[1][1].matrix, model.vectors.matrix)


def test_progress_goes_to_standard_error_only_when_asked(topics, capsys):
    vsm.Word2Vec(epochs=1).fit(topics)
    assert capsys.readouterr() == ("", "")
    vsm.Word2Vec(epochs=1).fit(topics, progress=True)
    output, errors = capsys.readouterr()
    assert not output
    assert "training" in errors
    assert "words/s" in errors


@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
def test_a_saved_model_comes_back_whole(tmp_path, loss):
    corpus = vsm.Corpus.from_tokens(topic_sentences(), lowercase=True)
    model = vsm.Word2Vec(loss=loss, dim=7, epochs=2).fit(corpus)
    model.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    assert loaded.get_params() == model.get_params()
    assert list(map(dataclasses.asdict, loaded.history)) == list(
        map(dataclasses.asdict, model.history)
    )
    np.testing.assert_array_equal(loaded.vectors["T1W1"], model.vectors["t1w1"])
    loaded.save(tmp_path / "again.vsm")
    assert (tmp_path / "again.vsm").read_bytes() == (tmp_path / "model.vsm").read_bytes()


def test_a_model_can_be_cloned_and_sent_to_another_process(topics):
    model = vsm.Word2Vec(dim=9).fit(topics)
    assert (clone(model).dim, clone(model).history) == (9, [])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.vectors.nearest("t0w0") == model.vectors.nearest("t0w0")
