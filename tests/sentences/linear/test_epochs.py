"""The order of the texts, threads, and resuming."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vsmcore as vsm
from tests.sentences.linear.examples import topics, write_labelled
from vsmcore.sentences.linear import examples, training
from vsmcore.sentences.linear.descent import Descent
from vsmcore.text.labelled_corpus import labelled_corpus


@pytest.fixture
def small_groups(monkeypatch):
    """A few hundred texts are shuffled as a corpus larger than memory is."""
    monkeypatch.setattr(training, "_TOKENS_SHUFFLED_TOGETHER", 1500)
    monkeypatch.setattr(training, "_TOKENS_PER_RUN", 40)
    monkeypatch.setattr(training, "_TOKENS_PER_STRETCH", 600)


@pytest.mark.parametrize(
    ("n_texts", "mean_length"), [(1, 9), (166, 9), (167, 9), (1003, 9), (1, 5000), (7, 5000)]
)
def test_an_epoch_has_every_text_once(small_groups, n_texts, mean_length):
    groups = list(training._shuffled(n_texts, mean_length, np.random.default_rng(0)))
    assert_array_equal(np.sort(np.concatenate(groups)), np.arange(n_texts))
    assert max(map(len, groups)) <= 1.1 * 1500 / mean_length + 1


def test_the_rate_decays_linearly_to_zero(small_groups, monkeypatch):
    stretches = []
    train = Descent.train

    def recording(descent, texts, key, first_rate, last_rate):
        stretches.append((texts, first_rate, last_rate))
        return train(descent, texts, key, first_rate, last_rate)

    monkeypatch.setattr(Descent, "train", recording)
    vsm.LinearClassifier(epochs=2, learning_rate=1, loss="ova").fit(*topics(500))  # No trial run.
    texts, first_rates, last_rates = zip(*stretches, strict=True)
    rates = 1 - np.cumsum([0, *map(len, texts)]) / 1000
    assert (first_rates, last_rates) == (pytest.approx(rates[:-1]), pytest.approx(rates[1:]))
    first_epoch, second_epoch = np.concatenate(texts).reshape(2, 500).tolist()
    assert first_epoch != second_epoch
    assert sorted(first_epoch) == sorted(second_epoch) == list(range(500))


@pytest.mark.parametrize("is_large", [False, True])
def test_a_file_sorted_by_label(is_large, tmp_path, request):
    if is_large:
        request.getfixturevalue("small_groups")
    labels, texts = zip(*sorted(zip(*topics(3000)[::-1], strict=True)), strict=True)
    model = vsm.LinearClassifier(
        optimizer="sgd", learning_rate=1, epochs=1, subwords=None, word_ngrams=1
    )
    model.fit(write_labelled(tmp_path / "sorted.txt", texts, labels))
    assert model.score(*topics(300, seed=1)) > 0.97


@pytest.mark.parametrize("settings", [{}, {"loss": "ns", "optimizer": "sgd"}, {"dim": 2}], ids=str)
def test_resuming_after_every_stretch_ends_as_an_unbroken_run(
    small_groups, settings, tmp_path, monkeypatch
):
    texts, labels = topics(260, noise=0.2)
    unbroken = vsm.LinearClassifier(epochs=2, **settings).fit(texts, labels)
    monkeypatch.setattr(
        "vsmcore._progress.Progress.advance", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    for n_stops in range(30):
        try:
            model = vsm.LinearClassifier(epochs=2, **settings)
            model.fit(texts, labels, checkpoint=tmp_path / "run.vsm", resume=True)
            break
        except KeyboardInterrupt:
            assert n_stops < 29
    assert n_stops >= 8
    assert_array_equal(model.predict_proba(texts), unbroken.predict_proba(texts))
    assert [epoch.loss for epoch in model.history] == [epoch.loss for epoch in unbroken.history]


@pytest.fixture(scope="module")
def large():
    """Enough that each of 16 threads has texts. A cue is in about 20 of them."""
    data = topics(64_000, n_labels=6, n_cues=1000, noise=0.1)
    return labelled_corpus(*data, vsm.Tokenizer(), {})


@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 0.25},
        {"learning_rate": 0.25, "loss": "ns", "dim": 5},
        {"learning_rate": 0.5, "optimizer": "sgd"},
        {"learning_rate": 0.5, "optimizer": "sgd", "loss": "hs"},
    ],
    ids=str,
)
def test_threads_learn_as_well_as_one(large, settings, monkeypatch):
    monkeypatch.setattr(examples, "_TOKENS_PER_THREAD", 1)
    unseen = topics(2000, n_labels=6, n_cues=1000, seed=1)

    def accuracy_with(threads):
        model = vsm.LinearClassifier(threads=threads, epochs=3, word_ngrams=1, subwords=None)
        return model.set_params(**settings).fit(large).score(*unseen)

    of_one = accuracy_with(1)
    assert of_one > 0.9
    for threads in (2, 8, 16):
        assert accuracy_with(threads) > of_one - 0.02


def test_threads_leave_a_small_start_as_soon_as_one(monkeypatch):
    """Plain SGD grows both tables from near zero, so halving their changes would cost it dearly."""
    monkeypatch.setattr(examples, "_TOKENS_PER_THREAD", 1)
    random = np.random.default_rng(0)
    labels = random.integers(4, size=12_000)
    words = np.minimum(random.zipf(1.3, (len(labels), 40)), 200)
    words += 200 * labels[:, None] * (random.random(words.shape) < 0.1)
    texts = [" ".join(map(str, row)) for row in words]

    def loss_with(threads):
        model = vsm.LinearClassifier(optimizer="sgd", word_ngrams=1, subwords=0, dim=100, epochs=2)
        return model.set_params(threads=threads).fit(texts, labels).history[-1].loss

    of_one = loss_with(1)
    assert 0.3 < of_one < 1.2
    assert loss_with(2) < 1.1 * of_one
