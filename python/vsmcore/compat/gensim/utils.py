"""The parts of `gensim.utils` that programs use around word vectors."""

import contextlib
import heapq
import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore._files import PathLike

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "any2unicode",
    "any2utf8",
    "chunkize_serial",
    "deaccent",
    "effective_n_jobs",
    "file_or_filename",
    "grouper",
    "keep_vocab_item",
    "merge_counts",
    "open",
    "open_file",
    "prune_vocab",
    "save_as_line_sentence",
    "simple_preprocess",
    "simple_tokenize",
    "to_unicode",
    "to_utf8",
    "tokenize",
    "trim_vocab_by_freq",
]

# What a `trim_rule` answers: leave it to `min_count`, drop the word, or keep it.
RULE_DEFAULT = 0
RULE_DISCARD = 1
RULE_KEEP = 2

Word = TypeVar("Word")
TrimRule = Callable[[Any, int, int], int | None]  # Given a word, its count and `min_count`.

_LETTERS = re.compile(r"[^\W\d]+")  # Underscores count as letters.


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """Decodes bytes, and returns a string as it is."""
    return text if isinstance(text, str) else str(text, encoding, errors)


def to_utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    """The UTF-8 form of a string, or of bytes that are in `encoding`."""
    return to_unicode(text, encoding, errors).encode()


any2unicode = to_unicode
any2utf8 = to_utf8


def deaccent(text: str | bytes) -> str:
    """Without accents and other nonspacing marks."""
    text = to_unicode(text)
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)
    for character in set(decomposed):
        if unicodedata.category(character) == "Mn":
            decomposed = decomposed.replace(character, "")
    return unicodedata.normalize("NFC", decomposed)


def simple_tokenize(text: str) -> Iterator[str]:
    """Each run of letters."""
    yield from _LETTERS.findall(text)


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """Each run of letters. `lowercase`, `to_lower` and `lower` mean the same."""
    text = to_unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        text = text.lower()
    return simple_tokenize(deaccent(text) if deacc else text)


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """The runs of letters, in lower case, that have an allowed length and no leading `_`."""
    text = to_unicode(doc, errors="ignore").lower()
    words = _LETTERS.findall(deaccent(text) if deacc else text)
    return [word for word in words if min_len <= len(word) <= max_len and word[0] != "_"]


def keep_vocab_item(
    word: object, count: int, min_count: int, trim_rule: TrimRule | None = None
) -> bool:
    """Whether a word stays in the vocabulary. The rule, if it has an opinion, beats the count."""
    verdict = RULE_DEFAULT if trim_rule is None else trim_rule(word, count, min_count)
    if verdict in (RULE_KEEP, RULE_DISCARD):
        return verdict == RULE_KEEP
    return count >= min_count


def prune_vocab(
    vocab: MutableMapping[Word, int], min_reduce: int, trim_rule: TrimRule | None = None
) -> int:
    """Deletes the words counted less than `min_reduce` times. Returns the sum of their counts."""
    dropped = [
        word
        for word, count in vocab.items()
        if not keep_vocab_item(word, count, min_reduce, trim_rule)
    ]
    return sum(map(vocab.pop, dropped))


def trim_vocab_by_freq(
    vocab: MutableMapping[Word, int], topk: int, trim_rule: TrimRule | None = None
) -> None:
    """Keeps the `topk` most frequent words, and any that tie with the last of them."""
    if topk < len(vocab):
        prune_vocab(vocab, heapq.nlargest(topk, vocab.values())[-1], trim_rule)


def merge_counts(dict1: dict[Word, int], dict2: dict[Word, int]) -> dict[Word, int]:
    """Adds the second's counts to the first, and returns the first."""
    for word, count in dict2.items():
        dict1[word] = dict1.get(word, 0) + count
    return dict1


def open(uri: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    """`smart_open.open`, which opens compressed and remote files."""
    import smart_open

    return smart_open.open(uri, mode, *args, **kwargs)


def file_or_filename(input: PathLike | IO[Any]) -> Any:
    """A named file opened for reading bytes, or an open one moved to its start."""
    if isinstance(input, str | os.PathLike):
        return open(input, "rb")
    input.seek(0)
    return input


@contextlib.contextmanager
def open_file(input: PathLike | IO[Any]) -> Iterator[Any]:
    """As `file_or_filename`. Only a file that was opened here is closed afterwards."""
    file = file_or_filename(input)
    with contextlib.nullcontext() if file is input else file:
        yield file


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathLike) -> None:
    """Writes a sentence a line, as `corpus_file` and `LineSentence` read them."""
    with _files.write_whole(filename) as stream:
        for sentence in corpus:
            stream.write(" ".join(sentence).encode() + b"\n")


def chunkize_serial(
    iterable: Iterable[Any], chunksize: int, as_numpy: bool = False, dtype: DTypeLike = np.float32
) -> Iterator[list[Any]]:
    """Lists of `chunksize` items, and a last one of what remains."""
    items = (np.array(item, dtype) for item in iterable) if as_numpy else iter(iterable)
    # No name holds a chunk, so the caller can free it before the next is read.
    yield from iter(lambda: list(itertools.islice(items, int(chunksize))), [])


grouper = chunkize_serial


def call_on_class_only(*args: object, **kwargs: object) -> None:
    """The `load` of an instance. gensim's pickles name it, so it has to be in this module."""
    raise AttributeError("load returns a new model; call it on the class")


def effective_n_jobs(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one job, -1 is one for each core, and -2 is one fewer."""
    if n_jobs is None:
        return 1
    if n_jobs == 0:
        raise SettingError("n_jobs cannot be 0; -1 uses all cores")
    return n_jobs if n_jobs > 0 else max(1, (os.cpu_count() or 1) + n_jobs + 1)
