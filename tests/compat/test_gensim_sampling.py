"""As in gensim, noise and subsampling follow the vocabulary, not the text that is trained on."""

import gensim.models
import numpy as np
import pytest

from tests.samples import topic_sentences
from vsmcore.compat.gensim import models

TEXT = topic_sentences()[:200]
SMALL = {"vector_size": 8, "min_count": 1, "workers": 1, "epochs": 1}
NEW = [["zork", TEXT[0][0]]] * 50


@pytest.mark.parametrize("name", ["Word2Vec", "FastText", "Doc2Vec"])
def test_a_word_that_the_text_lacks_is_still_noise(name):
    text = TEXT + NEW
    if name == "Doc2Vec":
        text = [models.doc2vec.TaggedDocument(words, [0]) for words in text]
    model = getattr(models, name)(**SMALL, **{"bucket": 20} if name == "FastText" else {})
    model.build_vocab(text)
    model.train(text[: len(TEXT)])
    assert model.syn1neg[model.wv.key_to_index["zork"]].any()


def test_a_new_word_that_is_never_seen_is_not_predicted():
    model = models.Word2Vec(TEXT, **SMALL | {"epochs": 20, "sample": 0})
    model.build_vocab(NEW, update=True)
    model.train(TEXT)
    assert "zork" not in dict(model.predict_output_word(TEXT[0][:2]))


def test_an_update_subsamples_as_gensim_does(tmp_path):
    theirs = gensim.models.Word2Vec(TEXT, **SMALL)
    ours = models.Word2Vec(TEXT, **SMALL)
    for model in (theirs, ours):
        model.build_vocab(NEW, update=True)
    ours.save(tmp_path / "m")
    ours = models.Word2Vec.load(tmp_path / "m")
    ours.train(TEXT)
    for word in theirs.wv.index_to_key:
        wanted = theirs.wv.get_vecattr(word, "sample_int")
        assert ours.wv.get_vecattr(word, "sample_int") == pytest.approx(wanted)


def test_stated_counts_decide_what_is_subsampled():
    model = models.Word2Vec(**SMALL)
    model.build_vocab_from_freq({"a": 1, "b": 1, "other": 10**6})
    before = model.wv.vectors.copy()
    assert model.train([["a", "b"]] * 2) == (4, 4)
    model.train([["a", "b"]] * 2)
    assert np.any(model.wv.vectors != before, axis=1).tolist() == [False, True, True]


def test_a_change_of_sample_takes_effect(tmp_path):
    model = models.Word2Vec(TEXT, **SMALL)
    n_trained, n_read = model.train(TEXT)
    assert n_trained < n_read
    model.sample = 0
    model.save(tmp_path / "m")
    for one in (model, models.Word2Vec.load(tmp_path / "m")):
        assert one.train(TEXT) == (n_read, n_read)
