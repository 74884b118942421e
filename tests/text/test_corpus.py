import types

import numpy as np
import pytest

from vsmcore import Corpus, DataError, SettingError, UnknownKeyError

SENTENCES = [["c", "b", "a"], [], ["a", "b", "a", "d"]]


@pytest.fixture(params=["text", "tokens"])
def corpus_with(request, write):
    if request.param == "tokens":
        return lambda **options: Corpus.from_tokens(SENTENCES, **options)
    return lambda **options: Corpus.from_text(write("a.txt", "c b a\n\na b a d\n"), **options)


def test_ids_follow_frequency_and_then_reading_order(corpus_with):
    corpus = corpus_with()
    vocabulary = corpus.vocabulary
    assert vocabulary.keys == list(vocabulary) == ["a", "b", "c", "d"]
    assert vocabulary.counts.tolist() == [3, 2, 1, 1]
    assert (vocabulary["b"], vocabulary.count("a")) == (1, 3)
    assert corpus.ids.tolist() == [2, 1, 0, 0, 1, 0, 3]
    assert corpus.offsets.tolist() == [0, 3, 3, 7]
    assert corpus.offsets.dtype == vocabulary.counts.dtype == np.int64
    assert repr(corpus) == "<Corpus of 3 sentences, 7 tokens, 4 words>"
    assert not any(a.flags.writeable for a in (corpus.ids, corpus.offsets, vocabulary.counts))


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        ({"min_count": 2}, "ab"),
        ({"max_vocabulary": 3}, "abc"),
        ({"min_count": 2, "max_vocabulary": 3}, "ab"),
        ({"min_count": 2, "max_vocabulary": 1}, "a"),
    ],
)
def test_rare_words_leave_the_vocabulary_but_keep_their_places(corpus_with, limits, kept):
    corpus = corpus_with(**limits)
    assert corpus.vocabulary.keys == list(kept)
    assert "d" not in corpus.vocabulary
    assert (list(corpus), corpus.n_tokens) == (SENTENCES, 7)


def test_nothing_survives_min_count(corpus_with):
    with pytest.raises(DataError, match="min_count=4: the highest count is 3"):
        corpus_with(min_count=4)


@pytest.mark.parametrize("name", ["min_count", "max_vocabulary", "threads"])
def test_settings_are_checked_before_reading(name):
    with pytest.raises(SettingError, match=f"{name} must be at least 1"):
        Corpus.from_text("not even there", **{name: 0})


def test_lowercase_merges_counts_and_applies_to_queries():
    corpus = Corpus.from_tokens([["b", "b", "É", "é", "É"]], lowercase=True, min_count=3)
    assert corpus.vocabulary.keys == ["é"]
    assert corpus.vocabulary.count("É") == 3
    assert corpus.ids.tolist() == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "sentences",
    [
        (iter(sentence) for sentence in SENTENCES),
        ["\ufeffc b a\n", "", "a b\na d"],
        [np.array(["c", "b", "a"]), (), "a b a d"],
        np.array(["c b a", " ", "a b a d"]),
    ],
    ids=["one-shot", "strings", "mixed", "array"],
)
def test_sentences_in_any_form(sentences):
    assert list(Corpus.from_tokens(sentences)) == SENTENCES


def test_listed_tokens_are_never_split():
    sentences = [["new york", "u.s.", "a\nb", ""]]
    assert list(Corpus.from_tokens(sentences, split_punctuation=True)) == sentences


@pytest.mark.parametrize(
    ("sentences", "error", "message"),
    [
        ("the cat sat", SettingError, "not str"),
        ({"id": "the cat"}, SettingError, "not dict"),
        (None, SettingError, "not NoneType"),
        (type("Frame", (list,), {"columns": []})(["id", "text"]), SettingError, "one column"),
        ([], DataError, "empty"),
        ([[], " "], DataError, "empty"),
        (["a", 1.5], DataError, "sentence 2: .*not float"),
        ([b"a b"], DataError, "sentence 1: .*not bytes"),
        ([types.MappingProxyType({"text": "a"})], DataError, "sentence 1: "),
        ([["a", None]], DataError, "sentence 1: .*not None"),
        ([[747.0, float("nan")]], DataError, "not nan; drop the missing values"),
        ([[1], ["1"]], DataError, "sentence 2: .*all strings or all integers"),
        ([["\ud83d"]], DataError, "sentence 1 .*surrogate"),
        (["\ud83d"], DataError, "sentence 1 .*surrogate"),
    ],
)
def test_not_sentences(sentences, error, message):
    with pytest.raises(error, match=message):
        Corpus.from_tokens(sentences)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Corpus.from_ids([300, 100, 100, 200], [0, 2, 4]),
        lambda: Corpus.from_ids(np.array([[300, 100], [100, 200]], np.uint16)),
        lambda: Corpus.from_ids(np.array([[300, 100], [100, 200]], ">i4", order="F")),
        lambda: Corpus.from_tokens([[300, 100], np.array([100, 200])]),
    ],
)
def test_integers_are_keys_and_never_positions(make):
    corpus = make()
    assert list(corpus) == [[300, 100], [100, 200]]
    assert corpus.vocabulary.keys == [100, 300, 200]
    assert corpus.vocabulary[np.int32(300)] == 1
    for key in (1, "100"):
        with pytest.raises(UnknownKeyError):
            corpus.vocabulary[key]


def test_any_64_bit_integer_is_exact_and_the_input_is_untouched():
    values = [2**63 - 1, -(2**63), 0, 2**32, 2**63 - 2, 0x2020202020202020, 10]
    ids = np.array(values)
    assert list(Corpus.from_ids(ids)) == [values]
    assert ids.tolist() == values
    assert ids.flags.writeable


@pytest.mark.parametrize(
    ("ids", "offsets", "message"),
    [
        ([1.5, 2], None, "must be integers"),
        ([[1], [2, 3]], None, "unequal length"),
        (np.array([2**63], np.uint64), None, "64 bits"),
        ([[1, 2]], [0, 2], "must be flat"),
        ([], None, "empty"),
        *[([1, 2], bad, "offsets must rise") for bad in ([1, 2], [0, 1], [0, 3, 2], [0], [[0, 2]])],
    ],
)
def test_bad_id_arrays(ids, offsets, message):
    with pytest.raises(DataError, match=message):
        Corpus.from_ids(ids, offsets)
