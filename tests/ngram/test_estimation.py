import errno
import math
import os
import pickle
import tempfile

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import vsmcore as vsm
from tests.ngram.reference import Reference, assert_sums_to_one, fitted, texts, zipf_text
from tests.samples import as_text

TEXT, HELD_OUT = zipf_text(3000), zipf_text(100, seed=1)
FOUR = ["the cat sat", "the dog sat", "a cat ran", "the cat ran off"]


def assert_like(model, reference, text):
    for words, scores in zip(text, model.score(text, per_token=True), strict=True):
        wanted = [
            reference.log_probability(words[:at], word) for at, word in enumerate([*words, "</s>"])
        ]
        assert scores == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "stupid"])
@given(texts, texts, st.integers(1, 5), st.lists(st.integers(0, 2), min_size=1, max_size=3))
def test_scores_equal_the_reference(smoothing, text, other, order, thresholds):
    thresholds = sorted(thresholds[:order])
    reference = Reference(text, order, smoothing, thresholds)
    assume(len(reference.words) > 2)
    model = fitted(text, order=order, smoothing=smoothing, prune_counts=thresholds)
    assert_like(model, reference, [*text[:3], *other[:3], ["a", "zebra", "b"]])
    assert sum(model.n_ngrams) == len(reference.kept) + 1
    assert model.is_normalized == (smoothing != "stupid")
    if model.is_normalized:
        assert_sums_to_one(model, text[:3])


def test_estimated_discounts_equal_the_reference():
    text = zipf_text(400)
    assert_like(vsm.NgramLM(order=3).fit(text), Reference(text, 3), HELD_OUT[:10])


@pytest.mark.parametrize(("order", "perplexity"), [(3, 148.281), (5, 141.186)])
def test_penn_treebank(real_data, order, perplexity):
    model = vsm.NgramLM(order=order).fit(real_data / "lm/ptb/ptb.train.txt.gz")
    assert model.perplexity(real_data / "lm/ptb/ptb.test.txt.gz") == pytest.approx(
        perplexity, abs=0.01
    )
    assert model.n_ngrams[:3] == [10_001, 264_990, 586_558]


@pytest.mark.parametrize("store", ["hash", "trie", "bloom"])
def test_neither_budget_nor_threads_change_a_bit(store, tmp_path):
    text, files = zipf_text(12_000), []
    for memory, threads in [(None, 1), ("100K", 1), ("1M", 3)]:
        settings = {"store": store, "prune_counts": (0, 0, 0, 1), "prune_entropy": 1e-6}
        fitted(text, memory=memory, threads=threads, **settings).save(tmp_path / "lm.vsm")
        files.append((tmp_path / "lm.vsm").read_bytes())
    assert files[0] == files[1] == files[2]


def test_a_full_disk_is_an_error_and_leaves_nothing(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "posix_fallocate", full)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(vsm.FileError, match=r"TMPDIR moves it.*No space left"):
        vsm.NgramLM(memory="100K").fit(TEXT)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "settings"), [(FOUR, {}), (FOUR * 3, {"characters": True}), (TEXT[:50] * 2, {})]
)
def test_discounts_fall_back_with_a_warning(text, settings):
    with pytest.warns(UserWarning, match=r"discounts of order .*5; using 0\.5, 1 and 1\.5"):
        model = vsm.NgramLM(**settings).fit(text)
    assert_sums_to_one(model, [line.split() for line in FOUR])


def test_unk_in_the_text_is_trained_as_the_unknown_word():
    model = fitted(["the <unk> sat"] * 5 + FOUR, order=2)
    assert "<unk>" not in model.vocabulary
    assert model.next_words("the", 1)[0][0] == "<unk>"
    assert model.score("the zebra sat") == model.score("the <unk> sat")


def test_markers_inside_a_line_are_unknown_words():
    marked, plain = (
        fitted([f"a {one} b {two} c", *FOUR]) for one, two in [("<s>", "</s>"), ("<unk>",) * 2]
    )
    assert (
        marked.score(["a </s> b", "", "a <s> b"]).tolist()
        == plain.score(["a x b", "", "a x b"]).tolist()
    )


def test_characters_of_order_twenty_equal_the_reference():
    lines = ["naïve cats sat on the mat by the door", "", "naïve cats sat on the mat by the wall"]
    spelled = [["<space>" if letter == " " else letter for letter in line] for line in lines]
    model, reference = fitted(lines, order=20, characters=True), Reference(spelled, 20)
    wanted = [
        reference.log_probability(spelled[0][:at], one)
        for at, one in enumerate([*spelled[0], "</s>"])
    ]
    assert model.score("  " + lines[0].replace(" ", " \t"), per_token=True) == pytest.approx(
        wanted, abs=1e-5
    )
    assert (len(model.n_ngrams), model.vocabulary.count("<space>")) == (20, 16)
    assert model.next_words("naïve cats", 1)[0][0] == "<space>"
    assert model.next_words("naïve cats ", 1)[0][0] == "s"
    assert model.generate("naïve c", temperature=0) in lines


