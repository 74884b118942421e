"""A trie from lists of n-grams, in any order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import sort_ngrams
from vsmcore.lm.ngram.levels import (
    MISSING,
    Floats,
    Level,
    Rows,
    find_ngrams,
    link_suffixes,
    words_in,
)
from vsmcore.lm.ngram.workspace import Workspace


@dataclass
class Listing:
    """The n-grams of one order, a row of words each. A probability of NaN is left to back-off."""

    ngrams: Rows
    probabilities: Floats
    backoffs: Floats

    @classmethod
    def blank(cls, ngrams: Rows) -> "Listing":
        return cls(
            ngrams, np.full(len(ngrams), np.nan, np.float32), np.zeros(len(ngrams), np.float32)
        )

    @classmethod
    def joined(cls, parts: list["Listing"]) -> "Listing":
        return cls(
            np.concatenate([part.ngrams for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.backoffs for part in parts]),
        )

    def where(self, is_kept: NDArray[np.bool_]) -> "Listing":
        return Listing(self.ngrams[is_kept], self.probabilities[is_kept], self.backoffs[is_kept])


class Located(NamedTuple):
    """N-grams, and the row of each one's context in a trie, or `MISSING`."""

    listing: Listing
    contexts: Rows

    @classmethod
    def of(cls, levels: list[Level], listing: Listing) -> "Located":
        return cls(listing, find_ngrams(levels, listing.ngrams))


def extended(
    levels: list[Level], parts: Iterable[Located], expected_size: int, space: Workspace
) -> list[Level]:
    """The trie with one more order, which keeps its back-offs. The rules are `levels_from`'s.

    It holds only one word of each n-gram, unless a context or a suffix is missing.
    """
    columns = [space.zeros(0, dtype) for dtype in ("u4", "u4", "f4", "f4")]
    size = 0
    without_context = []
    for listing, contexts in parts:
        values = [contexts, listing.ngrams[:, -1], listing.probabilities, listing.backoffs]
        if (is_missing := contexts == MISSING).any():
            without_context.append(listing.where(is_missing))
            values = [column[~is_missing] for column in values]
        end = size + len(values[0])
        if end > len(columns[0]):
            capacity = _capacity_for(end, expected_size)
            columns = [_grown(column[:size], capacity, space) for column in columns]
        for column, part in zip(columns, values, strict=True):
            column[size:end] = part
        size = end
    contexts, words, probabilities, backoffs = (column[:size] for column in columns)
    del columns
    if not _is_sorted(contexts, words, space):
        rows = sorted_rows(contexts, words, space)
        contexts = space.taken(contexts, rows)
        words = space.taken(words, rows)
        probabilities = space.taken(probabilities, rows)
        backoffs = space.taken(backoffs, rows)
    starts = starts_of(contexts, len(levels[-1]), space)
    levels = [*levels, Level(starts, words, probabilities=probabilities, backoffs=backoffs)]
    link_suffixes(levels, space)
    if not without_context and levels[-1].suffixes.max(initial=0) != MISSING:
        return levels
    listings = [_listing_of(levels[:order], space) for order in range(1, len(levels) + 1)]
    listings[-1] = Listing.joined([listings[-1], *without_context])
    return _with_blanks(listings, space)


def _capacity_for(size: int, expected_size: int) -> int:
    """A damaged file may promise any size, which is believed once a 64th of it has come."""
    return min(64 * size, expected_size) if size <= expected_size else 2 * size


def _grown(values: NDArray[Any], capacity: int, space: Workspace) -> NDArray[Any]:
    grown = space.zeros(capacity, values.dtype)
    grown[: len(values)] = values
    return grown


def _is_sorted(contexts: Rows, words: Rows, space: Workspace) -> bool:
    """By context and then by word, with no n-gram twice."""
    overlapping = (slice(block.start, block.stop + 1) for block in space.blocks(len(words)))
    keys = (_keys_of(contexts[block], words[block]) for block in overlapping)
    return all(np.all(block[:-1] < block[1:]) for block in keys)


def _keys_of(contexts: Rows, words: Rows) -> NDArray[np.uint64]:
    keys = contexts.astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= words
    return keys


def sorted_rows(contexts: Rows, words: Rows, space: Workspace) -> Rows:
    """The first row of each distinct n-gram, by context and then by word."""
    rows: Rows = space.zeros(len(words), np.uint32)
    scratch = space.zeros(3 * len(words), np.uint32)
    return rows[
        : sort_ngrams(np.ascontiguousarray(contexts), np.ascontiguousarray(words), scratch, rows)
    ]


def starts_of(contexts: Rows, n_contexts: int, space: Workspace) -> Rows:
    """Where each context's n-grams start, and the last's end. The contexts are in order."""
    starts = space.zeros(n_contexts + 1, np.uint32)
    for block in space.blocks(len(contexts)):
        first = contexts[block.start]
        sizes = np.bincount(contexts[block] - first).astype(np.uint32)
        starts[first + 1 :][: len(sizes)] += sizes
    return np.cumsum(starts, out=starts)


def _listing_of(levels: list[Level], space: Workspace) -> Listing:
    level = levels[-1]
    assert level.backoffs is not None
    blocks = [words_in(levels, block) for block in space.blocks(len(level))]
    ngrams = np.concatenate([np.zeros((0, len(levels)), np.uint32), *blocks])
    return Listing(ngrams, level.probabilities, level.backoffs)


def levels_from(listings: list[Listing], space: Workspace) -> list[Level]:
    """The unigrams are in order of id. Of n-grams that are listed twice, the first counts.

    Pruned models may lack an n-gram's context or suffix, which is then added as a blank.
    """
    levels = _with_blanks(listings, space)
    levels[-1].backoffs = None
    return levels


def _with_blanks(listings: list[Listing], space: Workspace) -> list[Level]:
    first = listings[0]
    listings = listings.copy()
    levels = [
        Level.of_unigrams(
            len(first.ngrams), probabilities=first.probabilities, backoffs=first.backoffs
        )
    ]
    while (n := len(levels)) < len(listings):
        ngrams = listings[n].ngrams
        contexts = find_ngrams(levels, ngrams)
        suffixes = find_ngrams(levels, ngrams[:, 1:])
        lacking = np.concatenate(
            [ngrams[contexts == MISSING, :-1], ngrams[suffixes == MISSING, 1:]]
        )
        if len(lacking):
            listings[n - 1] = Listing.joined([listings[n - 1], Listing.blank(lacking)])
            levels.pop()
        else:
            levels.append(_level_of(listings[n], contexts, suffixes, levels[-1], space))
    return levels


def _level_of(
    listing: Listing, contexts: Rows, suffixes: Rows, below: Level, space: Workspace
) -> Level:
    rows = sorted_rows(contexts, listing.ngrams[:, -1], space)
    contexts = contexts[rows]
    suffixes = suffixes[rows]
    probabilities = listing.probabilities[rows]
    blanks = np.flatnonzero(np.isnan(probabilities))
    assert below.backoffs is not None
    probabilities[blanks] = below.backoffs[contexts[blanks]] + below.probabilities[suffixes[blanks]]
    starts = starts_of(contexts, len(below), space)
    return Level(starts, listing.ngrams[rows, -1], suffixes, probabilities, listing.backoffs[rows])
