"""The kinds of context. Each turns a corpus into chunks for the native counter."""

import abc
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import thin_text
from vsmcore.backend.parallel import slices_of
from vsmcore.text import Corpus
from vsmcore.text.keys import Keys
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.words.counting.settings import ContextSettings
from vsmcore.words.spec import keep_probabilities

BREAK = -1
_HARMONIC_UNIT = math.lcm(*range(1, 17))


class Chunk(NamedTuple):
    """See RowCounter in csrc/counts/row_counter.h."""

    words: NDArray[np.int32]
    contexts: NDArray[np.int32]
    n_old: int = 0


class TokenSpans(NamedTuple):
    """Runs of tokens, from `starts` up to `ends`, each within a sentence."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


Cooccurrences = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]  # Spans, columns, counts.


class Contexts(abc.ABC):
    n_columns: int
    keys: Keys  # Their names.
    weights: tuple[int, ...] = ()  # By distance, in multiples of 1 / unit.
    unit = 1
    right_shift = 0  # Added to the column of a context on the right.
    most_tokens = 1 << 22  # In a chunk.

    def __init__(self, corpus: Corpus) -> None:
        checked_ids(corpus.ids, len(corpus._all_words))
        self.corpus = corpus
        self.n_words = len(corpus.vocabulary)

    @abc.abstractmethod
    def chunks(self, size: int) -> Iterator[Chunk]:
        """Each is made from `size` tokens."""

    @abc.abstractmethod
    def around(self, spans: TokenSpans) -> Cooccurrences:
        """The contexts of those spans, as if each were one word."""

    def sentences_at(self, places: NDArray[Any]) -> NDArray[np.intp]:
        return np.searchsorted(self.corpus.offsets, places, "right") - 1

    def without_rare(self, ids: NDArray[np.int32]) -> NDArray[np.int32]:
        return np.where(ids < self.n_words, ids, np.int32(BREAK))


class Windows(Contexts):
    """As in word2vec, rare and subsampled words are dropped before windows are formed."""

    most_tokens = 1 << 27

    def __init__(
        self, corpus: Corpus, settings: ContextSettings, seed: int, first_token: int = 0
    ) -> None:
        """`first_token` is the offset of a shard, which is then subsampled as the whole is."""
        super().__init__(corpus)
        self._first_token = first_token
        self._seed = seed
        self.keys = corpus.vocabulary._keys
        self.unit, self.weights = _unit_and_weights(settings.window_weights, settings._window_size)
        chances = keep_probabilities(corpus.vocabulary.counts, settings.sample)
        self._chances = (chances * 2**32).astype(np.int64)
        if settings.directional:
            words = corpus.vocabulary.keys
            self.right_shift = self.n_words
            self.keys = Keys.of([f"{word}{side}" for side in "<>" for word in words], Tokenizer())
        self.n_columns = len(self.keys)

    def chunks(self, size: int) -> Iterator[Chunk]:
        old = np.zeros(0, np.int32)
        for part in slices_of(self.corpus.n_tokens, size):
            first, end = np.searchsorted(self.corpus.offsets, [part.start, part.stop])
            text = self._subsampled(part, self.corpus.offsets[first:end])
            text = np.concatenate([old, text]) if len(old) else text
            yield Chunk(text, text, len(old))
            old = text[-len(self.weights) :].copy()

    def around(self, spans: TokenSpans) -> Cooccurrences:
        sentences = self.sentences_at(spans.starts)
        offsets = self.corpus.offsets
        part = slice(int(offsets[sentences.min()]), int(offsets[sentences.max() + 1]))
        # Breaks at every bound show where each falls among the words that stay.
        bounds = [offsets[sentences], spans.starts, spans.ends, offsets[sentences + 1]]
        marks, places = np.unique(np.concatenate(bounds), return_inverse=True)
        text = self._subsampled(part, marks)
        kept = text[text != BREAK]
        breaks = np.flatnonzero(text == BREAK)
        n_kept_before = np.append(breaks - np.arange(len(breaks)), len(kept))
        first, start, end, last = n_kept_before[places].reshape(4, -1)
        found: list[Cooccurrences] = [(first[:0],) * 3]
        for distance, weight in enumerate(self.weights[: (last - first).max()], 1):
            for at, shift in [(start - distance, 0), (end + distance - 1, self.right_shift)]:
                inside = np.flatnonzero((first <= at) & (at < last))
                counts = np.full(len(inside), weight / self.unit)
                found.append((inside, kept[at[inside]] + shift, counts))
        numbers, columns, counts = map(np.concatenate, zip(*found, strict=True))
        return numbers, columns, counts

    def _subsampled(self, part: slice, breaks: NDArray[np.int64]) -> NDArray[np.int32]:
        places = part.start + self._first_token, breaks + self._first_token
        return thin_text(self.corpus.ids[part], *places, self._chances, self._seed)


def _unit_and_weights(kind: str, window: int) -> tuple[int, tuple[int, ...]]:
    """The weight of each distance from 1, as an integer to be divided by the unit."""
    if kind == "flat":
        return 1, (1,) * window
    if kind == "linear":
        return window, tuple(range(window, 0, -1))
    return _HARMONIC_UNIT, tuple(round(_HARMONIC_UNIT / d) for d in range(1, window + 1))


class Documents(Contexts):
    """A line is a document, and is known by its number from 1."""

    def __init__(self, corpus: Corpus, first: int = 0, n_lines: int | None = None) -> None:
        """The corpus may be the lines from `first` on of a larger one."""
        super().__init__(corpus)
        self._first = first
        self.n_columns = n_lines or len(corpus)
        self.keys = Keys.of_integers(np.arange(1, self.n_columns + 1, dtype=np.int64))

    def chunks(self, size: int) -> Iterator[Chunk]:
        for part in slices_of(self.corpus.n_tokens, size):
            lines = self._first + self.sentences_at(np.arange(part.start, part.stop))
            yield Chunk(self.without_rare(self.corpus.ids[part]), lines.astype(np.int32))

    def around(self, spans: TokenSpans) -> Cooccurrences:
        size = len(spans.starts)
        return np.arange(size), self.sentences_at(spans.starts), np.ones(size)
