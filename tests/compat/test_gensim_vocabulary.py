"""Building a vocabulary, through gensim and through vsmcore."""

import gensim.models
import numpy as np
import pytest

from vsmcore.compat.gensim import Word2Vec, utils

KINDS = gensim.models.Word2Vec, Word2Vec


def zipf_sentences(seed, count=600):
    random = np.random.default_rng(seed)
    return [[f"w{word}" for word in random.zipf(1.3, random.integers(30))] for _ in range(count)]


TEXT = zipf_sentences(0)
MORE = zipf_sentences(1)


def rule(word, count, min_count):
    if word.endswith("7"):
        return utils.RULE_KEEP
    return utils.RULE_DISCARD if word == "w2" else utils.RULE_DEFAULT


def counts_of(model):
    return dict(zip(model.wv.index_to_key, model.wv.expandos["count"].tolist(), strict=True))


@pytest.mark.parametrize("trim_rule", [None, rule])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_count": 0, "sample": 20},
        {"max_final_vocab": 40},
        {"max_vocab_size": 1000, "min_count": 1},
        {"max_vocab_size": 200, "min_count": 2},
        {"max_vocab_size": 5, "min_count": 1},
    ],
    ids=str,
)
def test_the_same_words_are_kept(settings, trim_rule):
    theirs, ours = (kind(vector_size=4, **settings) for kind in KINDS)
    for model in (theirs, ours):
        model.build_vocab(TEXT, trim_rule=trim_rule)
    assert counts_of(ours) == counts_of(theirs)
    assert ours.effective_min_count == theirs.effective_min_count
    assert ours.estimate_memory() == theirs.estimate_memory()
    np.testing.assert_allclose(ours.cum_table, theirs.cum_table, atol=1)
    np.testing.assert_allclose(*(one.wv.expandos["sample_int"] for one in (ours, theirs)), 0.01)


def test_the_steps_can_be_taken_one_at_a_time():
    found = []
    for kind in KINDS:
        model = kind(vector_size=4, sorted_vocab=0)
        totals = model.scan_vocab(TEXT)
        raw = list(model.raw_vocab.items())
        trial = model.prepare_vocab(min_count=20, dry_run=True)
        assert len(model.wv) == 0
        model.null_word = 1
        report = model.prepare_vocab(keep_raw_vocab=True)
        model.prepare_weights()
        shapes = model.wv.vectors.shape, model.syn1neg.shape
        found.append((totals, raw, trial, report, model.wv.index_to_key, shapes, model.raw_vocab))
    assert found[1] == found[0]


@pytest.mark.parametrize("settings", [{}, {"hs": 1, "negative": 0}], ids=str)
def test_new_words_go_after_the_old(settings):
    theirs, ours = (kind(TEXT, vector_size=4, epochs=1, workers=1, **settings) for kind in KINDS)
    old_keys = list(ours.wv.index_to_key)
    old_vectors = ours.wv.vectors.copy()
    for model in (theirs, ours):
        model.build_vocab(MORE, update=True)
    assert counts_of(ours) == counts_of(theirs)
    assert ours.wv.index_to_key == old_keys + theirs.wv.index_to_key[len(old_keys) :]
    np.testing.assert_array_equal(ours.wv.vectors[: len(old_keys)], old_vectors)
    assert len(ours.syn1 if ours.hs else ours.syn1neg) == len(theirs.wv) > len(old_keys)


def test_from_frequencies():
    theirs, ours = (kind(vector_size=4, min_count=2) for kind in KINDS)
    for model in (theirs, ours):
        model.build_vocab_from_freq({"a": 2, "b": 1, "c": 9}, corpus_count=7)
        model.build_vocab_from_freq({"a": 3, "d": 4}, corpus_count=8, update=True)
    assert list(counts_of(ours).items()) == list(counts_of(theirs).items())
    assert (ours.corpus_count, ours.wv.vectors.shape) == (8, (3, 4))


def test_an_update_needs_a_vocabulary():
    for kind in KINDS:
        with pytest.raises(RuntimeError):
            kind().build_vocab(TEXT, update=True)


def test_a_model_can_start_from_the_vocabulary_of_another():
    settings = {"vector_size": 4, "hs": 1, "negative": 0, "workers": 1}
    model = Word2Vec(**settings)
    model.reset_from(Word2Vec(TEXT, vector_size=8))
    model.train(TEXT, total_examples=model.corpus_count)
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(TEXT, **settings).wv.vectors)
