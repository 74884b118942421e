"""The vectors of gensim's FastText."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore.compat.gensim.embeddings.saving import mapped_or_copied
from vsmcore.compat.gensim.embeddings.table import Floats, unit, with_random_rows
from vsmcore.compat.gensim.embeddings.trees import as_objects
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.text.keys import Key, Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors
from vsmcore.vectors.subwords import Hashing, Subwords, mean_rows


class FastTextKeyedVectors(KeyedVectors):
    """Any word has a vector: the mean of its n-grams' rows and, if it is a key, of its own.

    After changing `vectors_vocab` or `vectors_ngrams`, call `adjust_vectors`.
    """

    _saved_as = "FastTextKeyedVectors"

    def __init__(
        self,
        vector_size: int,
        min_n: int,
        max_n: int,
        bucket: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n = min_n
        self.max_n = max_n
        self.bucket = bucket
        self.compatible_hash = True
        self.vectors_vocab: NDArray[Any] = np.zeros(self.vectors.shape, np.float32)
        self.vectors_ngrams: NDArray[Any] = np.zeros((0, self.vector_size), np.float32)
        self.vectors_vocab_lockf = np.ones(1, np.float32)
        self.vectors_ngrams_lockf = np.ones(1, np.float32)

    def _start_with_defaults(self) -> None:
        FastTextKeyedVectors.__init__(self, 0, 0, 0, 0)

    @property
    def _hashing(self) -> Hashing | None:
        hashing = Hashing(max(self.min_n, 1), self.max_n, self.bucket)
        if not self.bucket or hashing.longest < hashing.shortest:
            return None
        if not hashing.is_valid():
            raise SettingError("max_n or bucket is out of range")
        return hashing

    @property
    def _subwords(self) -> Subwords | None:
        if not (hashing := self._hashing) or not len(self.vectors_ngrams):
            return None
        if self.vectors_ngrams.shape != (shape := (self.bucket, self.vector_size)):
            raise DataError(f"vectors_ngrams needs the shape {shape}")
        return Subwords(hashing, None, np.ascontiguousarray(self.vectors_ngrams, np.float32))

    def _buckets_of(self, words: list[Key]) -> Ragged:
        if not (hashing := self._hashing):
            return Ragged.from_lengths(np.zeros(0, np.uint32), [0] * len(words))
        return hashing.buckets_of(Keys.of(map(str, words), Tokenizer()))

    @property
    def buckets_word(self) -> list[NDArray[np.uint32]]:
        """The rows of `vectors_ngrams` for each key."""
        return list(as_objects(self._buckets_of(self.index_to_key)))

    def recalc_char_ngram_buckets(self) -> None:
        """Does nothing, since `buckets_word` is always up to date."""

    def __contains__(self, word: Key) -> bool:
        return self.has_index_for(word) or (isinstance(word, str) and self._subwords is not None)

    def get_vector(self, word: Key, norm: bool = False) -> Floats:
        """A word too short to have an n-gram gets zeros."""
        if self.has_index_for(word) or word not in self:
            return super().get_vector(word, norm)
        rows = self.vectors_ngrams[self._buckets_of([word]).ids]
        vector = rows.sum(axis=0, dtype=np.float32) / np.float32(max(len(rows), 1))
        return unit(vector) if norm else vector

    def _vectors_of(self, keys: Iterable[Key]) -> Floats:
        return np.array([self.get_vector(key) for key in keys]).reshape(-1, self.vector_size)

    def get_sentence_vector(self, sentence: list[Key]) -> Floats:
        """The mean of its words' unit vectors."""
        return self.get_mean_vector(sentence)

    def resize_vectors(self, seed: int | None = 0) -> None:
        """Gives each key and each bucket that has no row yet a small random vector."""
        dim = self.vector_size
        self.vectors_vocab = with_random_rows(self.vectors_vocab, (len(self), dim), seed)
        other_seed = None if seed is None else [seed, 1]
        self.vectors_ngrams = with_random_rows(self.vectors_ngrams, (self.bucket, dim), other_seed)
        self.allocate_vecattrs()
        self.adjust_vectors()

    def adjust_vectors(self) -> None:
        """Works out `vectors` from `vectors_vocab` and `vectors_ngrams`."""
        if self.vectors_vocab.shape != (shape := (len(self), self.vector_size)):
            raise DataError(f"vectors_vocab needs the shape {shape}")
        if not (subwords := self._subwords) or not len(self):
            self.vectors = self.vectors_vocab.copy()
            return
        _storage.verify_array(subwords.matrix)
        parts = self._buckets_of(self.index_to_key)
        sizes = parts.lengths[:, None].astype(np.float32)
        vectors = mean_rows(parts, subwords.matrix)
        vectors *= sizes
        vectors += self.vectors_vocab
        vectors /= sizes + 1
        self.vectors = vectors

    def _reorder_rows(self, order: NDArray[np.int64]) -> None:
        super()._reorder_rows(order)
        if len(self.vectors_vocab) == len(order):
            self.vectors_vocab = self.vectors_vocab[order]

    def to_vectors(self) -> Vectors:
        """A copy with vsmcore's own interface, and with the n-grams."""
        keyed = super().to_vectors()._keyed_matrix()
        if subwords := self._subwords:
            matrix = subwords.matrix.astype(keyed.matrix.dtype)
            keyed = keyed._replace(subwords=Subwords(subwords.hashing, None, matrix))
        return Vectors._of(*keyed)

    def _contents(self) -> tuple[str, _storage.Contents]:
        kind, (records, arrays) = super()._contents()
        arrays["gensim.own"] = np.asarray(self.vectors_vocab, np.float32)
        if subwords := self._subwords:
            records["subwords"] = subwords.hashing
            arrays["subwords.vectors"] = subwords.matrix.astype(arrays["vectors"].dtype, copy=False)
        return kind, (records, arrays)

    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        self._start_with_defaults()
        super()._restore(stored, is_mapped)
        own = stored.mapped_array("gensim.own", np.float32, None, self.vector_size)
        self.vectors_vocab = mapped_or_copied(own, is_mapped)
        self.vectors_ngrams = np.zeros((0, self.vector_size), np.float32)
        if not all(isinstance(size, int) for size in (self.min_n, self.max_n, self.bucket)):
            raise stored.damaged("its subwords are out of range")
        if subwords := Subwords.inside(stored, stored.arrays["vectors"]):
            if subwords.hashing != self._hashing or subwords.buckets is not None:
                raise stored.damaged("its subwords are out of range")
            self.vectors_ngrams = mapped_or_copied(subwords.matrix, is_mapped)
