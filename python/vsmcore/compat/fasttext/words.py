"""A fastText model's dictionary, and the vectors that it gives to words."""

import itertools
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._cpu import LinearWordVectors
from vsmcore._errors import SettingError
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.parallel import slices_of
from vsmcore.compat.fasttext.lines import as_bytes
from vsmcore.sentences.linear import scoring
from vsmcore.sentences.linear.rows import stored_rows
from vsmcore.text import Tokenizer
from vsmcore.text.keys import Keys
from vsmcore.vectors import Vectors
from vsmcore.vectors.fasttext import END_OF_LINE, FastTextFile
from vsmcore.vectors.fasttext.word_vectors import spellings_of
from vsmcore.vectors.measures import unit_rows

BOW = "<"
EOW = ">"

_WORDS_PER_BLOCK = 1 << 12  # Ctrl-C is noticed between blocks.

Floats = NDArray[np.float32]


class Words:
    def __init__(self, file: FastTextFile) -> None:
        self._file = file
        self._n_words = len(file.dictionary.words)

    @cached_property
    def ids(self) -> dict[str, int]:
        """Of the words, and after them of the labels."""
        dictionary = self._file.dictionary
        return dict(zip(itertools.chain(dictionary.words, dictionary.labels), itertools.count()))

    def __contains__(self, word: str) -> bool:
        return self.ids.get(word, self._n_words) < self._n_words

    def parts_of(self, word: str) -> list[tuple[str, int | None]]:
        """The word if it is known, and its character n-grams, each with its row unless pruned."""
        parts: list[tuple[str, int | None]] = [(word, self.ids[word])] if word in self else []
        if (hashing := self._file.arguments.hashing) and word != END_OF_LINE:
            ngrams = _ngrams_of(word, hashing.shortest, hashing.longest)
            buckets = hashing.buckets_of(spellings_of([word])).ids.tolist()
            parts += zip(ngrams, map(self._row_of_bucket, buckets), strict=False)
        return parts

    def row_of_subword(self, subword: str) -> int:
        """As if no bucket were pruned."""
        if not (n_buckets := self._file.arguments.n_buckets):
            raise SettingError("this model has no subwords")
        return self._n_words + hash_of(as_bytes(subword)) % n_buckets

    def vector(self, word: str) -> Floats:
        return self._native.vector(as_bytes(word))

    def vectors(self, words: Sequence[str]) -> Floats:
        vectors = np.empty((len(words), self._file.arguments.dim), np.float32)
        for block in slices_of(len(words), _WORDS_PER_BLOCK):
            vectors[block] = self._native.vectors(tuple(map(as_bytes, words[block])))
        return vectors

    def mean_direction(self, line: bytes) -> Floats:
        """The mean of its words' unit vectors."""
        return self._native.mean_direction(tuple(line.split()))

    def nearest(self, query: Floats, k: int, banned: Collection[str]) -> list[tuple[float, str]]:
        words = self._file.dictionary.words
        found = self._searchable.nearest(query, k + len(banned))
        return [(cosine, words[row]) for row, cosine in found if words[row] not in banned][:k]

    def analogies(self, a: str, b: str, c: str, k: int) -> list[tuple[float, str]]:
        """The words nearest to a - b + c."""
        first, second, third = unit_rows(self.vectors([a, b, c]))
        return self.nearest(first - second + third, k, {a, b, c})

    @cached_property
    def _native(self) -> LinearWordVectors:
        rows = scoring._native_rows(stored_rows(self._file).table, simd_level())
        return LinearWordVectors(scoring._features_of(self._file, Tokenizer()), rows)

    @cached_property
    def _searchable(self) -> Vectors:
        rows = Keys.of_integers(np.arange(self._n_words))
        return Vectors._of(rows, self.vectors(self._file.dictionary.words))

    def _row_of_bucket(self, bucket: int) -> int | None:
        position = bucket if self._positions is None else self._positions.get(bucket)
        return None if position is None else self._n_words + position

    @cached_property
    def _positions(self) -> dict[int, int] | None:
        kept = self._file.dictionary.kept_buckets
        return None if kept is None else dict(kept.tolist())


def hash_of(spelling: bytes) -> int:
    fnv = 2166136261
    for byte in memoryview(spelling).cast("b"):  # Signed, as fastText hashes them.
        fnv = (fnv ^ byte) * 16777619 % 2**32
    return fnv


def _ngrams_of(word: str, shortest: int, longest: int) -> list[str]:
    """In the order of their buckets. BOW or EOW alone is no n-gram."""
    marked = BOW + word + EOW
    return [
        marked[start : start + length]
        for start in range(len(marked))
        for length in range(shortest, min(longest, len(marked) - start) + 1)
        if length > 1 or 0 < start < len(marked) - 1
    ]
