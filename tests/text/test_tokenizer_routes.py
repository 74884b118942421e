"""Every way from text to ids gives the tokens that `tokenize` gives."""

import collections
import copy
import pickle
import sys
import tracemalloc
import unicodedata
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import vsmcore as vsm
from tests.text.test_tokenizer_words import ALPHABET, FRAGMENTS
from vsmcore import Corpus, Tokenizer, _files
from vsmcore.text.keys import Keys
from vsmcore.text.word_index import WordIndex

FORMS = ["nfc", "nfd", "nfkc", "nfkd"]
# Forms turn these into spaces, punctuation, capitals or other sequences of marks.
CHANGED_BY_FORMS = "\xa0\xb4\u2026\u2122\ufb01\uff0c\uff21\u2260\ufdfa\U0001d6ba\u1112\u1161\u0323"
CHANGED_BY_CASE = ["Σ", "ΟΣ.", "İ", "\u212a", "a.u\u212a", "J\u030c"]
fragments = st.sampled_from([*FRAGMENTS, *CHANGED_BY_FORMS, *CHANGED_BY_CASE, "e\u0301"])
characters = st.sampled_from([one for one in ALPHABET if one not in "\n\ufeff"])
lines = st.lists(fragments | characters, max_size=20).map("".join)
tokenizers = st.builds(
    Tokenizer,
    st.sampled_from(["whitespace", "punctuation", "words"]),
    lowercase=st.booleans(),
    normalize=st.sampled_from([None, *FORMS]),
)


def assert_is_corpus_of(corpus, sentences):
    counts = collections.Counter(token for sentence in sentences for token in sentence)
    assert list(corpus) == sentences
    vocabulary = corpus.vocabulary
    assert list(zip(vocabulary.keys, vocabulary.counts, strict=True)) == counts.most_common()


def assert_routes_agree(tokenizer, lines, path, block_bytes):
    sentences = list(map(tokenizer.tokenize, lines))
    assume(any(sentences))
    path.write_bytes("\r\n".join([*lines, ""]).encode())
    with mock.patch.object(_files, "BLOCK_BYTES", block_bytes):
        corpus = Corpus.from_text(path, tokenizer=tokenizer)
    assert_is_corpus_of(corpus, sentences)
    assert_is_corpus_of(Corpus.from_tokens(lines, tokenizer=tokenizer), sentences)
    assert_is_corpus_of(Corpus.from_tokens(sentences, tokenizer=tokenizer), sentences)
    index = WordIndex(Keys.of(corpus.vocabulary.keys, tokenizer), unknown=len(corpus.vocabulary))
    for queries in (path, lines, iter(lines), sentences, corpus):
        found = index.read(queries)
        assert found.ids.tolist() == corpus.ids.tolist()
        assert found.offsets.tolist() == corpus.offsets.tolist()


@settings(max_examples=300)
@given(tokenizers, st.lists(lines, min_size=1, max_size=4), st.integers(1, 70))
def test_files_strings_and_queries_agree(tmp_path_factory, tokenizer, lines, block_bytes):
    path = tmp_path_factory.getbasetemp() / "routes.txt"
    assert_routes_agree(tokenizer, lines, path, block_bytes)


@pytest.mark.parametrize("options", [{}, {"lowercase": True, "normalize": "nfkc"}])
def test_any_thread_count_gives_the_same_words(write, options):
    tokenizer = Tokenizer("words", **options)
    parts = np.array([*FRAGMENTS, *CHANGED_BY_FORMS, "\n", "\r\n"], object)
    text = "".join(np.random.default_rng(0).choice(parts, 300_000)) + "\n"
    path = write("a.txt", text)
    assert path.stat().st_size > _files.BLOCK_BYTES
    sentences = list(map(tokenizer.tokenize, text.split("\n")[:-1]))
    for threads in (1, 2, 16):
        assert_is_corpus_of(Corpus.from_text(path, tokenizer=tokenizer, threads=threads), sentences)