def test_a_fixed_vocabulary(tmp_path):
    (tmp_path / "words.txt").write_text(
        "\ufeff<s>\r\n</s>\r\nzebra\r\ncat\r\nthe\r\ncat\r\n", "utf-8"
    )
    model = fitted(FOUR, vocabulary=tmp_path / "words.txt", order=3)
    assert (model.vocabulary.keys, model.vocabulary.counts.tolist()) == (
        ["cat", "the", "zebra"],
        [3, 3, 0],
    )
    assert model.score("the dog") == model.score("the <unk>") > model.score("the zebra")
    assert_sums_to_one(model, [["zebra", "the", "dog"]])
    model.save(tmp_path / "lm.vsm")
    assert vsm.load(tmp_path / "lm.vsm").score("zebra") == model.score("zebra")


def test_rare_words_become_unknown():
    assert (
        fitted(FOUR, min_count=3).score(FOUR).tolist()
        == fitted(FOUR, ["the", "cat"]).score(FOUR).tolist()
    )


def test_integers_as_tokens():
    ids = np.array([[5, 7, 9], [5, 7, 11], [5, 7, 9]])
    model = fitted(ids, order=3, smoothing="witten-bell")
    assert model.next_words([5, 7], 1)[0][0] == 9
    assert model.generate([5], temperature=0) == [5, 7, 9]
    assert model.perplexity(ids) == pytest.approx(math.exp(-model.score(ids).sum() / 12))


@pytest.mark.parametrize(
    "reading", [{}, {"lowercase": True}, {"lowercase": True, "split_punctuation": True}]
)
def test_a_file_scores_as_its_lines_do(tmp_path, reading):
    lines = ["W1 w2, w3", "", "zebra\tw1 </s>", *as_text(HELD_OUT).splitlines()]
    (tmp_path / "text.txt").write_text("\ufeff" + "\r\n".join(lines), "utf-8", newline="")
    model = fitted(vsm.Corpus.from_tokens(TEXT, **reading), order=3)
    assert model.score(tmp_path / "text.txt").tolist() == model.score(lines).tolist()
    assert vars(model.perplexity(tmp_path / "text.txt")) == vars(model.perplexity(lines))


def test_a_line_of_a_million_tokens():
    model, line = fitted(TEXT, order=3, threads=3), ["w1", "w8"] * 500_000
    scores = model.score([line], per_token=True)[0]
    assert set(scores[2:-1].tolist()) == set(
        model.score([line[:4]], per_token=True)[0][2:4].tolist()
    )


def test_a_pickle_holds_the_model():
    model = fitted(TEXT, store="trie")
    assert (
        pickle.loads(pickle.dumps(model)).score(HELD_OUT).tolist() == model.score(HELD_OUT).tolist()
    )


def test_stupid_back_off_says_that_it_has_no_perplexity():
    with pytest.warns(UserWarning, match="no true perplexity"):
        fitted(TEXT, smoothing="stupid").perplexity(HELD_OUT)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prune_counts": (1, 0)}, "never fall"),
        ({"order": 2, "prune_counts": (0, 1, 1)}, "at most 2 numbers"),
        ({"prune_counts": 100}, "drop every word"),
        ({"bits": 8}, "needs store trie or bloom"),
        ({"store": "trie", "bits": 20}, "at most 16"),
        ({"store": "bloom", "bits": 16}, "32 bits at most"),
        ({"smoothing": "stupid", "max_ngrams": 50}, "no entropy"),
        ({"max_ngrams": 3}, "room for the 10 unigrams"),
        ({"vocabulary": ["cat"], "min_count": 2}, "loses no words"),
        ({"vocabulary": []}, "no words"),
    ],
)
def test_plans_that_cannot_work(settings, message):
    with pytest.raises(vsm.Error, match=message):
        fitted(FOUR, **settings)


@pytest.mark.parametrize("order", [2, 3, 40])
def test_a_text_too_long_to_index_gives_the_same_model(order, tmp_path, monkeypatch):
    fitted(TEXT, order=order).save(tmp_path / "indexed.vsm")
    monkeypatch.setattr("vsmcore.lm.ngram.counting._MOST_INDEXED", 0)
    fitted(TEXT, order=order).save(tmp_path / "searched.vsm")
    assert (tmp_path / "indexed.vsm").read_bytes() == (tmp_path / "searched.vsm").read_bytes()
