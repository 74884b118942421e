import collections
import unicodedata
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from vsmcore import Corpus, _files
from vsmcore.text.settings import TokenizerSettings

TRICKY = list(" \n\n \t\r\v\f\x1c\x85\xa0\u2028aAbéÉİΣß中_.,'“€😀\u0301")
characters = st.characters(codec="utf-8", exclude_characters="\0\ufeff")
texts = st.text(st.sampled_from(TRICKY), max_size=200) | st.text(characters, max_size=80)
options = st.fixed_dictionaries({"lowercase": st.booleans(), "split_punctuation": st.booleans()})


def reference_tokens(text, lowercase=False, split_punctuation=False):
    tokens = [""]
    for character in text:
        category = unicodedata.category(character)
        if character in " \t\n\r\v\f":
            tokens.append("")
        elif split_punctuation and category[0] in "PS" and category != "Pc":
            tokens += [character, ""]
        else:
            tokens[-1] += character
    return [token.lower() if lowercase else token for token in tokens if token]


def assert_is_corpus_of(corpus, text, **options):
    sentences = [reference_tokens(line, **options) for line in text.removesuffix("\n").split("\n")]
    counts = collections.Counter(token for sentence in sentences for token in sentence)
    assert list(corpus) == sentences
    vocabulary = corpus.vocabulary
    assert list(zip(vocabulary.keys, vocabulary.counts, strict=True)) == counts.most_common()


@pytest.mark.parametrize(
    ("text", "options", "tokens"),
    [
        ("Hi, you.", {}, ["Hi,", "you."]),
        ("a\xa0b c\u3000d\x85e\u2028f", {}, ["a\xa0b", "c\u3000d\x85e\u2028f"]),
        ("a\tb\rc\vd\fe", {}, list("abcde")),
        ("ÉCOLE ΟΔΟΣ Straße", {"lowercase": True}, ["école", "οδος", "straße"]),
        (
            "“it's” $3.5",
            {"split_punctuation": True},
            ["“", "it", "'", "s", "”", "$", "3", ".", "5"],
        ),
        ("new_york中。😀", {"split_punctuation": True}, ["new_york中", "。", "😀"]),
    ],
)
def test_examples(text, options, tokens):
    assert list(Corpus.from_tokens([text], **options)) == [tokens]


@given(texts, options)
def test_split_matches_the_definition(text, options):
    assert TokenizerSettings(**options)._make_tokenizer().tokenize(text) == reference_tokens(
        text, **options
    )


@pytest.mark.filterwarnings("ignore:.*ends its lines in CR alone")
@given(text=texts, options=options, block_bytes=st.integers(1, 70))
def test_a_file_reads_alike_wherever_blocks_end(tmp_path_factory, text, options, block_bytes):
    assume(reference_tokens(text))
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes(text.encode())
    with mock.patch.object(_files, "BLOCK_BYTES", block_bytes):
        assert_is_corpus_of(Corpus.from_text(path, **options), text, **options)


@pytest.mark.parametrize("options", [{}, {"lowercase": True, "split_punctuation": True}])
def test_any_thread_count_gives_the_same_corpus(write, options):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("aAbé中😀."), n)) for n in random.integers(1, 25, 5000)]
    gaps = [" ", " ", " ", "\r\n", "\n\n"]
    text = "".join(words[n % len(words)] + gaps[n % 7 % 5] for n in random.zipf(1.1, 50_000))
    path = write("a.txt", text)
    assert path.stat().st_size > _files.BLOCK_BYTES
    first = Corpus.from_text(path, threads=1, **options)
    assert_is_corpus_of(first, text, **options)
    for threads in (2, 3, 16):
        other = Corpus.from_text(path, threads=threads, **options)
        assert other.vocabulary.keys == first.vocabulary.keys
        np.testing.assert_array_equal(other.vocabulary.counts, first.vocabulary.counts)
        np.testing.assert_array_equal(other.ids, first.ids)
        np.testing.assert_array_equal(other.offsets, first.offsets)


def test_a_token_longer_than_a_block(write):
    long = "é" * _files.BLOCK_BYTES
    corpus = Corpus.from_text(write("a.txt", f"a {long} b {long}"), threads=4)
    assert corpus.vocabulary.keys == [long, "a", "b"]
    assert corpus.ids.tolist() == [1, 0, 2, 0]