@given(lines, st.sampled_from(FORMS), st.sampled_from(["whitespace", "punctuation", "words"]))
def test_text_is_normalized_before_it_is_split(line, form, mode):
    normal = unicodedata.normalize(form.upper(), line)
    assert Tokenizer(mode, normalize=form).tokenize(line) == Tokenizer(mode).tokenize(normal)


@pytest.mark.parametrize(
    ("options", "text", "tokens"),
    [
        ({"normalize": "nfc"}, "cafe\u0301 caf\xe9", ["caf\xe9"] * 2),
        ({"normalize": "nfd"}, "cafe\u0301 caf\xe9", ["cafe\u0301"] * 2),
        ({"normalize": "nfkc"}, "a\xa0\ufb01", ["a", "fi"]),
        ({"normalize": "nfkc", "mode": "words"}, "\uff03a\u2026", ["#a", ".", ".", "."]),
        ({"normalize": "nfkc", "lowercase": True}, "\u2122 J\u030c", ["tm", "\u01f0"]),
        # Unicode 14 decomposes U+A7F2 to C, which Python 3.10 does not know.
        ({"normalize": "nfkc"}, "\ufb01\ua7f2\ufb01\ua7f2", ["fi\ua7f2fi\ua7f2"]),
    ],
)
def test_normal_forms(options, text, tokens):
    assert Tokenizer(**options).tokenize(text) == tokens


def test_lower_case_leaves_every_other_character_in_its_class():
    """So queries may be lowered whole, and then split."""
    cased = [one for one in map(chr, range(sys.maxunicode + 1)) if one.lower() != one]
    for mode in ("punctuation", "words"):
        tokenizer = Tokenizer(mode, lowercase=True)
        for one in cased:
            line = f"{one}a{one}.{one}a {one}://a a.u{one}/"
            if (folded := tokenizer._folded_lines(line)) is not None:
                assert Tokenizer(mode).tokenize(folded) == tokenizer.tokenize(line)


def test_lower_case_makes_no_object_for_each_word(write, monkeypatch):
    monkeypatch.setattr("vsmcore.text.encoders._WORDS_PER_BLOCK", 1000)
    path = write("a.txt", " ".join(f"Word{number}" for number in range(100_000)))
    peaks = []
    for lowercase in (False, False, True):
        tracemalloc.start()
        corpus = Corpus.from_text(path, lowercase=lowercase)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert corpus.vocabulary.keys[-1] == "word99999"
    assert peaks[2] < 1.5 * peaks[1]


def test_a_tokenizer_is_a_value():
    tokenizer = Tokenizer("words", lowercase=True, normalize="nfkc")
    assert (tokenizer.mode, tokenizer.lowercase, tokenizer.normalize) == ("words", True, "nfkc")
    for other in (pickle.loads(pickle.dumps(tokenizer)), copy.deepcopy(tokenizer)):
        assert other == tokenizer
        assert hash(other) == hash(tokenizer)
    assert repr(tokenizer) == "Tokenizer(mode='words', lowercase=True, normalize='nfkc')"
    assert tokenizer != Tokenizer("words", lowercase=True)
    with pytest.raises(AttributeError):
        tokenizer.mode = "whitespace"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tokenizer("word"), "mode must be 'whitespace' or 'punctuation' or 'words'"),
        (lambda: Tokenizer("sentencepiece"), "mode must be"),
        (lambda: Tokenizer(normalize="utf8"), "normalize must be 'nfc' or"),
        (lambda: Tokenizer().tokenize(["a"]), "text must be a string, not list"),
        (lambda: Tokenizer("words", normalize="nfc").tokenize("é\ud800"), "lone surrogate"),
        (lambda: Tokenizer().detokenize("a b"), "tokens must be a list of strings"),
        (lambda: Tokenizer().detokenize([1]), "tokens must be strings, not 1"),
        (
            lambda: Corpus.from_tokens(["a"], tokenizer="word"),
            "'words' or the path.*no file 'word'",
        ),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(vsm.Error, match=message):
        call()


@pytest.mark.parametrize("mode", ["whitespace", "punctuation"])
def test_the_plain_modes_join_with_spaces(mode):
    assert Tokenizer(mode).detokenize(iter(["Hi", ",", "中", "文"])) == "Hi , 中 文"
