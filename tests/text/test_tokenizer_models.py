"""A model keeps its tokeniser, and applies it to queries."""

import numpy as np
import pytest

import vsmcore as vsm

TOKENIZER = vsm.Tokenizer("words", lowercase=True, normalize="nfkc")
TEXT = "Hi, @Sam: don't miss the cafe\u0301 (it's \ufb01ne)!"
SAME_TEXT = "HI , @sam : DON'T miss the caf\xe9(it's fine) !"
TOKENS = "hi , @sam : don't miss the caf\xe9 ( it's fine ) !"


@pytest.mark.parametrize("name", ["lm.vsm", "lm.arpa"])
def test_a_language_model(tmp_path, name):
    lm = vsm.NgramLM(tokenizer=TOKENIZER, smoothing="witten-bell").fit([TEXT] * 1000)
    lm.save(tmp_path / name)
    lm = vsm.load(tmp_path / name)
    plain = vsm.NgramLM(smoothing="witten-bell").fit([TOKENS] * 1000)
    assert lm.score(SAME_TEXT) == pytest.approx(plain.score(TOKENS), abs=1e-5)
    assert lm.score(f"<s> {TEXT} </s>") == lm.score(TEXT)
    assert lm.generate("Hi,", seed=0) == "hi, @sam: don't miss the caf\xe9 (it's fine)!"


def test_an_arpa_comment_without_the_later_options(tmp_path):
    path = tmp_path / "lm.arpa"
    lm = vsm.NgramLM(lowercase=True, split_punctuation=True, smoothing="witten-bell").fit([TEXT])
    lm.save(path)
    assert path.read_text("utf-8").startswith(
        '# vsmcore {"lowercase": true, "split_punctuation": true, "characters": false, '
        '"integers": false, "is_normalized": true}\n'
    )
    assert vsm.load(path).score("HI,") == pytest.approx(lm.score("hi ,"), abs=1e-5)


def test_word_vectors(tmp_path):
    vsm.Word2Vec(tokenizer=TOKENIZER, dim=4, epochs=1).fit([TEXT] * 9).save(tmp_path / "a.vsm")
    vectors = vsm.load(tmp_path / "a.vsm").vectors
    assert sorted(vectors.keys) == sorted(TOKENS.split())
    np.testing.assert_array_equal(vectors["CAFE\u0301"], vectors["caf\xe9"])
    assert "\ud800é" not in vectors


def test_a_classifier(tmp_path):
    model = vsm.DCNN(tokenizer=TOKENIZER, epochs=1).fit([TEXT, "No way."] * 5, ["yes", "no"] * 5)
    model.save(tmp_path / "a.vsm")
    found = vsm.load(tmp_path / "a.vsm").predict_proba([SAME_TEXT, "No way."])
    np.testing.assert_allclose(found, model.predict_proba([TOKENS.split(), ["no", "way", "."]]))
    assert not np.allclose(found[0], found[1], rtol=0, atol=1e-7)


def test_a_saved_corpus(tmp_path):
    vsm.Corpus.from_tokens([TEXT] * 9, tokenizer=TOKENIZER).save(tmp_path / "a.vsm")
    lm = vsm.NgramLM(smoothing="witten-bell").fit(tmp_path / "a.vsm")
    assert lm.score(SAME_TEXT) == lm.score(TOKENS)
