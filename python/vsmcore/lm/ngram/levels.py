"""A model as a plain sorted trie: the form in which it is estimated, pruned and converted.

There is a level for each order, and unigrams are numbered as the lexicon's ids. The lexicon's
`end` is <s> as the first word of an n-gram and </s> after that, so as a unigram it has the
probability of </s> and the back-off of <s>. Every n-gram's context and suffix are in the trie.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import find_children, find_sorted_ngrams, spell_ngrams
from vsmcore.lm.ngram.workspace import Workspace

Rows: TypeAlias = NDArray[np.uint32]
Floats: TypeAlias = NDArray[np.float32]

MISSING = 2**32 - 1
LOG_ZERO = -99.0  # As ARPA has it.

_LEAST_MASS = 1e-7  # A smaller 1 - sum(p) is only rounding error.


@dataclass
class Level:
    """Values are in log10. The top level has no `backoffs`, and unigrams have only values."""

    starts: Rows  # Where the n-grams of each context, in the level below, start here.
    words: Rows  # The last word of each n-gram.
    suffixes: Rows = field(default_factory=lambda: np.zeros(0, np.uint32))
    probabilities: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    backoffs: Floats | None = None

    @classmethod
    def of_unigrams(
        cls, size: int, probabilities: Floats | None = None, backoffs: Floats | None = None
    ) -> "Level":
        """They share the empty context, which is their suffix too."""
        level = cls(
            starts=np.array([0, size], np.uint32),
            words=np.arange(size, dtype=np.uint32),
            suffixes=np.zeros(size, np.uint32),
            backoffs=backoffs,
        )
        if probabilities is not None:
            level.probabilities = probabilities
        return level

    def __len__(self) -> int:
        return len(self.words)

    def contexts(self, block: slice) -> NDArray[np.intp]:
        """The row of each n-gram's context."""
        return owners_of(self.starts, block)

    def find(self, contexts: NDArray[np.integer], words: NDArray[np.integer]) -> Rows:
        """The row of each n-gram, or `MISSING`."""
        found = np.empty(len(words), np.uint32)
        parents = np.ascontiguousarray(contexts, np.uint32)
        wanted = np.ascontiguousarray(words, np.uint32)
        find_children(self.starts, self.words, parents, wanted, found)
        return found


def owners_of(starts: Rows, block: slice) -> NDArray[np.intp]:
    """For each row of the block, the i for which it lies from `starts[i]` up to `starts[i + 1]`."""
    ends = np.array([block.start, block.stop - 1], np.uint32)
    first, last = np.searchsorted(starts, ends, "right") - 1
    edges = np.clip(starts[first : last + 2], block.start, block.stop)
    return np.repeat(np.arange(first, last + 1), np.diff(edges))


def find_ngrams(levels: Sequence[Level], ngrams: Rows) -> Rows:
    """The row in the last level of what each n-gram starts with, or `MISSING`."""
    rows = ngrams[:, 0]
    if np.all(rows[:-1] <= rows[1:]):  # Then they are likely to be sorted throughout.
        rows = np.empty(len(ngrams), np.uint32)
        find_sorted_ngrams(_links_of(levels), np.ascontiguousarray(ngrams), rows)
        return rows
    for level, words in zip(levels[1:], ngrams.T[1:], strict=False):
        rows = level.find(rows, words)
    return rows


def words_in(levels: Sequence[Level], block: slice) -> Rows:
    """A row of words for each of these n-grams of the last level."""
    ngrams = np.empty((block.stop - block.start, len(levels)), np.uint32)
    spell_ngrams(_links_of(levels), block.start, ngrams)
    return ngrams


def _links_of(levels: Sequence[Level]) -> list[tuple[Rows, Rows]]:
    return [(level.starts, level.words) for level in levels[1:]]


def link_suffixes(levels: Sequence[Level], space: Workspace) -> None:
    """Sets the last level's `suffixes`. Those of the levels below must be set."""
    *_, below, level = levels

    def suffixes_in(block: slice) -> Rows:
        return below.find(below.suffixes[level.contexts(block)], level.words[block])

    level.suffixes = (
        level.words if len(levels) == 2 else space.computed(len(level), np.uint32, suffixes_in)
    )


def kept_only(
    levels: Sequence[Level], masks: Sequence[NDArray[np.bool_]], space: Workspace
) -> list[Level]:
    """What is kept must have its context and its suffix kept."""
    result: list[Level] = []
    rows_below = np.arange(2, dtype=np.uint32)  # New rows, by old row. The empty context stays.
    contexts_kept = np.ones(1, bool)
    for level, is_kept in zip(levels, masks, strict=True):
        rows = _ranks(is_kept, space)
        size = int(rows[-1])
        if level is levels[0]:
            word_ids = rows
        starts = _selected(level.starts, contexts_kept, int(rows_below[-1]) + 1, space, rows)
        starts[-1] = size
        words = _selected(level.words, is_kept, size, space, word_ids)
        suffixes = _selected(level.suffixes, is_kept, size, space, rows_below)
        result.append(
            Level(starts, words, suffixes, _selected(level.probabilities, is_kept, size, space))
        )
        if level.backoffs is not None:
            result[-1].backoffs = _selected(level.backoffs, is_kept, size, space)
        rows_below = rows
        contexts_kept = is_kept
    return result


def _ranks(is_kept: NDArray[np.bool_], space: Workspace) -> Rows:
    """How many are kept before each, and in all."""
    ranks = space.zeros(len(is_kept) + 1, np.uint32)
    for block in space.blocks(len(is_kept)):
        ranks[1:][block] = np.cumsum(is_kept[block], dtype=np.uint32) + ranks[block.start]
    return ranks


def _selected(
    values: NDArray[Any],
    is_kept: NDArray[np.bool_],
    size: int,
    space: Workspace,
    renumbering: Rows | None = None,
) -> NDArray[Any]:
    """The values that are kept, each looked up in `renumbering` if there is one."""
    result = space.zeros(size, values.dtype)
    done = 0
    for block in space.blocks(len(is_kept)):
        chosen = values[block][is_kept[block]]
        result[done : done + len(chosen)] = chosen if renumbering is None else renumbering[chosen]
        done += len(chosen)
    return result


def normalize(levels: Sequence[Level], space: Workspace) -> None:
    """Sets the back-offs so that every context's probabilities sum to 1."""
    for below, level in itertools.pairwise(levels):
        below.backoffs = _backoffs_for(below, level, space)


def _backoffs_for(below: Level, level: Level, space: Workspace) -> Floats:
    backoffs = space.zeros(len(below), np.float32)

    def fill(contexts: slice, ngrams: slice) -> None:
        own, shorter = spare_masses(below, level, contexts, ngrams)
        backoffs[contexts] = np.log10(own / shorter)

    space.for_contexts(level.starts, fill)
    return backoffs


def spare_masses(
    below: Level, level: Level, contexts: slice, ngrams: slice
) -> list[NDArray[np.float64]]:
    """What each context leaves for words that it has not seen, and what its suffix gives them."""
    count = contexts.stop - contexts.start
    context_of = np.repeat(
        np.arange(count), np.diff(level.starts[contexts.start : contexts.stop + 1])
    )
    seen = level.probabilities[ngrams], below.probabilities[level.suffixes[ngrams]]
    sums = (np.bincount(context_of, from_log10(values), count) for values in seen)
    return [np.maximum(1.0 - total, _LEAST_MASS) for total in sums]


def from_log10(values: Floats) -> NDArray[np.float64]:
    return np.exp(values.astype(np.float64) * math.log(10))
