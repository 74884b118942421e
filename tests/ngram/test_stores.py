import contextlib
import math
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from tests.ngram.reference import fitted, texts, zipf_text
from vsmcore._files import checksums
from vsmcore.compat import kenlm

TEXT, HELD_OUT = zipf_text(4000), zipf_text(300, seed=1)
MODEL = fitted(TEXT, order=4)
every_store = pytest.mark.parametrize("store", ["hash", "trie", "bloom"])


@given(texts, texts, st.integers(1, 6))
def test_an_exact_trie_and_the_hash_table_hold_the_same_model(text, other, order):
    model = fitted(text, order=order)
    trie = model.converted(store="trie", bits=32)
    for copy in (trie, trie.converted(store="hash")):
        assert copy.score(text + other).tolist() == model.score(text + other).tolist()
        assert (copy.n_ngrams, copy.is_normalized) == (model.n_ngrams, True)


@pytest.mark.parametrize(
    ("store", "bits", "loss"),
    [("trie", None, 0.002), ("trie", 16, 1e-6), ("trie", 4, 0.02), ("bloom", None, 0.03)],
)
def test_lossy_stores_are_close_and_say_that_they_are_lossy(store, bits, loss):
    model = MODEL.converted(store=store, bits=bits)
    assert model.perplexity(HELD_OUT) == pytest.approx(MODEL.perplexity(HELD_OUT), rel=loss)
    assert not model.is_normalized
    assert store == "bloom" or not model.converted(store="hash").is_normalized


@pytest.mark.parametrize("rate", [1 / 4, 1 / 64])
def test_the_false_positive_rate_is_as_stated(rate, tmp_path):
    model = fitted(TEXT, order=2, store="bloom", false_positive_rate=rate)
    words = model.vocabulary.keys[:200]

    def has_bigrams(one):
        one.save(tmp_path / "lm.vsm")
        scores = kenlm.Model(tmp_path / "lm.vsm").full_scores
        pairs = (list(scores(f"{a} {b}", bos=False, eos=False)) for a in words for b in words)
        return np.array([second[1] == 2 for _, second in pairs])

    exact = has_bigrams(fitted(TEXT, order=2))
    bloom = has_bigrams(model)
    assert bloom[exact].all()
    assert bloom[~exact].mean() == pytest.approx(rate, rel=0.15)


@every_store
@pytest.mark.parametrize("smoothing", ["kneser-ney", "stupid"])
def test_states_and_next_words_agree_with_scores(store, smoothing):
    model = fitted(TEXT, order=4, store=store, smoothing=smoothing)
    for words in [[], ["zebra", *TEXT[0]], *HELD_OUT[:8]]:
        state, scores = model.start(), model.score([words], per_token=True)[0]
        for at, word in enumerate(words):
            score, state = state.advance(word)
            chances = dict(model.next_words(words[:at], k=1000))
            assert [score, math.log(chances.get(word, chances["<unk>"]))] == pytest.approx(
                [scores[at]] * 2, abs=1e-5
            )
        assert state.finish() == pytest.approx(scores[-1], abs=1e-5)


def test_states_that_share_their_useful_context_are_equal():
    def after(*words, state=None):
        state = state or MODEL.start()
        for word in words:
            state = state.advance(word)[1]
        return state

    assert (
        len(
            {
                after("w1", "zebra", "w2"),
                after("w3", "zebra", "w2"),
                after("w2", state=MODEL.start(mid_sentence=True)),
            }
        )
        == 1
    )
    assert after("w1") != after("zebra", "w1")
    assert repr(after("w1")) == "<NgramState after ['<s>', 'w1']>"


@every_store
@pytest.mark.parametrize("smoothing", ["kneser-ney", "stupid"])
@pytest.mark.parametrize("order", [1, 2, 5])
def test_a_state_gives_the_bits_of_score(store, smoothing, order):
    model = fitted(TEXT, order=order, store=store, smoothing=smoothing)
    for words, expected in zip(HELD_OUT, model.score(HELD_OUT, per_token=True), strict=True):
        state, scores = model.start(), []
        for word in words:
            score, state = state.advance(word=word)
            scores.append(score)
        assert [*scores, state.finish()] == list(expected)


