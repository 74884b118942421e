"""fastText's .bin model: settings, a dictionary, and a matrix with rows for words and buckets."""

import struct
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.keyed_matrix import KeyedMatrix, first_row_not_finite, without_repeats
from vsmcore.vectors.subwords import Hashing, Subwords, after_own_rows, mean_rows

MAGIC = struct.pack("<i", 793712314)

_VERSIONS = (11, 12)
_SUPERVISED = 3
_END_OF_LINE = b"</s>"  # It has no n-grams.
_AFTER_WORD = 10  # A zero byte, the count and the kind.
# Before version 11 a model began with its settings: dim, the loss and the kind among them, and
# then its dictionary's numbers of entries, words and labels.
_UNVERSIONED_START = struct.Struct("<i20x2i24x3i")


def is_unversioned(head: bytes) -> bool:
    """Whether `head` starts a model of 2016 or early 2017, which has no magic number."""
    if len(head) < _UNVERSIONED_START.size:
        return False
    dim, loss, kind, n_entries, n_words, n_labels = _UNVERSIONED_START.unpack_from(head)
    has_settings = 0 < dim < 2**16 and loss in (1, 2, 3) and kind in (1, 2, 3)
    return bool(has_settings and 0 < n_entries == n_words + n_labels)


class _ByteReader:
    """It holds no more than has arrived, whatever sizes the file claims."""

    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self._held = bytearray()

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._taken(struct.calcsize(layout)))

    def word(self) -> bytes:
        searched = 0
        while (end := self._held.find(0, searched)) < 0:
            searched = len(self._held)
            self._fill(searched + 1)
        return self._taken(end + _AFTER_WORD)[:end]

    def last_floats(self, count: int) -> NDArray[np.float32]:
        self._held = bytearray(self._held)  # A fresh buffer is aligned.
        self._fill(4 * count)
        return np.frombuffer(self._held, np.float32, count)

    def _taken(self, size: int) -> bytes:
        self._fill(size)
        taken = bytes(self._held[:size])
        del self._held[:size]
        return taken

    def _fill(self, size: int) -> None:
        while len(self._held) < size:
            if not (block := next(self._blocks, b"")):
                raise DataError(f"{self._name} is a fastText model that is cut short")
            self._held += block


def read(blocks: Iterator[bytes], name: str, limit: int, encoding: str, errors: str) -> KeyedMatrix:
    source = _ByteReader(blocks, name)
    version, dim, kind, n_buckets, shortest, longest = source.numbers("<4x2i24x4i12x")
    if version not in _VERSIONS:
        raise DataError(f"{name} is a fastText model of version {version}; load its .vec file")
    n_entries, n_words, n_pruned = source.numbers("<2i12xq")
    words = [source.word() for _ in range(n_entries)][:n_words]
    if n_pruned >= 0 or source.numbers("<?")[0]:
        raise DataError(f"{name} is a quantised fastText model; load the .bin that it came from")
    hashing = Hashing(max(shortest, 1), longest, n_buckets)
    has_subwords = longest >= hashing.shortest and (version, kind) != (11, _SUPERVISED)
    is_sound = dim > 0 and n_buckets >= 0 and 0 < n_words == len(set(words))
    if (
        not is_sound
        or source.numbers("<2q") != (n_words + n_buckets, dim)
        or (has_subwords and not hashing.is_valid())
    ):
        raise DataError(f"{name} is a damaged fastText model: its sizes do not agree")
    table = source.last_floats((n_words + n_buckets) * dim).reshape(-1, dim)
    words = words[:limit]
    subwords = None
    if has_subwords:
        table = _without_words_from(len(words), table, n_words)
        _compose(table, words, hashing)
        subwords = Subwords(hashing, None, table[len(words) :])
    if first_row_not_finite(table) is not None:
        raise DataError(f"{name} is a damaged fastText model: it holds NaN or infinity")
    keys = _decoded(words, name, encoding, errors)
    return without_repeats(name, keys, table[: len(words)])._replace(subwords=subwords)


def _without_words_from(
    first: int, table: NDArray[np.float32], n_words: int
) -> NDArray[np.float32]:
    """Moves the earlier words' rows up against those of the buckets, which are not copied."""
    table[n_words - first : n_words] = table[:first]
    return table[n_words - first :]


def _compose(table: NDArray[np.float32], words: list[bytes], hashing: Hashing) -> None:
    """Replaces each word's own row by the mean of it and its n-grams."""
    ends = np.cumsum([len(word) for word in words])
    letters = Keys.of_utf8(np.frombuffer(b"".join(words), np.uint8), ends, Tokenizer())
    parts = hashing.buckets_of(letters)
    has_ngrams = np.array([word != _END_OF_LINE for word in words])
    parts = parts.where(has_ngrams.repeat(np.diff(parts.offsets)))
    with np.errstate(all="ignore"):
        mean_rows(after_own_rows(parts), table, out=table[: len(words)])


def _decoded(words: list[bytes], name: str, encoding: str, errors: str) -> list[str]:
    try:
        return [word.decode(encoding, errors) for word in words]
    except UnicodeError:
        remedy = "--errors replace or errors='replace' loads it anyway"
        raise DataError(f"{name}: a word is not {encoding}; {remedy}") from None
