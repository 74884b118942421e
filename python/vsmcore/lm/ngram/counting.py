"""Counting the n-grams of every order, with one sort of the text's suffixes."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import fill_levels, index_places, link_places, sort_places
from vsmcore._errors import DataError
from vsmcore.backend.parallel import do_in_parallel, in_parallel, runs_of
from vsmcore.lm.ngram.levels import Level, link_suffixes
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text.streams import TrainingText, checked_ids, first_places

MOST_NGRAMS = 2**31  # Of one order. A row, and a hash table's slot, has 32 bits.
NEVER = 2**63 - 1  # The first place of a word that does not occur.
_RECORD_BYTES = 16
_MOST_INDEXED = 2**32  # Places. csrc/ngram/linking.h numbers them in 32 bits,
_GROUP = 32  # and in groups of this size.
_MOST_SCANS = 256  # Each part of the sort scans the whole text for its words.


class Counted(NamedTuple):
    levels: list[Level]
    counts: list[NDArray[np.int64]]
    last_rows: list[int]  # See `_last_rows`.


class _SortedPlaces(NamedTuple):
    entries: NDArray[np.uint64]  # See csrc/ngram/sorting.h.
    parts: list[slice]  # Of the entries.
    firsts: NDArray[np.int64]  # For each part, the row of its first n-gram of each order.


def count_ngrams(
    sentences: TrainingText, n_words: int, order: int, space: Workspace, keeps_blank: bool = False
) -> Counted:
    tokens, word_counts = _joined(sentences, n_words, space, keeps_blank)
    levels, counts, places = _counted(tokens, word_counts, order, space)
    firsts = first_places(tokens, n_words, NEVER)
    del tokens
    if len(places.entries) >= _MOST_INDEXED:
        return linked(levels, counts, firsts, space)
    _link_by_places(levels, places, space)
    return Counted(levels, counts, _last_rows(levels, firsts, space))


def count_levels(
    sentences: TrainingText, n_words: int, order: int, space: Workspace
) -> tuple[list[Level], list[NDArray[np.int64]], NDArray[np.int64]]:
    """The trie without its suffixes, its counts, and each word's first place."""
    tokens, word_counts = _joined(sentences, n_words, space, keeps_blank=False)
    levels, counts, _ = _counted(tokens, word_counts, order, space)
    return levels, counts, first_places(tokens, n_words, NEVER)