def test_stupid_back_off_keeps_context_that_it_does_not_know():
    state = fitted(TEXT, order=4, smoothing="stupid").start()
    for word in ("w3", "w1", "zebra", "w2"):
        _, state = state.advance(word)
    assert repr(state) == "<NgramState after ['w1', '<unk>', 'w2']>"


def test_a_state_outlives_its_model_and_belongs_to_it():
    state = MODEL.converted(store="hash").start()
    assert state.advance("w1")[0] == MODEL.start().advance("w1")[0]
    assert state != MODEL.start()
    assert MODEL.start() == MODEL.start() != "other"
    assert deepcopy(state) == state


def test_a_state_finds_words_as_the_model_does():
    start = fitted(vsm.Corpus.from_tokens(["A b", "a 1"], lowercase=True), order=2).start()
    assert start.advance("A") == start.advance("A") == start.advance(np.str_("a"))
    assert start.advance(1) == start.advance("1") != start.advance(True) == start.advance("zebra")


def test_beam_search_finds_the_likeliest_sentence():
    model = fitted(["a b x"] * 3 + ["a b y"] * 3 + ["a b z"] * 3 + ["a c d"] * 7, order=3)
    assert model.generate(temperature=0).startswith("a b")
    assert model.generate(beams=4) == "a c d"


@every_store
def test_a_saved_model_is_mapped_and_gives_the_same_bits(store, tmp_path):
    model = MODEL.converted(store=store)
    model.save(tmp_path / "lm.vsm")
    loaded = vsm.load(tmp_path / "lm.vsm")
    assert loaded.score(HELD_OUT).tolist() == model.score(HELD_OUT).tolist()
    assert (loaded.get_params(), loaded.n_ngrams) == (model.get_params(), model.n_ngrams)
    assert not any(array.flags.writeable for array in loaded._fitted.store.stored.arrays.values())


@every_store
def test_a_cut_or_changed_file_is_an_error(store, tmp_path):
    MODEL.converted(store=store).save(path := tmp_path / "lm.vsm")
    whole, middle = path.read_bytes(), path.stat().st_size * 3 // 4
    for damaged in (
        whole[:100],
        whole[:-1],
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
    ):
        path.write_bytes(damaged)
        with pytest.raises(vsm.DataError, match="damaged"):
            vsm.load(path)


@every_store
def test_damage_that_passes_the_checksum_never_crashes(store, tmp_path, monkeypatch):
    monkeypatch.setattr(checksums.Checksums, "check", lambda *_: None)
    fitted(TEXT[:60], order=4, store=store).save(tmp_path / "whole.vsm")
    whole, random, n_answers = (tmp_path / "whole.vsm").read_bytes(), np.random.default_rng(0), 0
    header = 8 + int.from_bytes(whole[:8], "little")
    # Heavy damage mostly hits the vocabulary and is refused, so light damage is tried as well.
    for number, n_bytes in enumerate([6] * 150 + [2] * 150):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[random.integers(header, len(whole), n_bytes)] = random.integers(256, size=n_bytes)
        damaged.tofile(path := tmp_path / f"{number}.vsm")
        with contextlib.suppress(vsm.Error), np.errstate(all="ignore"):
            model = vsm.load(path)
            n_answers += len(model.score(TEXT[:60])) == 60
            model.converted(store="trie", max_ngrams=400).save(tmp_path / "lm.arpa")
    assert n_answers > 60


def test_what_cannot_be_converted():
    with pytest.raises(vsm.SettingError, match="does not hold its n-grams"):
        MODEL.converted(store="bloom").converted(store="hash")
    with pytest.raises(vsm.SettingError, match="cannot set 'order'"):
        MODEL.converted(order=2)
