"""KenLM opens the binaries that `save` writes."""

import math

import numpy as np
import pytest

import vsmcore as vsm
from tests.ngram.reference import fitted, zipf_text

kenlm = pytest.importorskip("kenlm")

TEXT = zipf_text(2000)
LINES = [*map(" ".join, TEXT[:20] + zipf_text(40, seed=1)), "", "strange w1"]


def states_after_words(model):
    before = kenlm.State()
    for line in LINES:
        model.BeginSentenceWrite(before)
        for word in line.split():
            model.BaseScore(before, word, after := kenlm.State())
            yield (before := after)


def classes_of(states):
    """Each state as the number of the first that equals it."""
    firsts = {}
    return [firsts.setdefault(state, len(firsts)) for state in states]


@pytest.mark.parametrize(
    "store",
    [{}, {"store": "trie", "bits": 32}, {"store": "trie"}, {"store": "trie", "bits": 2}],
    ids=str,
)
@pytest.mark.parametrize(
    "settings",
    [
        {"order": 2},
        {"order": 5, "memory": "200K", "threads": 2},
        {"order": 4, "prune_counts": (1, 1, 2)},
        {"order": 3, "max_ngrams": 2500},
        {"order": 4, "prune_counts": (0, 0, 10**6)},
    ],
    ids=str,
)
def test_kenlm_gives_our_scores_and_its_own_lengths_and_states(tmp_path, settings, store):
    model = fitted(TEXT, **settings, **store)
    for name in ("lm.binary", "lm.arpa"):
        model.save(tmp_path / name)
    binary, text = (kenlm.Model(str(tmp_path / name)) for name in ("lm.binary", "lm.arpa"))
    for line, ours in zip(LINES, model.score(LINES, per_token=True), strict=True):
        found = list(binary.full_scores(line))
        assert found == list(text.full_scores(line))
        np.testing.assert_allclose([row[0] for row in found], ours / math.log(10), atol=1e-5)
    assert classes_of(states_after_words(binary)) == classes_of(states_after_words(text))


@pytest.mark.parametrize("store", ["hash", "trie"])
def test_neither_budget_nor_threads_change_a_byte(tmp_path, store):
    files = []
    for memory, threads in [(None, 1), ("100K", 3)]:
        fitted(TEXT, store=store, memory=memory, threads=threads).save(tmp_path / "lm.bin")
        files.append((tmp_path / "lm.bin").read_bytes())
    assert files[0] == files[1]


def test_a_mixture_is_merged(tmp_path):
    mixture = vsm.MixtureLM([fitted(TEXT[:1000], order=3), fitted(TEXT[1000:], order=2)])
    mixture.save(tmp_path / "lm.klm")
    wanted = mixture.merged().score(LINES[0]) / math.log(10)
    assert kenlm.Model(str(tmp_path / "lm.klm")).score(LINES[0]) == pytest.approx(wanted, abs=1e-4)


def test_the_loss_of_a_tokeniser_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="cannot say how this model splits text"):
        fitted(TEXT, lowercase=True).save(tmp_path / "lm.binary")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (TEXT, {"order": 1}, "order from 2"),
        (TEXT, {"smoothing": "stupid"}, "fits a KenLM binary"),
        ([["new york", "city"]], {}, "cannot hold the key 'new york'"),
    ],
)
def test_what_cannot_be_written(tmp_path, text, settings, message):
    with pytest.raises(vsm.Error, match=message):
        fitted(text, **settings).save(tmp_path / "lm.binary")
    assert not list(tmp_path.iterdir())
