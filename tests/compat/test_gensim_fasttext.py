"""gensim's FastText, and fastText's files, beside gensim."""

import copy
import io
import pickle

import fasttext
import gensim.models
import numpy as np
import pytest

import vsmcore as vsm
from tests.compat.gensim_examples import assert_same_state, copy_state
from tests.hardening.gensim_files import as_early_model
from tests.samples import topic_purity, topic_sentences
from vsmcore.compat.gensim import models
from vsmcore.compat.gensim.models.fasttext import (
    FastText,
    FastTextKeyedVectors,
    load_facebook_model,
    load_facebook_vectors,
    save_facebook_model,
)

TEXT = topic_sentences(400)
SMALL = {"vector_size": 20, "workers": 1, "bucket": 1000, "min_n": 2, "max_n": 4}
WORDS = ["t1w1", "t7w9", "unseen", "café", "東京", "t1w", ""]


@pytest.fixture(scope="module")
def theirs():
    return gensim.models.FastText(TEXT, **SMALL)


@pytest.fixture
def ours():
    return FastText(TEXT, **SMALL)


@pytest.mark.parametrize("settings", [{}, {"sg": 1, "hs": 1, "negative": 0}], ids=str)
def test_it_learns_from_contexts_and_from_spelling(settings):
    """Topics are spelled apart here, so only the contexts can bring their words together."""
    spelled = {f"t{t}w{w}": f"{chr(0x4E00 + 10 * t + w)}x" for t in range(8) for w in range(10)}
    text = [[spelled[word] for word in words] for words in topic_sentences()]
    wv = FastText(text, epochs=20, **SMALL, **settings).wv
    assert topic_purity(vsm.Vectors(spelled, wv[spelled.values()])) > 0.9
    assert wv.similarity(spelled["t1w1"] + "y", spelled["t1w2"]) > 0.5


def test_with_the_weights_of_gensim_it_answers_as_gensim(theirs):
    wv = copy_state(theirs, FastText(**SMALL)).wv
    wv.adjust_vectors()
    np.testing.assert_allclose(wv.vectors, theirs.wv.vectors, atol=1e-6)
    np.testing.assert_allclose(wv[WORDS], theirs.wv[WORDS], atol=1e-6)
    np.testing.assert_allclose(wv.to_vectors()["unseen"], wv["unseen"], atol=1e-6)
    np.testing.assert_allclose(
        wv.get_sentence_vector(WORDS), theirs.wv.get_sentence_vector(WORDS), atol=1e-6
    )
    assert dict(wv.most_similar("t1w")) == pytest.approx(dict(theirs.wv.most_similar("t1w")), 1e-4)
    np.testing.assert_equal(wv.buckets_word, theirs.wv.buckets_word)
    assert ("unseen" in wv, wv.has_index_for("unseen")) == (True, False)
    assert len(wv.vectors_for_all(WORDS)) == len(WORDS)
    assert len(wv.vectors_for_all(WORDS, allow_inference=False)) == 2


@pytest.mark.parametrize("word", WORDS)
def test_ngrams_and_their_hashes(word):
    for name, more in [
        ("compute_ngrams", []),
        ("compute_ngrams_bytes", []),
        ("ft_ngram_hashes", [99]),
    ]:
        functions = [getattr(one.fasttext, name) for one in (gensim.models, models)]
        assert functions[1](word, 1, 4, *more) == functions[0](word, 1, 4, *more)


def test_its_memory_is_estimated_as_in_gensim(theirs, ours):
    assert ours.estimate_memory() == theirs.estimate_memory()


@pytest.mark.parametrize("settings", [{"bucket": 0}, {"max_n": 0}], ids=str)
def test_without_ngrams_it_is_word2vec(settings):
    wv = FastText(TEXT, **SMALL | settings).wv
    wanted = models.Word2Vec(TEXT, vector_size=20, workers=1).wv
    np.testing.assert_array_equal(wv.vectors, wanted.vectors)
    with pytest.raises(KeyError):
        wv["unseen"]


def test_new_words_keep_the_old_ngrams(ours):
    before = ours.wv[WORDS[:2]]
    ngrams = ours.wv.vectors_ngrams.copy()
    ours.build_vocab([["unseen"] * 5], update=True)
    np.testing.assert_array_equal(ours.wv[WORDS[:2]], before)
    ours.train([["unseen", "t1w1"] * 500])
    changed = np.flatnonzero((ours.wv.vectors_ngrams != ngrams).any(axis=1))
    buckets = [ours.wv.buckets_word[ours.wv.get_index(word)] for word in ("unseen", "t1w1")]
    assert set(changed) == set(np.concatenate(buckets))


