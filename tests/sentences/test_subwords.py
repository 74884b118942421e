"""A DCNN's character n-grams."""

import numpy as np
import pytest

import vsmcore as vsm
from tests.sentences.examples import weights_of
from vsmcore import _storage
from vsmcore._old_names import FORMER_DEFAULTS

STEMS = {"delight": "pos", "charm": "pos", "bor": "neg", "irritat": "neg"}
TEXTS = [f"it is {stem}{ending}" for stem in STEMS for ending in ("ing", "ed", "s")] * 20
LABELS = [label for label in STEMS.values() for _ in range(3)] * 20
UNSEEN = [f"it is {stem}ingly" for stem in STEMS]


@pytest.fixture(scope="module")
def model():
    return vsm.DCNN(device="cpu").fit(TEXTS, LABELS)


def test_an_unseen_word_is_read_by_its_spelling(model):
    assert list(model.predict(UNSEEN)) == list(STEMS.values())
    without = vsm.DCNN(subwords=0, epochs=1).fit(TEXTS, LABELS)
    assert np.ptp(without.encode(UNSEEN), axis=0).max() < 1e-6


def test_every_form_of_a_text_has_the_same_vector(model):
    texts = ["", "It is charmingly", "", "borish zzz is zzz"]
    expected = [model.encode(text) for text in texts]
    tokens = [text.split() for text in texts]
    for form in (texts, tokens, vsm.Corpus.from_tokens(tokens)):
        np.testing.assert_allclose(model.encode(form), expected, atol=1e-5)
    np.testing.assert_allclose(model.encode(""), model.encode("zzz"), atol=1e-6)
    assert model.encode([]).shape == (0, 128)


def test_a_file_keeps_them(model, tmp_path):
    model.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    np.testing.assert_array_equal(loaded.encode(UNSEEN), model.encode(UNSEEN))


def test_buckets_out_of_order_are_damage(model, tmp_path):
    path = tmp_path / "model.vsm"
    model.save(path)
    stored = _storage.read(path)
    stored.arrays["subwords.buckets"] = stored.arrays["subwords.buckets"][::-1]
    with pytest.raises(vsm.DataError, match="subwords are out of range"):
        vsm.DCNN()._restore(stored)


def test_word_vectors_are_what_the_network_reads():
    model = vsm.DCNN(filters="none", activation="tanh", subwords=(3, 4)).fit(TEXTS, LABELS)
    vector = model.vectors["charming"]
    np.testing.assert_allclose(model.encode("charming"), np.tanh(vector), atol=1e-5)
    assert not np.allclose(vector, weights_of(model)["input"][model.vocabulary["charming"]])


def test_top_ngrams_spell_unseen_words(model):
    found = {ngram for best in model.top_ngrams(["charmingly"]).values() for ngram, _ in best}
    assert found == {"charmingly"}


def test_a_very_long_token_does_not_diverge():
    token = "".join(np.random.default_rng(0).choice(list("abcdefghij"), 50_000))
    model = vsm.DCNN().fit([*TEXTS, token, token + "s"], [*LABELS, "pos", "neg"])
    assert model.score(TEXTS, LABELS) == 1


def test_words_that_share_no_ngram_need_none():
    model = vsm.DCNN(epochs=30).fit(["cat", "dog"], [0, 1])
    assert "subwords" not in weights_of(model)
    assert model.score(["cat", "dog"], [0, 1]) == 1


def test_a_checkpoint_with_the_former_defaults_resumes(tmp_path):
    def stop(model, epoch):
        raise StopIteration

    former = {"epochs": 2, **FORMER_DEFAULTS["DCNN"]}
    vsm.DCNN(**former).fit(TEXTS, LABELS, checkpoint=tmp_path / "run.vsm", callbacks=[stop])
    resumed = vsm.DCNN(epochs=2).fit(TEXTS, LABELS, checkpoint=tmp_path / "run.vsm", resume=True)
    unbroken = vsm.DCNN(**former).fit(TEXTS, LABELS)
    np.testing.assert_array_equal(resumed.encode(UNSEEN), unbroken.encode(UNSEEN))


@pytest.mark.parametrize(
    ("settings", "size", "has_subwords"),
    [
        ({}, 128, True),
        ({"filters": "full"}, 128, True),
        ({"frozen": True}, 128, False),
        ({"filters": "full", "maps": 5}, 2 * 5, False),
        ({"filters": "rows"}, 2 * 12 * 24, False),
        ({"maps": 5}, 2 * 5 * 24, False),
        ({"maps": 5, "subwords": "2,3"}, 2 * 5 * 24, True),
    ],
)
def test_defaults_follow_the_filters_and_maps(settings, size, has_subwords):
    model = vsm.DCNN(epochs=1, **settings).fit(TEXTS, LABELS)
    assert model.encode("it is").shape == (size,)
    assert ("subwords" in weights_of(model)) == has_subwords