def _counted(
    tokens: NDArray[np.int32], word_counts: NDArray[np.int64], order: int, space: Workspace
) -> tuple[list[Level], list[NDArray[np.int64]], _SortedPlaces]:
    n_words = len(word_counts)
    text = tokens, int(tokens[-1]), n_words, order
    starts = np.append(0, np.cumsum(word_counts))
    entries = space.zeros(len(tokens) - 1, np.uint64)
    most = min(space.memory // (8 * _RECORD_BYTES), len(tokens) // 4) // space.threads
    parts = list(runs_of(starts, max(most, len(tokens) // _MOST_SCANS, 4096)))

    def entries_of(words: slice) -> NDArray[np.uint64]:
        return entries[starts[words.start] : starts[words.stop]]

    def sort(words: slice) -> list[int]:
        own = starts[words.start : words.stop + 1] - starts[words.start]
        records = space.zeros(2 * int(own[-1]), np.uint64)
        return sort_places(text, words.start, own, records, entries_of(words))

    firsts = np.cumsum([[0] * order, *in_parallel(sort, parts, space.threads)], axis=0)
    sizes = [n_words, *firsts[-1, 1:].tolist()]
    require_room(max(sizes))
    levels = [Level.of_unigrams(n_words)]
    for n_contexts, size in itertools.pairwise(sizes):
        levels.append(Level(space.zeros(n_contexts + 1, np.uint32), space.zeros(size, np.uint32)))
        levels[-1].starts[-1] = size
    counts = [space.zeros(size, np.int64) for size in sizes]
    children = [*(level.starts for level in levels[1:]), None]

    def fill(part: int) -> None:
        words = (level.words for level in levels)
        arrays = list(zip(words, children, counts, firsts[part].tolist(), strict=True))
        fill_levels(text, entries_of(parts[part]), arrays)

    do_in_parallel(fill, range(len(parts)), space.threads)
    if order > 1:  # A word that never occurs has no bigrams, which start where the next word's do.
        levels[1].starts[:-1][word_counts == 0] = sizes[1]
        levels[1].starts[::-1] = np.minimum.accumulate(levels[1].starts[::-1])
    runs = [slice(starts[words.start], starts[words.stop]) for words in parts]
    return levels, counts, _SortedPlaces(entries, runs, firsts)


def _link_by_places(levels: list[Level], places: _SortedPlaces, space: Workspace) -> None:
    """Sets the suffixes, as `link_suffixes` does but several times faster."""
    if len(levels) > 1:
        levels[1].suffixes = levels[1].words
    longer = [level for level in levels[2:] if len(level)]
    if not longer:
        return
    n_places = len(places.entries) + 1
    entry_of_place = space.zeros(n_places, np.uint32)
    groups = space.zeros((n_places // _GROUP + 1, len(longer)), np.uint64)
    index_places(places.entries, entry_of_place, groups)
    for level in longer:
        level.suffixes = space.zeros(len(level), np.uint32)

    def link(part: int) -> None:
        firsts = places.firsts[part, 2:]
        suffixes = [level.suffixes[first:] for level, first in zip(longer, firsts, strict=False)]
        link_places(places.entries[places.parts[part]], entry_of_place, groups, suffixes)

    do_in_parallel(link, range(len(places.parts)), space.threads)


def require_room(n_ngrams: int) -> None:
    if n_ngrams > MOST_NGRAMS:
        raise DataError(f"one order has {n_ngrams:,} n-grams, over {MOST_NGRAMS:,}; lower order")


def linked(
    levels: list[Level],
    counts: list[NDArray[np.int64]],
    places: NDArray[np.int64],
    space: Workspace,
) -> Counted:
    for size in range(2, len(levels) + 1):
        link_suffixes(levels[:size], space)
    return Counted(levels, counts, _last_rows(levels, places, space))


def _joined(
    sentences: TrainingText, n_words: int, space: Workspace, keeps_blank: bool
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The text with `end` around each sentence, and how often each id starts an n-gram."""
    text, model_ids, end = sentences
    ids = text.ids
    offsets = text.offsets
    blocks = space.blocks(len(text))
    n_filled = sum(np.count_nonzero(offsets[1:][block] > offsets[block]) for block in blocks)
    tokens = space.zeros(len(ids) + (len(text) if keeps_blank else int(n_filled)) + 1, np.int32)
    counts = np.zeros(n_words, np.int64)
    done = 0
    for block in space.blocks(len(ids)):
        tokens_here = model_ids[checked_ids(ids[block], len(model_ids))]
        starts = offsets[slice(*np.searchsorted(offsets, [block.start, block.stop]))]
        starts = starts if keeps_blank else np.unique(starts)
        part = np.insert(tokens_here, starts - block.start, end)
        np.add.at(counts, part, 1)
        tokens[done : done + len(part)] = part
        done += len(part)
    tokens[done:] = end  # After the last word, and after each blank line that follows it.
    counts[end] += len(tokens) - done - 1
    return tokens, counts


def _last_rows(levels: list[Level], places: NDArray[np.int64], space: Workspace) -> list[int]:
    """The last n-gram, if words are numbered as they first appear and n-grams sort from the right.

    The result has its suffixes' rows, from the unigram up to the order below the top.
    """
    ranks = np.where(places == NEVER, 0, places)
    end = len(places) - 2
    ranks[end:] = -1, -2
    first_word = int(np.argmax(ranks))
    rows = [first_word]
    while len(rows) < len(levels) - 1 and first_word != end:
        level = levels[len(rows)]
        blocks = space.blocks(len(level))
        longer = np.concatenate(
            [np.flatnonzero(level.suffixes[block] == rows[-1]) + block.start for block in blocks]
        )
        words = longer  # Followed down to each one's first word.
        for below in levels[len(rows) : 0 : -1]:
            words = np.searchsorted(below.starts, words.astype(np.uint32), "right") - 1
        best = np.argmax(ranks[words])
        rows.append(int(longer[best]))
        first_word = int(words[best])
    return rows[: len(levels) - 1]