@pytest.mark.parametrize("mmap", [None, "r"])
def test_files_open_as_what_was_saved(ours, tmp_path, mmap):
    ours.save(tmp_path / "model")
    ours.wv.save(tmp_path / "wv")
    wanted = ours.wv[WORDS]
    np.testing.assert_array_equal(models.KeyedVectors.load(tmp_path / "wv", mmap)[WORDS], wanted)
    np.testing.assert_allclose(vsm.load(tmp_path / "model")["unseen"], wanted[2], atol=1e-6)
    copies = [kind.load(tmp_path / "model", mmap) for kind in (FastText, models.Word2Vec)]
    copies += [copy.deepcopy(ours), pickle.loads(pickle.dumps(ours))]
    for other in copies:
        assert_same_state(other, ours)
    for model in (ours, copies[0]):
        model.train(TEXT, epochs=1)
    np.testing.assert_array_equal(copies[0].wv[WORDS], ours.wv[WORDS])
    with pytest.raises(AttributeError, match="on the class"):
        copies[0].load(tmp_path / "model")


def test_a_file_without_ngrams_opens_as_what_it_holds(tmp_path):
    (model := models.Word2Vec(TEXT, vector_size=4)).save(tmp_path / "model")
    model.wv.save(tmp_path / "wv")
    assert type(FastText.load(tmp_path / "model")) is models.Word2Vec
    assert type(FastTextKeyedVectors.load(tmp_path / "wv")) is models.KeyedVectors
    with pytest.raises(vsm.DataError, match="holds KeyedVectors, not FastText"):
        FastText.load(tmp_path / "wv")


def test_gensim_and_fasttext_read_its_facebook_files(ours, tmp_path):
    save_facebook_model(ours, path := str(tmp_path / "m.bin"))
    read = gensim.models.fasttext.load_facebook_model(path)
    np.testing.assert_allclose(read.wv[WORDS], ours.wv[WORDS], atol=1e-6)
    np.testing.assert_array_equal(read.syn1neg, ours.syn1neg)
    native = fasttext.load_model(path)
    np.testing.assert_allclose([native[word] for word in WORDS], ours.wv[WORDS], atol=1e-6)


@pytest.mark.parametrize("is_early", [False, True])
def test_it_reads_the_facebook_files_of_gensim(theirs, tmp_path, is_early):
    gensim.models.fasttext.save_facebook_model(theirs, str(path := tmp_path / "m.bin"))
    contents = path.read_bytes()
    if is_early:
        path.write_bytes(as_early_model(path))
    wanted = gensim.models.fasttext.load_facebook_vectors(str(path))[WORDS]
    model = load_facebook_model(path)
    for wv in (model.wv, load_facebook_vectors(io.BytesIO(path.read_bytes()))):
        np.testing.assert_allclose(wv[WORDS], wanted, atol=1e-6)
    save_facebook_model(model, file := io.BytesIO())
    assert file.getvalue() == contents
    model.train(TEXT, epochs=1)
    assert not np.allclose(model.wv[WORDS], wanted, atol=1e-6)


def test_words_in_another_encoding(tmp_path):
    model = FastText([["café", "thé"] * 500], **SMALL)
    save_facebook_model(model, tmp_path / "m.bin", encoding="latin-1")
    assert load_facebook_vectors(tmp_path / "m.bin", "latin-1").index_to_key == ["café", "thé"]
    assert load_facebook_vectors(tmp_path / "m.bin").index_to_key == ["caf\\xe9", "th\\xe9"]


def test_what_gensim_does_not_implement(tmp_path):
    classifier = vsm.LinearClassifier(epochs=1, tokenizer=vsm.Tokenizer())
    classifier.fit(["a b", "c d"], ["x", "y"]).save(tmp_path / "m.bin")
    with pytest.raises(NotImplementedError, match="classifier"):
        load_facebook_model(tmp_path / "m.bin")
    with pytest.raises(NotImplementedError, match="word_ngrams"):
        FastText(word_ngrams=2)


def test_rows_cannot_be_locked(ours):
    ours.wv.vectors_ngrams_lockf[0] = 0
    with pytest.raises(vsm.SettingError, match="locked"):
        ours.train(TEXT)
