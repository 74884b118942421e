from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from vsmcore import Corpus, Error, Tokenizer
from vsmcore.text.reading import as_corpus

LINES = ["aa bb aa", "aa bb cc"]
SENTENCES = [line.split() for line in LINES]


def corpus_of(data, min_count=None, max_vocabulary=None):
    return as_corpus(data, Tokenizer())._with_limits(min_count, max_vocabulary, usual_min_count=2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: "a.txt",
        lambda: Path("a.txt"),
        lambda: [Path("a.txt")],
        lambda: Path().glob("*.txt"),
        lambda: LINES,
        lambda: SENTENCES,
        lambda: (sentence for sentence in SENTENCES),
    ],
    ids=["string", "path", "paths", "glob", "strings", "lists", "generator"],
)
def test_raw_text_gets_the_models_min_count(write, make):
    write("a.txt", "\n".join(LINES))
    corpus = corpus_of(make())
    assert (list(corpus), corpus.vocabulary.keys) == (SENTENCES, ["aa", "bb"])


def test_a_listed_string_is_never_a_file(write):
    write("a.txt", "inside")
    assert list(corpus_of(["a.txt"], min_count=1)) == [["a.txt"]]


def test_an_integer_matrix_holds_a_sequence_in_each_row():
    assert list(corpus_of(np.array([[5, 6], [6, 5]]))) == [[5, 6], [6, 5]]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("own", "asked", "n_words"),
    [
        (1, {}, 3),
        (3, {}, 1),
        (3, {"min_count": 1}, 3),
        (1, {"min_count": 2}, 2),
        (1, {"max_vocabulary": 2}, 2),
        (3, {"max_vocabulary": 2}, 1),
    ],
)
def test_a_corpus_keeps_its_vocabulary_unless_asked(tmp_path, saved, own, asked, n_words):
    corpus = Corpus.from_tokens(LINES, min_count=own)
    corpus.save(tmp_path / "a.vsm")
    limited = corpus_of(tmp_path / "a.vsm" if saved else corpus, **asked)
    assert limited.vocabulary.keys == ["aa", "bb", "cc"][:n_words]
    assert list(limited) == SENTENCES


@pytest.mark.parametrize("data", [[], iter([]), None, np.ones((2, 2))])
def test_not_training_data(data):
    with pytest.raises(Error):
        corpus_of(data)


@pytest.mark.parametrize(
    ("of_corpus", "of_model"),
    [("split_punctuation", "lowercase"), ("lowercase", "split_punctuation")],
)
def test_queries_are_split_by_both_the_corpus_and_the_model(of_corpus, of_model):
    lines = ["The cat, the dog."] * 3
    corpus = vsm.Corpus.from_tokens(lines, **{of_corpus: True})
    model = vsm.RankingEmbeddings(epochs=1, **{of_model: True}).fit(corpus)
    assert model.vocabulary._keys.tokenizer == vsm.Tokenizer("punctuation", lowercase=True)
    assert model.vocabulary.keys == ["the", "cat", ",", "dog", "."]
