"""Word vectors that are sums of rows: a word's own, and those of its character n-grams."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged
from vsmcore.backend import Array, Device, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.backend.parallel import runs_of
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Initializer, Parameters
from vsmcore.nn.tables import EmbeddingTable, SummedEmbeddingTable
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Keys
from vsmcore.text.reading import TextData
from vsmcore.text.word_index import OpenLines, WordIndex
from vsmcore.vectors.subwords import after_own_rows

# From words and their numbers of n-grams, to a weight for each.
Weighting = Callable[[Keys, NDArray[np.int64]], NDArray[np.float32]]

_TOKENS_AT_ONCE = 1 << 18


class Lookup(NamedTuple):
    """The vectors that a block of `OpenLines` needs."""

    device: Device
    known: Array
    unseen: Array | None

    def sums(self, lines: Ragged, normalizes: bool = False, out: Array | None = None) -> Array:
        if out is None:
            out = self.device.xp.empty((len(lines), self.known.shape[1]), self.known.dtype)
        bags = Bags.of_all(self.device, lines)
        self.device.run("sum_words", bags, self.known, self.unseen, normalizes, out)
        return out

    def rows(self, ids: NDArray[np.int32]) -> Array:
        return self.sums(Ragged(ids, np.arange(len(ids) + 1, dtype=np.int64)))


class WordTable:
    """The first `n_words` rows are the words' own. Those past the keys are for markers.

    With a `weighting`, each word also has a learned weight, and an unseen word gets that one.
    Such a table ends with a bias: a row that is part of every word.
    """

    def __init__(
        self,
        parameters: Parameters,
        name: str,
        index: WordIndex,
        n_words: int,
        ngrams: Ngrams | None,
        dim: int,
        initial: Initializer,
        weighting: Weighting | None = None,
    ) -> None:
        self.index = index
        self.n_words = n_words
        self.ngrams = ngrams
        self.dim = dim
        self._parameters = parameters
        self._device = parameters.device
        self._weighting = weighting
        self._final_vectors: Array | None = None
        self.words: EmbeddingTable
        if ngrams is None and weighting is None:
            self.words = EmbeddingTable(parameters, name, n_words, dim, initial)
            return
        parts = after_own_rows(self.ngrams_of_words())
        n_rows = n_words + (ngrams.n_rows if ngrams else 0)
        if weighting:
            with_bias = np.insert(parts.ids, parts.offsets[1:], n_rows)
            parts = Ragged.from_lengths(with_bias, parts.lengths + 1)
            n_rows += 1
        self.words = SummedEmbeddingTable(
            parameters, name, parts, n_rows, dim, initial, is_weighted=weighting is not None
        )

    def ngrams_of_words(self) -> Ragged:
        """Numbered from the first row after the words' own."""
        if self.ngrams is None:
            return Ragged(np.zeros(0, np.uint32), np.zeros(self.n_words + 1, np.int64))
        of_keys = self.ngrams.rows_of(self.index.keys)
        n_markers = self.n_words - len(of_keys)
        return Ragged(of_keys.ids, np.pad(of_keys.offsets, (0, n_markers), mode="edge"))

    def vectors(self) -> Array:
        """Of every word. Do not change them."""
        if self._parameters.are_training:
            self._final_vectors = None
            return self.words.values_for(None)
        if self._final_vectors is None:
            self._final_vectors = self.words.values_for(None)
        return self._final_vectors

    def read(
        self, texts: TextData, options: FileOptions | None = None, threads: int = 1
    ) -> list[OpenLines]:
        """An unknown word is kept if it can be made from n-grams, or has a marker's row."""
        blocks = self.index.open_blocks(texts, self.n_words, options, threads)
        if self.ngrams is not None:
            return list(blocks)
        return [OpenLines(self._without_unseen(block.lines), None) for block in blocks]

    def known_words_in(self, texts: TextData, options: FileOptions | None = None) -> Ragged:
        """For training, in which only the vocabulary's words count."""
        blocks = self.index.open_blocks(texts, self.n_words, options, 1)
        return Ragged.concatenate(self._without_unseen(block.lines) for block in blocks)

    def lookup(self, unseen: Keys | None = None) -> Lookup:
        unseen_vectors = self.vectors_of_unseen(unseen) if unseen else None
        return Lookup(self._device, self.vectors(), unseen_vectors)

    def sums_of(self, blocks: list[OpenLines], normalizes: bool = False) -> NDArray[np.float32]:
        """A row for each line, on the host."""
        n_lines = sum(len(block.lines) for block in blocks)
        sums = np.empty((n_lines, self.dim), self.words.learned.value.dtype)
        rest = sums
        for lines, unseen in blocks:
            lookup = self.lookup(unseen)
            for run in runs_of(lines.offsets, _TOKENS_AT_ONCE):
                if self._device.name == "cpu":  # A copy would take as long as the sums do.
                    lookup.sums(lines[run], normalizes, rest[run])
                else:
                    rest[run] = self._device.to_host(lookup.sums(lines[run], normalizes))
            rest = rest[len(lines) :]
        return sums

    def _without_unseen(self, lines: Ragged) -> Ragged:
        is_known = lines.ids < self.n_words
        if is_known.all():
            return lines
        if self.index.unknown < self.n_words:
            return lines.with_ids(np.where(is_known, lines.ids, np.int32(self.index.unknown)))
        return lines.where(is_known)

    def vectors_of_unseen(self, words: Keys) -> Array:
        assert self.ngrams is not None
        device = self._device
        parts = self.ngrams.rows_of(words)
        table = self.words.learned.value[self.n_words :]
        vectors = nn_kernels.sum_rows(device, Bags.of_all(device, parts), table)
        if self._weighting:
            vectors += table[-1:]
            vectors *= device.upload(self._weighting(words, parts.lengths))[:, None]
        return vectors
