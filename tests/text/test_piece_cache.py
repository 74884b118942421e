"""Pieces that are remembered by word are the library's own, ties included."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.hardening.test_forks import assert_true_in_a_child
from vsmcore import Tokenizer
from vsmcore.text import piece_cache, subword_models
from vsmcore.text.keys import Keys
from vsmcore.text.word_index import WordIndex

sentencepiece = pytest.importorskip("sentencepiece")

WORDS = ["The", "the", "cat", "cats", "sat", "sitting", "mat,", "café", "z"]
WORDS += [first + "zz" + last for first in "acst" for last in "acst"]
WORDS += ["zz", "c-zz", "a,zz,"] * 2
# Ties; unknown characters; and what the normalisers drop, change or turn into spaces.
ODD = ["zzz", "zzzzz", "zzzzzzz", "中文", "c中", "\x01", "\0", "\t", "\v", "\xa0", "\ufb01"]
ODD += ["\xa8", "\u0301", "\u200b", "\ufeff", "\r", "", "<br>", "😀", "Σ"]

CACHED = {
    "unigram": {},
    "bpe": {"model_type": "bpe"},
    "bytes": {"byte_fallback": True, "vocab_size": 300},
    "bpe with bytes": {"model_type": "bpe", "byte_fallback": True, "vocab_size": 300},
    "symbols": {"user_defined_symbols": ["<br>", "s", "cz"], "control_symbols": ["at"]},
    "identity": {"normalization_rule_name": "identity"},
    "case folding": {"normalization_rule_name": "nfkc_cf"},
}
NOT_CACHED = {
    "across spaces": {"split_by_whitespace": False, "model_type": "bpe", "vocab_size": 90},
    "no prefix": {"add_dummy_prefix": False},
    "all spaces": {"remove_extra_whitespaces": False},
    "suffix": {"treat_whitespace_as_suffix": True},
    "characters": {"model_type": "char"},
}


def trained(folder, **options):
    lines = map(" ".join, np.random.default_rng(0).choice(WORDS, (300, 6)))
    model = io.BytesIO()
    options = {"vocab_size": 40, "hard_vocab_limit": False, "num_threads": 1} | options
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, minloglevel=2, **options
    )
    (folder / "en.model").write_bytes(model.getvalue())
    subword_models.open_model.cache_clear()
    return folder / "en.model"


def random_lines(count, length, seed=1):
    random = np.random.default_rng(seed)
    choices = [*WORDS, *ODD, *[" "] * 40]
    rows = random.integers(len(choices), size=(count, length))
    return ["".join(choices[number] for number in row) for row in rows]


def assert_ids_are_those_of_tokens(tokenizer, lines):
    expected = [tokenizer.tokenize(line) for line in lines]
    keys = sorted({token for tokens in expected for token in tokens})
    index = WordIndex(Keys.of(keys, tokenizer), len(keys))
    [found] = index.blocks_of_lines("\n".join(lines) + "\n")
    assert found.lengths.tolist() == list(map(len, expected))
    assert [keys[row] for row in found.ids] == [token for tokens in expected for token in tokens]


def skip_unless_unigrams_are_cached():
    if sentencepiece.__version__ in ("0.2.0", "0.2.1"):
        pytest.skip("this version of SentencePiece rounds in another way")


@pytest.mark.parametrize("name", [*CACHED, *NOT_CACHED])
def test_every_kind_of_model_gives_the_librarys_pieces(tmp_path, name):
    tokenizer = Tokenizer.load(trained(tmp_path, **(CACHED | NOT_CACHED)[name]))
    # The longest lines take the sum of the scores past where the library starts it again.
    for count, length in [(300, 3), (30, 200), (2, 30_000)]:
        assert_ids_are_those_of_tokens(tokenizer, random_lines(count, length))
    if "bpe" not in name:
        skip_unless_unigrams_are_cached()
    assert (tokenizer._cached_pieces("a\n") is not None) == (name in CACHED)


def test_a_tie_is_broken_by_what_comes_before_it(tmp_path):
    skip_unless_unigrams_are_cached()
    tokenizer = Tokenizer.load(trained(tmp_path))
    lines = ["cat " * count + "czzzzzzz" for count in range(200)]
    assert len({tuple(tokenizer.tokenize(line)[-4:]) for line in lines}) > 1
    assert_ids_are_those_of_tokens(tokenizer, lines)


@pytest.mark.parametrize("lines", [["cat\u2581 sat\u2581"], ["<s> cat </s>", "cat <s>"]])
def test_space_marks_and_markers_in_the_text(tmp_path, lines):
    tokenizer = Tokenizer.load(trained(tmp_path, normalization_rule_name="identity"))
    assert_ids_are_those_of_tokens(tokenizer, lines)


def test_long_lines_case_and_normal_forms(tmp_path, monkeypatch):
    monkeypatch.setattr(subword_models, "LONGEST_PART", 20)
    path = trained(tmp_path, normalization_rule_name="identity")
    tokenizer = Tokenizer.load(path, lowercase=True, normalize="nfkd")
    assert_ids_are_those_of_tokens(tokenizer, random_lines(100, 30))


def test_threads_share_a_cache_that_fills_up(tmp_path, monkeypatch):
    monkeypatch.setattr(piece_cache, "MOST_BYTES", 20_000)
    tokenizer = Tokenizer.load(trained(tmp_path, model_type="bpe"))
    batches = [random_lines(20, 40, seed) for seed in range(30)]
    expected = [
        [token for line in lines for token in tokenizer.tokenize(line)] for lines in batches
    ]
    keys = sorted(set().union(*expected))
    index = WordIndex(Keys.of(keys, tokenizer), len(keys))
    first_cache = tokenizer._cached_pieces("a\n").cache

    def tokens_of(lines):
        return [keys[row] for block in index.blocks_of_lines("\n".join(lines)) for row in block.ids]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokens_of, batches)) == expected
    assert tokenizer._cached_pieces("a\n").cache is not first_cache


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_a_cache_whose_locks_nobody_holds(tmp_path):
    tokenizer = Tokenizer.load(trained(tmp_path, model_type="bpe"))
    parents = tokenizer._cached_pieces("cat\n")

    def is_new_and_right():
        own = tokenizer._cached_pieces("cat\n")
        return own.cache is not parents.cache and own.ids.ids.tolist() == parents.ids.ids.tolist()

    assert_true_in_a_child(is_new_and_right)
    assert tokenizer._cached_pieces("cat\n").cache is parents.cache
