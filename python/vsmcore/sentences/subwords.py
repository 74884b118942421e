"""Character n-grams, whose vectors are added to a word's own (Bojanowski et al. 2017)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.convolution import Segments
from vsmcore.nn.layers import Backward
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameters, constant
from vsmcore.text.keys import Keys
from vsmcore.vectors.subwords import MOST_BUCKETS, Hashing, mean_rows

_FEWEST_WORDS = 2  # An n-gram of a single word would only repeat that word's own vector.
_MOST_PER_WORD = 100  # Keeps the sum of a very long token in the range of the others.
_ADAGRAD_RATE = 0.01


class Spellings(NamedTuple):
    """Token i of some texts is `words[ids[i]]`, whether or not the model knows that word."""

    ids: NDArray[np.int32]
    words: Keys


class SubwordIndex(Ngrams):
    """A word has each of its n-grams once. No rows are shared, and a file names them otherwise."""

    @classmethod
    def of(cls, words: Keys, shortest: int, longest: int) -> "SubwordIndex | None":
        """None if the words share no n-gram."""
        hashing = Hashing(shortest, longest, MOST_BUCKETS)
        ngrams = _without_repeats(hashing.buckets_of(words))
        buckets, n_words = np.unique(ngrams.ids, return_counts=True)
        shared = buckets[n_words >= _FEWEST_WORDS]
        return cls(hashing, shared) if len(shared) else None

    def rows_of(self, words: Keys) -> Ragged:
        known = _without_repeats(super().rows_of(words))
        places = np.arange(len(known.ids)) - known.offsets[:-1].repeat(known.lengths)
        return known.where(places < _MOST_PER_WORD)

    def contents(self) -> _storage.Contents:
        return {"subwords": self.hashing}, {"subwords.buckets": self.buckets}

    @classmethod
    def inside(cls, stored: _storage.Stored) -> "SubwordIndex | None":
        if "subwords.buckets" not in stored.arrays:
            return None
        hashing = stored.record("subwords", Hashing)
        index = cls(hashing, stored.array("subwords.buckets", np.uint32, None))
        if not (index.is_valid() and index.n_rows):
            raise stored.damaged("its subwords are out of range")
        return index


class ResidentSpellings(NamedTuple):
    """On a device: the ids of `Spellings`, and the rows of each word's n-grams."""

    ids: Array
    rows: Bags
    n_words: int


class SubwordLayer:
    """The rows start at zero, so a pretrained word starts as its pretrained vector."""

    def __init__(self, parameters: Parameters, index: SubwordIndex, dim: int) -> None:
        self._device = parameters.device
        self._index = index
        shape = (index.n_rows, dim)
        self._table = parameters.add(
            "subwords", shape, constant(0), sparse=True, adagrad_rate=_ADAGRAD_RATE
        )

    def sums_on_host(self, words: Keys) -> NDArray[np.float32]:
        rows = self._index.rows_of(words)
        sums = mean_rows(rows, self._device.to_host(self._table.value))
        sums *= rows.lengths[:, None]
        return sums

    def resident(self, spellings: Spellings) -> ResidentSpellings:
        rows = Bags.of_ragged(self._device, self._index.rows_of(spellings.words))
        return ResidentSpellings(self._device.upload(spellings.ids), rows, len(spellings.words))

    def of_runs(
        self, spellings: ResidentSpellings, starts: Array, tokens: Segments
    ) -> tuple[Array, Backward]:
        """The sum for each token of the sentences that begin at `starts`."""
        device = self._device
        table = self._table
        # With vectors of no width, the look-up only gathers the ids.
        ids = device.xp.empty(tokens.n_rows, np.int32)
        no_table = device.xp.empty((spellings.n_words, 0), np.float32)
        no_vectors = device.xp.empty((tokens.n_rows, 0), np.float32)
        sources = tokens.offsets, starts, spellings.ids, no_table, None
        device.run("look_up_words", *sources, None, 0, ids, no_vectors)
        bags = spellings.rows.take(ids)

        def backward(gradient: Array) -> None:
            nn_kernels.spread_rows(device, bags, gradient, table.gradient, table.touched)

        return nn_kernels.sum_rows(device, bags, table.value), backward


def _without_repeats(ngrams: Ragged) -> Ragged:
    is_first = np.zeros(len(ngrams.ids), bool)
    is_first[np.unique(ngrams.with_row_numbers(), return_index=True)[1]] = True
    return ngrams.where(is_first)
