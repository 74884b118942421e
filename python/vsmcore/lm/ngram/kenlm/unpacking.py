"""KenLM's trie keeps an n-gram under its suffix. This turns it into ours, which uses contexts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._errors import SettingError
from vsmcore.lm.ngram.kenlm.file import KenlmFile
from vsmcore.lm.ngram.kenlm.layout import TrieLayout, TrieLevel
from vsmcore.lm.ngram.levels import MISSING, Floats, Level, Rows
from vsmcore.lm.ngram.stores.dead_ends import unmarked
from vsmcore.lm.ngram.workspace import Workspace


class _Reversed(NamedTuple):
    """One order as the file has it. Every array is by record."""

    level: Level  # Its `words` are first words, and its `contexts` are suffixes.
    contexts: Rows  # The record of each n-gram's context.
    rows_as_context: Rows  # Its row in our level, or MISSING if it cannot be a context there.
    rows_as_suffix: Rows


def levels_of_trie(
    file: KenlmFile, layout: TrieLayout, unigrams: Level, space: Workspace
) -> list[Level]:
    """N-grams that no text has, such as <s> <s>, are left out."""
    if max(file.header.counts) >= MISSING:
        raise SettingError(f"{file.name} has too many n-grams of one order to convert")
    levels = [unigrams]
    below = _reversed_unigrams(file)
    pointers = file.array(layout.unigrams)["pointer"][: file.n_ids + 1]
    for stored in layout.levels:
        records = _Records(file, stored, space)
        reversed_level = Level(_checked(pointers, stored.n_ngrams, file), records.first_words())
        if stored.n_ngrams and reversed_level.words.max() >= file.n_ids:
            raise file.damaged("a word is out of range")
        level, below = _turned(records, reversed_level, below, levels, space)
        levels.append(level)
        if stored.backoff_bits:
            pointers = records.pointers()
    return levels


def _reversed_unigrams(file: KenlmFile) -> _Reversed:
    """Our unigram `end` is <s> as a context and </s> as a suffix."""
    end = len(file.ids) - 2
    as_suffix = np.full(file.n_ids, MISSING, np.uint32)
    as_suffix[file.ids] = np.arange(len(file.ids))
    as_context = np.where(as_suffix == end, np.uint32(MISSING), as_suffix)
    if file.start_id:
        as_context[file.start_id] = end
    empty_contexts = np.zeros(file.n_ids, np.uint32)
    return _Reversed(Level.of_unigrams(file.n_ids), empty_contexts, as_context, as_suffix)


def _checked(pointers: NDArray[np.unsignedinteger], size: int, file: KenlmFile) -> Rows:
    if pointers[0] != 0 or pointers[-1] != size or np.any(pointers[:-1] > pointers[1:]):
        raise file.damaged("its pointers are out of order")
    return np.ascontiguousarray(pointers, np.uint32)


def _turned(
    records: "_Records",
    reversed_level: Level,
    below: _Reversed,
    levels: list[Level],
    space: Workspace,
) -> tuple[Level, _Reversed]:
    size = len(reversed_level)
    contexts = space.zeros(size, np.uint32)
    keys = space.zeros(size, np.uint64)  # Our rows of the context and the suffix.

    def link(block: slice) -> None:
        suffixes = reversed_level.contexts(block)
        contexts[block] = below.level.find(below.contexts[suffixes], reversed_level.words[block])
        if np.any(contexts[block] == MISSING):
            raise records.file.damaged("an n-gram's context is missing")
        own_contexts = below.rows_as_context[contexts[block]]
        own_suffixes = below.rows_as_suffix[suffixes]
        own_contexts[own_suffixes == MISSING] = MISSING
        keys[block] = own_contexts.astype(np.uint64) << np.uint64(32) | own_suffixes

    space.for_blocks(size, link)
    # The suffixes of one context's n-grams share a context too, so they sort as last words do.
    order = np.argsort(keys)[: np.count_nonzero(keys < np.uint64(MISSING << 32))]
    keys = space.computed(len(order), np.uint64, lambda block: keys[order[block]])
    if np.any(keys[:-1] == keys[1:]):
        raise records.file.damaged("an n-gram is there twice")
    rows = space.computed(size, np.uint32, lambda _: MISSING)
    rows[order] = np.arange(len(order), dtype=np.uint32)
    level = _level_of(records, order, keys, levels[-1], space)
    return level, _Reversed(reversed_level, contexts, rows, rows)


def _level_of(
    records: "_Records",
    order: NDArray[np.intp],
    keys: NDArray[np.uint64],
    below: Level,
    space: Workspace,
) -> Level:
    def starts_in(block: slice) -> ArrayLike:
        return np.searchsorted(
            keys, np.arange(block.start, block.stop, dtype=np.uint64) << np.uint64(32)
        )

    size = len(order)
    suffixes = space.computed(size, np.uint32, lambda block: keys[block].astype(np.uint32))
    level = Level(
        space.computed(len(below) + 1, np.uint32, starts_in),
        space.computed(size, np.uint32, lambda block: below.words[suffixes[block]]),
        suffixes,
        space.computed(size, np.float32, lambda block: records.probabilities(order[block])),
    )
    if records.stored.backoff_bits:
        level.backoffs = space.computed(
            size, np.float32, lambda block: records.backoffs(order[block])
        )
    return level


class _Records:
    """The fields of one order's records."""

    def __init__(self, file: KenlmFile, stored: TrieLevel, space: Workspace) -> None:
        self.file = file
        self.stored = stored
        self._space = space
        data = file.bytes_of(stored.records)
        self._windows: NDArray[np.uint64] = np.ndarray(len(data) - 7, np.uint64, data, strides=1)
        self._pointer_at = stored.word_bits + stored.probability_bits + stored.backoff_bits
        self._is_quantized = file.header.structure.is_quantized

    def first_words(self) -> Rows:
        def words_in(block: slice) -> Rows:
            return self._field(np.arange(block.start, block.stop), 0, self.stored.word_bits)

        return self._space.computed(self.stored.n_ngrams, np.uint32, words_in)

    def pointers(self) -> Rows:
        width = self.stored.pointer_bits
        firsts = np.array(self.file.array(self.stored.pointer_array)[1:], np.int64)

        def pointers_in(block: slice) -> ArrayLike:
            records = np.arange(block.start, block.stop)
            high_bits = np.searchsorted(firsts, records, "right")
            return high_bits << width | self._field(records, self._pointer_at, width)

        return self._space.computed(self.stored.n_ngrams + 1, np.uint32, pointers_in)

    def probabilities(self, records: NDArray[np.intp]) -> Floats:
        stored = self.stored
        if self._is_quantized:
            codes = self._field(
                records, stored.word_bits + stored.backoff_bits, stored.probability_bits
            )
            return self._checked(self.file.array(stored.probability_codebook)[codes])
        magnitudes = self._field(records, stored.word_bits, stored.probability_bits)
        return -self._checked(magnitudes.view(np.float32))

    def backoffs(self, records: NDArray[np.intp]) -> Floats:
        stored = self.stored
        if self._is_quantized:
            codes = self._field(records, stored.word_bits, stored.backoff_bits)
            return unmarked(self._checked(self.file.array(stored.backoff_codebook)[codes]))
        bits = self._field(records, stored.word_bits + stored.probability_bits, stored.backoff_bits)
        return unmarked(self._checked(bits.view(np.float32)))

    def _field(self, records: NDArray[np.intp], offset: int, width: int) -> Rows:
        bits = records * (self._pointer_at + self.stored.pointer_bits) + offset
        values = self._windows[bits >> 3] >> (bits & 7).astype(np.uint64)
        return np.asarray(values & np.uint64((1 << width) - 1), np.uint32)

    def _checked(self, values: Floats) -> Floats:
        if np.isnan(values).any():
            raise self.file.damaged("a value is not a number")
        return values
